//! Lends the engine to a tree, which has the members of a stream hashed while it lists them.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::dispatcher::Dispatcher;
use super::input::{Outcome, Plan};
use super::settings::Engine;
use crate::core::record::{Algorithms, Digests};
use crate::tree::{EarlyHasher, OnePass, Selection, Submit};

#[derive(Debug)]
struct Early {
    engine: Engine,
    plan: Plan,
}

impl Engine {
    /// For a job that is likely to want these digests of every file. `None` if there are none.
    pub fn one_pass(&self, algorithms: Algorithms) -> Option<OnePass> {
        let early = Early { engine: self.behind_a_decoder(), plan: Plan::whole(algorithms) };
        let filter = Arc::default();
        (!early.plan.algorithms.is_empty()).then(|| OnePass {
            hasher: Arc::new(early),
            filter,
            is_enough: false,
        })
    }

    /// For a job that reads each selected file once, as `plan` says or with fewer of its algorithms.
    pub fn prepare(&self, selection: &mut Selection, plan: &Plan) {
        if let Some(inside) = selection.inside.as_mut().filter(|_| !plan.has_pieces()) {
            // `-o e` looks into each file before it is chosen.
            let is_enough = selection.types.letters.is_none();
            let complete =
                |it| OnePass { filter: selection.filter.clone().into(), is_enough, ..it };
            inside.one_pass = self.one_pass(plan.algorithms.clone()).map(complete);
        }
    }
}

impl EarlyHasher for Early {
    fn algorithms(&self) -> &Algorithms {
        &self.plan.algorithms
    }

    fn threads(&self) -> usize {
        self.engine.settings.threads()
    }

    fn hash(
        &self,
        list: &mut dyn FnMut(&mut Submit),
        each: &mut dyn FnMut(u64, io::Result<Digests>),
    ) -> io::Result<()> {
        let mut consumer = |offset, outcome| {
            match outcome {
                Outcome::Hashed(hashed) => each(offset, Ok(hashed.record.digests)),
                Outcome::Failed(error) => each(offset, Err(error)),
                Outcome::NotRead => {}
            }
            Ok(())
        };
        let mut dispatcher = Dispatcher::new(&self.engine, &self.plan, &mut consumer);
        let mut has_files = false;
        list(&mut |file| {
            has_files = true;
            let offset = file.place().offset.unwrap_or_default();
            dispatcher.admit_in_turn(file, offset).map_err(io::Error::other)
        });
        // The run that draws this container's files is still looking for inputs.
        let was_all_found = self.engine.meter.all_found.load(Relaxed);
        let finished = if has_files { dispatcher.hash_all(std::iter::empty()) } else { Ok(()) };
        self.engine.meter.all_found.store(was_all_found, Relaxed);
        finished.map_err(io::Error::other)
    }
}

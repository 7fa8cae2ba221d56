//! What hashdeep and md5deep do: list digests, match them against known ones, or audit.

mod arguments;
mod audit;
mod expecting;
mod inputs;
mod known;
mod lists;
mod matching;
mod naming;
mod policy;
mod rows;
mod rules;
mod scope;
pub mod sums;

pub use arguments::PathArguments;
pub use audit::AuditStyle;
pub use known::KnownHashes;
pub use lists::{ListArgument, ListLoader, ListSource};
pub use matching::Wanted;
pub use naming::PathStyle;
pub use rows::HashTotals;
pub use rules::HashdeepRules;

use super::event::{Event, Listener, Standing};
use super::expected::ExpectedDigest;
use super::intake::Intake;
use super::lookup::hash_for_lookups;
use crate::core::error::Result;
use crate::core::record::Algorithms;
use crate::engine::{Engine, Plan};
use crate::list::write::{HEAD_SIZE, ListEvent, Needs};
use crate::tree::Selection;
use audit::Auditor;
use expecting::Expecter;
use known::UsageTracker;
use matching::Matcher;
use policy::{Lister, RowPolicy};
use rows::RowMaker;
use scope::AuditScope;

/// One run.
pub struct HashJob<'a> {
    pub arguments: &'a PathArguments,
    pub selection: Selection,
    /// The digests that are printed.
    pub columns: Algorithms,
    /// What else is printed.
    pub needs: Needs,
    pub piece_size: Option<u64>,
    pub mode: HashMode<'a>,
}

#[derive(Clone, Copy)]
pub enum HashMode<'a> {
    List,
    Expect(&'a [ExpectedDigest]),
    Match(&'a KnownHashes, Wanted),
    Audit(&'a KnownHashes, AuditStyle<'a>),
}

impl HashJob<'_> {
    pub fn run(mut self, engine: &Engine, listener: &mut Listener) -> Result<HashTotals> {
        let known = match self.mode {
            HashMode::List | HashMode::Expect(_) => None,
            HashMode::Match(known, _) | HashMode::Audit(known, _) => Some(known),
        };
        let mut plan = Plan {
            algorithms: self.columns.clone(),
            whole: self.piece_size.is_none() || self.needs.whole,
            piece_size: self.piece_size,
            head_size: self.needs.head.then_some(HEAD_SIZE),
        };
        plan.algorithms.extend(known.iter().flat_map(|known| known.algorithms.iter().copied()));
        if let HashMode::Expect(expected) = self.mode {
            plan.algorithms.extend(expected.iter().map(|it| it.algorithm));
        }
        let track = |known| UsageTracker::new(known, &plan.algorithms);
        self.selection.stat = self.needs.stat || self.selection.size_limit.is_some();
        self.selection.folders = self.needs.every_entry && matches!(self.mode, HashMode::List);
        engine.prepare(&mut self.selection, &plan);
        let mut policy: Box<dyn RowPolicy> = match self.mode {
            HashMode::List => Box::new(Lister),
            HashMode::Expect(expected) => {
                Box::new(Expecter { expected, columns: &plan.algorithms, has_matched: None })
            }
            HashMode::Match(known, wanted) => Box::new(Matcher { tracker: track(known), wanted }),
            HashMode::Audit(known, style) => {
                self.selection.skip.extend(known.files());
                let has_pieces = self.piece_size.is_some();
                let scope = AuditScope::new(&self.selection.filter, known.rules, has_pieces);
                Box::new(Auditor::new(track(known), style, scope))
            }
        };
        let inputs = inputs::of(self.arguments, &self.selection, self.needs)?;
        listener(Event::Listing(ListEvent::Start))?;
        if known.is_some_and(|known| !known.is_complete) {
            listener(Event::Conclusion(Standing::Gap))?;
        }
        let intake = Intake::new(&self.selection.log, listener);
        let mut rows = RowMaker::new(&plan, &self.columns, &mut *policy, intake);
        rows.lists_every_entry = self.selection.folders;
        match known {
            Some(known) => {
                hash_for_lookups(engine, &known.set, &plan, &self.columns, inputs, &mut rows)?
            }
            None => engine.run(&plan, inputs, &mut rows)?,
        }
        rows.conclude()
    }
}

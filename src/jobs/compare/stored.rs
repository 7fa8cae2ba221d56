//! Indexes and NSRL databases, which are searched where they lie.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use super::lists::offer;
use super::subject::{Take, undigested};
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms};
use crate::jobs::event::Listener;
use crate::jobs::event::compare::Label;
use crate::known::{Entry, Set, Source, no_entries};

/// The only list in its set.
const LIST: usize = 0;

pub struct Stored {
    set: Set,
    pub path: Arc<Path>,
}

impl Stored {
    pub fn open(path: &Path, hint: Option<Algorithm>) -> Result<Self> {
        let mut set = Set::default();
        set.load(path, &hint.into_iter().collect(), &mut Err)?;
        if set.is_empty()? {
            return Err(no_entries(path));
        }
        Ok(Self { set, path: path.into() })
    }

    /// The candidates for each sort of digest in it.
    pub fn columns(&self) -> impl Iterator<Item = &Algorithms> {
        self.set.sources(LIST).iter().flat_map(|source| &source.columns)
    }

    /// Whether every list that went into it names this algorithm.
    pub fn states(&self, algorithm: Algorithm) -> bool {
        let states = |source: &Source| source.columns.iter().any(|it| **it == [algorithm]);
        self.set.sources(LIST).iter().all(states)
    }

    pub fn read(&self, algorithm: Algorithm, report: &mut Listener, take: &mut Take) -> Result<()> {
        self.set.scan(|_, entry| {
            offer(self.label(entry), entry.size, algorithm, entry.digest(algorithm), report, take)?;
            Ok(ControlFlow::Continue(()))
        })
    }

    /// As [`read`](Self::read), for just the entries that have one of these exact digests.
    pub fn look_up(
        &self,
        algorithm: Algorithm,
        digests: &[&[u8]],
        report: &mut Listener,
        take: &mut Take,
    ) -> Result<()> {
        for source in self.set.sources(LIST) {
            if !source.columns.iter().any(|column| column.contains(&algorithm)) {
                let name = names::bytes(&*source.name).into();
                undigested(&Label { name, list: Some(self.path.clone()) }, report)?;
            }
        }
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        self.set.look_up(algorithm, digests, |id, digest, entry| {
            let label = self.label(entry);
            // A database repeats a file for each package that has it.
            if seen.insert((digest.to_vec(), label.name.clone())) {
                found.push((id, label, entry.size, digest.to_vec()));
            }
        })?;
        found.sort_by_key(|&(id, ..)| id);
        found.into_iter().try_for_each(|(_, label, size, digest)| {
            offer(label, size, algorithm, Some(&digest), report, take)
        })
    }

    /// An entry without a name goes by the list that it came from.
    fn label(&self, entry: Entry<'_>) -> Label {
        let source = || names::bytes(&*self.set.sources(LIST)[entry.source()].name);
        Label { name: entry.name.unwrap_or_else(source).into(), list: Some(self.path.clone()) }
    }
}

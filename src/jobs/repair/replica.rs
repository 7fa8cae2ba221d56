//! Finds a record's content in a replica: by its path, by an earlier one, or by its digests.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use crate::core::error::Result;
use crate::engine::{Engine, Input, Outcome, Plan};
use crate::fixity::manifest::Fingerprint;
use crate::fixity::repair::Metadata;
use crate::fixity::update::history::Moves;
use crate::sys::{self, Kind};
use crate::tree::{Entry, Selection, Tree};

pub struct Replica {
    pub tree: Arc<dyn Tree>,
    has_modes: bool,
}

/// Whether a tree's modes and owners are its files' own. Those of FAT are the mount's.
pub fn has_modes(tree: &dyn Tree) -> bool {
    !tree.local_root().and_then(sys::location_of).is_some_and(|volume| volume.invents_modes)
}

impl Replica {
    pub fn new(tree: Arc<dyn Tree>) -> Self {
        Self { has_modes: has_modes(&*tree), tree }
    }

    pub fn metadata(&self, entry: &Entry) -> std::io::Result<Metadata> {
        Metadata::of(entry, self.has_modes)
    }

    /// A replica may be older than a rename, so a file of the right size under one of the record's
    /// earlier names will do too.
    pub fn by_path(&self, path: &[u8], size: Option<u64>, moves: &Moves) -> Option<Entry> {
        let (mut paths, mut next) = (vec![path], 0);
        while let Some(path) = paths.get(next) {
            let earlier = moves.get(*path).into_iter().flatten().map(Vec::as_slice);
            paths.extend(Vec::from_iter(earlier.filter(|it| !paths.contains(it))));
            next += 1;
        }
        let found = paths.iter().filter_map(|path| self.tree.find(path, true));
        found.filter(|entry| entry.kind == Kind::File).find_or_first(|entry| entry.size() == size)
    }

    /// A file for each of the `records`, if it has one. Only files of their sizes are read.
    pub fn by_content(
        &self,
        engine: &Engine,
        plan: &Plan,
        records: &[&Fingerprint],
        follow_links: bool,
    ) -> Result<Vec<Option<Entry>>> {
        let sizes: foldhash::HashSet<_> = records.iter().filter_map(|it| it.size).collect();
        let selection = Selection { stat: true, follow_links, ..Selection::default() };
        let entries = self.tree.clone().walk(&selection, None).take_while(|_| !sizes.is_empty());
        let inputs = entries.flatten().filter_map(|entry| {
            let is_like = entry.kind == Kind::File && sizes.contains(&entry.size()?);
            is_like.then(|| Input { origin: entry.origin(), tag: entry })
        });
        let mut wanted = HashMap::<_, Vec<usize>>::default();
        for (index, record) in records.iter().enumerate() {
            wanted.entry(record.keys().next()).or_default().push(index);
        }
        let mut found = vec![None; records.len()];
        engine.run(plan, inputs, &mut |entry: Entry, outcome| {
            let Outcome::Hashed(hashed) = outcome else { return Ok(()) };
            let content = Fingerprint::of_record(&plan.algorithms, &hashed.record);
            for index in content.keys().filter_map(|key| wanted.remove(&Some(key))).flatten() {
                found[index] = records[index].is_met_by(&content).then(|| entry.clone());
            }
            Ok(())
        })?;
        Ok(found)
    }
}

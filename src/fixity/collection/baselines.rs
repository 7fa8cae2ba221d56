//! Each record's stamp, from the state file.

use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::Observation;
use crate::fixity::verdict::{Baseline, Content, Stamp, TableCursor, Trust};
use crate::sys;

/// An observation counts only if it has the record's content. So a state file that is out of step
/// with its manifest cannot hide a change.
pub struct Baselines<'a> {
    list: &'a LoadedList,
    of_row: Vec<Option<Baseline>>,
    /// When the list was last written. Each record was made no later.
    listed_at: u64,
    cursor: TableCursor,
}

impl<'a> Baselines<'a> {
    pub fn new(list: &'a LoadedList) -> Self {
        let of_row = vec![None; list.entries.len()];
        let stat = sys::stat(&list.path, true);
        let listed_at = stat.map_or(i64::MAX.cast_unsigned(), |it| Stamp::from(&it).modified);
        Self { list, of_row, listed_at, cursor: TableCursor::default() }
    }

    /// Returns whether the observation has its path's recorded content. The first that does is kept.
    pub fn add(&mut self, observation: &Observation) -> bool {
        let entries = &self.list.entries;
        let Some(row) = entries.seek(&mut self.cursor, observation.path) else { return false };
        let columns = self.list.columns.iter().map(|column| column.likeliest());
        let digests = observation.digests.arrange(columns);
        let observed = Content::file(observation.baseline.stamp.size, &digests);
        let is_recorded = entries.content(row).agrees_with(observed) == Some(true);
        if is_recorded {
            self.of_row[row].get_or_insert(observation.baseline);
        }
        is_recorded
    }

    /// Takes the trust from each file that has no baseline, or from `all`. That includes files
    /// known to be corrupt, since their damaged bytes may no longer be recognised elsewhere.
    pub fn lose(&mut self, all: bool) {
        for (row, baseline) in self.of_row.iter_mut().enumerate() {
            let Some(size) = self.list.entries.content(row).size() else { continue };
            let stamp = Stamp { size, modified: Stamp::UNKNOWN_TIME, ..Stamp::default() };
            let then = baseline.get_or_insert(Baseline { stamp, trust: Trust::Lost });
            if all {
                then.trust = Trust::Lost;
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.of_row.iter().all(Option::is_none)
    }

    pub fn get(&self, row: usize) -> Option<Baseline> {
        self.of_row[row]
    }

    /// For a file whose times are not known, the list's own mtime stands for its ctime.
    pub fn get_or_unknown(&self, row: usize) -> Option<Baseline> {
        self.of_row[row].or_else(|| {
            let size = self.list.entries.content(row).size()?;
            let stamp =
                Stamp { size, modified: Stamp::UNKNOWN_TIME, changed: self.listed_at, inode: 0 };
            Some(Baseline { stamp, trust: Trust::Doubted })
        })
    }

    /// The modification time that a row's file had, if it is known.
    pub fn time(&self, row: usize) -> Option<u64> {
        self.of_row[row]?.stamp.time()
    }
}

//! Each record's stamp, from the state file.

use super::listing::Listing;
use crate::fixity::manifest::Observation;
use crate::fixity::verdict::{Baseline, Content, Cursor};

/// An observation counts only if it has the record's content. So a state file that is out of step
/// with its manifest, after a crash or a checkout, costs a reread and can vouch for nothing.
pub struct Baselines<'a> {
    listing: &'a Listing,
    of_row: Vec<Option<Baseline>>,
    cursor: Cursor,
    buffer: Vec<u8>,
}

impl<'a> Baselines<'a> {
    pub fn new(listing: &'a Listing) -> Self {
        let of_row = vec![None; listing.entries.len()];
        Self { listing, of_row, cursor: Cursor::default(), buffer: Vec::new() }
    }

    /// The first observation of a record's content stands. Returns whether this is of one.
    pub fn add(&mut self, observation: &Observation) -> bool {
        let entries = &self.listing.entries;
        let Some(row) = entries.seek(&mut self.cursor, observation.path) else { return false };
        let columns = self.listing.kinds.iter().map(|kind| kind.likeliest());
        let digests = observation.digests.arrange(columns, &mut self.buffer);
        let observed = Content::File { size: Some(observation.baseline.stamp.size), digests };
        let is_recorded = entries.content(row).agrees_with(observed) == Some(true);
        if is_recorded {
            self.of_row[row].get_or_insert(observation.baseline);
        }
        is_recorded
    }

    pub fn is_empty(&self) -> bool {
        self.of_row.iter().all(Option::is_none)
    }

    pub fn get(&self, row: usize) -> Option<Baseline> {
        self.of_row[row]
    }
}

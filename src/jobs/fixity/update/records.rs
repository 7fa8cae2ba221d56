//! The records of the manifest that an update is to write.

use crate::core::record::{Algorithm, Algorithms};
use crate::fixity::verdict::{Baseline, Content, leaves_root, rearrange, unpack};
use crate::jobs::fixity::columns::Columns;
use crate::jobs::fixity::listing::Listing;

/// Where a path's record comes from.
#[derive(Clone, Copy)]
pub enum Record<'a> {
    Kept { row: usize, baseline: Option<Baseline> },
    File { packed: &'a [u8], baseline: Baseline },
    Link(&'a [u8]),
}

impl Record<'_> {
    pub fn baseline(self) -> Option<Baseline> {
        match self {
            Self::Kept { baseline, .. } => baseline,
            Self::File { baseline, .. } => Some(baseline),
            Self::Link(_) => None,
        }
    }
}

/// Gives old records the columns of the new manifest.
pub struct Records<'a> {
    listing: &'a Listing,
    algorithms: &'a Algorithms,
    /// The list's column for each of the algorithms.
    columns: Vec<Option<usize>>,
}

impl<'a> Records<'a> {
    pub fn new(listing: &'a Listing, listed: &Columns, algorithms: &'a Algorithms) -> Self {
        let column = |&algorithm| {
            let column = listed.column_of(algorithm);
            column.filter(|_| listing.is_manifest || algorithm.is_exact())
        };
        Self { listing, algorithms, columns: algorithms.iter().map(column).collect() }
    }

    pub fn can_write(&self, row: usize) -> bool {
        let entries = &self.listing.entries;
        let Content::File { size, digests } = entries.content(row) else { return true };
        let has = |(algorithm, column): (&Algorithm, &Option<usize>)| {
            column.is_some_and(|at| {
                !algorithm.is_exact() || unpack(digests).nth(at).flatten().is_some()
            })
        };
        size.is_some()
            && self.algorithms.iter().zip(&self.columns).all(has)
            && (self.listing.is_manifest || !leaves_root(entries.path(row)))
    }

    pub fn content<'b>(&'b self, record: Record<'b>, buffer: &'b mut Vec<u8>) -> Content<'b> {
        match record {
            Record::Link(target) => Content::Link(target),
            Record::File { packed, baseline } => {
                Content::File { size: Some(baseline.stamp.size), digests: packed }
            }
            Record::Kept { row, .. } => match self.listing.entries.content(row) {
                Content::File { size, digests } => {
                    Content::File { size, digests: rearrange(digests, &self.columns, buffer) }
                }
                link => link,
            },
        }
    }
}

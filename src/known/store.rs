//! What a table, an index and a database have in common.

use super::entry::{KnownEntry, SourceList};
use crate::core::error::Result;
use crate::core::record::{Algorithm, Algorithms, Record};

/// Takes an entry and its place: a number that no other entry of its store has. An error ends
/// the visit.
pub type Visitor<'v> = &'v mut dyn FnMut(u64, KnownEntry<'_>) -> Result<()>;

/// The entries of one LIST.
pub trait Store: Send + Sync {
    fn sources(&self) -> &[SourceList];

    /// Visits, once each and in list order, the entries that hold a digest. It may visit others too.
    fn search(&self, algorithm: Algorithm, digest: &[u8], visit: Visitor<'_>) -> Result<()>;

    /// Visits the entries of one source in list order.
    fn scan(&self, source: usize, visit: Visitor<'_>) -> Result<()>;

    /// Whether [`search`](Self::search) needs [`prepare`](Self::prepare) first.
    fn needs_all_records(&self) -> bool {
        false
    }

    /// The digests that entries have but are not looked up by, because that would take too long.
    fn unsearched(&self) -> Algorithms {
        Algorithms::default()
    }

    /// Announces the records that will be looked up next. If it needs all records, this is all.
    fn prepare(&self, _algorithms: &Algorithms, _records: &[&Record]) -> Result<()> {
        Ok(())
    }
}

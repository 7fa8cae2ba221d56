//! Known digests, ready to be looked up: text lists in memory, indexes and NSRL databases on disk.

mod compile;
mod entry;
mod hits;
mod id;
pub mod index;
mod list;
#[cfg(feature = "nsrl")]
mod nsrl;
mod set;
mod similar;
#[cfg(feature = "nsrl")]
mod sleuthkit;
mod store;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod wire;

pub use compile::{IndexProgress, compile};
pub use entry::{KnownEntry, SourceList};
pub use hits::{Agreement, Hits};
pub use list::{KnownList, no_entries};
pub use set::KnownSet;
pub use similar::{SimilarEntries, SimilarityIndex};
#[cfg(feature = "cli")]
pub use {
    hits::Hit,
    id::{EntryId, EntryIds},
};

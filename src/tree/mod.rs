//! Where files are, and which of them a job takes.
//!
//! A [`Tree`] yields named [entries](Entry) that open as sources. A [`Selection`] holds the user's
//! choices, and a [`Selector`] applies them to any number of trees.

mod entry;
mod evidence;
mod file_types;
mod filter;
mod folder;
mod images;
mod interface;
mod segment_sets;
mod selection;
mod selector;
mod shard;

pub use entry::{Entry, Failure, Name};
pub use file_types::{FileTypes, TypeLetters};
pub use filter::{Filter, UnmatchedOnly, composed, relative, spellings};
pub use folder::{FolderTree, MAX_DEPTH};
pub use interface::{FolderTest, ReadOrder, Tree};
pub use segment_sets::SegmentSets;
pub use selection::{ImageUse, Selection, SizeLimit};
pub use selector::{Selected, Selector};
pub use shard::Shard;

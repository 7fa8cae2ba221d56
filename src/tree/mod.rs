//! Where files are, and which of them a job takes.
//!
//! A [`Tree`] yields named [entries](Entry) that open as sources. A [`Selection`] holds the user's
//! choices, and a [`Selector`] applies them to any number of trees.

mod entry;
mod file_types;
mod filter;
mod folder;
pub mod gitignore;
mod images;
pub mod inside;
mod interface;
mod log;
#[cfg(feature = "cli")]
mod name_list;
mod one_pass;
mod root;
mod segment_sets;
mod selection;
mod selector;
mod shard;
#[cfg(feature = "cli")]
mod stdin;
mod times;

pub use entry::{Entry, Failure, LeftOut, Name, Walked};
pub use filter::{Filter, UnmatchedOnly, composed, spellings, typed_path};
pub use folder::{FolderTree, MAX_DEPTH};
pub use gitignore::IgnoreRules;
pub use inside::{disk_kind, is_archive, is_named_as_disk};
pub use interface::{ReadOrder, Tree};
pub use log::WalkLog;
pub use one_pass::{EarlyHasher, OnePass, Submit};
pub use root::open;
pub use segment_sets::SegmentSets;
pub use selection::{FolderTest, ImageUse, InsideOptions, Selection};
pub use times::FileTimes;
#[cfg(feature = "cli")]
pub use {
    entry::StoredMetadata,
    file_types::{FileTypes, TypeLetters},
    name_list::{ListedNames, NameList},
    selection::SizeLimit,
    selector::{Boundary, Selected, Selector, size_or_zero},
    shard::Shard,
    stdin::StdinTree,
};

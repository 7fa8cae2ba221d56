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
mod name_list;
mod one_pass;
mod root;
mod segment_sets;
mod selection;
mod selector;
mod shard;
mod stdin;
mod times;

pub use entry::{Entry, Failure, LeftOut, Name, StoredMetadata, Walked};
pub use file_types::{FileTypes, TypeLetters};
pub use filter::{Filter, UnmatchedOnly, composed, spellings, typed_path};
pub use folder::{FolderTree, MAX_DEPTH};
pub use gitignore::IgnoreRules;
pub use inside::disk_kind;
pub use interface::{ReadOrder, Tree};
pub use log::WalkLog;
pub use name_list::{ListedNames, NameList};
pub use one_pass::{EarlyHasher, OnePass, Submit};
pub use root::open;
pub use segment_sets::SegmentSets;
pub use selection::{FolderTest, ImageUse, InsideOptions, Selection, SizeLimit};
pub use selector::{Selected, Selector, size_or_zero};
pub use shard::Shard;
pub use stdin::StdinTree;
pub use times::FileTimes;

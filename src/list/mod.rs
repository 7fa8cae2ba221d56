//! Reads hash lists, whatever program or person made them.
//!
//! A list is recognised by its content and read once, from start to end, so it may be a pipe.
//! Whatever is not plainly a record, a comment or an empty row is reported as damage: a line
//! skipped in silence would hide a lost file.

mod about;
mod algorithm_names;
mod checklist;
mod column;
#[cfg(feature = "cli")]
mod coreutils;
mod encoding;
mod entry;
mod fields;
mod formats;
mod head;
mod headings;
mod input;
mod loader;
mod recognise;
#[cfg(feature = "cli")]
pub mod share;
mod spelling;
#[cfg(test)]
mod tests;
mod unsupported;
mod wrapping;
#[cfg(feature = "cli")]
pub mod write;

pub use about::{About, ListFormat, NameUse, PathOrigin};
pub use checklist::{CheckLine, ClaimedDigest, ListedFile};
pub use column::{Basis, DigestColumn};
#[cfg(feature = "cli")]
pub use coreutils::CoreutilsGrammar;
pub use entry::ListEntry;
#[cfg(feature = "cli")]
pub use fields::INCOMPLETE;
pub use formats::xml::resolve as resolve_entity;
#[cfg(any(test, fuzzing))]
pub use loader::exercise;
#[cfg(feature = "cli")]
pub use loader::holds_hashes;
pub use loader::{
    INDEX_MAGIC, Item, List, ListFile, STDIN_TWICE, is_stdin, open, open_unranked, resembles_a_list,
};
pub use spelling::image_prefix;

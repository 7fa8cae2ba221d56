//! The trees within disk images and archives.
//!
//! A reader from the table of [`formats`] lists a medium into a [`catalogue`], which is then a [`tree`]
//! like any other. Readers only describe where each file lies: the engine does the reading.

mod catalogue;
mod compression;
mod disk_images;
mod evidence;
mod formats;
mod limits;
mod lister;
mod member;
mod named;
mod open;
mod pipe;
mod row;
mod shadowed;
mod spool;
mod streamed;
#[cfg(any(test, fuzzing))]
pub mod testing;
#[cfg(test)]
mod tests;
mod tree;
mod whole_image;

pub(super) use evidence::evidence_entries;
pub(super) use formats::partitioned_size;
pub use formats::{disk_kind, is_archive};
pub use named::is_named_as_disk;
pub use open::{ContainerContents, contents, empty_tar, is_program, require_plain};
pub(super) use open::{compressed_disk, packed_disk};
pub(super) use whole_image::open_image;

//! What the file systems of Unix have in common, as does ISO 9660 with Rock Ridge.

mod file_map;
mod structures;
mod walk;

use std::io;

pub use file_map::FileMap;
pub use structures::StructureReader;
pub use walk::{FolderListing, InodeFile, InodeUsage, InodeVolume, LISTED_TWICE, walk};

use crate::source::kit::{damaged, refused};
use crate::sys::Kind;

/// The bits of a mode that are not its type.
pub const PERMISSIONS: u32 = 0o7777;

pub fn kind_of(mode: u32) -> io::Result<Kind> {
    Ok(match mode & 0o170_000 {
        0o010_000 => Kind::Fifo,
        0o020_000 => Kind::CharacterDevice,
        0o040_000 => Kind::Directory,
        0o060_000 => Kind::BlockDevice,
        0o100_000 => Kind::File,
        0o120_000 => Kind::Symlink,
        0o140_000 => Kind::Socket,
        _ => return Err(damaged("its file type is not valid")),
    })
}

/// Refuses any bit of `features` that is not in `known`, by its name if it has one.
pub fn refuse_unknown(features: u32, known: u32, names: &[(u32, &str)]) -> io::Result<()> {
    let unknown = features & !known;
    if unknown == 0 {
        return Ok(());
    }
    let named = names.iter().find(|(bit, _)| unknown & bit != 0);
    let name = named.map_or_else(|| format!("{unknown:#x}"), |(_, name)| name.to_string());
    Err(refused(format!("it uses the incompatible feature {name}, which is not supported")))
}

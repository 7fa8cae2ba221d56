//! Folders that carry their own digests: BagIt bags, OCFL objects, ASC MHL histories and sidecars.
//!
//! Each reader turns a folder's own files into [`Claims`] about the rest. A claim is only ever
//! matched with a name that the walk found, so no path in a package can lead outside it.

pub mod bag;
mod claims;
mod files;
pub mod mhl;
mod ocfl;
mod record;
pub mod sidecars;

use std::path::Path;

pub use claims::Claims;
pub use files::PackageFiles;
pub use record::{CopiedItem, CopiedTree, Records};

pub struct PackageFormat {
    pub name: &'static str,
    /// One of these names is in any that is whole.
    markers: &'static [&'static str],
    is_in: fn(&PackageFiles) -> bool,
    pub read: fn(&mut Claims),
}

/// The first that fits wins. A bag or an object may hold a history, and not the other way round.
const PACKAGE_FORMATS: &[PackageFormat] = &[
    PackageFormat {
        name: bag::NAME,
        markers: &[bag::DECLARATION],
        is_in: bag::is_in,
        read: bag::read,
    },
    PackageFormat {
        name: ocfl::NAME,
        markers: ocfl::MARKERS,
        is_in: ocfl::is_in,
        read: ocfl::read,
    },
    PackageFormat { name: mhl::NAME, markers: &[mhl::FOLDER], is_in: mhl::is_in, read: mhl::read },
];

impl PackageFormat {
    pub fn markers() -> impl Iterator<Item = &'static str> {
        PACKAGE_FORMATS.iter().flat_map(|format| format.markers).copied()
    }

    /// Whether a folder looks like a package, without a walk of it.
    pub fn is_marked(folder: &Path) -> bool {
        Self::markers().any(|marker| folder.join(marker).exists())
    }

    pub fn of(files: &PackageFiles) -> Option<&'static Self> {
        PACKAGE_FORMATS.iter().find(|format| (format.is_in)(files))
    }
}

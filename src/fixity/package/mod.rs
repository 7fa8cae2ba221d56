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

pub use claims::Claims;
pub use files::PackageFiles;
pub use record::{CopiedFile, CopiedTree};

pub struct PackageFormat {
    pub name: &'static str,
    is_in: fn(&PackageFiles) -> bool,
    pub read: fn(&mut Claims),
}

/// The first that fits wins. A bag or an object may hold a history, and not the other way round.
const PACKAGE_FORMATS: &[PackageFormat] = &[
    PackageFormat { name: bag::NAME, is_in: bag::is_in, read: bag::read },
    PackageFormat { name: ocfl::NAME, is_in: ocfl::is_in, read: ocfl::read },
    PackageFormat { name: mhl::NAME, is_in: mhl::is_in, read: mhl::read },
];

impl PackageFormat {
    pub fn of(files: &PackageFiles) -> Option<&'static Self> {
        PACKAGE_FORMATS.iter().find(|format| (format.is_in)(files))
    }
}

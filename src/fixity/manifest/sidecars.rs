//! The files that lie beside a manifest and share its name.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::core::atomic;
use crate::core::error::Error;
use crate::core::names;
use crate::sys;

/// File times and resume progress.
pub const STATE: &str = ".state";
/// The manifest as it was before records were last replaced or dropped.
pub const PREVIOUS: &str = ".prev";
/// Every record that was replaced or dropped.
pub const HISTORY: &str = ".history";
/// The bytes that were found damaged.
pub const SUSPECTS: &str = ".suspects";
/// When each file was last verified.
pub const VERIFIED: &str = ".verified";
/// The folder in which a repair keeps the damaged files.
pub const DAMAGED: &str = ".damaged";
/// The files that await a decision.
pub const PENDING: &str = ".pending";
/// A minisign signature.
const SIGNATURE: &str = ".minisig";
pub const LOCK: &str = ".lock";
/// The suffixes of a list itself and of all its sidecars.
pub const WITH_SIDECARS: &[&str] =
    &["", STATE, PREVIOUS, LOCK, SIGNATURE, HISTORY, SUSPECTS, VERIFIED, PENDING, DAMAGED];

/// The file beside a list that has its name and a suffix. Every link to a list shares its sidecars.
pub fn sidecar(list: &Path, suffix: &str) -> PathBuf {
    suffixed(&atomic::behind_links(list), suffix)
}

/// Where minisign puts a file's signature: beside the name as given, even if that is a link.
pub fn signature_of(file: &Path) -> PathBuf {
    suffixed(file, SIGNATURE)
}

/// The signatures that a list has: beside the name as given, and beside the file that it leads to.
pub fn signatures(list: &Path) -> Vec<PathBuf> {
    let mut paths = vec![signature_of(list), sidecar(list, SIGNATURE)];
    paths.dedup();
    paths.retain(|path| !matches!(path.try_exists(), Ok(false)));
    paths
}

/// Refuses to overwrite or remove a file that only has a sidecar's name.
pub fn in_the_way(sidecar: &Path) -> Error {
    let name = names::shown(sidecar);
    Error::Refused(format!(
        "{name} was not written by update, which needs that name; move or delete it"
    ))
}

/// A sidecar holds its manifest's names and digests, so it is no more open than the manifest.
/// Some file systems have no permissions, and only an owner may set them.
pub fn keep_as_private(manifest: &Path, sidecar: &File) {
    _ = fs::metadata(manifest).and_then(|manifest| sys::restrict_like(&manifest, sidecar));
}

/// Not for appending, so that Windows can lock it.
pub fn open_or_create(path: &Path) -> io::Result<File> {
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Err(io::Error::new(ErrorKind::InvalidInput, "not a regular file"));
    }
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

//! The tree that the operating system shows: a folder, or a single file.

mod listing;
mod prefetch;
#[cfg(test)]
mod tests;
mod walk;

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;
use std::{fs, io};

pub use walk::MAX_DEPTH;
use walk::Walk;

use super::entry::{Entry, Name};
use super::interface::{Entries, ReadOrder, Tree};
use super::selection::{FolderTest, Selection};
use crate::core::names;
use crate::sys;

pub struct FolderTree(PathBuf);

impl FolderTree {
    /// Touches nothing: a root that is absent is a failure of the walk.
    pub fn at(root: impl Into<PathBuf>) -> Arc<dyn Tree> {
        Arc::new(Self(root.into()))
    }
}

impl Tree for FolderTree {
    fn root(&self) -> &Path {
        &self.0
    }

    fn read_order(&self) -> ReadOrder {
        ReadOrder::Any
    }

    fn local_root(&self) -> Option<&Path> {
        Some(&self.0)
    }

    fn walk<'a>(
        self: Arc<Self>,
        selection: &'a Selection,
        enters: Option<&'a FolderTest<'a>>,
    ) -> Entries<'a> {
        Box::new(Walk::new(&self.0, selection, enters))
    }

    fn find(&self, path: &[u8], follow_links: bool) -> Option<Entry> {
        let stays_within = *names::with_slashes(path) == *path
            && names::to_path(path).components().all(|part| matches!(part, Component::Normal(_)));
        let name = stays_within.then(|| Name::root(&self.0).joined(path))?;
        let stat = sys::stat(&name.path, follow_links).ok()?;
        Some(Entry::new(name, stat.kind, stat.id, Some(stat.into())))
    }

    fn identity(&self) -> io::Result<Vec<u8>> {
        fs::read_dir(&self.0)?;
        identity_of(&self.0)
    }
}

/// The inode number and the time of birth. The number alone may be reused by a copy that is made
/// after the original is deleted.
pub fn identity_of(path: &Path) -> io::Result<Vec<u8>> {
    let inode = sys::stat(path, true)?.id.inode;
    // NTFS counts reuses in the number itself, and Wine and some servers give the mtime as the birth.
    let born = fs::metadata(path)?.created().ok().filter(|_| !cfg!(windows));
    let age = born.and_then(|born| born.duration_since(UNIX_EPOCH).ok());
    Ok([inode, age.unwrap_or_default().as_nanos() as u64].map(u64::to_le_bytes).concat())
}

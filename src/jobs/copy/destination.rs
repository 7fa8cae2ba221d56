//! One destination of a copy. Nothing in it is ever replaced, and a file gets its name only whole.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::drafts::{DRAFTS, Drafts};
use super::metadata;
use super::packaging::Packaging;
use super::report::{Attempt, cannot, conflict, failed};
use crate::core::atomic::once_created;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::ids_agree;
use crate::fixity::package::CopiedTree;
use crate::fixity::verdict::TableCursor;
use crate::jobs::event::copy::CopyStatus;
use crate::source::Origin;
use crate::sys::{self, FileId, Kind, Stat, Timestamp, Volume};
use crate::tree::{Entry, FolderTree, Selection, composed};

pub const COLLIDES: &str = "the destination takes its name for another's, or has changed it";
pub const OCCUPIED: &str = "something else has this name";

/// The part of a destination that the threads of a copy share.
pub struct Destination<'a> {
    pub given: &'a Path,
    /// Where the source's contents go.
    pub payload: PathBuf,
    pub volume: Volume,
    pub drafts: Drafts,
    /// The system tells of a failed write once, and does not say whose it was.
    sync_error: OnceLock<io::Error>,
}

impl<'a> Destination<'a> {
    pub fn open(given: &'a Path, packaging: Packaging) -> Attempt<Self> {
        // The folders above are not made: if they are absent, a drive is probably not mounted.
        make_folder(given.components().as_path(), FolderUse::Root)?;
        make_folder(&given.join(DRAFTS), FolderUse::Private)?;
        let drafts = Drafts::take(given.join(DRAFTS)).map_err(failed)?;
        let (payload, volume) = (packaging.payload(given), Volume::of(given));
        Ok(Self { given, payload, volume, drafts, sync_error: OnceLock::new() })
    }

    pub fn path_of(&self, path: &[u8]) -> PathBuf {
        self.payload.join(names::to_path(path))
    }

    /// How the engine reads a file that lies in it.
    pub fn origin_of(&self, path: &Path) -> Origin {
        let id = FileId { device: self.volume.device, inode: 0 };
        let followed = names::bytes(self.given).len() as u32;
        Origin::Path { path: path.into(), kind: Kind::File, id, followed }
    }

    /// Waits until all that was written is on the medium. Where the volume does not
    /// [sync in bulk](Volume::syncs_in_bulk), each file must have been synced as well.
    pub fn sync(&self) -> Attempt {
        if let Some(Err(error)) = self.drafts.handle().map(|file| self.volume.sync_all(file)) {
            _ = self.sync_error.set(error);
        }
        let error = self.sync_error.get().map(|it| io::Error::new(it.kind(), it.to_string()));
        error.map_or(Ok(()), |error| Err(cannot("sync it", error)))
    }

    /// As [`sync`](Self::sync), once the drafts have been released. `record` is its manifest, or a
    /// list of its package.
    pub fn sync_at_last(&self, record: Option<&Path>) -> Attempt {
        let synced = match record {
            _ if self.volume.syncs_in_bulk() => {
                sys::open_folder_for_times(self.given).and_then(|it| self.volume.sync_all(&it))
            }
            // Where folders cannot be synced, a last change to a file takes theirs along.
            Some(record) => {
                _ = sys::touch(record);
                sys::sync_name(record)
            }
            None => Ok(()),
        };
        synced.map_err(|error| cannot("sync it", error))
    }

    /// Syncs one file or folder with its name, unless [`sync`](Self::sync) will.
    pub fn sync_singly(&self, path: &Path) -> Attempt {
        let synced = if self.volume.syncs_in_bulk() { Ok(()) } else { sys::sync_name(path) };
        synced.map_err(|error| cannot("sync it", error))
    }

    pub fn require_time(&self, wanted: Timestamp, shown: Timestamp) -> Attempt {
        metadata::require_time(wanted, shown, self.volume, &self.drafts.path("time"))
    }

    /// Makes a folder or a link. `source` is the folder that is copied, unless this is an export.
    pub fn make(
        &self,
        tree: &CopiedTree,
        row: usize,
        source: Option<&Path>,
    ) -> Attempt<CopyStatus> {
        let (name, item) = (tree.items.path(row), tree.items.detail(row));
        if item.kind == Kind::Directory {
            let made = match source {
                _ if name.is_empty() && self.payload == self.given => Ok(()),
                _ if name.is_empty() => make_folder(&self.payload, FolderUse::Open),
                Some(_) => make_folder(&self.path_of(name), FolderUse::Private),
                None => make_folder(&self.path_of(name), FolderUse::Open),
            };
            return made.map(|()| CopyStatus::Copied);
        }
        let original = source.unwrap_or(Path::new("")).join(names::to_path(name));
        let (path, target) = (self.path_of(name), fs::read_link(&original).map_err(failed)?);
        let times = Stat { modified: item.modified, accessed: item.modified, ..Stat::default() };
        match sys::copy_link(&original, &target, &path, &times) {
            Ok(()) => Ok(CopyStatus::Copied),
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                Err(cannot("make a link there", error))
            }
            Err(_) if fs::read_link(path).is_ok_and(|it| it == target) => Ok(CopyStatus::Present),
            Err(_) => Err(conflict(OCCUPIED)),
        }
    }

    /// The rows that `is_placed` and that it does not list. A file system may fold case or drop a
    /// trailing dot, and still find a file by its old name. Accents may be composed otherwise, but
    /// no name can stand for two. `each` is shown the rows that it does list.
    pub fn lost_names(
        &self,
        tree: &CopiedTree,
        is_placed: impl Fn(usize) -> bool,
        mut each: impl FnMut(usize, &Stat),
    ) -> Vec<usize> {
        let (items, mut cursor) = (&tree.items, TableCursor::default());
        let (mut is_listed, mut spare) = (vec![false; items.len()], HashSet::new());
        let selection = Selection { folders: true, stat: true, ..Selection::default() };
        let enters =
            |path: &[u8]| path.is_empty() || !path.is_ascii() || items.find(path).is_some();
        for entry in selection.in_tree(FolderTree::at(&self.payload), Some(&enters)).flatten() {
            let path = entry.name.relative();
            match items.seek(&mut cursor, &path) {
                Some(row) => {
                    is_listed[row] = true;
                    entry.stat.iter().for_each(|stat| each(row, stat));
                }
                None => spare.extend((!path.is_ascii()).then(|| composed(&path).into_owned())),
            }
        }
        let absent = (0..items.len()).filter(|&row| !is_listed[row] && is_placed(row));
        absent.filter(|&row| !spare.remove(&*composed(items.path(row)))).collect()
    }

    /// Comes last, since each name that is added changes its folder's time.
    pub fn finish_folder(&self, name: &[u8], entry: &Entry) -> io::Result<()> {
        let (path, stat) = (self.path_of(name), entry.stat.as_deref().copied().unwrap_or_default());
        let kept = sys::open_folder_for_times(&path).and_then(|it| sys::set_times(&it, &stat));
        // The root may be a drive's top, or hold other cards.
        if !name.is_empty() {
            metadata::keep_permissions(entry, &path);
        }
        kept
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FolderUse {
    /// The user has named it, so it may be a link.
    Root,
    Open,
    /// Closed to other users, until it has the source's permissions.
    Private,
}

/// Within a destination, a link to a folder is no folder: what is written through it lies elsewhere.
fn make_folder(path: &Path, purpose: FolderUse) -> Attempt {
    let is_root = purpose == FolderUse::Root;
    match sys::create_folder(path, purpose == FolderUse::Private) {
        Ok(()) => Ok(()),
        Err(error) if error.kind() != ErrorKind::AlreadyExists => {
            Err(cannot("make this folder", error))
        }
        Err(_) if !sys::stat(path, is_root).is_ok_and(|it| it.kind == Kind::Directory) => {
            Err(conflict("something that is no folder has this name"))
        }
        Err(_) if is_root => Ok(()),
        Err(_) => {
            // The copy of a read-only card has read-only folders.
            sys::open_to_owner(path);
            Ok(())
        }
    }
}

/// No copy may write into the source, or into another copy.
pub fn require_apart(source: &Path, destinations: &[PathBuf]) -> Result<()> {
    let real = |path: &Path| {
        std::path::absolute(path).map(|it| once_created(&it)).map_err(Error::at(path))
    };
    let mut earlier = vec![(source, source.canonicalize().map_err(Error::at(source))?)];
    for path in destinations {
        let own = real(path)?;
        // A file is copied into the destination, which may hold other files.
        let overlaps = |other: &&(&Path, PathBuf)| match other.1.is_file() {
            true => other.1 == own || other.1.parent() == Some(&own),
            false => lies_in(&own, &other.1) || lies_in(&other.1, &own),
        };
        if let Some((other, _)) = earlier.iter().find(overlaps) {
            let (path, other) = (names::shown(path), names::shown(other));
            return Err(Error::Refused(format!(
                "{path} and {other} overlap; each destination must lie outside the source and the others"
            )));
        }
        earlier.push((path, own));
    }
    Ok(())
}

/// A bind mount gives a folder a second real path.
fn lies_in(path: &Path, folder: &Path) -> bool {
    let id = |path: &Path| sys::stat(path, true).ok().map(|it| it.id);
    let is_folder = |other| id(other).zip(id(folder)).is_some_and(|(a, b)| ids_agree(a, b));
    path.starts_with(folder) || path.ancestors().any(is_folder)
}

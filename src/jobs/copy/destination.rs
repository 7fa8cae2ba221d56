//! One destination of a copy. Nothing in it is ever replaced, and a file gets its name only whole.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::packaging::Packaging;
use super::refusal::{Refusal, cannot, conflict, failed};
use super::source::{SourceItem, SourceListing};
use crate::core::atomic::rename_new;
use crate::core::names;
use crate::core::own_file::ids_agree;
use crate::fixity::manifest::open_or_create;
use crate::fixity::package::{CopiedTree, PackageFiles};
use crate::jobs::event::copy::CopyStatus;
use crate::sys::{self, Kind};
use crate::tree::composed;

/// Holds the drafts, by number, and the lock. A killed run leaves it, and the next one clears it.
const DRAFTS: &str = ".deepsum-drafts";
const LOCK: &str = "lock";
const COLLIDES: &str = "the destination takes its name for another's, or has changed it";

/// What is to be done for an item in one destination.
pub enum Placement {
    /// Write it to this draft.
    Draft(PathBuf),
    /// A file of its size has its name. It will do if it proves to have its content.
    Existing(PathBuf),
    /// A folder or link is in place, or it lies beneath a folder that was refused.
    Done(Option<CopyStatus>),
    Refused(Refusal),
}

pub struct Destination<'a> {
    pub given: &'a Path,
    packaging: Packaging,
    /// Where the source's contents go.
    payload: PathBuf,
    drafts: PathBuf,
    lock: Option<File>,
    /// The latest folder that could not be made.
    refused_folder: Option<Vec<u8>>,
    /// The paths that it lacks. With any, it gets no manifest, which would pass for a whole copy.
    pub refused: HashSet<Vec<u8>>,
}

impl<'a> Destination<'a> {
    pub fn open(
        given: &'a Path,
        packaging: Packaging,
        source: &SourceListing,
    ) -> Result<Self, Refusal> {
        // The folders above are not made: if they are absent, a drive is probably not mounted.
        make_folder(given.components().as_path(), true)?;
        packaging.admit(given, source)?;
        let (drafts, payload) = (given.join(DRAFTS), packaging.payload(given));
        [&drafts, &payload].iter().try_for_each(|folder| make_folder(folder, *folder == given))?;
        let take = || {
            let lock = open_or_create(&drafts.join(LOCK))?;
            match lock.try_lock() {
                Err(fs::TryLockError::WouldBlock) => {
                    Err(io::Error::other("another copy is writing to it"))
                }
                _ => Ok(lock),
            }
        };
        let lock = Some(take().map_err(failed)?);
        let destination = Self {
            given,
            packaging,
            payload,
            drafts,
            lock,
            refused_folder: None,
            refused: HashSet::new(),
        };
        // Until a draft has its name, it has not the source's permissions either.
        sys::make_private(&destination.drafts);
        destination.clear_drafts();
        Ok(destination)
    }

    pub fn clear_drafts(&self) {
        for entry in fs::read_dir(&self.drafts).into_iter().flatten().flatten() {
            if names::bytes(&entry.file_name()).iter().all(u8::is_ascii_digit) {
                _ = fs::remove_file(entry.path());
            }
        }
    }

    fn path_of(&self, item: &SourceItem) -> PathBuf {
        self.payload.join(names::to_path(&item.path))
    }

    /// Makes a folder or a link at once. For a file, says where its bytes are to be checked.
    pub fn place(&mut self, item: &SourceItem, number: usize) -> Placement {
        let (path, kind) = (self.path_of(item), item.entry.kind);
        if item.path.is_empty()
            || self.refused_folder.as_ref().is_some_and(|it| names::contains(it, &item.path))
        {
            return Placement::Done(None);
        }
        let objection = self.packaging.objection(item);
        let placed = match kind {
            _ if path == self.drafts => {
                Err((CopyStatus::Failed, "this name is the copy's own".into()))
            }
            _ if objection.is_some() => {
                Err((CopyStatus::Failed, objection.unwrap_or_default().into()))
            }
            Kind::Directory => make_folder(&path, false).map(|_| Placement::Done(None)),
            Kind::Symlink => make_link(item, &path).map(|status| Placement::Done(Some(status))),
            _ => self.place_file(item, path, number),
        };
        if placed.is_err() && kind == Kind::Directory {
            self.refused_folder = Some(item.path.clone());
        }
        placed.unwrap_or_else(Placement::Refused)
    }

    fn place_file(
        &self,
        item: &SourceItem,
        path: PathBuf,
        number: usize,
    ) -> Result<Placement, Refusal> {
        match sys::stat(&path, false) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Ok(Placement::Draft(self.drafts.join(number.to_string())))
            }
            Err(error) => Err(failed(error)),
            Ok(there) if ids_agree(there.id, item.stat().id) => {
                Err(conflict("this is the source's own file, and no copy"))
            }
            Ok(_) if self.packaging.has_extended(item, &path) => {
                Ok(Placement::Done(Some(CopyStatus::Present)))
            }
            Ok(there) if there.kind == Kind::File && there.size == item.stat().size => {
                Ok(Placement::Existing(path))
            }
            Ok(_) => Err(conflict("something else has this name")),
        }
    }

    /// Waits until all that was written is on the medium.
    pub fn sync(&self) -> io::Result<()> {
        self.lock.iter().try_for_each(sys::complete_syncs)
    }

    /// Gives a draft that has been verified its name.
    pub fn commit(&self, item: &SourceItem, draft: &Path) -> Result<(), Refusal> {
        copy_permissions(item, draft);
        rename_new(draft, &self.path_of(item)).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => conflict(COLLIDES),
            _ => cannot("give it this name", error),
        })
    }

    /// Checks the names, and then writes the manifest or package. Returns what went wrong.
    pub fn finish(
        &mut self,
        listing: &SourceListing,
        copied: &CopiedTree,
        is_source_sound: bool,
    ) -> Vec<(Vec<u8>, CopyStatus, String)> {
        let synced = self.sync();
        self.clear_drafts();
        self.lock = None;
        _ = (fs::remove_file(self.drafts.join(LOCK)), fs::remove_dir(&self.drafts));
        let files = PackageFiles::at(&self.payload);
        let lost = self.lost_names(copied, &files);
        if !lost.is_empty()
            || !self.refused.is_empty()
            || !is_source_sound
            || copied.files.is_empty()
        {
            return lost
                .into_iter()
                .map(|path| (path, CopyStatus::Conflict, COLLIDES.into()))
                .collect();
        }
        let finished = (synced.map_err(failed))
            .and_then(|()| self.packaging.write(self.given, &files, copied))
            .and_then(|()| self.finish_folders(listing).map_err(failed));
        finished.err().map(|(status, why)| (Vec::new(), status, why)).into_iter().collect()
    }

    /// The paths that it took and does not list. A file system may fold case or drop a trailing dot,
    /// and still find a file by its old name. Accents may be composed otherwise, but no name can
    /// stand for two.
    fn lost_names(&self, copied: &CopiedTree, files: &PackageFiles) -> Vec<Vec<u8>> {
        let is_refused = |path| names::lineage(path).any(|it| self.refused.contains(it));
        let mut there: HashSet<_> =
            files.paths().chain(files.folders.iter().map(Vec::as_slice)).collect();
        let absent: Vec<_> =
            copied.paths().filter(|path| !there.remove(path) && !is_refused(path)).collect();
        let mut spare: HashSet<_> = there.iter().map(|path| composed(path).into_owned()).collect();
        absent.into_iter().filter(|path| !spare.remove(&*composed(path))).map(Vec::from).collect()
    }

    /// Last, since each name that was added has changed its folder's time.
    fn finish_folders(&self, listing: &SourceListing) -> io::Result<()> {
        for item in listing.items.iter().rev().filter(|item| item.entry.kind == Kind::Directory) {
            let path = self.path_of(item);
            // The root may be someone else's mount point.
            let kept = sys::open_folder_for_times(&path).and_then(|folder| {
                sys::set_times(&folder, &item.stat()).and_then(|()| sys::begin_sync(&folder))
            });
            if !item.path.is_empty() {
                kept?;
                copy_permissions(item, &path);
            }
        }
        sys::open_folder_for_times(self.given).and_then(|folder| sys::complete_syncs(&folder))
    }
}

/// Within a destination, a link to a folder is no folder: what is written through it lies elsewhere.
fn make_folder(path: &Path, may_be_link: bool) -> Result<(), Refusal> {
    match fs::create_dir(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => {
            Err(cannot("make this folder", error))
        }
        Err(_) if !sys::stat(path, may_be_link).is_ok_and(|it| it.kind == Kind::Directory) => {
            Err(conflict("something that is no folder has this name"))
        }
        _ => Ok(()),
    }
}

fn make_link(item: &SourceItem, path: &Path) -> Result<CopyStatus, Refusal> {
    let target = fs::read_link(&item.entry.name.path).map_err(failed)?;
    match sys::copy_link(&item.entry.name.path, &target, path, &item.stat()) {
        Ok(()) => Ok(CopyStatus::Copied),
        Err(error) if error.kind() != ErrorKind::AlreadyExists => {
            Err(cannot("make a link there", error))
        }
        Err(_) if fs::read_link(path).is_ok_and(|there| there == target) => Ok(CopyStatus::Present),
        Err(_) => Err(conflict("something else has this name")),
    }
}

/// Many destinations, such as exFAT, have no permissions to set.
fn copy_permissions(item: &SourceItem, path: &Path) {
    _ = fs::metadata(&item.entry.name.path)
        .and_then(|source| fs::set_permissions(path, sys::without_set_id(source.permissions())));
}

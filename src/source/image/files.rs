//! The files that make up one image. However many they are, few are open at a time.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use super::errors::in_file;
use super::handle::{Handle, Storage};
use crate::source::read::{self, ReadOptions, Source, changed_while_read};
use crate::sys::{self, FileId, Stat};

/// Enough for a short chain of backing files. Opening again costs less than hashing one chunk.
const KEPT_OPEN: usize = 4;
const REMEMBERED: usize = 64;

thread_local! {
    /// The files that this thread has used, by their keys. While they stay open, it needs no lock.
    static RECENT: RefCell<[(u64, Weak<Storage>); REMEMBERED]> =
        const { RefCell::new([const { (0, Weak::new()) }; _]) };
}

struct ImageFile {
    path: PathBuf,
    size: u64,
    stat: Stat,
    key: u64,
    /// A nested file has no path to be opened by, and takes no descriptor.
    nested: Option<Arc<Storage>>,
}

#[derive(Default)]
pub struct ImageFiles {
    options: ReadOptions,
    members: Vec<ImageFile>,
    /// By index, the most recently opened last.
    open: Mutex<Vec<(usize, Arc<Storage>)>>,
    was_confirmed: AtomicBool,
}

impl ImageFiles {
    /// Remembers a file as it was when `handle` was opened, and gives its index.
    pub fn add(&mut self, path: &Path, handle: &Handle) -> usize {
        let &Handle { size, stat, key, options, .. } = handle;
        let nested = handle.is_nested().then(|| handle.storage.clone());
        self.members.push(ImageFile { path: path.into(), size, stat, key, nested });
        self.options = options;
        self.members.len() - 1
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    pub fn path(&self, index: usize) -> &Path {
        &self.members[index].path
    }

    pub fn ids(&self) -> impl Iterator<Item = FileId> {
        self.members.iter().map(|member| member.stat.id)
    }

    pub fn total_size(&self) -> u64 {
        self.members.iter().fold(0, |sum, member| sum.saturating_add(member.size))
    }

    pub fn get(&self, index: usize) -> io::Result<Handle> {
        let &ImageFile { size, stat, key, ref nested, .. } = &self.members[index];
        let remembered = || {
            RECENT.with_borrow_mut(|recent| {
                let slot = &mut recent[key as usize % REMEMBERED];
                match slot.1.upgrade().filter(|_| slot.0 == key) {
                    Some(storage) => Ok(storage),
                    None => self.open(index).inspect(|it| *slot = (key, Arc::downgrade(it))),
                }
            })
        };
        let storage = nested.clone().map_or_else(remembered, Ok)?;
        Ok(Handle { storage, size, options: self.options, stat, key })
    }

    fn open(&self, index: usize) -> io::Result<Arc<Storage>> {
        let mut open = self.open.lock().unwrap();
        if let Some((_, storage)) = open.iter().find(|entry| entry.0 == index) {
            return Ok(storage.clone());
        }
        // A file is checked after its last read, and then closed. One that has changed stays open,
        // so that `confirm_read` finds it too.
        for _ in 0..open.len() {
            if open.len() < KEPT_OPEN {
                break;
            }
            let (oldest, storage) = open.remove(0);
            match Arc::try_unwrap(storage) {
                Ok(idle) => {
                    self.confirm(oldest, &idle).inspect_err(|_| open.push((oldest, idle.into())))?
                }
                Err(in_use) => open.push((oldest, in_use)),
            }
        }
        let path = self.path(index);
        let handle = Handle::open(path, self.options).map_err(in_file("file", path))?;
        self.require_same(index, Ok(handle.stat))?;
        open.push((index, handle.storage.clone()));
        Ok(handle.storage)
    }

    /// Closes the open files, so that an image in the queue uses no descriptors.
    pub fn close(&self) {
        self.open.lock().unwrap().clear();
    }

    fn require_same(&self, index: usize, now: io::Result<Stat>) -> io::Result<()> {
        let ImageFile { path, stat, .. } = &self.members[index];
        let compare = |now: Stat| match now.id == stat.id {
            true => read::require_same(stat, &now, self.options),
            false => Err(changed_while_read()),
        };
        now.and_then(compare).map_err(in_file("file", path))
    }

    fn confirm(&self, index: usize, storage: &Storage) -> io::Result<()> {
        match storage {
            Storage::File(file, _) => self.require_same(index, sys::stat_open(file)),
            Storage::Nested(medium) => medium.finish(),
        }
    }

    /// Fails if any of the files was changed or replaced since it was added.
    pub fn confirm_all(&self) -> io::Result<()> {
        self.members.iter().enumerate().try_for_each(|(index, member)| match &member.nested {
            Some(storage) => self.confirm(index, storage),
            None => self.require_same(index, sys::stat(&member.path, true)),
        })
    }

    /// Fails if what has been read cannot be trusted. It is called after each file on a disk, so
    /// only the first call looks at every segment, and the rest at those that are open.
    pub fn confirm_read(&self) -> io::Result<()> {
        if !self.was_confirmed.load(Ordering::Relaxed) {
            return self.confirm_all().map(|()| self.was_confirmed.store(true, Ordering::Relaxed));
        }
        match &self.members[0].nested {
            // They all lie on one medium.
            Some(storage) => self.confirm(0, storage),
            None if self.count() == 1 => self.confirm(0, &self.get(0)?.storage),
            None => {
                let open = self.open.lock().unwrap().clone();
                open.iter().try_for_each(|(index, storage)| self.confirm(*index, storage))
            }
        }
    }
}

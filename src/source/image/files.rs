//! The files that make up one image. However many they are, few are open at a time.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::errors::in_file;
use crate::source::ahead::ReadAhead;
use crate::source::kit::{damaged, refused};
use crate::source::read::{self, ReadOptions, Source, changed_while_read, ended_early, fill};
use crate::sys::{self, FileId, Kind, Stat};

/// Enough for a short chain of backing files. Opening again costs less than hashing one chunk.
const KEPT_OPEN: usize = 4;

enum ImageStorage {
    File(File, ReadAhead),
    /// A file inside an archive or another image.
    Nested(Box<dyn Source>),
}

/// An open file, with the size that it had when the image was opened.
#[derive(Clone)]
pub struct Handle {
    storage: Arc<ImageStorage>,
    pub size: u64,
    /// These hold for the image's other files too.
    pub options: ReadOptions,
    stat: Stat,
}

impl Handle {
    /// Opens a file only to see what it is. No digest may rest on what is read.
    pub fn probe(path: &Path) -> io::Result<Self> {
        Self::open(path, ReadOptions::default())
    }

    pub fn open(path: &Path, options: ReadOptions) -> io::Result<Self> {
        let unfit = || refused("an image must be a regular file or a disk device");
        // Merely opening a pipe or a tape has effects.
        if !matches!(sys::stat(path, true)?.kind, Kind::File | Kind::BlockDevice) {
            return Err(unfit());
        }
        let mut file = sys::open(path)?;
        if options.uncached {
            sys::bypass_cache(&mut file)?;
        }
        let stat = sys::stat_open(&file)?;
        let size = if stat.kind == Kind::File { Some(stat.size) } else { sys::device_size(&file) };
        let size = size.ok_or_else(unfit)?;
        let storage = Arc::new(ImageStorage::File(file, ReadAhead::default()));
        Ok(Self { storage, size, options, stat })
    }

    pub fn nested(source: impl Source + 'static, size: u64) -> Self {
        let storage = Arc::new(ImageStorage::Nested(Box::new(source)));
        Self { storage, size, options: ReadOptions::default(), stat: Stat::default() }
    }

    pub fn is_nested(&self) -> bool {
        matches!(*self.storage, ImageStorage::Nested(_))
    }

    pub fn is_device(&self) -> bool {
        self.stat.kind == Kind::BlockDevice
    }

    /// False inside a compressed stream, whose end is reached only through all the rest.
    pub fn is_seekable(&self) -> bool {
        !matches!(&*self.storage, ImageStorage::Nested(source) if !source.is_seekable())
    }

    pub fn id(&self) -> FileId {
        self.stat.id
    }

    /// Whether the file has `length` bytes at `offset`.
    pub fn holds(&self, offset: u64, length: u64) -> bool {
        offset.checked_add(length).is_some_and(|end| end <= self.size)
    }

    pub fn require(&self, offset: u64, length: u64) -> io::Result<()> {
        if self.holds(offset, length) {
            return Ok(());
        }
        Err(damaged(format!(
            "truncated or damaged: it has {} bytes, but refers to {length} at offset {offset}",
            self.size
        )))
    }

    pub fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.require(offset, buffer.len() as u64)?;
        let (length, too_short): (_, fn() -> io::Error) = match &*self.storage {
            ImageStorage::File(file, ahead) => {
                if !self.options.uncached {
                    ahead.announce(file, offset..offset + buffer.len() as u64);
                }
                let read = |done, rest: &mut [u8]| sys::read_at(file, offset + done, rest);
                (fill(buffer, read)?, changed_while_read)
            }
            ImageStorage::Nested(source) => (source.read_at(offset, buffer)?, ended_early),
        };
        if length == buffer.len() { Ok(()) } else { Err(too_short()) }
    }

    pub fn array<const N: usize>(&self, offset: u64) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(offset, &mut bytes).map(|()| bytes)
    }

    /// The caller bounds `length`: a sparse file holds any amount.
    pub fn bytes(&self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        self.require(offset, length)?;
        let mut bytes = vec![0; length as usize];
        self.fill(offset, &mut bytes).map(|()| bytes)
    }

    /// As [`bytes`](Self::bytes), but stops at the end of the file.
    pub fn up_to(&self, offset: u64, limit: u64) -> io::Result<Vec<u8>> {
        self.bytes(offset.min(self.size), limit.min(self.size.saturating_sub(offset)))
    }

    /// Reads a range in pieces, whose size is a multiple of any table's entries.
    pub fn pieces(&self, at: u64, length: u64) -> impl Iterator<Item = io::Result<Vec<u8>>> {
        const PIECE: u64 = 64 << 10;
        let starts = (0..length.max(1)).step_by(PIECE as usize);
        starts.map(move |done| {
            // Even an empty range must lie within the file.
            self.require(at, length)?;
            self.bytes(at + done, PIECE.min(length - done))
        })
    }

    /// The length of the file system's hole at `offset`, if there is one.
    pub fn hole_at(&self, offset: u64) -> u64 {
        match &*self.storage {
            ImageStorage::File(file, _)
                if self.stat.allocated < self.stat.size && offset < self.size =>
            {
                sys::next_data(file, offset).min(self.size) - offset
            }
            _ => 0,
        }
    }

    /// Whether a program that only asks where the next data are would find this file's holes.
    #[cfg(unix)]
    pub fn has_plain_holes(&self) -> bool {
        matches!(&*self.storage, ImageStorage::File(file, _) if sys::finds_data_in_place(file))
    }

    /// Fails if the file has changed since it was opened.
    fn confirm(&self) -> io::Result<()> {
        match &*self.storage {
            ImageStorage::File(file, _) => {
                require_same(&self.stat, &sys::stat_open(file)?, self.options)
            }
            ImageStorage::Nested(source) => source.finish(),
        }
    }
}

fn require_same(before: &Stat, now: &Stat, options: ReadOptions) -> io::Result<()> {
    if now.id == before.id {
        read::require_same(before, now, options)
    } else {
        Err(changed_while_read())
    }
}

struct ImageFile {
    path: PathBuf,
    size: u64,
    stat: Stat,
}

#[derive(Default)]
pub struct ImageFiles {
    pub options: ReadOptions,
    members: Vec<ImageFile>,
    /// The only file of a nested image, which has no path to be opened by.
    nested: Option<Handle>,
    /// By index, the most recently opened last.
    open: Mutex<Vec<(usize, Handle)>>,
    was_confirmed: AtomicBool,
}

impl ImageFiles {
    /// Remembers a file as it was when `handle` was opened, and gives its index.
    pub fn add(&mut self, path: &Path, handle: &Handle) -> usize {
        self.members.push(ImageFile { path: path.into(), size: handle.size, stat: handle.stat });
        self.options = handle.options;
        self.nested = handle.is_nested().then(|| handle.clone());
        self.members.len() - 1
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    pub fn path(&self, index: usize) -> &Path {
        &self.members[index].path
    }

    #[cfg(unix)]
    pub fn is_device(&self, index: usize) -> bool {
        self.members[index].stat.kind == Kind::BlockDevice
    }

    pub fn size(&self, index: usize) -> u64 {
        self.members[index].size
    }

    pub fn ids(&self) -> impl Iterator<Item = FileId> {
        self.members.iter().map(|member| member.stat.id)
    }

    pub fn total_size(&self) -> u64 {
        (0..self.count()).fold(0, |sum, index| sum.saturating_add(self.size(index)))
    }

    pub fn get(&self, index: usize) -> io::Result<Handle> {
        if let Some(handle) = &self.nested {
            return Ok(handle.clone());
        }
        let mut open = self.open.lock().unwrap();
        if let Some((_, handle)) = open.iter().find(|entry| entry.0 == index) {
            return Ok(handle.clone());
        }
        // A file is checked after its last read, and then closed. One that has changed stays open,
        // so that `confirm_read` finds it too.
        while open.len() >= KEPT_OPEN
            && let Some(idle) = open.iter().position(|it| Arc::strong_count(&it.1.storage) == 1)
        {
            self.confirm_open(&open[idle])?;
            open.remove(idle);
        }
        let member = &self.members[index];
        let handle = Handle::open(&member.path, self.options)
            .and_then(|handle| {
                require_same(&member.stat, &handle.stat, self.options).map(|()| handle)
            })
            .map_err(in_file("file", &member.path))?;
        open.push((index, handle.clone()));
        Ok(handle)
    }

    /// Closes the open files, so that an image in the queue uses no descriptors.
    pub fn close(&self) {
        self.open.lock().unwrap().clear();
    }

    fn confirm_open(&self, (index, handle): &(usize, Handle)) -> io::Result<()> {
        handle.confirm().map_err(in_file("file", self.path(*index)))
    }

    /// Fails if any of the files was changed or replaced since it was added.
    pub fn confirm_all(&self) -> io::Result<()> {
        if let Some(handle) = &self.nested {
            return handle.confirm();
        }
        self.members.iter().try_for_each(|member| {
            (sys::stat(&member.path, true)
                .and_then(|now| require_same(&member.stat, &now, self.options)))
            .map_err(in_file("file", &member.path))
        })
    }

    /// Fails if what has been read cannot be trusted. It is called after each file on a disk, so
    /// only the first call looks at every segment, and the rest at those that are open.
    pub fn confirm_read(&self) -> io::Result<()> {
        if self.nested.is_some() || !self.was_confirmed.load(Ordering::Relaxed) {
            self.confirm_all()?;
            self.was_confirmed.store(true, Ordering::Relaxed);
            return Ok(());
        }
        let open = self.open.lock().unwrap().clone();
        open.iter().try_for_each(|file| self.confirm_open(file))
    }
}

//! One open file of an image, which is the system's or lies inside an archive or another image.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::source::Medium;
use crate::source::ahead::ReadAhead;
use crate::source::kit::{damaged, refused};
use crate::source::read::{ReadOptions, Source, changed_while_read, ended_early, fill};
use crate::sys::{self, FileId, Kind, Stat};

pub(super) enum Storage {
    File(File, ReadAhead),
    Nested(Medium),
}

/// An open file, with the size that it had when the image was opened.
#[derive(Clone)]
pub struct Handle {
    pub(super) storage: Arc<Storage>,
    pub size: u64,
    /// These hold for the image's other files too.
    pub options: ReadOptions,
    pub(super) stat: Stat,
    /// Tells it from every other file, in what each thread keeps.
    pub(super) key: u64,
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
        Ok(Self::new(Storage::File(file, ReadAhead::default()), size, options, stat))
    }

    /// `number` tells it from the other files of its container, or is 0.
    pub fn nested(medium: Medium, number: u64) -> Self {
        let (size, id) = (medium.len(), FileId { device: 0, inode: number });
        Self::new(
            Storage::Nested(medium),
            size,
            ReadOptions::default(),
            Stat { id, ..Stat::default() },
        )
    }

    fn new(storage: Storage, size: u64, options: ReadOptions, stat: Stat) -> Self {
        static KEYS: AtomicU64 = AtomicU64::new(1);
        Self {
            storage: storage.into(),
            size,
            options,
            stat,
            key: KEYS.fetch_add(1, Ordering::Relaxed),
        }
    }

    pub fn is_nested(&self) -> bool {
        matches!(*self.storage, Storage::Nested(_))
    }

    pub fn is_device(&self) -> bool {
        self.stat.kind == Kind::BlockDevice
    }

    /// False inside a compressed stream, whose end is reached only through all the rest.
    pub fn is_seekable(&self) -> bool {
        !matches!(&*self.storage, Storage::Nested(source) if !source.is_seekable())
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
        if let Storage::File(file, ahead) = &*self.storage
            && !self.options.uncached
            && self.holds(offset, buffer.len() as u64)
        {
            ahead.announce(file, offset..offset + buffer.len() as u64);
        }
        self.fill_aside(offset, buffer)
    }

    /// As [`fill`](Self::fill), for bytes that say nothing of where the next read will be.
    pub(super) fn fill_aside(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.require(offset, buffer.len() as u64)?;
        let (length, too_short): (_, fn() -> io::Error) = match &*self.storage {
            Storage::File(file, _) => {
                let read = |done, rest: &mut [u8]| sys::read_at(file, offset + done, rest);
                (fill(buffer, read)?, changed_while_read)
            }
            Storage::Nested(source) => (source.read_at(offset, buffer)?, ended_early),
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
            Storage::File(file, _)
                if self.stat.allocated < self.stat.size && offset < self.size =>
            {
                sys::next_data(file, offset).min(self.size) - offset
            }
            _ => 0,
        }
    }
}

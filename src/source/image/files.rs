//! The files that make up one image. However many they are, few are open at a time.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::errors::{damaged, in_file, refused};
use crate::source::ahead::ReadAhead;
use crate::source::read::{changed_while_read, fill};
use crate::sys::{self, FileId, Kind, Stat};

/// Enough for reads that straddle a boundary. Opening again costs less than hashing one chunk.
const KEPT_OPEN: usize = 2;

/// An open file, with the size that it had when the image was opened.
#[derive(Clone)]
pub struct Handle {
    file: Arc<File>,
    ahead: Arc<ReadAhead>,
    pub size: u64,
    stat: Stat,
}

impl Handle {
    pub fn open(path: &Path) -> io::Result<Self> {
        let unfit = || refused("an image must be a regular file or a disk device");
        // Merely opening a pipe or a tape has effects.
        if !matches!(sys::stat(path, true)?.kind, Kind::File | Kind::BlockDevice) {
            return Err(unfit());
        }
        let file = sys::open(path)?;
        let stat = sys::stat_open(&file)?;
        let size = if stat.kind == Kind::File { Some(stat.size) } else { sys::device_size(&file) };
        let size = size.ok_or_else(unfit)?;
        Ok(Self { file: Arc::new(file), ahead: Arc::default(), size, stat })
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
        self.ahead.announce(&self.file, offset..offset + buffer.len() as u64);
        let length = fill(buffer, |done, rest| sys::read_at(&self.file, offset + done, rest))?;
        if length == buffer.len() { Ok(()) } else { Err(changed_while_read()) }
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
        if self.stat.allocated >= self.stat.size || offset >= self.size {
            return 0;
        }
        sys::next_data(&self.file, offset).min(self.size) - offset
    }
}

struct ImageFile {
    path: PathBuf,
    size: u64,
    stat: Stat,
}

impl ImageFile {
    fn confirm(&self, now: &Stat) -> io::Result<()> {
        let state = |stat: &Stat| (stat.id, stat.size, stat.modified, stat.changed);
        if state(now) == state(&self.stat) { Ok(()) } else { Err(changed_while_read()) }
    }
}

#[derive(Default)]
pub struct ImageFiles {
    members: Vec<ImageFile>,
    /// By index, the most recently opened last.
    open: Mutex<Vec<(usize, Handle)>>,
}

impl ImageFiles {
    /// Remembers a file as it was when `handle` was opened, and gives its index.
    pub fn add(&mut self, path: &Path, handle: &Handle) -> usize {
        self.members.push(ImageFile { path: path.into(), size: handle.size, stat: handle.stat });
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
        let mut open = self.open.lock().unwrap();
        if let Some((_, handle)) = open.iter().find(|entry| entry.0 == index) {
            return Ok(handle.clone());
        }
        if open.len() == KEPT_OPEN {
            open.remove(0);
        }
        let member = &self.members[index];
        let handle = Handle::open(&member.path)
            .and_then(|handle| member.confirm(&handle.stat).map(|()| handle))
            .map_err(in_file("file", &member.path))?;
        open.push((index, handle.clone()));
        Ok(handle)
    }

    /// Closes the open files, so that an image in the queue uses no descriptors.
    pub fn close(&self) {
        self.open.lock().unwrap().clear();
    }

    /// Fails if any of these files was changed or replaced since it was added.
    pub fn confirm(&self, indices: impl IntoIterator<Item = usize>) -> io::Result<()> {
        indices.into_iter().map(|index| &self.members[index]).try_for_each(|member| {
            (sys::stat(&member.path, true).and_then(|now| member.confirm(&now)))
                .map_err(in_file("file", &member.path))
        })
    }

    pub fn confirm_all(&self) -> io::Result<()> {
        self.confirm(0..self.count())
    }
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

//! Writes one file's bytes to a draft in each destination, as the engine reads them.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use crossbeam_channel::Sender;
use itertools::Itertools;

use super::report::{Refusal, failed};
use super::samples::Samples;
use crate::core::record::{Digests, Exact};
use crate::digest::{Hasher, Kernels};
use crate::engine::{Hashed, Sink};
use crate::sys::{self, Volume};
use crate::tree::Entry;

/// The slow digests are computed once, from the source. This one shows that a copy has those bytes.
pub const READ_BACK: Exact = Exact::Xxh128;
pub type ReadBackDigest = [u8; 16];

/// A large file is read back in pieces of this size, while the rest is being written.
const PIECE: u64 = 64 << 20;
const BLOCK: usize = 4096;
/// A file that lacks less than this may only be packed, and is written whole.
pub const LEAST_HOLES: u64 = 64 << 10;

/// One file on its way to the destinations.
pub struct FileTask {
    pub row: usize,
    pub path: Vec<u8>,
    pub entry: Entry,
    pub copies: Vec<FileCopy>,
}

pub struct FileCopy {
    pub destination: usize,
    /// `None` if a file has the name already, and is only to be compared.
    pub draft: Option<Draft>,
}

/// It is removed when it is dropped, unless it has been given its name.
pub struct Draft {
    pub path: PathBuf,
    volume: Volume,
    /// That is no fault of the source, or of the other drafts.
    pub fault: OnceLock<Refusal>,
    /// If pieces were sent to be read back: where they end, and the digest of what follows.
    pub rest: OnceLock<(u64, ReadBackDigest)>,
    pub is_named: AtomicBool,
}

impl Draft {
    pub fn new(path: PathBuf, volume: Volume) -> Self {
        let (fault, rest, is_named) = Default::default();
        Self { path, volume, fault, rest, is_named }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.is_named.load(Relaxed) {
            _ = fs::remove_file(&self.path);
        }
    }
}

/// What is ready to be read back.
pub enum Written {
    /// Part of one of a task's copies.
    Piece {
        task: Arc<FileTask>,
        copy: usize,
        range: Range<u64>,
        digest: ReadBackDigest,
    },
    File {
        task: Arc<FileTask>,
        size: u64,
        digest: ReadBackDigest,
    },
    /// Nothing follows.
    End,
}

pub struct DraftWriter {
    task: Arc<FileTask>,
    written: Sender<Written>,
    samples: Arc<Samples>,
    /// Opened at the first call, since thousands of writers wait in the engine.
    open: Option<Vec<OpenDraft>>,
    /// If zeros are to become holes, the file's size.
    sparse_size: Option<u64>,
    offset: u64,
    /// For a large file: where the present piece begins, and its digest so far.
    piece: Option<(u64, Box<Hasher>)>,
}

struct OpenDraft {
    copy: usize,
    file: File,
    /// Only a direct read is sure to reach the medium while the file is still being written.
    is_read_in_pieces: bool,
}

impl DraftWriter {
    pub fn new(task: Arc<FileTask>, written: Sender<Written>, samples: Arc<Samples>) -> Self {
        let size = task.entry.size().unwrap_or(0);
        // An image does not say which of its files have holes.
        let allocated =
            task.entry.local_path().and(task.entry.stat.as_ref()).map_or(0, |it| it.allocated);
        let sparse_size = (size.saturating_sub(allocated) >= LEAST_HOLES).then_some(size);
        let piece = (size >= 2 * PIECE).then(|| (0, new_hasher()));
        Self { task, written, samples, open: None, sparse_size, offset: 0, piece }
    }

    fn create(&self) -> Vec<OpenDraft> {
        let create = |(copy, draft): (usize, &Draft)| {
            let file = File::create_new(&draft.path).and_then(|file| {
                // XFS would fill the holes of a file that grows.
                self.sparse_size.map_or(Ok(()), |size| file.set_len(size)).map(|()| file)
            });
            let file = file.map_err(|error| draft.fault.set(failed(error))).ok()?;
            let is_read_in_pieces = self.piece.is_some()
                && draft.volume.syncs_in_bulk()
                && sys::honours_direct(&file) == Some(true);
            Some(OpenDraft { copy, file, is_read_in_pieces })
        };
        let drafts = self.task.copies.iter().enumerate();
        drafts
            .filter_map(|(index, it)| Some((index, it.draft.as_ref()?)))
            .filter_map(create)
            .collect()
    }

    fn with_each(&mut self, action: impl Fn(&mut OpenDraft, &Draft) -> io::Result<()>) {
        let mut open = self.open.take().unwrap_or_else(|| self.create());
        open.retain_mut(|open| {
            let Some(draft) = &self.task.copies[open.copy].draft else { return false };
            // On a full disk, its space may still do for a smaller file.
            let done = action(open, draft);
            done.map_err(|error| (draft.fault.set(failed(error)), open.file.set_len(0))).is_ok()
        });
        self.open = Some(open);
    }

    fn write_sparsely(&mut self, bytes: &[u8]) {
        let is_zero = |block: &&[u8]| **block == [0; BLOCK];
        let mut start = 0;
        for (is_hole, blocks) in &bytes.chunks(BLOCK).chunk_by(is_zero) {
            let run = &bytes[start..][..blocks.map(<[u8]>::len).sum()];
            let offset = self.offset + start as u64;
            start += run.len();
            if !is_hole {
                self.with_each(|OpenDraft { file, .. }, _| {
                    file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(run))
                });
            }
        }
    }

    /// Ends the present piece, and gives where it began and its digest.
    fn cut_piece(&mut self) -> Option<(u64, ReadBackDigest)> {
        let (start, hasher) = std::mem::replace(self.piece.as_mut()?, (self.offset, new_hasher()));
        let mut digests = Digests::default();
        hasher.finish_into(&mut digests);
        Some((start, digests.get(0)?.try_into().ok()?))
    }
}

fn new_hasher() -> Box<Hasher> {
    Box::new(Hasher::new(READ_BACK.into(), Kernels::detect()))
}

impl Sink for DraftWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self.sparse_size {
            Some(_) => self.write_sparsely(bytes),
            None => self.with_each(|open, _| open.file.write_all(bytes)),
        }
        self.samples.offer(self.task.row, self.offset, bytes);
        self.offset += bytes.len() as u64;
        let Some((start, hasher)) = &mut self.piece else { return Ok(()) };
        hasher.update(bytes);
        if self.offset - *start >= PIECE
            && let Some((start, digest)) = self.cut_piece()
        {
            let (task, written, end) = (self.task.clone(), self.written.clone(), self.offset);
            self.with_each(|&mut OpenDraft { copy, is_read_in_pieces, .. }, _| {
                let piece = Written::Piece { task: task.clone(), copy, range: start..end, digest };
                let sent = if is_read_in_pieces { written.send(piece) } else { Ok(()) };
                sent.map_err(|_| io::Error::other("the copy was stopped"))
            });
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, hashed: &Hashed) -> io::Result<()> {
        let rest = self.cut_piece();
        let is_dated = self.task.entry.stored_metadata().is_none_or(|it| it.modified.is_some());
        let stored = self.task.entry.stat.as_deref().filter(|_| is_dated);
        let times = hashed.stat.or(stored.copied());
        self.with_each(|OpenDraft { file, is_read_in_pieces, .. }, draft| {
            _ = rest.filter(|_| *is_read_in_pieces).map(|rest| draft.rest.set(rest));
            // First, since a server may give a file a new time when it writes it out.
            if !draft.volume.syncs_in_bulk() {
                sys::sync(file)?;
            }
            // Whether they were kept is seen when it is read back.
            _ = times.map(|times| sys::set_times(file, &times));
            Ok(())
        });
        Ok(())
    }

    fn descriptors(&self) -> usize {
        self.task.copies.len()
    }
}

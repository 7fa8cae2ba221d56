//! Bytes that a file system or an archive lies on, and views of parts of them.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Arc, Mutex, PoisonError};

use super::kit::{ByteRun, RunList, damaged, require, within};
use super::read::{Source, fill};

/// A source of known length that can be read at any offset. Clones share it.
#[derive(Clone)]
pub struct Medium {
    source: Arc<dyn Source>,
    start: u64,
    size: u64,
}

impl Medium {
    /// Structures larger than this are never read into memory whole.
    pub const LARGEST_STRUCTURE: u64 = 64 << 20;

    pub fn new(source: Arc<dyn Source>, size: u64) -> Self {
        Self { source, start: 0, size }
    }

    /// It is empty if the source has no size.
    pub fn of(source: Arc<dyn Source>) -> Self {
        Self::new(source.clone(), source.size().unwrap_or(0))
    }

    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        let size = bytes.len() as u64;
        Self::new(Arc::new(InMemory(bytes)), size)
    }

    pub fn len(&self) -> u64 {
        self.size
    }

    /// A part of it, which ends early if the medium does.
    pub fn part(&self, offset: u64, length: u64) -> Self {
        let offset = offset.min(self.size);
        let size = length.min(self.size - offset);
        Self { source: self.source.clone(), start: self.start + offset, size }
    }

    /// The runs one after another, cut off at `size`. Reading fails where they fall short of it.
    pub fn joined(&self, runs: &[ByteRun], size: u64) -> Self {
        let runs = runs.iter().copied().collect();
        Self::new(Arc::new(Joined { medium: self.clone(), runs, size }), size)
    }

    /// Fails unless all of `buffer` can be filled.
    pub fn fill_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if self.read_at(offset, buffer)? < buffer.len() { Err(cut_short()) } else { Ok(()) }
    }

    /// Exactly `length` bytes. A length read from a damaged structure cannot exhaust memory.
    pub fn bytes(&self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        require(length <= Self::LARGEST_STRUCTURE, "a structure claims to be larger than 64 MiB")?;
        if offset.checked_add(length).is_none_or(|end| end > self.size) {
            return Err(cut_short());
        }
        let mut bytes = vec![0; length as usize];
        self.fill_at(offset, &mut bytes).map(|()| bytes)
    }

    /// As many of these bytes as there are.
    pub fn up_to(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.size.saturating_sub(offset).min(length as u64) as usize];
        let length = self.read_at(offset, &mut bytes)?;
        bytes.truncate(length);
        Ok(bytes)
    }

    /// Reads it from its start.
    pub fn reader(&self) -> impl BufRead + Send + use<> {
        let capacity = self.size.min(64 << 10) as usize;
        BufReader::with_capacity(
            capacity,
            SourceReader { source: Arc::new(self.clone()), offset: 0 },
        )
    }
}

impl Source for Medium {
    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    /// False for a compressed stream, where going back means starting again.
    fn is_seekable(&self) -> bool {
        self.source.is_seekable()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        match within(buffer, offset, self.size) {
            [] => Ok(0),
            part => self.source.read_at(self.start + offset, part),
        }
    }

    fn zeros_at(&self, offset: u64) -> io::Result<u64> {
        let Some(left) = self.size.checked_sub(offset) else { return Ok(0) };
        Ok(self.source.zeros_at(self.start + offset)?.min(left))
    }

    fn share(&self, offset: u64, length: u64) -> io::Result<Option<Arc<dyn Source>>> {
        let is_within = offset.checked_add(length).is_some_and(|end| end <= self.size);
        if is_within { self.source.share(self.start + offset, length) } else { Ok(None) }
    }

    fn finish(&self) -> io::Result<()> {
        self.source.finish()
    }
}

fn cut_short() -> io::Error {
    damaged("it reaches beyond the end of its image or archive; is that cut short?")
}

struct InMemory(Vec<u8>);

impl Source for InMemory {
    fn size(&self) -> Option<u64> {
        Some(self.0.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.get(offset as usize..).unwrap_or_default().read(buffer)
    }
}

struct Joined {
    medium: Medium,
    runs: RunList,
    size: u64,
}

impl Joined {
    /// What is left of the run that holds `offset`.
    fn run_at(&self, offset: u64) -> io::Result<ByteRun> {
        let found = self.runs.slice(offset, u64::MAX).next();
        found.ok_or_else(|| damaged("it is longer than the space that is recorded for it"))
    }
}

impl Source for Joined {
    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    fn is_seekable(&self) -> bool {
        self.medium.is_seekable()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        fill(buffer, |done, rest| {
            let run = self.run_at(offset + done)?;
            let length = run.length.min(rest.len() as u64) as usize;
            match run.offset {
                Some(at) => self.medium.fill_at(at, &mut rest[..length])?,
                None => rest[..length].fill(0),
            }
            Ok(length)
        })
    }

    fn zeros_at(&self, offset: u64) -> io::Result<u64> {
        let Ok(run) = self.run_at(offset) else { return Ok(0) };
        Ok(run.offset.map_or(Ok(run.length), |at| self.medium.zeros_at(at))?.min(run.length))
    }
}

/// Reads a source from start to end.
pub struct SourceReader {
    pub source: Arc<dyn Source>,
    pub offset: u64,
}

impl Read for SourceReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read_at(self.offset, buffer)?;
        self.offset += length as u64;
        Ok(length)
    }
}

/// A source that a decoder yields in order.
pub struct Decoded<R>(Mutex<R>);

impl<R: Read + Send + 'static> Decoded<R> {
    pub fn boxed(reader: R) -> Box<dyn Source> {
        Box::new(Self(Mutex::new(reader)))
    }
}

impl<R: Read + Send> Source for Decoded<R> {
    fn size(&self) -> Option<u64> {
        None
    }

    fn is_seekable(&self) -> bool {
        false
    }

    fn read_at(&self, _offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut reader = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        fill(buffer, |_, rest| reader.read(rest))
    }
}

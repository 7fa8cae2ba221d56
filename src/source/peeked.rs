//! A source whose first bytes were read early, and are kept so that even a pipe can give them again.

use std::io;
use std::sync::Arc;

use super::read::Source;

pub struct Peeked {
    pub start: Vec<u8>,
    /// A terminal that is read after its end waits for more.
    pub(super) has_ended: bool,
    pub(super) source: Arc<dyn Source>,
}

impl Peeked {
    /// Reads up to `length` bytes of a source that has not been read yet.
    pub fn new(source: Arc<dyn Source>, length: usize) -> io::Result<Self> {
        let mut start = vec![0; length];
        let found = source.read_at(0, &mut start)?;
        start.truncate(found);
        Ok(Self { start, has_ended: found < length, source })
    }
}

impl Source for Peeked {
    fn size(&self) -> Option<u64> {
        self.source.size()
    }

    fn is_seekable(&self) -> bool {
        self.source.is_seekable()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let kept = &self.start[offset.min(self.start.len() as u64) as usize..];
        let (early, rest) = buffer.split_at_mut(kept.len().min(buffer.len()));
        early.copy_from_slice(&kept[..early.len()]);
        if self.has_ended || rest.is_empty() {
            return Ok(early.len());
        }
        Ok(early.len() + self.source.read_at(offset + early.len() as u64, rest)?)
    }

    fn zeros_at(&self, offset: u64) -> io::Result<u64> {
        self.source.zeros_at(offset)
    }

    fn holes_at(&self, offset: u64) -> io::Result<u64> {
        self.source.holes_at(offset)
    }

    fn finish(&self) -> io::Result<()> {
        self.source.finish()
    }
}

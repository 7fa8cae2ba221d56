//! Files that lie within a disk image or an archive.

use std::io;
use std::sync::Arc;

use super::kit::damaged;
use super::medium::Medium;
use super::read::Source;
use crate::core::record::{Algorithms, Digests};

pub trait StoredFile: Send + Sync {
    fn size(&self) -> u64;

    fn place(&self) -> StoredPlace;

    /// Its bytes, which are as many as its size or else fail.
    fn open(&self) -> io::Result<Box<dyn Source>>;

    /// Files with equal keys are made of the very same stored bytes.
    fn content_key(&self) -> Option<ContentKey> {
        None
    }

    /// All its bytes, if its medium can [share](Source::share) them.
    fn share(&self) -> io::Result<Option<Arc<dyn Source>>> {
        Ok(None)
    }

    /// If it was read with all of these while its container was listed, what that gave.
    fn digests(&self, _algorithms: &Algorithms) -> Option<io::Result<Digests>> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContentKey {
    pub volume: u64,
    pub places: [u8; 32],
}

/// Where a file lies. Files are read in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StoredPlace {
    /// Tells the outermost container from the others that are open.
    pub container: usize,
    /// Which partition or nested container within that.
    pub medium: u32,
    /// `None` if reading it does not touch the medium.
    pub offset: Option<u64>,
    /// The medium is a stream, so its files must be read one at a time, in this order.
    pub is_in_turn: bool,
}

/// A file's bytes, held to its size, and trusted only if its medium still is at the end.
pub fn exactly(bytes: Box<dyn Source>, size: u64, medium: Medium) -> Box<dyn Source> {
    Box::new(Exactly { bytes, size, medium })
}

struct Exactly {
    bytes: Box<dyn Source>,
    size: u64,
    medium: Medium,
}

impl Source for Exactly {
    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    fn is_seekable(&self) -> bool {
        self.bytes.is_seekable()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        match self.bytes.read_at(offset, buffer)? {
            length @ 1.. if offset + length as u64 > self.size => {
                Err(damaged("it is longer than its stated size"))
            }
            length => Ok(length),
        }
    }

    fn zeros_at(&self, offset: u64) -> io::Result<u64> {
        self.bytes.zeros_at(offset)
    }

    fn finish(&self) -> io::Result<()> {
        self.bytes.finish().and_then(|()| self.medium.finish())
    }
}

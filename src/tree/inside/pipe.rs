//! A pipe that may hold a container. Its size is known only as far as it has been read.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::compression::Decoder;
use super::limits::{Allowance, EXPANDS_TOO_FAR};
use crate::source::{Medium, Peeked, Source};

/// Holds the first block of any compressor. The legacy form of LZ4 has the largest.
const PEEKED: usize = 9 << 20;

#[derive(Clone)]
pub struct Pipe {
    source: Arc<Peeked>,
    reached: Arc<AtomicU64>,
}

impl Pipe {
    pub fn new(source: Arc<dyn Source>) -> io::Result<Self> {
        Ok(Self { source: Peeked::new(source, PEEKED)?.into(), reached: Arc::default() })
    }

    /// Enough to tell its format by.
    pub fn start(&self) -> Medium {
        Medium::of_bytes(self.source.start.clone())
    }

    pub fn medium(&self) -> Medium {
        Medium::new(Arc::new(self.clone()), u64::MAX)
    }

    pub fn reached(&self) -> u64 {
        self.reached.load(Relaxed)
    }

    /// Holds what is decoded from it to the limit for the bytes that have come so far.
    pub fn limit(&self, decoder: Decoder) -> Decoder {
        Box::new(Limited { decoder, pipe: self.clone(), decoded: 0 })
    }
}

impl Source for Pipe {
    fn size(&self) -> Option<u64> {
        None
    }

    fn is_seekable(&self) -> bool {
        false
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read_at(offset, buffer)?;
        self.reached.fetch_max(offset + length as u64, Relaxed);
        Ok(length)
    }

    fn finish(&self) -> io::Result<()> {
        self.source.finish()
    }
}

struct Limited {
    decoder: Decoder,
    pipe: Pipe,
    decoded: u64,
}

impl Read for Limited {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.decoded > Allowance::for_container(self.pipe.reached()).bytes {
            return Err(io::Error::other(EXPANDS_TOO_FAR));
        }
        self.decoder.read(buffer).inspect(|&length| self.decoded += length as u64)
    }
}

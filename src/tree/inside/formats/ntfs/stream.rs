//! The value of an attribute, as runs of bytes on the volume.

use std::io;

use crate::source::Medium;
use crate::source::kit::{ByteRuns, RunList, damaged};

#[derive(Clone, Default)]
pub struct NtfsStream {
    pub kind: u32,
    pub name: Vec<u8>,
    /// Above 0 for a piece that continues an attribute of another record.
    pub start: u64,
    pub size: u64,
    /// The bytes from here on are zeros, whatever their clusters hold.
    pub valid_size: u64,
    pub runs: RunList,
    /// Whether it lies within its record.
    pub is_resident: bool,
    pub is_encrypted: bool,
    /// How many bytes LZNT1 compresses at a time, if it is compressed.
    pub compression_unit: Option<u64>,
}

impl NtfsStream {
    /// Fails unless its runs hold all of it, in the clear.
    pub fn require_readable(&self) -> io::Result<()> {
        if self.is_encrypted && self.size > 0 {
            Err(io::Error::other("it is encrypted with EFS"))
        } else if self.start > 0 || self.runs.len() < self.size {
            Err(damaged("it is longer than the space that is recorded for it"))
        } else {
            Ok(())
        }
    }

    /// The bytes of a stream that is not compressed.
    pub fn plain_runs(&self) -> ByteRuns {
        self.runs.valid_up_to(self.valid_size, self.size)
    }

    pub fn position(&self) -> Option<u64> {
        self.runs.iter().find_map(|run| run.offset)
    }

    pub fn open(&self, volume: &Medium) -> Medium {
        volume.joined(&self.plain_runs(), self.size)
    }
}

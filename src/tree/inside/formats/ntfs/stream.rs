//! The value of an attribute, as runs of bytes on the volume.

use std::io;

use smallvec::SmallVec;

use crate::source::image::damaged;
use crate::source::{ByteRun, Medium};
use crate::tree::inside::member::ByteRuns;

/// Runs, each with the offset in the stream at which it starts.
#[derive(Clone, Default)]
pub struct RunList(SmallVec<[(u64, ByteRun); 1]>);

impl RunList {
    pub fn len(&self) -> u64 {
        self.0.last().map_or(0, |(start, run)| start.saturating_add(run.length))
    }

    /// The runs that hold these bytes, as far as the list reaches.
    pub fn slice(&self, offset: u64, length: u64) -> impl Iterator<Item = ByteRun> {
        let end = offset.saturating_add(length);
        let first =
            self.0.partition_point(|(start, run)| start.saturating_add(run.length) <= offset);
        self.0[first..].iter().map_while(move |&(start, run)| {
            let skipped = offset.saturating_sub(start);
            let length = run.length.min(end.saturating_sub(start)).saturating_sub(skipped);
            (length > 0).then(|| ByteRun { offset: run.offset.map(|at| at + skipped), length })
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = ByteRun> {
        self.0.iter().map(|&(_, run)| run)
    }
}

impl Extend<ByteRun> for RunList {
    fn extend<T: IntoIterator<Item = ByteRun>>(&mut self, runs: T) {
        for run in runs {
            self.0.push((self.len(), run));
        }
    }
}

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
        let zeros = ByteRun { offset: None, length: self.size - self.valid_size };
        self.runs.slice(0, self.valid_size).chain((zeros.length > 0).then_some(zeros)).collect()
    }

    pub fn open(&self, volume: &Medium) -> Medium {
        volume.joined(&self.plain_runs(), self.size)
    }
}

//! Turns the extents of a file into runs, with holes between them.

use std::io;

use foldhash::HashSet;

use crate::source::kit::{ByteRun, ByteRuns, refused, require};

const MOST_RUNS: usize = 4_000_000;

pub struct FileMap {
    runs: ByteRuns,
    size: u64,
    /// Where the last extent ended in the file, which may be beyond its size.
    end: u64,
    /// The offsets of the blocks that held the extents.
    pub map_blocks: HashSet<u64>,
}

impl FileMap {
    pub fn for_size(size: u64) -> Self {
        Self { runs: ByteRuns::new(), size, end: 0, map_blocks: HashSet::default() }
    }

    /// Adds `length` bytes at `start` in the file. Extents must come in order.
    pub fn add(&mut self, start: u64, offset: Option<u64>, length: u64) -> io::Result<()> {
        require(start >= self.end && length > 0, "its extents are empty, out of order or overlap")?;
        if self.runs.len() >= MOST_RUNS {
            return Err(refused("it has more than the limit of 4 million fragments"));
        }
        self.extend_to(start, None);
        self.extend_to(start.saturating_add(length), offset);
        Ok(())
    }

    /// Notes a block of the map. One that comes twice would make the map endless.
    pub fn enter(&mut self, offset: u64) -> io::Result<()> {
        require(self.map_blocks.insert(offset), "its block map has a loop")
    }

    /// How many of the file's bytes have a place so far.
    pub fn stored(&self) -> u64 {
        self.runs.iter().filter(|run| run.offset.is_some()).map(|run| run.length).sum()
    }

    /// Runs that add up to the size exactly.
    pub fn finish(mut self) -> ByteRuns {
        self.extend_to(self.size, None);
        self.runs
    }

    fn extend_to(&mut self, end: u64, offset: Option<u64>) {
        let length = end.min(self.size).saturating_sub(self.end);
        self.end = end;
        ByteRun { offset, length }.append_to(&mut self.runs);
    }
}

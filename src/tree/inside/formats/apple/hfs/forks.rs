//! Where a fork lies: in up to eight extents that its record gives, and then in the extents tree.

use std::collections::HashMap;
use std::io;
use std::ops::Range;

use smallvec::SmallVec;

use crate::source::Medium;
use crate::source::kit::{Be, ByteRun, ByteRuns, require, slice};
use crate::tree::inside::member::MemberContent;

pub const DATA: u8 = 0;
pub const RESOURCES: u8 = 0xff;

/// The first block of each, and how many it has.
type HfsExtents = SmallVec<[(u32, u32); 2]>;

pub struct HfsFork {
    pub size: u64,
    extents: HfsExtents,
}

impl HfsFork {
    pub fn at(record: &[u8], at: usize) -> io::Result<Self> {
        let fork = slice(record, at, 80)?;
        Ok(Self { size: Be(fork).u64(0), extents: extents(&fork[16..]) })
    }
}

fn extents(record: &[u8]) -> HfsExtents {
    let extents = record.chunks(8).take(8).map(|it| (Be(it).u32(0), Be(it).u32(4)));
    extents.take_while(|&(_, count)| count > 0).collect()
}

/// The blocks of a record of eight extents.
pub fn blocks_in(record: &[u8]) -> impl Iterator<Item = Range<u64>> + use<> {
    extents(record)
        .into_iter()
        .map(|(start, count)| start.into()..u64::from(start) + u64::from(count))
}

pub struct HfsSpace {
    block_size: u64,
    /// Those of all the records of the extents tree.
    pub overflow_blocks: Vec<Range<u64>>,
    /// By file, kind of fork, and the block of the fork at which they begin.
    overflow: HashMap<(u32, u8, u64), HfsExtents>,
}

impl HfsSpace {
    pub fn new(block_size: u64) -> Self {
        Self { block_size, overflow_blocks: Vec::new(), overflow: HashMap::new() }
    }

    pub fn take_overflow(&mut self, key: &[u8], data: &[u8]) -> io::Result<()> {
        let key = Be(slice(key, 0, 10)?);
        self.overflow_blocks.extend(blocks_in(data));
        self.overflow.insert((key.u32(2), key.u8(0), key.u32(6).into()), extents(data));
        Ok(())
    }

    /// If extents are missing, the runs fall short, and reading the fork fails.
    fn runs(&self, id: u32, kind: u8, fork: &HfsFork) -> ByteRuns {
        let (mut runs, mut blocks, mut next) = (ByteRuns::new(), 0, Some(&fork.extents));
        while let Some(extents) = next.filter(|it| !it.is_empty()) {
            for &(start, count) in extents {
                let [offset, length] = [start, count].map(|it| u64::from(it) * self.block_size);
                runs.push(ByteRun { offset: Some(offset), length });
                blocks += u64::from(count);
            }
            next = self.overflow.get(&(id, kind, blocks));
        }
        runs
    }

    pub fn content(&self, id: u32, kind: u8, fork: &HfsFork) -> MemberContent {
        MemberContent::Runs(fork.size, self.runs(id, kind, fork))
    }

    /// One of the volume's own files.
    pub fn file(&self, id: u32, fork: &HfsFork, medium: &Medium) -> io::Result<Medium> {
        require(
            fork.size <= medium.len().saturating_mul(2).max(1 << 30),
            "its volume header is damaged",
        )?;
        Ok(medium.joined(&self.runs(id, DATA, fork), fork.size))
    }
}

//! Reads a file system's structures, and bounds how much of that a damaged one can ask for.

use std::cell::{Cell, RefCell};
use std::io;

use itertools::Itertools;

use crate::source::Medium;
use crate::source::kit::{ByteRun, require};

const PAGE: u64 = 16 << 10;
const PAGES: usize = 512;
const LARGEST_READ: u64 = 1 << 20;

/// A page's number on the medium, and its bytes.
type NumberedPage = (u64, Vec<u8>);

pub struct StructureReader {
    medium: Medium,
    /// The bytes that may still be read. A sound structure is read once or twice, so this runs
    /// out only if many files claim the same blocks.
    budget: Cell<u64>,
    /// A page has one slot that it can be kept in.
    pages: RefCell<Vec<Option<NumberedPage>>>,
}

impl StructureReader {
    pub fn new(medium: &Medium) -> Self {
        Self::allowing(medium, 4)
    }

    /// With a budget for reading all of the medium so many times.
    pub fn allowing(medium: &Medium, readings: u64) -> Self {
        let budget = Cell::new(medium.len().saturating_mul(readings).saturating_add(LARGEST_READ));
        Self { medium: medium.clone(), budget, pages: RefCell::new(vec![None; PAGES]) }
    }

    pub fn budget(&self) -> u64 {
        self.budget.get()
    }

    pub fn spend(&self, bytes: u64) -> io::Result<()> {
        let left = self.budget.get().checked_sub(bytes);
        self.budget.set(left.unwrap_or(0));
        require(left.is_some(), "too many files and folders claim the same blocks")
    }

    pub fn read(&self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        // What a truncated medium lacks costs nothing, so that the rest can still be read.
        self.spend(length.min(self.medium.len().saturating_sub(offset)))?;
        self.medium.bytes(offset, length)
    }

    /// For small structures that lie side by side, such as inodes. Spends nothing.
    pub fn read_cached(&self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let (number, start) = (offset / PAGE, (offset % PAGE) as usize);
        let slot = &mut self.pages.borrow_mut()[(number % PAGES as u64) as usize];
        if slot.as_ref().is_none_or(|(kept, _)| *kept != number) {
            // A bad sector elsewhere in the page must not cost this structure.
            let page = self.medium.up_to(number * PAGE, PAGE as usize).unwrap_or_default();
            *slot = Some((number, page));
        }
        let kept = slot.as_ref().and_then(|(_, page)| page.get(start..)?.get(..length as usize));
        kept.map_or_else(|| self.medium.bytes(offset, length), |bytes| Ok(bytes.to_vec()))
    }

    /// Hands over each stored block of a folder. Goes on past any that `each` rejects, and then
    /// returns the first such error.
    pub fn each_block(
        &self,
        runs: &[ByteRun],
        block_size: usize,
        mut each: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let stored = runs.iter().filter_map(|run| Some((run.offset?, run.length)));
        let mut neighbours = stored.clone().sorted_unstable().tuple_windows();
        let is_apart = neighbours.all(|((first, length), (second, _))| second - first >= length);
        require(is_apart, "the folder holds the same block twice")?;
        let (mut pending, mut outcome) = (Vec::new(), Ok(()));
        for (offset, length) in stored {
            for done in (0..length).step_by(LARGEST_READ as usize) {
                let piece = LARGEST_READ.min(length - done);
                pending.extend(self.read(offset.saturating_add(done), piece)?);
                for block in pending.chunks_exact(block_size) {
                    outcome = outcome.and(each(block));
                }
                pending.drain(..pending.len() - pending.len() % block_size);
            }
        }
        outcome.and(require(pending.is_empty(), "the folder ends within a block"))
    }
}

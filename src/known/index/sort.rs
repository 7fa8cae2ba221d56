//! Sorts more keys than fit in memory: sorted runs in a scratch file, then one merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Items in one run: 256 MiB of them.
pub const RUN_LENGTH: usize = 1 << 24;
/// An item is a key above a page number.
type KeyAndPage = u128;
const ITEM_BYTES: usize = 12;
const READ_BYTES: u64 = (ITEM_BYTES as u64) << 14;

pub struct KeySorter {
    folder: PathBuf,
    run_length: usize,
    items: Vec<KeyAndPage>,
    /// Has no name, so nothing is left behind however the process ends.
    scratch: Option<File>,
    /// The bytes of each run in the scratch file.
    runs: Vec<Range<u64>>,
    count: u64,
}

impl KeySorter {
    pub fn new(folder: &Path, run_length: usize) -> Self {
        let (items, runs) = (Vec::new(), Vec::new());
        Self { folder: folder.into(), run_length, items, scratch: None, runs, count: 0 }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn push(&mut self, key: u64, page: u32) -> io::Result<()> {
        if self.items.len() == self.run_length {
            self.spill()?;
        }
        self.items.push(KeyAndPage::from(key) << 32 | KeyAndPage::from(page));
        self.count += 1;
        Ok(())
    }

    /// Passes on every key and page, by key and then by page.
    pub fn finish(mut self, mut each: impl FnMut(u64, u32) -> io::Result<()>) -> io::Result<()> {
        let mut emit = |item: KeyAndPage| each((item >> 32) as u64, item as u32);
        if self.scratch.is_some() {
            self.spill()?;
        }
        let Some(scratch) = self.scratch else {
            self.items.sort_unstable();
            return self.items.into_iter().try_for_each(emit);
        };
        drop(self.items);
        let mut runs: Vec<_> = self.runs.into_iter().map(SortedRun::new).collect();
        let mut heads = BinaryHeap::new();
        for (number, run) in runs.iter_mut().enumerate() {
            heads.extend(run.next(&scratch)?.map(|item| Reverse((item, number))));
        }
        while let Some(mut head) = heads.peek_mut() {
            let Reverse((item, number)) = *head;
            emit(item)?;
            match runs[number].next(&scratch)? {
                Some(next) => *head = Reverse((next, number)),
                None => _ = PeekMut::pop(head),
            }
        }
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        let scratch = match &mut self.scratch {
            Some(scratch) => scratch,
            none => none.insert(tempfile::tempfile_in(&self.folder)?),
        };
        let start = self.runs.last().map_or(0, |run| run.end);
        self.runs.push(start..start + (self.items.len() * ITEM_BYTES) as u64);
        self.items.sort_unstable();
        let mut writer = BufWriter::with_capacity(READ_BYTES as usize, scratch);
        for item in self.items.drain(..) {
            writer.write_all(&item.to_le_bytes()[..ITEM_BYTES])?;
        }
        writer.flush()
    }
}

struct SortedRun {
    unread: Range<u64>,
    buffer: Vec<u8>,
    used: usize,
}

impl SortedRun {
    fn new(unread: Range<u64>) -> Self {
        Self { unread, buffer: Vec::new(), used: 0 }
    }

    fn next(&mut self, mut scratch: &File) -> io::Result<Option<KeyAndPage>> {
        if self.used == self.buffer.len() {
            if self.unread.is_empty() {
                return Ok(None);
            }
            let length = READ_BYTES.min(self.unread.end - self.unread.start);
            self.buffer.resize(length as usize, 0);
            scratch.seek(SeekFrom::Start(self.unread.start))?;
            scratch.read_exact(&mut self.buffer)?;
            (self.unread.start, self.used) = (self.unread.start + length, 0);
        }
        let mut item = [0; size_of::<KeyAndPage>()];
        item[..ITEM_BYTES].copy_from_slice(&self.buffer[self.used..][..ITEM_BYTES]);
        self.used += ITEM_BYTES;
        Ok(Some(KeyAndPage::from_le_bytes(item)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_run_length_gives_the_order_of_a_plain_sort() {
        let (mut rng, folder) = (fastrand::Rng::with_seed(1), tempfile::tempdir().unwrap());
        for (count, run_length) in [(0, 4), (4, 4), (5, 4), (8, 4), (999, 7), (40_000, 17_000)] {
            let mut items: Vec<_> =
                (0..count).map(|_| (rng.u64(..) & 255 << 56, rng.u32(..))).collect();
            let (mut sorter, mut sorted) = (KeySorter::new(folder.path(), run_length), Vec::new());
            items.iter().for_each(|&(key, page)| sorter.push(key, page).unwrap());
            let collect = |key, page| {
                sorted.push((key, page));
                Ok(())
            };
            sorter.finish(collect).unwrap();
            items.sort_unstable();
            assert_eq!(sorted, items);
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}

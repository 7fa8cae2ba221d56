//! Sorts more keys than fit in memory: sorted runs in scratch files, then one merge.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;

/// Items in one run: 256 MiB of them.
pub const RUN_LENGTH: usize = 1 << 24;
/// An item is a key above a page number.
type KeyAndPage = u128;
const ITEM_BYTES: usize = 12;
const BUFFER_BYTES: usize = ITEM_BYTES << 14;

pub struct Sorter {
    folder: PathBuf,
    run_length: usize,
    items: Vec<KeyAndPage>,
    /// The files have no names, so nothing is left behind however the process ends.
    runs: Vec<BufReader<File>>,
    pub count: u64,
}

impl Sorter {
    pub fn new(folder: &Path, run_length: usize) -> Self {
        Self { folder: folder.into(), run_length, items: Vec::new(), runs: Vec::new(), count: 0 }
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
        if self.runs.is_empty() {
            self.items.sort_unstable();
            return self.items.into_iter().try_for_each(emit);
        }
        self.spill()?;
        drop(self.items);
        let runs = self.runs.iter_mut().map(|run| std::iter::from_fn(|| next(run).transpose()));
        // An error sorts first, and so ends the merge at once.
        runs.kmerge_by(|a, b| a.as_ref().ok() < b.as_ref().ok()).try_for_each(|item| emit(item?))
    }

    fn spill(&mut self) -> io::Result<()> {
        self.items.sort_unstable();
        let mut run = BufWriter::with_capacity(BUFFER_BYTES, tempfile::tempfile_in(&self.folder)?);
        for item in self.items.drain(..) {
            run.write_all(&item.to_le_bytes()[..ITEM_BYTES])?;
        }
        run.rewind()?;
        self.runs.push(BufReader::with_capacity(BUFFER_BYTES, run.into_inner()?));
        Ok(())
    }
}

fn next(run: &mut BufReader<File>) -> io::Result<Option<KeyAndPage>> {
    if run.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut item = [0; size_of::<KeyAndPage>()];
    run.read_exact(&mut item[..ITEM_BYTES])?;
    Ok(Some(KeyAndPage::from_le_bytes(item)))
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
            let (mut sorter, mut sorted) = (Sorter::new(folder.path(), run_length), Vec::new());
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

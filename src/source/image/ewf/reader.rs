//! The bytes of an image as a source, with the damage that is met in them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::media::{Fault, Media};
use crate::core::names;
use crate::core::options::hint;
use crate::source::image::cache::ChunkCache;
use crate::source::kit::{damaged, within};
use crate::source::read::{Source, fill};

/// Neighbouring sectors that cannot be trusted.
#[derive(Debug, PartialEq, Eq)]
pub struct BadSectors {
    pub sectors: RangeInclusive<u64>,
    pub segments: Vec<PathBuf>,
    pub faults: BTreeSet<Fault>,
}

impl BadSectors {
    fn new(media: &Media, chunks: Range<u64>, faults: BTreeSet<Fault>) -> Self {
        let segments = media.segments(chunks.clone()).map(|index| media.files.path(index).into());
        Self { segments: segments.collect(), sectors: media.sectors(chunks), faults }
    }
}

/// Runs of bad chunks by their first, each with its end and its faults.
#[derive(Default)]
struct Runs(BTreeMap<u64, (u64, BTreeSet<Fault>)>);

impl Runs {
    fn add(&mut self, chunks: Range<u64>, fault: Fault) {
        let (mut start, mut end, mut faults) = (chunks.start, chunks.end, BTreeSet::from([fault]));
        while let Some((&first, _)) =
            self.0.range(..=end).next_back().filter(|run| run.1.0 >= start)
        {
            let (other_end, others) = self.0.remove(&first).unwrap_or_default();
            (start, end) = (start.min(first), end.max(other_end));
            faults.extend(others);
        }
        self.0.insert(start, (end, faults));
    }
}

/// Reads an image's bytes from any offset, on any number of threads.
pub struct MediaReader {
    media: Arc<Media>,
    cache: ChunkCache,
    /// Where damage is noted if reading is to go on past it. Otherwise it is an error.
    bad: Option<Mutex<Runs>>,
}

impl MediaReader {
    pub(super) fn new(media: &Arc<Media>, goes_on: bool) -> Arc<Self> {
        let cache = ChunkCache::new(media.chunk_size as usize);
        Arc::new(Self { media: media.clone(), cache, bad: goes_on.then(Mutex::default) })
    }

    /// The damage that was met, with the sectors that no table lists.
    pub fn bad_sectors(&self) -> Vec<BadSectors> {
        let Some(runs) = &self.bad else { return Vec::new() };
        let (mut runs, media) = (runs.lock().unwrap(), &*self.media);
        if media.located() < media.size {
            runs.add(media.chunks()..media.size.div_ceil(media.chunk_size), Fault::Lost);
        }
        let runs = runs.0.iter();
        runs.map(|(&start, (end, faults))| BadSectors::new(media, start..*end, faults.clone()))
            .collect()
    }

    fn read_chunk(&self, number: u64, buffer: &mut [u8]) -> io::Result<()> {
        let Some(fault) = self.media.read_chunk(number, buffer)? else { return Ok(()) };
        if let Some(runs) = &self.bad {
            runs.lock().unwrap().add(number..number + 1, fault);
            return Ok(());
        }
        let bad = BadSectors::new(&self.media, number..number + 1, BTreeSet::new());
        let segment = bad.segments.first().filter(|path| !path.as_os_str().is_empty());
        let place = segment.map(|path| format!(" in {}", names::shown(path)));
        let (first, last) = bad.sectors.into_inner();
        let (place, fault) = (place.unwrap_or_default(), fault.describe());
        Err(damaged(format!(
            "sectors {first}-{last}{place} are damaged: {fault}{}",
            hint("; --verify-image lists all the damage")
        )))
    }
}

impl Source for MediaReader {
    /// Only the chunks that can be found.
    fn size(&self) -> Option<u64> {
        Some(self.media.located())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let chunk_size = self.media.chunk_size;
        fill(within(buffer, offset, self.media.located()), |done, rest| {
            let (number, start) = ((offset + done) / chunk_size, (offset + done) % chunk_size);
            let part = within(rest, start, chunk_size);
            self.cache
                .read(number, start as usize, part, |chunk| self.read_chunk(number, chunk))?;
            Ok(part.len())
        })
    }

    fn zeros_at(&self, offset: u64) -> io::Result<u64> {
        self.media.zeros_at(offset)
    }

    fn finish(&self) -> io::Result<()> {
        self.media.files.confirm_read()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_chunks_met_in_any_order_merge_into_the_same_runs() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (mut runs, mut is_bad) = (Runs::default(), [false; 31]);
            for _ in 0..rng.usize(..30) {
                let number = rng.u64(..30);
                is_bad[number as usize] = true;
                runs.add(number..number + 1, Fault::Checksum);
            }
            let edges = (0..31).filter(|&at| is_bad[at] != (at > 0 && is_bad[at - 1]));
            let ends = runs.0.iter().flat_map(|(&start, run)| [start as usize, run.0 as usize]);
            assert!(ends.eq(edges));
        }
    }
}

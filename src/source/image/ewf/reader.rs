//! An image's disk, or one of its files, as a source.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::media::{Fault, Media};
use crate::core::names;
use crate::source::image::bytes::within;
use crate::source::image::cache::ChunkCache;
use crate::source::image::errors::damaged;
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

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let chunk_size = self.media.chunk_size;
        fill(buffer, |done, rest| {
            let (number, start) = ((offset + done) / chunk_size, (offset + done) % chunk_size);
            let part = within(rest, start, chunk_size);
            self.cache
                .read(number, start as usize, part, |chunk| self.read_chunk(number, chunk))?;
            Ok(part.len())
        })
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
            "sectors {first}-{last}{place} are damaged: {fault}; \
             --verify-image lists all the damage"
        )))
    }
}

/// A stretch of a file, or the whole of a disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileExtent {
    /// Where it ends in the file. It begins where the one before it ends.
    pub end: u64,
    pub data: ExtentData,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtentData {
    /// The image's bytes from this offset on.
    From(u64),
    /// The image's byte at this offset, over and over.
    Repeated(u64),
    Zeros,
}

/// The bytes of the image that each extent is made from.
pub fn stored_ranges(extents: &[FileExtent]) -> impl Iterator<Item = Range<u64>> {
    let mut start = 0;
    extents.iter().map(move |&FileExtent { end, data }| {
        let length = end - std::mem::replace(&mut start, end);
        match data {
            ExtentData::From(at) => at..at.saturating_add(length),
            ExtentData::Repeated(at) => at..at.saturating_add(1),
            ExtentData::Zeros => 0..0,
        }
    })
}

/// Extents that lie within an image, one after another.
pub struct View {
    pub(super) reader: Arc<MediaReader>,
    pub(super) extents: Vec<FileExtent>,
}

impl View {
    /// The image's first `end` bytes.
    pub(super) fn up_to(reader: &Arc<MediaReader>, end: u64) -> Self {
        let extents = vec![FileExtent { end, data: ExtentData::From(0) }];
        Self { reader: reader.clone(), extents }
    }

    /// The data at `offset`, how far into its extent that is, and how much of it is left.
    fn locate(&self, offset: u64) -> Option<(ExtentData, u64, u64)> {
        let index = self.extents.partition_point(|extent| extent.end <= offset);
        let start = index.checked_sub(1).map_or(0, |before| self.extents[before].end);
        self.extents.get(index).map(|extent| (extent.data, offset - start, extent.end - offset))
    }
}

impl Source for View {
    fn size(&self) -> Option<u64> {
        Some(self.extents.last().map_or(0, |extent| extent.end))
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        fill(buffer, |done, rest| {
            let Some((data, skip, left)) = self.locate(offset + done) else { return Ok(0) };
            let (part, mut byte) = (within(rest, 0, left), [0]);
            match data {
                ExtentData::From(start) => return self.reader.fill(start + skip, part),
                ExtentData::Repeated(at) => _ = self.reader.fill(at, &mut byte)?,
                ExtentData::Zeros => {}
            }
            part.fill(byte[0]);
            Ok(part.len())
        })
    }

    fn zeros_at(&self, offset: u64) -> io::Result<u64> {
        Ok(match self.locate(offset) {
            Some((ExtentData::From(start), skip, left)) => {
                self.reader.media.zeros_at(start + skip)?.min(left)
            }
            Some((ExtentData::Zeros, _, left)) => left,
            _ => 0,
        })
    }

    fn finish(&self) -> io::Result<()> {
        self.reader.media.files.confirm_read()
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

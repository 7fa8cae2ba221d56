//! The bytes that an image holds, a chunk at a time.

use std::cell::Cell;
use std::io;
use std::ops::{Range, RangeInclusive};

use super::scan::{EwfFormat, Geometry, is_intact};
use super::table::{ChunkLocation, ChunkTable, Packing, StoredChunk};
use crate::source::image::files::ImageFiles;
use crate::source::image::handle::Handle;
use crate::source::kit::{Codec, InflateError, damaged};

/// 32,768 sectors of 4 KiB, the most that any imaging program offers.
const LARGEST_CHUNK: u64 = 128 << 20;
/// Deflate cannot shrink anything by more than this.
const BEST_RATIO: u64 = 1032;

/// What is wrong with a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Checksum,
    Corrupt,
    TooLong,
    TooShort,
    Misplaced,
    Unreadable,
    /// No table that could be found lists it.
    Lost,
}

impl Fault {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Checksum => "a chunk fails its checksum",
            Self::Corrupt => "a compressed chunk is corrupt",
            Self::TooLong => "a chunk inflates beyond its size",
            Self::TooShort => "a chunk is too short",
            Self::Misplaced => "a chunk lies outside its segment",
            Self::Unreadable => "the device could not read a chunk",
            Self::Lost => "the table of these chunks is lost",
        }
    }
}

pub struct Media {
    pub files: ImageFiles,
    tables: Vec<ChunkTable>,
    /// The segment in which the tables break off, if they do.
    gap: Option<usize>,
    codec: Codec,
    pub sector_size: u64,
    pub chunk_size: u64,
    pub size: u64,
}

impl Media {
    /// Takes the size from `geometry` until [`correct_size`](Self::correct_size) corrects it.
    pub fn new(
        files: ImageFiles,
        tables: Vec<ChunkTable>,
        gap: Option<usize>,
        codec: Codec,
        geometry: Geometry,
    ) -> io::Result<Self> {
        let Geometry { sectors, sector_size, sectors_per_chunk } = geometry;
        let chunk_size = sector_size.saturating_mul(sectors_per_chunk);
        if !(1..=LARGEST_CHUNK).contains(&chunk_size) {
            return Err(damaged(format!(
                "absurd size: chunks of {sectors_per_chunk} sectors of {sector_size} bytes"
            )));
        }
        let size = (sectors.checked_mul(sector_size).filter(|&size| size < 1 << 62))
            .ok_or_else(|| damaged(format!("absurd size: {sectors} sectors")))?;
        Ok(Self { files, tables, gap, codec, sector_size, chunk_size, size })
    }

    /// How many chunks the tables list.
    pub fn chunks(&self) -> u64 {
        self.tables.last().map_or(0, |table| table.first_chunk + table.count)
    }

    /// How many of the bytes lie in those chunks.
    pub fn located(&self) -> u64 {
        self.size.min(self.chunks().saturating_mul(self.chunk_size))
    }

    /// Where the last chunk begins, and where it ends if it can be read.
    fn last_chunk(&self) -> io::Result<(u64, Option<u64>)> {
        let Some(last) = self.chunks().checked_sub(1) else { return Ok((0, Some(0))) };
        let start = (last.checked_mul(self.chunk_size).filter(|&start| start < 1 << 62))
            .ok_or_else(|| damaged(format!("absurd size: {last} chunks")))?;
        let length = self.decode(last, &mut vec![0; self.chunk_size as usize])?;
        Ok((start, length.ok().map(|length| start + length as u64)))
    }

    /// Fixes the size, or finds it absurd. The files of logical evidence need `needed` bytes.
    pub fn correct_size(&mut self, format: EwfFormat, needed: u64) -> io::Result<()> {
        match (self.gap, format.is_logical()) {
            (None, false) => self.correct_disk_size()?,
            // Logical evidence may declare any size, so its chunks decide.
            (None, true) => {
                let (start, end) = self.last_chunk()?;
                let end = end.unwrap_or(start + self.chunk_size);
                if !(needed.max(start + 1)..=end).contains(&self.size) {
                    self.size = end;
                }
            }
            (Some(_), false) => {}
            (Some(_), true) => self.size = self.size.max(self.last_chunk()?.0 + 1),
        }
        // Version 1 stores every chunk, so its size is limited by how far deflate can shrink data.
        let (size, stored) = (self.located(), self.files.total_size());
        if !format.is_version_2() && size / BEST_RATIO > stored {
            return Err(damaged(format!("absurd size: {stored} bytes cannot hold {size}")));
        }
        Ok(())
    }

    /// Checks a disk's declared size against its tables. A source that ended within a sector has its
    /// size rounded, but its last chunk and its stored digest have the true length.
    fn correct_disk_size(&mut self) -> io::Result<()> {
        let (_, end) = self.last_chunk()?;
        self.size =
            end.filter(|end| end.abs_diff(self.size) < self.sector_size).unwrap_or(self.size);
        let (size, listed) = (self.size, self.chunks());
        if size.div_ceil(self.chunk_size) != listed {
            return Err(damaged(format!(
                "it declares a size of {size} bytes, but its tables list {listed} chunks of {}: \
                 the size is absurd, or a segment is damaged or belongs to another image",
                self.chunk_size
            )));
        }
        Ok(())
    }

    fn table(&self, number: u64) -> Option<&ChunkTable> {
        self.tables
            .get(self.tables.partition_point(|table| table.first_chunk + table.count <= number))
    }

    /// The segments that hold some chunks. A chunk whose table is lost counts as in the segment of that table.
    pub fn segments(&self, chunks: Range<u64>) -> Range<usize> {
        let segment =
            |number| self.table(number).map_or(self.gap.unwrap_or(0), |table| table.segment);
        if chunks.is_empty() { 0..0 } else { segment(chunks.start)..segment(chunks.end - 1) + 1 }
    }

    /// The sectors in some chunks, of which there must be at least one.
    pub fn sectors(&self, chunks: Range<u64>) -> RangeInclusive<u64> {
        let end = self.size.min(chunks.end * self.chunk_size);
        chunks.start * self.chunk_size / self.sector_size..=end.saturating_sub(1) / self.sector_size
    }

    pub fn zeros_at(&self, offset: u64) -> io::Result<u64> {
        let number = offset / self.chunk_size;
        let Some(table) = self.table(number) else { return Ok(0) };
        let empty = table.empty_chunks(&self.files.get(table.segment)?, number)?;
        Ok((empty * self.chunk_size).saturating_sub(offset % self.chunk_size))
    }

    /// Fills `buffer`, which has the size of a chunk. A chunk that only fails its checksum is given
    /// as it stands and any other bad one as zeros, as libewf does, so that the digests agree.
    pub fn read_chunk(&self, number: u64, buffer: &mut [u8]) -> io::Result<Option<Fault>> {
        let expected = self.chunk_size.min(self.size.saturating_sub(number * self.chunk_size));
        let fault = match self.decode(number, buffer)? {
            Ok(length) if length as u64 >= expected => return Ok(None),
            Ok(_) => Fault::TooShort,
            Err(fault) => fault,
        };
        if fault != Fault::Checksum {
            buffer.fill(0);
        }
        Ok(Some(fault))
    }

    /// Gives the chunk's length. Only a segment that cannot be opened is an error.
    fn decode(&self, number: u64, buffer: &mut [u8]) -> io::Result<Result<usize, Fault>> {
        let Some(table) = self.table(number) else { return Ok(Err(Fault::Lost)) };
        let file = self.files.get(table.segment)?;
        Ok(match table.chunk(&file, number) {
            Ok(ChunkLocation::Stored(chunk)) => self.unpack(&file, chunk, buffer),
            Ok(ChunkLocation::Pattern(pattern)) => {
                let (words, rest) = buffer.as_chunks_mut();
                words.fill(pattern);
                rest.copy_from_slice(&pattern[..rest.len()]);
                Ok(buffer.len())
            }
            Err(_) => Err(Fault::Unreadable),
        })
    }

    fn unpack(&self, file: &Handle, chunk: StoredChunk, buffer: &mut [u8]) -> Result<usize, Fault> {
        let StoredChunk { offset, length, packing } = chunk;
        thread_local!(static STORED: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });
        // Compression can lengthen a chunk a little. Anything further is slack before the next.
        let length = length.min(match packing {
            Packing::Compressed => self.chunk_size + self.chunk_size / 4 + 1024,
            Packing::Checksummed => self.chunk_size + 4,
            Packing::Bare => self.chunk_size,
        }) as usize;
        if length == 0 || !file.holds(offset, length as u64) {
            return Err(Fault::Misplaced);
        }
        let mut unpack = |stored: &mut [u8]| {
            file.fill(offset, stored).map_err(|_| Fault::Unreadable)?;
            let data = match packing {
                Packing::Compressed => {
                    return self.codec.inflate(stored, buffer).map_err(|failure| match failure {
                        InflateError::Corrupt => Fault::Corrupt,
                        InflateError::TooLong => Fault::TooLong,
                    });
                }
                Packing::Checksummed => &stored[..length.saturating_sub(4)],
                Packing::Bare => &*stored,
            };
            let (filled, rest) = buffer.split_at_mut(data.len());
            filled.copy_from_slice(data);
            rest.fill(0);
            let is_sound = packing == Packing::Bare || is_intact(stored);
            if is_sound { Ok(data.len()) } else { Err(Fault::Checksum) }
        };
        // It is taken and not borrowed, since this image may lie in another.
        let mut stored = STORED.take();
        stored.resize(length.max(stored.len()), 0);
        let unpacked = unpack(&mut stored[..length]);
        STORED.set(stored);
        unpacked
    }
}

//! Where each chunk is stored. Entries stay in their file, so memory does not grow with the image.

use std::io;

use crate::source::image::handle::Handle;
use crate::source::kit::{Le, array};

/// In version 1, the top bit of an offset.
const IS_COMPRESSED: u64 = 1 << 31;

// In version 2, an entry's flags.
const COMPRESSED: u64 = 1;
const CHECKSUMMED: u64 = 2;
const PATTERN: u64 = 4;

pub struct ChunkTable {
    pub segment: usize,
    pub first_chunk: u64,
    pub count: u64,
    pub entries_at: u64,
    /// Version 1 only. In version 2, each entry has an offset, a length and flags.
    pub offsets: Option<Offsets>,
}

/// How to read entries that are only offsets: each chunk ends where the next begins.
pub struct Offsets {
    base: u64,
    /// Where the last chunk ends.
    end: u64,
    /// EnCase 6.7 let offsets run over 2 GiB and into the flag. This is the first entry that does.
    overflow: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Compressed,
    /// Followed by its Adler-32.
    Checksummed,
    Bare,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoredChunk {
    pub offset: u64,
    pub length: u64,
    pub packing: Packing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChunkLocation {
    Stored(StoredChunk),
    /// These bytes, over and over.
    Pattern([u8; 8]),
}

impl Offsets {
    /// For the `count` entries at `at`.
    pub fn new(file: &Handle, at: u64, count: u64, base: u64, end: u64) -> io::Result<Self> {
        let mut offsets = Self { base, end, overflow: u64::MAX };
        if end.saturating_sub(base) > IS_COMPRESSED {
            let (mut previous, mut indices) = (0, 0..);
            for entries in file.pieces(at, 4 * count) {
                for (entry, index) in entries?.chunks(4).zip(&mut indices) {
                    let (entry, offset) =
                        (Le(entry).wide32(0), Le(entry).wide32(0) % IS_COMPRESSED);
                    if offset < previous && entry >= IS_COMPRESSED {
                        offsets.overflow = offsets.overflow.min(index);
                    }
                    previous = offset;
                }
            }
        }
        Ok(offsets)
    }

    fn decode(&self, index: u64, entry: u64) -> (u64, Packing) {
        match entry.checked_sub(IS_COMPRESSED).filter(|_| index < self.overflow) {
            Some(offset) => (self.base.saturating_add(offset), Packing::Compressed),
            None => (self.base.saturating_add(entry), Packing::Checksummed),
        }
    }
}

impl ChunkTable {
    /// Looks up a chunk by its number in the image.
    pub fn chunk(&self, file: &Handle, number: u64) -> io::Result<ChunkLocation> {
        let index = number - self.first_chunk;
        let Some(offsets) = &self.offsets else {
            return Ok(extent(&file.array::<16>(self.entries_at + 16 * index)?));
        };
        let entries = file.up_to(self.entries_at + 4 * index, 8)?;
        let (offset, packing) = offsets.decode(index, Le(&entries).wide32(0));
        let end = match index + 1 {
            next if next < self.count => offsets.decode(next, Le(&entries).wide32(4)).0,
            _ => offsets.end,
        };
        let length = end.saturating_sub(offset);
        Ok(ChunkLocation::Stored(StoredChunk { offset, length, packing }))
    }

    /// How many chunks from `number` on are zeros that take no room. It may understate.
    pub fn empty_chunks(&self, file: &Handle, number: u64) -> io::Result<u64> {
        const BATCH: u64 = 256;
        let (index, None) = (number - self.first_chunk, &self.offsets) else { return Ok(0) };
        let entries =
            file.bytes(self.entries_at + 16 * index, 16 * BATCH.min(self.count - index))?;
        let is_empty = |entry: &&[u8]| extent(entry) == ChunkLocation::Pattern([0; 8]);
        Ok(entries.chunks(16).take_while(is_empty).count() as u64)
    }
}

fn extent(entry: &[u8]) -> ChunkLocation {
    let flags = Le(entry).wide32(12);
    let packing = match (flags & COMPRESSED != 0, flags & CHECKSUMMED != 0) {
        (true, _) if flags & PATTERN != 0 => return ChunkLocation::Pattern(array(entry, 0)),
        (true, _) => Packing::Compressed,
        (false, true) => Packing::Checksummed,
        (false, false) => Packing::Bare,
    };
    ChunkLocation::Stored(StoredChunk {
        offset: Le(entry).u64(0),
        length: Le(entry).wide32(8),
        packing,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_past_two_gibibytes_are_not_taken_for_compressed_chunks() {
        let entries = [0x8000_0010u32, 0x7fff_fff0, 0x8000_7ff4, 0x8000_fff8].map(u32::to_le_bytes);
        let scratch = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&scratch, entries.as_flattened()).unwrap();
        let file = Handle::probe(scratch.path()).unwrap();
        let offsets = Some(Offsets::new(&file, 0, 4, 0, 0x8001_7ffc).unwrap());
        let table = ChunkTable { segment: 0, first_chunk: 0, count: 4, entries_at: 0, offsets };
        for (number, offset, length, packing) in [
            (0, 0x10, 0x7fff_ffe0, Packing::Compressed),
            (1, 0x7fff_fff0, 0x8004, Packing::Checksummed),
            (2, 0x8000_7ff4, 0x8004, Packing::Checksummed),
            (3, 0x8000_fff8, 0x8004, Packing::Checksummed),
        ] {
            let expected = ChunkLocation::Stored(StoredChunk { offset, length, packing });
            assert_eq!(table.chunk(&file, number).unwrap(), expected);
        }
    }
}

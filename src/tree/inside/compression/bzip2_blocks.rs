//! Finds the blocks of a bzip2 file.
//!
//! A block has no stated length and may begin at any bit, so it is taken to end where the next magic
//! number is found. One that occurs by chance gives a part that does not decode.

use std::io;

use memchr::memmem;

use super::bzip2_decoder;
use super::decoders::Part;
use crate::source::Medium;
use crate::source::kit::{damaged, require};

/// Each has 48 bits, and is followed by a CRC: of the block, or of the CRCs of the stream's blocks.
const BLOCK: u64 = 0x3141_5926_5359;
const END: u64 = 0x1772_4538_5090;
const MAGIC_AND_CRC: usize = 80;

const STEP: usize = 64 << 10;
/// 900,000 symbols of 20 bits, and the tables.
const LONGEST_BLOCK: usize = 5 << 19;
const UNEXPECTED: &str = "its blocks cannot be told apart";

struct Blocks {
    packed: Medium,
    next_bit: u64,
    /// The most bytes that a block of the stream in hand may sort. `None` between streams.
    block_size: Option<usize>,
    crc: u32,
}

pub fn of(packed: &Medium) -> impl FnMut() -> io::Result<Option<Part>> + use<> {
    let mut blocks = Blocks { packed: packed.clone(), next_bit: 0, block_size: None, crc: 0 };
    move || blocks.next()
}

impl Blocks {
    fn next(&mut self) -> io::Result<Option<Part>> {
        loop {
            let Some(most) = self.block_size else {
                self.block_size = match self.packed.up_to(self.next_bit / 8, 4)?[..] {
                    [] => return Ok(None),
                    [b'B', b'Z', b'h', level @ b'1'..=b'9'] => {
                        Some(100_000 * usize::from(level - b'0'))
                    }
                    _ => return Err(damaged(UNEXPECTED)),
                };
                (self.next_bit, self.crc) = (self.next_bit + 32, 0);
                continue;
            };
            let (start, skip) =
                (self.packed.up_to(self.next_bit / 8, 11)?, self.next_bit as usize % 8);
            match (bits(&start, skip, 48), bits(&start, skip + 48, 32)) {
                (Some(BLOCK), Some(crc)) => return self.block(most, crc as u32).map(Some),
                (Some(END), Some(crc)) if crc == u64::from(self.crc) => self.block_size = None,
                _ => return Err(damaged(UNEXPECTED)),
            }
            self.next_bit = (self.next_bit + MAGIC_AND_CRC as u64).next_multiple_of(8);
        }
    }

    fn block(&mut self, most: usize, crc: u32) -> io::Result<Part> {
        let (offset, skip, mut bytes) = (self.next_bit / 8, self.next_bit as usize % 8, Vec::new());
        let end = loop {
            // A magic number may lie across two steps.
            let from = (8 * bytes.len()).saturating_sub(64).max(skip + MAGIC_AND_CRC);
            let more = self.packed.up_to(offset + bytes.len() as u64, STEP)?;
            require(!more.is_empty() && bytes.len() < LONGEST_BLOCK, UNEXPECTED)?;
            bytes.extend(more);
            if let Some(end) = first_magic(&bytes, from) {
                break end;
            }
        };
        (self.next_bit, self.crc) = (8 * offset + end as u64, self.crc.rotate_left(1) ^ crc);
        Ok(Box::new(move || {
            Ok(Box::new(bzip2_decoder::decode(&bytes, (skip + MAGIC_AND_CRC, end), most, crc)?))
        }))
    }
}

/// The bit at which the first magic number from bit `from` on begins.
fn first_magic(bytes: &[u8], from: usize) -> Option<usize> {
    let after_first_byte = bytes.get(from / 8 + 1..)?;
    let first = |(magic, shift): (u64, usize)| {
        // At every shift, a magic number fills the five bytes that follow its first.
        let pattern = (magic << (16 - shift)).to_be_bytes();
        let found = memmem::find_iter(after_first_byte, &pattern[1..6]);
        let mut starts = found.map(|at| 8 * (from / 8 + at) + shift);
        starts.find(|&start| start >= from && bits(bytes, start, 48) == Some(magic))
    };
    itertools::iproduct!([BLOCK, END], 0..8).filter_map(first).min()
}

/// Up to 48 bits, the most significant first.
fn bits(bytes: &[u8], start: usize, count: usize) -> Option<u64> {
    let end = start + count;
    let holding = bytes.get(start / 8..end.div_ceil(8))?;
    let all = holding.iter().fold(0, |all, &byte| all << 8 | u64::from(byte));
    Some(all >> (end.next_multiple_of(8) - end) & ((1 << count) - 1))
}

//! Files that are compressed in blocks of one size, each of which can be decoded alone.

use std::io;
use std::sync::{Mutex, PoisonError};

use super::fields::within;
use crate::source::read::{Source, fill};

/// `decode` is given a block's number, and must write all of it. The last block may be short.
pub fn in_blocks(
    size: u64,
    block_size: u64,
    decode: impl Fn(u64, &mut [u8]) -> io::Result<()> + Send + Sync + 'static,
) -> Box<dyn Source> {
    Box::new(Blocks { size, block_size, decode, last: Mutex::default() })
}

struct Blocks<F> {
    size: u64,
    block_size: u64,
    decode: F,
    /// The block that was last read in part, with its number.
    last: Mutex<Option<(u64, Vec<u8>)>>,
}

impl<F: Fn(u64, &mut [u8]) -> io::Result<()> + Send + Sync> Source for Blocks<F> {
    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let last = || self.last.lock().unwrap_or_else(PoisonError::into_inner);
        fill(within(buffer, offset, self.size), |done, rest| {
            let (number, skip) =
                ((offset + done) / self.block_size, (offset + done) % self.block_size);
            let length = self.block_size.min(self.size - number * self.block_size);
            let part = within(rest, skip, length);
            if part.len() as u64 == length {
                return (self.decode)(number, part).map(|()| part.len());
            }
            let kept = last().take_if(|(kept, _)| *kept == number);
            let mut block = kept.unwrap_or_default().1;
            if block.is_empty() {
                block.resize(length as usize, 0);
                (self.decode)(number, &mut block)?;
            }
            part.copy_from_slice(&block[skip as usize..][..part.len()]);
            *last() = Some((number, block));
            Ok(part.len())
        })
    }
}

/// Writes at `at` the bytes from `distance` before it, which may overlap them. Returns where they end.
pub fn copy_match(
    output: &mut [u8],
    mut at: usize,
    distance: usize,
    length: usize,
) -> Option<usize> {
    let from = at.checked_sub(distance).filter(|_| distance > 0)?;
    let end = at.checked_add(length).filter(|&end| end <= output.len())?;
    while at < end {
        let step = (at - from).min(end - at);
        output.copy_within(from..from + step, at);
        at += step;
    }
    Some(end)
}

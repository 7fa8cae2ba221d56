//! Finds the frames of a zstd file by their headers, as RFC 8878 gives them.

use std::io;

use super::decoders::Part;
use super::format::StreamCompression;
use crate::source::Medium;
use crate::source::kit::{Le, require};

/// Smaller frames are decoded several to a thread.
const LEAST_PART: u64 = 256 << 10;
/// A longer frame is most likely the whole file, and its end is not looked for.
const LONGEST_FRAME: u64 = 32 << 20;

pub fn of(packed: &Medium) -> impl FnMut() -> io::Result<Option<Part>> + use<> {
    let (packed, mut end) = (packed.clone(), 0);
    move || {
        let start = end;
        while end < packed.len() && end - start < LEAST_PART {
            end += frame(&packed.part(end, LONGEST_FRAME))?.length;
        }
        require(end - start < packed.len(), "it has only one part")?;
        let frames = packed.part(start, end - start);
        Ok((end > start)
            .then(|| Box::new(move || Ok(StreamCompression::Zstd.decoder(&frames))) as Part))
    }
}

/// How many bytes lie in frames that decoders skip, besides the lengths that pzstd puts there.
pub fn skipped_bytes(packed: &Medium) -> u64 {
    const OF_PZSTD: u64 = 12;
    let (mut at, mut skipped) = (0, 0);
    while let Ok(Frame { length, is_skippable }) = frame(&packed.part(at, u64::MAX)) {
        skipped += if is_skippable && length > OF_PZSTD { length } else { 0 };
        at += length;
    }
    skipped
}

struct Frame {
    length: u64,
    is_skippable: bool,
}

fn frame(frame: &Medium) -> io::Result<Frame> {
    const REPEATED_BYTE: u32 = 1;
    let header = frame.bytes(0, 8)?;
    let (magic, flags) = (Le(&header).u32(0), usize::from(header[4]));
    if magic >> 4 == 0x0184_d2a5 {
        return Ok(Frame { length: 8 + u64::from(Le(&header).u32(4)), is_skippable: true });
    }
    require(magic == 0xfd2f_b528, "no frame begins here")?;
    let is_one_segment = u64::from(flags & 0x20 != 0);
    let (size, dictionary) = ([is_one_segment, 2, 4, 8][flags >> 6], [0, 1, 2, 4][flags & 3]);
    let mut at = 5 + (1 - is_one_segment) + dictionary + size;
    loop {
        let block = Le(&[&frame.bytes(at, 3)?[..], &[0]].concat()).u32(0);
        at += 3 + if block >> 1 & 3 == REPEATED_BYTE { 1 } else { u64::from(block >> 3) };
        if block & 1 != 0 {
            return Ok(Frame {
                length: at + if flags & 4 != 0 { 4 } else { 0 },
                is_skippable: false,
            });
        }
    }
}

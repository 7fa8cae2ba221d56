//! Whether the log ends with the record that unmounting writes.

use std::io;

use super::volume::XfsVolume;
use crate::source::kit::{Be, require};

const SECTOR: u64 = 512;
const RECORD_MAGIC: u32 = 0xfeed_babe;
/// A record has one sector of header for each of these, and at most eight.
const BYTES_PER_HEADER: u32 = 32 << 10;
const LONGEST_RECORD: u64 = 8 + (256 << 10) / SECTOR;
const UNMOUNT: u8 = 0x20;

/// The log is a ring. Each sector carries the number of the pass that wrote it, so the log ends
/// where that number drops.
pub fn is_clean(volume: &XfsVolume) -> io::Result<bool> {
    let (block, blocks) = volume.log;
    let (start, sectors) = (volume.offset_of(block, blocks)?, blocks * volume.block_size / SECTOR);
    require(sectors > 0, "the log is empty")?;
    let sector = |number: u64| volume.reader.read_cached(start + number % sectors * SECTOR, SECTOR);
    let pass = |number| {
        sector(number)
            .map(|bytes| Be(&bytes).u32(if Be(&bytes).u32(0) == RECORD_MAGIC { 4 } else { 0 }))
    };
    let latest = pass(0)?;
    if latest == 0 {
        // It was never written, unless that sector is lost.
        return Ok(pass(1)? == 0);
    }
    let (mut last, mut end) = (0, sectors);
    while last + 1 < end {
        let middle = last.midpoint(end);
        if pass(middle)? == latest { last = middle } else { end = middle }
    }
    for number in (0..LONGEST_RECORD.min(sectors)).map(|back| last + sectors - back) {
        let bytes = sector(number)?;
        let header = Be(&bytes);
        if header.u32(0) == RECORD_MAGIC {
            let headers =
                if header.u32(8) == 2 { header.u32(320).div_ceil(BYTES_PER_HEADER) } else { 1 };
            let operation = sector(number + u64::from(headers.max(1)))?;
            return Ok(header.u32(40) == 1 && operation[9] & UNMOUNT != 0);
        }
    }
    Ok(false)
}

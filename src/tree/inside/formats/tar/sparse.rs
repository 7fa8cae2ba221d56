//! GNU tar's sparse files. A map is the offset and length of each stored part, in order.

use std::io;

use smallvec::SmallVec;

use super::blocks::TarBlocks;
use super::header::{self, BLOCK, TarHeader};
use super::pax::decimal;

use crate::source::kit::{ByteRun, damaged, refused};
use crate::tree::inside::member::MemberContent;

const MOST_PARTS: usize = 4 << 20;

/// The size and map of the old form. The header has four parts, and a flag for a block with more.
pub fn map_in_header(header: &TarHeader, blocks: &mut TarBlocks) -> io::Result<(u64, Vec<u64>)> {
    let (mut map, mut block, mut parts) = (Vec::new(), header.0, 386..482);
    loop {
        for field in block[parts.clone()].chunks(24).take_while(|part| part[0] != 0) {
            map.extend([header::length(&field[..12])?, header::length(&field[12..])?]);
        }
        if block[parts.end] == 0 {
            return Ok((header::length(&header.0[483..495])?, map));
        }
        if map.len() > 2 * MOST_PARTS {
            return Err(refused(format!("a sparse file has more than {MOST_PARTS} parts")));
        }
        (block, parts) = (blocks.required_block()?, 0..504);
    }
}

/// The map of version 1: a count and the parts, a number on each line, at the start of the `stored`
/// bytes. They are reduced by the blocks that it takes. `None` if it is damaged.
pub fn map_in_data(blocks: &mut TarBlocks, stored: &mut u64) -> io::Result<Option<Vec<u64>>> {
    let (mut count, mut map, mut line) = (None, Vec::new(), Vec::new());
    while *stored >= BLOCK as u64 && line.len() < BLOCK {
        *stored -= BLOCK as u64;
        for byte in blocks.required_block()? {
            if byte != b'\n' {
                line.push(byte);
                continue;
            }
            match (decimal::<u64>(&line), count) {
                (Some(number), None) if number <= MOST_PARTS as u64 => {
                    count = Some(number as usize)
                }
                (Some(number), Some(_)) => map.push(number),
                _ => return Ok(None),
            }
            if count.map(|count| 2 * count) == Some(map.len()) {
                return Ok(Some(map));
            }
            line.clear();
        }
    }
    Ok(None)
}

/// A file of `size` bytes whose parts lie one after another in the `stored` bytes from `start`.
pub fn content(
    map: Option<&[u64]>,
    size: u64,
    start: u64,
    stored: u64,
) -> io::Result<MemberContent> {
    let runs = || {
        let (parts, []) = map?.as_chunks() else { return None };
        let (mut runs, mut end, mut used) = (SmallVec::new(), 0, 0_u64);
        for &[offset, length] in parts {
            runs.push(ByteRun { offset: None, length: offset.checked_sub(end)? });
            runs.push(ByteRun { offset: Some(start.checked_add(used)?), length });
            (end, used) = (offset.checked_add(length)?, used.checked_add(length)?);
        }
        runs.push(ByteRun { offset: None, length: size.checked_sub(end)? });
        runs.retain(|run: &mut ByteRun| run.length > 0);
        (used == stored).then_some(MemberContent::Runs(size, runs))
    };
    runs().ok_or_else(|| damaged("the map of this sparse file is damaged"))
}

//! Replays the journal, which is a ring of lists of blocks, each followed by those blocks.

use std::io;

use crate::source::Medium;
use crate::source::kit::{Be, ByteRun, Le, RunList, checksum, require, slice};
use crate::tree::inside::formats::replay::Replay;

const IN_VOLUME: u32 = 1;
const NEEDS_CREATING: u32 = 4;
const MAGIC: u32 = 0x4a4e_4c78;
/// How much of the journal's header and of a list's its checksum covers.
const HEADER: usize = 44;
const LIST_HEADER: usize = 32;
const ENTRY: usize = 16;
const HAS_BLOCK_CHECKSUMS: u64 = 1;
/// The place of a block that was freed before it was written.
const CANCELLED: u64 = u64::MAX;

/// The journal has the byte order of the machine that wrote it.
#[derive(Clone, Copy)]
struct ByteOrder {
    is_little: bool,
}

impl ByteOrder {
    fn number(self, bytes: &[u8], at: usize, width: usize) -> u64 {
        let (field, add) = (bytes[at..at + width].iter(), |sum, &byte| sum << 8 | u64::from(byte));
        if self.is_little { field.rfold(0, add) } else { field.fold(0, add) }
    }

    fn has_checksum(self, bytes: &[u8], at: usize) -> bool {
        let sum = checksum_of(&[&bytes[..at], &[0; 4], &bytes[at + 4..]].concat());
        checksum::agrees(sum, self.number(bytes, at, 4))
    }
}

fn checksum_of(bytes: &[u8]) -> u64 {
    (!bytes.iter().fold(0_u32, |sum, &byte| sum << 8 ^ sum.wrapping_add(byte.into()))).into()
}

/// Adds each transaction to `replay`, up to any that fails. The volume begins at `base` on the
/// medium, and its journal's info block at `info` within that.
pub fn replay(medium: &Medium, base: u64, info: u64, replay: &mut Replay) -> io::Result<()> {
    let info = medium.bytes(base.saturating_add(info), 52)?;
    let (flags, offset) = (Be(&info).u32(0), base.saturating_add(Be(&info).u64(36)));
    if flags & NEEDS_CREATING != 0 {
        return Ok(());
    }
    require(flags & IN_VOLUME != 0, "it is missing, or on another device")?;
    let header = medium.bytes(offset, HEADER as u64)?;
    let order = ByteOrder { is_little: Le(&header).u32(0) == MAGIC };
    let [start, end, size] = [8, 16, 24].map(|at| order.number(&header, at, 8));
    let [magic, list_size, sector] = [0, 32, 40].map(|at| order.number(&header, at, 4));
    let is_sound = magic == u64::from(MAGIC)
        && order.has_checksum(&header, 36)
        && size <= medium.len() - offset
        && [start, end].iter().all(|at| (sector..=size).contains(at))
        && (512..size).contains(&sector)
        && list_size >= LIST_HEADER as u64;
    require(is_sound, "its header is damaged")?;

    // The part in use, from its start, as one piece.
    let run = |from, to: u64| ByteRun { offset: Some(offset + from), length: to - from };
    let runs =
        if start <= end { vec![run(start, end)] } else { vec![run(start, size), run(sector, end)] };
    let places: RunList = runs.iter().copied().collect();
    let (used, mut at) = (medium.joined(&runs, places.len()), 0);
    while at < used.len() {
        let list = used.bytes(at, list_size)?;
        let count = order.number(&list, 2, 2) as usize;
        let is_sound = order.has_checksum(&list[..LIST_HEADER], 8) && count > 0;
        require(is_sound, "a list of its blocks is damaged")?;
        let has_checksums = order.number(&list, 12, 4) & HAS_BLOCK_CHECKSUMS != 0;
        let end = at + order.number(&list, 4, 4);
        at += list_size;
        // The first entry describes the list itself.
        for entry in slice(&list, LIST_HEADER, (count - 1) * ENTRY)?.chunks(ENTRY) {
            let (place, length, stored) =
                (order.number(entry, 0, 8), order.number(entry, 8, 4), order.number(entry, 12, 4));
            if place != CANCELLED {
                let block = used.bytes(at, length)?;
                let is_intact =
                    !has_checksums || stored == 0 || checksum::agrees(checksum_of(&block), stored);
                require(is_intact && length >= sector, "a block of it is damaged")?;
                replay.write(place.saturating_mul(sector), places.slice(at, length));
            }
            at += length;
        }
        require(at == end, "a list of its blocks is damaged")?;
    }
    Ok(())
}

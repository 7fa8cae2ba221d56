//! "Encrypt used disk space only". Such a volume is encrypted as it is written to, and keeps bitmaps
//! of which parts have been.

use std::io;
use std::ops::Range;

use crate::source::Medium;
use crate::source::kit::{Le, checksum, damaged};

/// Windows gives each region a bitmap of a sector or two, in which a bit stands for megabytes.
const LONGEST_RECORD: u64 = 64 << 10;
const MOST_BITS: u64 = 1 << 24;
const MAPS_AT: usize = 56;
const BITMAP_AT: usize = 36;

/// The parts that are stored as they are. The list of regions has two copies.
pub fn unencrypted(medium: &Medium, copies: [u64; 2]) -> io::Result<Vec<Range<u64>>> {
    let found = copies.into_iter().find_map(|at| read(medium, at));
    found.ok_or_else(|| damaged("only parts of it are encrypted, and the map of those is damaged"))
}

fn read(medium: &Medium, at: u64) -> Option<Vec<Range<u64>>> {
    let size = Le(&medium.bytes(at, 12).ok()?).u16(10);
    let list = record(medium, at, size.into(), b"FVE-EOW\0", 36)?;
    let (per_bit, count) = (Le(&list).wide32(20), Le(&list).u32(32) as usize);
    let (mut clear, mut budget) = (Vec::<Range<u64>>::new(), MOST_BITS);
    for map_at in
        list.get(MAPS_AT..)?.get(..count.checked_mul(8)?)?.chunks(8).map(|it| Le(it).u64(0))
    {
        let map = medium.bytes(map_at, 60).ok().filter(|map| map.starts_with(b"FVE-EOWBM\0"))?;
        let map = Le(&map);
        let region = map.u64(20)..map.u64(20).checked_add(map.u64(28))?;
        // Its two bitmaps are written in turn.
        let bitmap =
            |field| record(medium, map_at + map.wide32(field), map.wide32(52), b"FVE-EOWBR\0", 32);
        let bitmap = [44, 48].into_iter().filter_map(bitmap).max_by_key(|it| Le(it).u64(20))?;
        let bits = (per_bit > 0).then(|| map.u64(28).div_ceil(per_bit))?;
        budget = budget.checked_sub(bits)?;
        for bit in 0..bits {
            let start = region.start + bit * per_bit;
            let end = start.saturating_add(per_bit).min(region.end);
            match clear.last_mut() {
                _ if bitmap.get(BITMAP_AT + bit as usize / 8)? >> (bit % 8) & 1 != 0 => {}
                Some(last) if last.end == start => last.end = end,
                _ => clear.push(start..end),
            }
        }
    }
    Some(clear)
}

/// A structure whose CRC-32 lies at `crc_at`, and counts as zeros.
fn record(medium: &Medium, at: u64, size: u64, signature: &[u8], crc_at: usize) -> Option<Vec<u8>> {
    let mut record = medium.bytes(at, size.min(LONGEST_RECORD)).ok()?;
    let stored = Le(&record).u32(crc_at);
    record.get_mut(crc_at..crc_at + 4)?.fill(0);
    (record.starts_with(signature) && checksum::agrees(crc32fast::hash(&record), stored))
        .then_some(record)
}

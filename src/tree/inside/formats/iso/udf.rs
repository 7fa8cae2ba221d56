//! Just enough of UDF (ECMA-167) to tell whether the ISO 9660 side of a disc is all of it.

use super::record::SECTOR;
use super::tree::Ledger;
use super::volume::descriptors;
use crate::source::Medium;
use crate::source::kit::Le;

const ANCHOR: u16 = 2;
const LOGICAL_VOLUME: u16 = 6;
const INTEGRITY: u16 = 9;

/// What the structures and padding of both sides may take, beyond the files' own bytes.
const OVERHEAD: u64 = 2 << 20;
const OVERHEAD_PER_ENTRY: u64 = 16 << 10;

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    descriptors(head).any(|it| matches!(&it[..7], b"\0NSR02\x01" | b"\0NSR03\x01"))
}

/// True if UDF counts more files, or if the disc has much that the ISO 9660 side does not account
/// for. The second also shows a file of over 4 GiB whose size only UDF could record.
pub fn may_hold_more(medium: &Medium, listed: &Ledger) -> bool {
    let overhead = OVERHEAD + (listed.files + listed.folders) * OVERHEAD_PER_ENTRY;
    medium.len().saturating_sub(listed.stored_bytes) > overhead
        || file_count(medium).is_none_or(|files| files > listed.files)
}

fn file_count(medium: &Medium) -> Option<u64> {
    let descriptor = |sector: u64, tag| {
        medium.bytes(sector * SECTOR, SECTOR).ok().filter(|it| Le(it).u16(0) == tag)
    };
    let sequence = u64::from(Le(&descriptor(256, ANCHOR)?).u32(20));
    let volume = (sequence..sequence + 16).find_map(|sector| descriptor(sector, LOGICAL_VOLUME))?;
    let integrity = descriptor(Le(&volume).u32(436).into(), INTEGRITY)?;
    // The count follows two tables with a number for each partition, and the writer's name.
    let partitions = usize::from(u8::try_from(Le(&integrity).u32(72)).ok()?);
    Some(Le(&integrity).u32(80 + 8 * partitions + 32).into())
}

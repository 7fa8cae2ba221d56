//! Just enough of UDF (ECMA-167) to tell whether the ISO 9660 side of a disc is all of it.

use super::record::SECTOR;
use super::tree::Ledger;
use super::volume::descriptors;
use crate::source::Medium;
use crate::source::kit::Le;
use crate::tree::inside::formats::recovery::is_blank;

const ANCHOR: u16 = 2;
const LOGICAL_VOLUME: u16 = 6;
const INTEGRITY: u16 = 9;
const FOLDER_ENTRY: u16 = 257;
/// With a name of 255 bytes, and a mark of its writer.
const LONGEST_ENTRY: usize = 328;

/// What the structures and padding of both sides may take, beyond the files' own bytes.
const OVERHEAD: u64 = 2 << 20;
const OVERHEAD_PER_ENTRY: u64 = 16 << 10;

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    descriptors(head).any(|it| matches!(&it[..7], b"\0NSR02\x01" | b"\0NSR03\x01"))
}

/// Tells the sectors of UDF's own structures from those of files. It is shown them in order.
#[derive(Default)]
pub struct Structures {
    /// The sector in which the latest folder may go on.
    next_of_folder: u64,
}

impl Structures {
    pub fn explains(&mut self, at: u64, sector: &[u8]) -> bool {
        // Entries run on from one sector into the next, each on a multiple of four bytes.
        let goes_on = at == self.next_of_folder;
        let mut starts = (0..if goes_on { LONGEST_ENTRY } else { 1 }).step_by(4);
        if starts.any(|start| tag(&sector[start..]) == Some(FOLDER_ENTRY)) {
            self.next_of_folder = at + SECTOR;
            return true;
        }
        tag(sector).is_some()
            || goes_on && is_blank(&sector[LONGEST_ENTRY..])
            || matches!(
                &sector[..7],
                b"\0BEA01\x01" | b"\0NSR02\x01" | b"\0NSR03\x01" | b"\0TEA01\x01"
            )
    }
}

/// The kind of descriptor that these bytes begin, if its tag matches its checksum.
fn tag(bytes: &[u8]) -> Option<u16> {
    let sum = bytes[..4].iter().chain(&bytes[5..16]).fold(0_u8, |sum, &it| sum.wrapping_add(it));
    let (kind, version) = (Le(bytes).u16(0), Le(bytes).u16(2));
    (matches!((kind, version), (1..=9 | 256..=266, 2 | 3)) && sum == bytes[4]).then_some(kind)
}

/// True if UDF counts more files, or if the disc has much that the ISO 9660 side does not account
/// for. The second also shows a file of over 4 GiB whose size only UDF could record.
pub fn may_hold_more(medium: &Medium, listed: &Ledger) -> bool {
    let overhead = OVERHEAD + (listed.files + listed.folders) * OVERHEAD_PER_ENTRY;
    medium.len().saturating_sub(listed.stored_bytes) > overhead
        || file_count(medium).is_none_or(|files| files > listed.files)
}

fn file_count(medium: &Medium) -> Option<u64> {
    let descriptor = |sector: u64, kind| {
        medium.bytes(sector * SECTOR, SECTOR).ok().filter(|it| tag(it) == Some(kind))
    };
    let sequence = u64::from(Le(&descriptor(256, ANCHOR)?).u32(20));
    let volume = (sequence..sequence + 16).find_map(|sector| descriptor(sector, LOGICAL_VOLUME))?;
    let integrity = descriptor(Le(&volume).u32(436).into(), INTEGRITY)?;
    // The count follows two tables with a number for each partition, and the writer's name.
    let partitions = usize::from(u8::try_from(Le(&integrity).u32(72)).ok()?);
    Some(Le(&integrity).u32(80 + 8 * partitions + 32).into())
}

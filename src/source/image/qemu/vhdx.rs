//! What kind a VHDX is and where it has no data. QEMU reads the format, but can say neither.
#![cfg_attr(not(unix), expect(dead_code, reason = "only what qemu-nbd serves is read"))]

use std::io;

use itertools::Itertools;

use crate::source::image::files::Handle;
use crate::source::image::layer::{Inspected, LayerFormat, OpenNamed};
use crate::source::kit::{Le, refused};

const REGION_TABLE: u64 = 192 << 10;
/// The size of the region table, and of the table that begins the metadata.
const TABLE: u64 = 64 << 10;
/// The most entries that one look-up reads.
const BATCH: u64 = 512;

// The first field of each GUID is enough to tell those of the specification apart.
const BLOCK_TABLE: u64 = 0x2dc2_7766;
const METADATA: u64 = 0x8b7c_a206;
const FILE_PARAMETERS: u64 = 0xcaa1_6737;
const LOGICAL_SECTOR_SIZE: u64 = 0x8141_bf1d;

const HAS_PARENT: u64 = 2;

const STATE: u64 = 7;
/// Not present, undefined, zero and unmapped all read as zeros in an image with no parent.
const LAST_EMPTY_STATE: u64 = 3;
const FULLY_PRESENT: u64 = 6;
const OFFSET: u64 = !0xf_ffff;

pub struct BlockTable {
    at: u64,
    block_size: u64,
    /// How many blocks' entries come before each entry for a sector bitmap.
    group: u64,
}

/// The one entry of a table with this GUID.
fn entry(entries: &[u8], count: u64, guid: u64) -> Option<&[u8]> {
    let entries = entries.chunks_exact(32).take(count as usize);
    entries.filter(|entry| Le(entry).wide32(0) == guid).exactly_one().ok()
}

/// Where a region begins.
fn region(file: &Handle, guid: u64) -> Option<u64> {
    let regions = file.bytes(REGION_TABLE, TABLE).ok()?;
    Some(Le(entry(&regions[16..], Le(&regions).wide32(8), guid)?).u64(16))
}

/// The number `skip` bytes into an item of the metadata.
fn item(file: &Handle, guid: u64, skip: u64) -> Option<u64> {
    let metadata = region(file, METADATA)?;
    let items = file.bytes(metadata, TABLE).ok()?;
    let offset = Le(entry(&items[32..], Le(&items).wide32(8) >> 16, guid)?).wide32(16);
    Some(Le(&file.array::<4>(metadata + offset + skip).ok()?).wide32(0))
}

/// Names the kinds that QEMU refuses without a reason. It also refuses one that was cut short.
pub fn inspect(file: &Handle, _: &mut OpenNamed) -> io::Result<Inspected> {
    if item(file, FILE_PARAMETERS, 4).is_some_and(|flags| flags & HAS_PARENT != 0) {
        return Err(refused("a differencing VHDX cannot be read; merge it with its parent first"));
    }
    if item(file, LOGICAL_SECTOR_SIZE, 0) == Some(4096) {
        return Err(refused("a VHDX with logical sectors of 4096 bytes is not supported"));
    }
    Ok((LayerFormat::Vhdx, None))
}

impl BlockTable {
    /// `None` if it cannot be found, which only means that holes are read.
    pub fn find(file: &Handle) -> Option<Self> {
        let item = |guid| item(file, guid, 0).filter(|value| value.is_power_of_two());
        let block_size = item(FILE_PARAMETERS)?;
        let group = (item(LOGICAL_SECTOR_SIZE)? << 23) / block_size;
        (group > 0).then_some(Self { at: region(file, BLOCK_TABLE)?, block_size, group })
    }

    /// How many bytes from `offset` on are zeros. It may reach beyond the end of the disk.
    /// With `holes`, those of the file count too.
    pub fn zeros_at(&self, file: &Handle, offset: u64, holes: bool) -> io::Result<u64> {
        let (block, skip) = (offset / self.block_size, offset % self.block_size);
        let count = BATCH.min(self.group - block % self.group);
        let entries =
            file.bytes(self.at.saturating_add(8 * (block + block / self.group)), 8 * count)?;
        let first = Le(&entries).u64(0);
        if holes && first & STATE == FULLY_PRESENT {
            let hole = file.hole_at((first & OFFSET).saturating_add(skip));
            return Ok(hole.min(self.block_size - skip));
        }
        let empty =
            entries.chunks(8).take_while(|entry| Le(entry).u64(0) & STATE <= LAST_EMPTY_STATE);
        Ok((empty.count() as u64 * self.block_size).saturating_sub(skip))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_for_sector_bitmaps_are_stepped_over() {
        let entries = [2, 0, 0, FULLY_PRESENT, 3, 0, 2, 7].map(u64::to_le_bytes);
        let scratch = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&scratch, entries.as_flattened()).unwrap();
        let file = Handle::probe(scratch.path()).unwrap();
        let table = BlockTable { at: 0, block_size: 100, group: 2 };
        let zeros = [10, 199, 200, 350, 400, 500]
            .map(|offset| table.zeros_at(&file, offset, true).unwrap());
        assert_eq!(zeros, [190, 1, 0, 50, 100, 0]);
    }
}

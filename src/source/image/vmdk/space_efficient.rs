//! SEsparse extents, which ESXi writes for snapshots on VMFS 6.

use std::io;

use super::sparse::SECTOR;
use crate::source::image::handle::Handle;
use crate::source::image::layer::{BlockMap, Extent, Run};
use crate::source::kit::{Le, damaged, refused, require};

const GRAIN: u64 = 4096;
const TABLE: u64 = 32 << 10;
/// How much of the disk one table covers.
const SPAN: u64 = TABLE / 8 * GRAIN;

struct Grains {
    directory_at: u64,
    tables_at: u64,
    grains_at: u64,
}

pub fn read(file: &Handle, header: &[u8]) -> io::Result<Extent> {
    let bytes = |at| Le(header).u64(at).saturating_mul(SECTOR);
    if (bytes(24), bytes(32), Le(header).u64(40)) != (GRAIN, TABLE, 0) {
        return Err(refused("this kind of SEsparse extent is not supported"));
    }
    let state = Le(&file.array::<32>(bytes(80))?);
    require(state.u64(0) == 0xcafe_cafe, "the SEsparse extent's second header is damaged")?;
    if state.u64(24) != 0 {
        return Err(refused("its journal needs a replay, which is not supported; open it in ESXi"));
    }
    let [size, directory_at, tables_at, grains_at] = [16, 128, 144, 192].map(bytes);
    file.require(directory_at, 8 * size.div_ceil(SPAN))?;
    Ok(Extent::new(size, Grains { directory_at, tables_at, grains_at }))
}

impl BlockMap for Grains {
    fn locate(&self, file: &Handle, offset: u64) -> io::Result<(Run, u64)> {
        let malformed = || damaged(format!("the table entry for offset {offset} is damaged"));
        let table = match u64::from_le_bytes(file.entry(self.directory_at + offset / SPAN * 8)?) {
            0 => return Ok(Run::Parent.in_block(offset, SPAN)),
            entry if entry >> 32 == 0x1000_0000 => entry & 0xffff_ffff,
            _ => return Err(malformed()),
        };
        let at = self.tables_at.saturating_add(table * TABLE + offset % SPAN / GRAIN * 8);
        let entry = u64::from_le_bytes(file.entry(at)?);
        let run = match entry >> 60 {
            0 if entry == 0 => Run::Parent,
            // Unmapped, or written with zeros.
            1 | 2 => Run::Zeros,
            // The lowest twelve bits of the grain's number are stored above the rest.
            3 => {
                let number = (entry & 0xffff_ffff_ffff) << 12 | entry >> 48 & 0xfff;
                Run::Stored(self.grains_at).after(number.saturating_mul(GRAIN))
            }
            _ => return Err(malformed()),
        };
        Ok(run.in_block(offset, GRAIN))
    }
}

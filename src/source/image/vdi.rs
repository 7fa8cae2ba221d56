//! VirtualBox's VDI: one table that gives each block's place among those that are stored.

use std::io;

use super::handle::Handle;
use super::layer::{BlockMap, Extent, Layer, OpenNamed, Run};
use crate::source::kit::{Le, refused, require};

/// This entry stands for zeros, and the one after it for a block that was never written.
const ZEROS: u32 = 0xffff_fffe;

struct BlockTable {
    at: u64,
    data_at: u64,
    block_size: u64,
}

pub fn read(file: &Handle, _: &mut OpenNamed) -> io::Result<Layer> {
    let header = Le(&file.array::<392>(0)?);
    let unsupported =
        |what| Err(refused(format!("{what} is not supported; clone it with VirtualBox")));
    match (header.u32(68), header.u32(76), header.u32(380)) {
        (0x1_0001, 1 | 2, 0) => {}
        (0x1_0001, 1 | 2, _) => return unsupported("a VDI with extra data before each block"),
        // Only VirtualBox's own settings say where its parent is.
        (0x1_0001, ..) => return unsupported("a differencing or undo VDI"),
        _ => return unsupported("a VDI of another version than 1.1"),
    }
    let [at, data_at, block_size, blocks] = [340, 344, 376, 384].map(|at| header.wide32(at));
    let size = header.u64(368);
    let fits = block_size.is_power_of_two() && block_size >= 512 && size <= blocks * block_size;
    require(fits, "the VDI header gives an absurd size")?;
    file.require(at, 4 * blocks)?;
    Ok(Extent::new(size.next_multiple_of(512), BlockTable { at, data_at, block_size }).into())
}

impl BlockMap for BlockTable {
    fn locate(&self, file: &Handle, offset: u64) -> io::Result<(Run, u64)> {
        let run = match u32::from_le_bytes(file.entry(self.at + offset / self.block_size * 4)?) {
            ZEROS.. => Run::Zeros,
            place => Run::Stored(self.data_at + u64::from(place) * self.block_size),
        };
        Ok(run.in_block(offset, self.block_size))
    }
}

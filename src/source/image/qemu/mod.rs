//! The formats that `qemu-nbd` reads for us.
//!
//! QEMU is never left to follow a name in an image, or to guess a format. Each file is checked
//! here first, and QEMU gets the whole chain spelt out. It also reads zeros beyond the end of a
//! file, so images that were cut short are caught here too.

mod descriptor;
#[cfg(unix)]
mod nbd;
#[cfg(unix)]
mod server;
pub mod vhdx;
pub mod vmdk;

use std::io;

pub use descriptor::VmdkDescriptor;
#[cfg(unix)]
pub use server::serve;

use super::files::Handle;
use super::layer::{Inspected, LayerFormat, OpenNamed};
use crate::source::kit::{Le, refused};

#[cfg(not(unix))]
pub fn serve(_chain: super::layer::LayerChain) -> io::Result<Box<dyn crate::source::Source>> {
    Err(refused(
        "this image needs qemu-nbd, which is used only on Linux and macOS; \
         convert it with `qemu-img convert -O qcow2`",
    ))
}

/// Checks that VirtualBox's VDI has no parent, and that every block lies within the file.
pub fn inspect_vdi(file: &Handle, _: &mut OpenNamed) -> io::Result<Inspected> {
    const FIRST_MARKER: u64 = 0xffff_fffe;
    let header = file.array::<392>(0)?;
    let unsupported =
        |what| Err(refused(format!("{what} is not supported; clone it with VirtualBox")));
    match (Le(&header).wide32(68), Le(&header).wide32(76), Le(&header).wide32(380)) {
        (0x1_0001, 1 | 2, 0) => {}
        // QEMU would take the extra bytes for part of the disk.
        (0x1_0001, 1 | 2, _) => return unsupported("a VDI with extra data before each block"),
        (0x1_0001, ..) => return unsupported("a differencing or undo VDI"),
        _ => return unsupported("a VDI of another version than 1.1"),
    }
    let (map_at, data_at) = (Le(&header).wide32(340), Le(&header).wide32(344));
    let (block_size, blocks) = (Le(&header).wide32(376), Le(&header).wide32(384));
    for map in file.pieces(map_at, 4 * blocks) {
        let last =
            map?.chunks(4).map(|entry| Le(entry).wide32(0)).filter(|&at| at < FIRST_MARKER).max();
        last.map_or(Ok(()), |last| file.require(data_at + last * block_size, block_size))?;
    }
    Ok((LayerFormat::Vdi, None))
}

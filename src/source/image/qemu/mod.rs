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
#[cfg(unix)]
mod vhdx;
pub mod vmdk;

use std::io;

pub use descriptor::VmdkDescriptor;
#[cfg(unix)]
pub use server::serve;

use super::bytes::{be32, le32};
use super::errors::{damaged, refused};
use super::files::Handle;
use super::layer::{Inspected, LayerFormat, OpenNamed};

pub const VHD_SIGNATURE: &[u8] = b"conectix";

#[cfg(not(unix))]
pub fn serve(_chain: super::layer::LayerChain) -> io::Result<Box<dyn crate::source::Source>> {
    Err(refused(
        "this image needs qemu-nbd, which is used only on Linux and macOS; \
         convert it with `qemu-img convert -O qcow2`",
    ))
}

/// There is nothing to check: QEMU itself refuses a VHDX that has a parent or was cut short.
pub fn inspect_vhdx(_: &Handle, _: &mut OpenNamed) -> io::Result<Inspected> {
    Ok((LayerFormat::Vhdx, None))
}

/// Checks that a VHD is whole and has no parent.
pub fn inspect_vhd(file: &Handle, _: &mut OpenNamed) -> io::Result<Inspected> {
    const DIFFERENCING: u64 = 4;
    let footer = file.array::<512>(file.size.saturating_sub(512))?;
    if !footer.starts_with(VHD_SIGNATURE) {
        return Err(damaged("truncated or damaged: the VHD footer is missing"));
    }
    // QEMU goes by the copy at the start, if there is one, and would take the parent for zeros.
    let copy = file.array::<512>(0)?;
    if be32(if copy.starts_with(VHD_SIGNATURE) { &copy } else { &footer }, 60) == DIFFERENCING {
        return Err(refused("a differencing VHD cannot be read; merge it with its parent first"));
    }
    Ok((LayerFormat::Vhd, None))
}

/// Checks that every block of VirtualBox's VDI lies within the file.
pub fn inspect_vdi(file: &Handle, _: &mut OpenNamed) -> io::Result<Inspected> {
    const FIRST_MARKER: u64 = 0xffff_fffe;
    let header = file.array::<392>(0)?;
    let (map_at, data_at) = (le32(&header, 340), le32(&header, 344));
    let (block_size, blocks) = (le32(&header, 376), le32(&header, 384));
    for map in file.pieces(map_at, 4 * blocks) {
        let last = map?.chunks(4).map(|entry| le32(entry, 0)).filter(|&at| at < FIRST_MARKER).max();
        last.map_or(Ok(()), |last| file.require(data_at + last * block_size, block_size))?;
    }
    Ok((LayerFormat::Vdi, None))
}

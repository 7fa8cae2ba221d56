//! The formats that `qemu-nbd` reads for us.
//!
//! QEMU is never left to follow a name in an image, or to guess a format. Each file is admitted
//! here first, and QEMU gets the whole chain spelt out. It also reads zeros beyond the end of a
//! file, so images that were cut short are caught here too.

#[cfg(unix)]
mod nbd;
#[cfg(unix)]
mod server;
#[cfg(unix)]
mod vhdx;
mod vmdk;

use std::io;

#[cfg(unix)]
pub use server::serve;
pub use vmdk::{Descriptor, descriptor_of, inspect_vmdk};

use super::bytes::{be32, damaged, le32, refused};
use super::chain::Format;
use super::files::Handle;

#[cfg(not(unix))]
pub fn serve(_chain: super::chain::Chain) -> io::Result<Box<dyn crate::source::Source>> {
    Err(refused(
        "this image needs qemu-nbd, which is used only on Linux and macOS; \
         convert it with `qemu-img convert -O qcow2`",
    ))
}

pub fn inspect_vhd(file: &Handle) -> io::Result<Format> {
    const DIFFERENCING: u64 = 4;
    let footer = file.array::<512>(file.size.saturating_sub(512))?;
    if !footer.starts_with(b"conectix") {
        return Err(damaged("truncated or damaged: the VHD footer is missing"));
    }
    // QEMU goes by the copy at the start, if there is one, and would take the parent for zeros.
    let copy = file.array::<512>(0)?;
    if be32(if copy.starts_with(b"conectix") { &copy } else { &footer }, 60) == DIFFERENCING {
        return Err(refused("a differencing VHD cannot be read; merge it with its parent first"));
    }
    Ok(Format::Vhd)
}

pub fn inspect_vdi(file: &Handle) -> io::Result<Format> {
    const FIRST_MARKER: u64 = 0xffff_fffe;
    let header = file.array::<392>(0)?;
    let (map_at, data_at) = (le32(&header, 340), le32(&header, 344));
    let (block_size, blocks) = (le32(&header, 376), le32(&header, 384));
    file.stream(map_at, 4 * blocks, |map| {
        let last = map.chunks(4).map(|entry| le32(entry, 0)).filter(|&at| at < FIRST_MARKER).max();
        last.map_or(Ok(()), |last| file.require(data_at + last * block_size, block_size))
    })?;
    Ok(Format::Vdi)
}

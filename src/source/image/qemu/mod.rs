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
pub mod vdi;
pub mod vhd;
#[cfg(unix)]
mod vhdx;
pub mod vmdk;

use std::io;

pub use descriptor::VmdkDescriptor;
#[cfg(unix)]
pub use server::serve;

use super::files::Handle;
use super::layer::{Inspected, LayerFormat, OpenNamed};

#[cfg(not(unix))]
pub fn serve(_chain: super::layer::LayerChain) -> io::Result<Box<dyn crate::source::Source>> {
    Err(super::errors::refused(
        "this image needs qemu-nbd, which is used only on Linux and macOS; \
         convert it with `qemu-img convert -O qcow2`",
    ))
}

/// There is nothing to check: QEMU itself refuses a VHDX that has a parent or was cut short.
pub fn inspect_vhdx(_: &Handle, _: &mut OpenNamed) -> io::Result<Inspected> {
    Ok((LayerFormat::Vhdx, None))
}

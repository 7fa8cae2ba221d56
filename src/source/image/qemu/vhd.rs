//! VHD: checks that the image is whole and has no parent.

use std::io;

use crate::source::image::bytes::be32;
use crate::source::image::errors::{damaged, refused};
use crate::source::image::files::Handle;
use crate::source::image::layer::{Inspected, LayerFormat, OpenNamed};

pub const SIGNATURE: &[u8] = b"conectix";

pub fn inspect(file: &Handle, _: &mut OpenNamed) -> io::Result<Inspected> {
    const DIFFERENCING: u64 = 4;
    let footer = file.array::<512>(file.size.saturating_sub(512))?;
    if !footer.starts_with(SIGNATURE) {
        return Err(damaged("truncated or damaged: the VHD footer is missing"));
    }
    // QEMU goes by the copy at the start, if there is one, and would take the parent for zeros.
    let copy = file.array::<512>(0)?;
    if be32(if copy.starts_with(SIGNATURE) { &copy } else { &footer }, 60) == DIFFERENCING {
        return Err(refused("a differencing VHD cannot be read; merge it with its parent first"));
    }
    Ok((LayerFormat::Vhd, None))
}

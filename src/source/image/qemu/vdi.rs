//! VirtualBox's VDI: checks that every block lies within the file.

use std::io;

use crate::source::image::bytes::le32;
use crate::source::image::files::Handle;
use crate::source::image::layer::{Inspected, LayerFormat, OpenNamed};

pub fn inspect(file: &Handle, _: &mut OpenNamed) -> io::Result<Inspected> {
    const FIRST_MARKER: u64 = 0xffff_fffe;
    let header = file.array::<392>(0)?;
    let (map_at, data_at) = (le32(&header, 340), le32(&header, 344));
    let (block_size, blocks) = (le32(&header, 376), le32(&header, 384));
    file.stream(map_at, 4 * blocks, |map| {
        let last = map.chunks(4).map(|entry| le32(entry, 0)).filter(|&at| at < FIRST_MARKER).max();
        last.map_or(Ok(()), |last| file.require(data_at + last * block_size, block_size))
    })?;
    Ok((LayerFormat::Vdi, None))
}

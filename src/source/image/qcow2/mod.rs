//! qcow2 images of versions 2 and 3.

mod clusters;
mod header;

use std::io;

use self::clusters::Clusters;
use self::header::{DATA_FILE, Header};
use super::cache::ChunkCache;
use super::handle::Handle;
use super::layer::{Backing, Declared, Extent, Layer, OpenNamed};
use crate::core::names;
use crate::source::kit::{Be, refused, require};

const LONGEST_NAME: u64 = 1023;
const BACKING_FORMAT_EXTENSION: u32 = 0xe279_2aca;
const DATA_FILE_EXTENSION: u32 = 0x4441_5441;

pub fn read(file: &Handle, open_named: &mut OpenNamed) -> io::Result<Layer> {
    let raw = Be(&file.array::<{ header::LONGEST }>(0)?);
    let header = Header::parse(raw)?;
    file.require(header.l1_at, 8 * header.l1_entries())?;

    let (name_at, name_length) = (raw.u64(8), raw.wide32(16));
    let end = if name_at == 0 { header.cluster_size() } else { name_at.min(header.cluster_size()) };
    let extensions = file.up_to(header.length, end.saturating_sub(header.length))?;
    let mut backing = None;
    if name_at != 0 && name_length != 0 {
        require(name_length <= LONGEST_NAME, "the name of the backing file is absurdly long")?;
        let declared = declared(extension(&extensions, BACKING_FORMAT_EXTENSION))?;
        let names = vec![file.bytes(name_at, name_length)?];
        backing = Some(Backing { names, declared, ids: Vec::new() });
    }

    let mut data = None;
    if header.features & DATA_FILE != 0 {
        let name = (extension(&extensions, DATA_FILE_EXTENSION))
            .ok_or_else(|| refused("the image keeps its data in a file that it does not name"))?;
        data = Some(open_named("data file", name)?.0);
    }
    let cache = ChunkCache::new(header.cluster_size() as usize);
    let extent = Extent { data, ..Extent::new(header.size, Clusters { header, cache }) };
    Ok(Layer { backing, snapshots: raw.wide32(60), ..extent.into() })
}

/// Reads QEMU's name for the format of a backing file.
fn declared(format: Option<&[u8]>) -> io::Result<Declared> {
    Ok(match format.unwrap_or_default() {
        b"" => Declared::Nothing,
        b"raw" | b"file" | b"host_device" => Declared::Raw,
        b"qcow2" => Declared::Container("qcow2"),
        b"vmdk" => Declared::Container("VMDK"),
        b"vhdx" => Declared::Container("VHDX"),
        b"vpc" => Declared::Container("VHD"),
        b"vdi" => Declared::Container("VDI"),
        other => {
            let format = names::printable(other);
            return Err(refused(format!(
                "its backing file is in the format {format}, which cannot be read; join the two \
                 with `qemu-img convert`"
            )));
        }
    })
}

fn extension(mut extensions: &[u8], wanted: u32) -> Option<&[u8]> {
    loop {
        let head = Be(extensions.split_off(..8)?);
        let (kind, length) = (head.u32(0), head.u32(4) as usize);
        match kind {
            0 => return None,
            _ if kind == wanted => return extensions.get(..length),
            _ => extensions.split_off(..length.checked_next_multiple_of(8)?)?,
        };
    }
}

//! qcow2 images: plain, deflated and backed ones are read here, and the rest are left to QEMU.

mod disk;
mod header;

use std::io;

pub use disk::Qcow2Disk;
pub use header::Qcow2Header;

use super::errors::in_file;
use super::files::Handle;
use super::layer::{Backing, Declared, Inspected, LayerFormat, OpenNamed};
use crate::core::names;
use header::{DATA_FILE, VERSION_3_LENGTH};

use crate::source::kit::{Be, refused, require};

const LONGEST_NAME: u64 = 1023;
const BACKING_FORMAT_EXTENSION: u64 = 0xe279_2aca;
const DATA_FILE_EXTENSION: u64 = 0x4441_5441;

/// Reads the header, and finds the other files that the image names.
pub fn inspect(file: &Handle, open_named: &mut OpenNamed) -> io::Result<Inspected> {
    let raw = file.array::<{ VERSION_3_LENGTH as usize }>(0)?;
    let (header, length) = Qcow2Header::parse(&raw)?;
    file.require(header.l1_at, 8 * header.l1_entries())?;

    let (name_at, name_length) = (Be(&raw).u64(8), Be(&raw).wide32(16));
    let end = if name_at == 0 { header.cluster_size() } else { name_at.min(header.cluster_size()) };
    let extensions = file.up_to(length, end.saturating_sub(length))?;
    let mut backing = None;
    if name_at != 0 && name_length != 0 {
        require(name_length <= LONGEST_NAME, "the name of the backing file is absurdly long")?;
        let declared = declared(extension(&extensions, BACKING_FORMAT_EXTENSION))?;
        backing = Some(Backing { name: file.bytes(name_at, name_length)?, declared });
    }

    let mut data_file = None;
    if header.features & DATA_FILE != 0 {
        let name = (extension(&extensions, DATA_FILE_EXTENSION))
            .ok_or_else(|| refused("the image keeps its data in a file that it does not name"))?;
        let (index, data) = open_named("data file", name)?;
        let end = header.end_of_data(file)?.min(header.size);
        data.file.require(0, end).map_err(in_file("data file", &data.named))?;
        data_file = Some(index);
    }
    Ok((LayerFormat::Qcow2 { header, data_file }, backing))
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

fn extension(mut extensions: &[u8], wanted: u64) -> Option<&[u8]> {
    loop {
        let head = extensions.split_off(..8)?;
        let (kind, length) = (Be(head).wide32(0), Be(head).wide32(4) as usize);
        match kind {
            0 => return None,
            _ if kind == wanted => return extensions.get(..length),
            _ => extensions.split_off(..length.checked_next_multiple_of(8)?)?,
        };
    }
}

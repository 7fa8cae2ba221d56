//! The footer of a VHD. A fixed one is a raw disk before its footer, and QEMU reads a dynamic one.

use std::io;
use std::path::Path;

use super::files::Handle;
use super::layer::{Inspected, LayerFormat, OpenNamed};
use crate::source::kit::{Be, damaged, refused, require};

pub const SIGNATURE: &[u8] = b"conectix";

const FOOTER: u64 = 512;
const FIXED: u64 = 2;
const DYNAMIC: u64 = 3;
const DIFFERENCING: u64 = 4;

/// The footer in a file's last 512 bytes. Before Virtual PC 2004 it was a byte shorter.
pub fn footer_in(end: &[u8]) -> Option<&[u8]> {
    let mut places = [end.get(..FOOTER as usize)?, &end[1..]].into_iter();
    places.find(|footer| footer.starts_with(SIGNATURE))
}

/// Checks that a VHD is whole and has no parent.
pub fn inspect(file: &Handle, _: &mut OpenNamed) -> io::Result<Inspected> {
    let start = file.array::<{ FOOTER as usize }>(0)?;
    let end = file.array::<{ FOOTER as usize }>(file.size - FOOTER)?;
    let copy = start.starts_with(SIGNATURE).then_some(&start[..]);
    // A device is longer than the image on it, so there the copy at the start has to do.
    let footer = (footer_in(&end).or(copy.filter(|_| file.is_device())))
        .ok_or_else(|| damaged("truncated or damaged: the VHD footer is missing"))?;
    // QEMU goes by the copy, and would take the parent for zeros.
    let copy = copy.filter(|_| Be(footer).wide32(60) != FIXED).unwrap_or(footer);
    if [footer, copy].iter().any(|it| Be(it).wide32(60) == DIFFERENCING) {
        return Err(refused("a differencing VHD cannot be read; merge it with its parent first"));
    }
    let sum = |bytes: &[u8]| bytes.iter().map(|&byte| u32::from(byte)).sum::<u32>();
    require(
        Be(footer).wide32(64) == u64::from(!(sum(footer) - sum(&footer[64..68]))),
        "the VHD footer fails its checksum",
    )?;
    // This is the Current Size. The geometry beside it is rounded down.
    let size = Be(footer).u64(48);
    match Be(footer).wide32(60) {
        FIXED if size > file.size - footer.len() as u64 => {
            Err(damaged(format!("truncated: the VHD is too short for a disk of {size} bytes")))
        }
        FIXED => Ok((LayerFormat::Raw { size }, None)),
        DYNAMIC if copy[48..64] == footer[48..64] => Ok((LayerFormat::Vhd, None)),
        DYNAMIC => Err(damaged("the VHD footer and its copy describe different disks")),
        other => Err(refused(format!("a VHD of type {other} is not supported"))),
    }
}

/// Fails for the first file of a VHD that goes on in `.v01`. Its footer is in the last of them.
pub fn refuse_split(path: &Path) -> io::Result<()> {
    let is_split = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("vhd"))
        && ["v01", "V01"].iter().any(|next| path.with_extension(next).exists());
    match is_split {
        true => Err(refused("a VHD split into .v01 files is not supported; join them with cat")),
        false => Ok(()),
    }
}

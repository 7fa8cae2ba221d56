//! VHD: a raw disk before a footer, or blocks that a table finds, perhaps over a parent.

use std::io;
use std::path::Path;

use super::handle::Handle;
use super::layer::{Backing, BlockMap, Extent, Layer, OpenNamed, Run};
use super::place::Place;
use crate::source::kit::{
    Be, array, checksum, damaged, refused, require, until_nul, utf16_be, utf16_le,
};

pub const NAME: &str = "VHD";
pub const SIGNATURE: &[u8] = b"conectix";

const SECTOR: u64 = 512;
const FIXED: u32 = 2;
const DYNAMIC: u32 = 3;
const DIFFERENCING: u32 = 4;
const ABSENT: u32 = u32::MAX;
/// In bytes of UTF-16.
const LONGEST_PATH: u64 = 64 << 10;

/// The footer in a file's last 512 bytes. Before Virtual PC 2004 it was a byte shorter.
pub fn footer_in(end: &[u8]) -> Option<&[u8]> {
    let mut places = [end.get(..SECTOR as usize)?, &end[1..]].into_iter();
    places.find(|footer| footer.starts_with(SIGNATURE))
}

/// Whether a structure agrees with the checksum at `at`, the complement of its other bytes' sum.
fn is_intact(structure: &[u8], at: usize) -> bool {
    let sum = |bytes: &[u8]| bytes.iter().map(|&byte| u32::from(byte)).sum::<u32>();
    checksum::agrees(!(sum(structure) - sum(&structure[at..at + 4])), Be(structure).u32(at))
}

pub fn read(file: &Handle, _: &mut OpenNamed) -> io::Result<Layer> {
    let start = file.array::<{ SECTOR as usize }>(0)?;
    let end = file.array::<{ SECTOR as usize }>(file.size - SECTOR)?;
    let copy = start.starts_with(SIGNATURE).then_some(&start[..]);
    // A device is longer than the image on it, so there the copy at the start has to do.
    let footer = (footer_in(&end).or(copy.filter(|_| file.is_device())))
        .ok_or_else(|| damaged("truncated or damaged: the VHD footer is missing"))?;
    require(is_intact(footer, 64), "the VHD footer fails its checksum")?;
    // This is the Current Size. The geometry beside it is rounded down.
    let size = Be(footer).u64(48);
    let layer = match Be(footer).u32(60) {
        FIXED if size > file.size - footer.len() as u64 => {
            return Err(damaged(format!(
                "truncated: the VHD is too short for a disk of {size} bytes"
            )));
        }
        FIXED => Extent::new(size, Run::Stored(0)).into(),
        kind @ (DYNAMIC | DIFFERENCING) => {
            // Other programs go by the copy.
            let agrees = copy.is_none_or(|copy| copy[48..64] == footer[48..64]);
            require(agrees, "the VHD footer and its copy describe different disks")?;
            read_blocks(file, Be(footer).u64(16), size, kind == DIFFERENCING)?
        }
        other => return Err(refused(format!("a VHD of type {other} is not supported"))),
    };
    Ok(Layer { id: Some(u128::from_be_bytes(array(footer, 68))), ..layer })
}

fn read_blocks(file: &Handle, header_at: u64, size: u64, has_parent: bool) -> io::Result<Layer> {
    let raw = file.array::<1024>(header_at)?;
    require(raw.starts_with(b"cxsparse") && is_intact(&raw, 36), "the VHD's header is damaged")?;
    let header = Be(&raw);
    let (at, blocks, block_size) = (header.u64(16), header.wide32(28), header.wide32(32));
    let fits = block_size.is_power_of_two() && block_size >= SECTOR && size <= blocks * block_size;
    require(fits, "the VHD's header gives an absurd size")?;
    file.require(at, 4 * size.div_ceil(block_size))?;
    let backing = has_parent.then(|| parent(file, &raw)).transpose()?;
    Ok(Layer { backing, ..Extent::new(size, BlockTable { at, block_size, has_parent }).into() })
}

fn parent(file: &Handle, header: &[u8; 1024]) -> io::Result<Backing> {
    let mut paths = Vec::new();
    // The locators of a relative and of an absolute path on Windows.
    for code in [b"W2ru", b"W2ku"] {
        for locator in header[576..768].chunks(24).filter(|it| it.starts_with(code)).map(Be) {
            paths
                .push(utf16_le(&file.bytes(locator.u64(16), locator.wide32(8).min(LONGEST_PATH))?));
        }
    }
    paths.push(utf16_be(&header[64..576]));
    for path in &mut paths {
        path.truncate(until_nul(path).len());
    }
    Backing::identified(NAME, vec![u128::from_be_bytes(array(header, 40))], &paths)
}

struct BlockTable {
    at: u64,
    block_size: u64,
    has_parent: bool,
}

impl BlockMap for BlockTable {
    fn locate(&self, file: &Handle, offset: u64) -> io::Result<(Run, u64)> {
        let size = self.block_size;
        let bitmap_at = match u32::from_be_bytes(file.entry(self.at + offset / size * 4)?) {
            ABSENT => return Ok(Run::Parent.in_block(offset, size)),
            sector => u64::from(sector) * SECTOR,
        };
        let data = Run::Stored(bitmap_at + (size / SECTOR).div_ceil(8).next_multiple_of(SECTOR));
        // Without a parent, the sectors that were never written hold zeros.
        if !self.has_parent {
            return Ok(data.in_block(offset, size));
        }
        let sector = offset % size / SECTOR;
        let bits = u64::from_be_bytes(file.entry(bitmap_at + sector / 64 * 8)?).reverse_bits();
        Ok(data.by_bitmap(offset, [size, SECTOR], bits >> (sector % 64), 64 - sector % 64))
    }
}

/// Fails for the first file of a VHD that goes on in `.v01`. Its footer is in the last of them.
pub fn refuse_split(place: &dyn Place, path: &Path) -> io::Result<()> {
    let is_split = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("vhd"))
        && ["v01", "V01"].iter().any(|next| place.exists(&path.with_extension(next)));
    match is_split {
        true => Err(refused("a VHD split into .v01 files is not supported; join them with cat")),
        false => Ok(()),
    }
}

//! The names in a folder. The indexes of leaf and node folders lie beyond the folder's size and
//! hold no names, so only the data blocks are read.

use std::io;

use super::inode::{LOCAL, XfsInode};
use super::map;
use super::volume::XfsVolume;
use crate::source::kit::{Be, require, slice};
use crate::sys::Kind;
use crate::tree::inside::formats::unix::FolderListing;

const UNUSED: u16 = 0xffff;
const BAD_ENTRY: &str = "an entry of the folder is damaged";

pub fn list(volume: &XfsVolume, inode: &XfsInode, listing: &mut FolderListing) -> io::Result<()> {
    require(inode.kind == Kind::Directory, "its inode is not that of a folder")?;
    if inode.format == LOCAL {
        return add_short_form(volume, inode.local_data()?, listing);
    }
    let runs = map::runs(volume, inode, inode.size)?.finish();
    // Blocks that become empty are freed, except the first.
    require(
        runs.first().is_some_and(|run| run.offset.is_some()),
        "a block of the folder is missing",
    )?;
    volume.reader.each_block(&runs, volume.folder_block_size, |block| {
        add_block(volume, inode, block, listing)
    })
}

fn add_short_form(volume: &XfsVolume, bytes: &[u8], listing: &mut FolderListing) -> io::Result<()> {
    let header = slice(bytes, 0, 2)?;
    let width = if header[1] == 0 { 4 } else { 8 };
    let mut at = 2 + width;
    for _ in 0..header[0] {
        let name = slice(bytes, at + 3, slice(bytes, at, 1)?[0].into())?;
        at += 3 + name.len() + usize::from(volume.has_file_types) + width;
        require(!name.is_empty() && at <= bytes.len(), BAD_ENTRY)?;
        listing.push(
            if width == 4 { Be(bytes).u32(at - 4).into() } else { Be(bytes).u64(at - 8) },
            name,
        );
    }
    require(at == bytes.len(), BAD_ENTRY)
}

fn add_block(
    volume: &XfsVolume,
    inode: &XfsInode,
    block: &[u8],
    listing: &mut FolderListing,
) -> io::Result<()> {
    let (only, one_of_many, mut at) =
        if volume.is_version_5 { (b"XDB3", b"XDD3", 64) } else { (b"XD2B", b"XD2D", 16) };
    require(
        block.starts_with(only) || block.starts_with(one_of_many),
        "a block of the folder is damaged",
    )?;
    volume.verify("a block of the folder", block, (4, 40), inode.number)?;
    // A folder's only block ends with its index, and then the count of that index's entries.
    let be = Be(block);
    let index =
        if block.starts_with(only) { (u64::from(be.u32(block.len() - 8)) + 1) * 8 } else { 0 };
    let end = (block.len() as u64).saturating_sub(index) as usize;
    require(at < end, BAD_ENTRY)?;
    while at < end {
        let name = match be.u16(at) {
            UNUSED => None,
            _ => Some(slice(block, at + 9, slice(block, at + 8, 1)?[0].into())?),
        };
        let length = name.map_or(be.u16(at + 2).into(), |name| {
            (11 + name.len() + usize::from(volume.has_file_types)).next_multiple_of(8)
        });
        // Each entry ends with its own offset.
        let fits = length > 0 && length.is_multiple_of(8) && at + length <= end;
        require(
            fits && usize::from(be.u16(at + length - 2)) == at && name != Some(b""),
            BAD_ENTRY,
        )?;
        if let Some(name) = name {
            listing.push(be.u64(at), name);
        }
        at += length;
    }
    Ok(())
}

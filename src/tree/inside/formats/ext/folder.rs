//! The names in a folder. A hashed index hides in what look like unused entries, so every folder
//! can be read as a plain list.

use std::io;

use super::attributes;
use super::inode::{BLOCK_FIELD, ExtInode, INDEXED, INLINE_DATA};
use super::map;
use super::volume::ExtVolume;
use crate::source::kit::{Le, checksum, crc32c, damaged, require, slice};
use crate::sys::Kind;
use crate::tree::inside::formats::unix::FolderListing;

const HEADER: usize = 8;
const TAIL: usize = 12;
const BAD_ENTRY: &str = "an entry of the folder is damaged";

#[derive(Clone, Copy)]
pub enum ExtNames<'a> {
    Live,
    /// Also what is left of removed entries, but only where this accepts the inode and the type.
    WithRemoved(&'a dyn Fn(u64, u8) -> bool),
}

pub fn list(
    volume: &ExtVolume,
    inode: &ExtInode,
    names: ExtNames,
    listing: &mut FolderListing,
) -> io::Result<()> {
    require(inode.kind == Kind::Directory && inode.size > 0, "its inode is not that of a folder")?;
    inode.refuse_encrypted()?;
    if inode.has(INLINE_DATA) {
        // The first four bytes are the parent's inode.
        add_entries(&inode.bytes[BLOCK_FIELD][4..], names, listing)?;
        return add_entries(&inode.bytes[attributes::inline_rest(inode)?], names, listing);
    }
    let runs = map::runs(volume, inode)?.finish();
    let mut is_first = true;
    volume.reader.each_block(&runs, volume.superblock.block_size as usize, |block| {
        let is_root = std::mem::take(&mut is_first);
        let is_node = Le(block).u32(0) == 0 && block[6] == 0 && entry_length(block) == block.len();
        if inode.has(INDEXED) && (is_root || is_node) {
            let counts_at = if is_root { 32 } else { HEADER };
            inode.checksum_seed.map_or(Ok(()), |seed| check_index(block, counts_at, seed))?;
            // An index has no names, but a plain folder that is wrongly marked as indexed does.
            return add_entries(block, ExtNames::Live, listing);
        }
        let Some(seed) = inode.checksum_seed else { return add_entries(block, names, listing) };
        let (entries, tail) = block.split_at(block.len() - TAIL);
        require(
            checksum::agrees(crc32c(seed, &[entries]), Le(tail).u32(8)),
            "a block of the folder fails its checksum",
        )?;
        add_entries(entries, names, listing)
    })?;
    let is_whole =
        volume.superblock.has_large_folders || runs.iter().all(|run| run.offset.is_some());
    require(is_whole, "a block of the folder is missing")
}

fn check_index(block: &[u8], counts_at: usize, seed: u32) -> io::Result<()> {
    let [tail, used] = [0, 2].map(|at| counts_at + usize::from(Le(block).u16(counts_at + at)) * 8);
    let sum = crc32c(seed, &[slice(block, 0, used)?, slice(block, tail, 4)?, &[0; 4]]);
    require(checksum::agrees(sum, Le(block).u32(tail + 4)), "the folder's index fails its checksum")
}

/// 65,536 does not fit in the field, and has two spellings.
fn entry_length(entry: &[u8]) -> usize {
    match Le(entry).u16(4) {
        0 | 0xffff => 1 << 16,
        length => length.into(),
    }
}

/// An entry's inode, name and file type, and the bytes that it needs.
fn parse(entry: &[u8]) -> Option<(u64, &[u8], u8, usize)> {
    let [length, file_type] = Le(entry).u16(6).to_le_bytes();
    let name = entry.get(HEADER..HEADER + usize::from(length))?;
    Some((Le(entry).u32(0).into(), name, file_type, HEADER + name.len().next_multiple_of(4)))
}

fn add_entries(mut entries: &[u8], names: ExtNames, listing: &mut FolderListing) -> io::Result<()> {
    while !entries.is_empty() {
        let length = entry_length(entries);
        let parsed = entries.get(..length).filter(|_| length.is_multiple_of(4)).and_then(parse);
        let Some((inode, name, file_type, used)) = parsed else { return Err(damaged(BAD_ENTRY)) };
        require(inode == 0 || !name.is_empty() && !name.contains(&0), BAD_ENTRY)?;
        match names {
            ExtNames::Live if inode != 0 => listing.push(inode, name),
            ExtNames::Live => {}
            ExtNames::WithRemoved(accepts) => {
                if accepts(inode, file_type) {
                    listing.push(inode, name);
                }
                add_removed(&entries[used..length], accepts, listing);
            }
        }
        entries = &entries[length..];
    }
    Ok(())
}

/// An entry is removed by making the one before it longer, so it stays in that one's slack.
fn add_removed(mut slack: &[u8], accepts: &dyn Fn(u64, u8) -> bool, listing: &mut FolderListing) {
    while slack.len() > HEADER {
        let length = usize::from(Le(slack).u16(4));
        let found = parse(slack).filter(|&(_, name, file_type, used)| {
            let is_name = !name.is_empty() && !name.iter().any(|byte| matches!(byte, 0 | b'/'));
            length.is_multiple_of(4) && length >= used && file_type < 8 && is_name
        });
        if let Some((inode, name, file_type, _)) = found
            && accepts(inode, file_type)
        {
            listing.push(inode, name);
        }
        slack = slack.get(found.map_or(4, |(.., used)| used)..).unwrap_or_default();
    }
}

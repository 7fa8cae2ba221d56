//! Which inodes and how many blocks each allocation group has in use.

use std::io;

use super::volume::XfsVolume;
use crate::source::kit::{Be, require, slice};
use crate::tree::inside::formats::nodes::each_node;

/// A record has a bit for each of 64 inodes, which is set if that is free or does not exist.
const RECORD: usize = 16;
const BAD_TREE: &str = "a tree of inodes is damaged";

/// Shows `each` the inodes in use. Returns the bytes in use, less those of the log, the inodes
/// themselves, and the groups' headers and trees.
pub fn census(volume: &XfsVolume, each: &mut dyn FnMut(u64) -> io::Result<()>) -> io::Result<u64> {
    let (block_size, mut used) = (volume.block_size, 0_u64);
    let mut own = if volume.log.0 == 0 { 0 } else { volume.log.1 * block_size };
    for group in 0..volume.groups() {
        let space = header(volume, group, 1, b"XAGF", 216)?;
        let inodes = header(volume, group, 2, b"XAGI", 312)?;
        let [length, listed, free, tree_blocks, shared_tree_blocks] =
            [12, 48, 52, 60, 84].map(|at| Be(&space).wide32(at));
        let [count, root, free_count, free_root] =
            [16, 20, 28, 328].map(|at| Be(&inodes).wide32(at));

        let mut found = 0;
        let mut nodes = inode_tree(volume, group, root, &mut |inode| {
            found += 1;
            each(inode)
        })?;
        require(found + free_count == count, BAD_TREE)?;
        if volume.has_free_inode_tree {
            nodes += inode_tree(volume, group, free_root, &mut |_| Ok(()))?;
        }
        // The header does not count the roots of the trees of free space and of owners.
        let roots = 2 + u64::from(volume.has_owner_tree);
        let headers = (4 * volume.sector_size).div_ceil(block_size);
        let blocks = headers + roots + tree_blocks + shared_tree_blocks + nodes;
        own = own.saturating_add(blocks * block_size + count * volume.inode_size);
        used = used.saturating_add(length.saturating_sub(free + listed) * block_size);
    }
    Ok(if volume.counts_tree_blocks { used.saturating_sub(own) } else { 0 })
}

fn header(
    volume: &XfsVolume,
    group: u64,
    sector: u64,
    magic: &[u8],
    checksum_at: usize,
) -> io::Result<Vec<u8>> {
    let offset = volume.group_offset(group) + sector * volume.sector_size;
    let bytes = volume.reader.read(offset, volume.sector_size)?;
    let is_sound = bytes.starts_with(magic) && volume.has_checksum(&bytes, checksum_at);
    require(is_sound, "the header of an allocation group is damaged").map(|()| bytes)
}

/// Returns how many blocks the tree has.
fn inode_tree(
    volume: &XfsVolume,
    group: u64,
    root: u64,
    each: &mut dyn FnMut(u64) -> io::Result<()>,
) -> io::Result<u64> {
    let (header, mut nodes) = (if volume.is_version_5 { 56 } else { 16 }, 0);
    each_node(root, volume.size / volume.block_size, |block| {
        let offset = volume.group_offset(group).saturating_add(block * volume.block_size);
        let node = volume.reader.read(offset, volume.block_size)?;
        let is_node = matches!(&node[..4], b"IABT" | b"IAB3" | b"FIB3");
        require(is_node && volume.has_checksum(&node, 52), BAD_TREE)?;
        let (level, count, body) =
            (Be(&node).u16(4), usize::from(Be(&node).u16(6)), &node[header..]);
        nodes += 1;
        if level > 0 {
            // The pointers follow the room for as many keys as the node could hold.
            let pointers = slice(body, body.len() / 8 * 4, count * 4)?;
            return Ok(pointers.chunks(4).map(|it| Be(it).wide32(0)).collect());
        }
        for record in slice(body, 0, count * RECORD)?.chunks(RECORD).map(Be) {
            let first = volume.inode_number(group, record.wide32(0));
            let mut in_use = (0..64).filter(|bit| record.u64(8) >> bit & 1 == 0);
            in_use.try_for_each(|bit| each(first.saturating_add(bit)))?;
        }
        Ok(Vec::new())
    })?;
    Ok(nodes)
}

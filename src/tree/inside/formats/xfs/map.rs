//! Where an inode's bytes lie: lists and B+trees of extents, and the targets of links.

use std::io;

use super::inode::{EXTENT_LIST, EXTENT_TREE, LOCAL, XfsInode};
use super::volume::XfsVolume;
use crate::source::kit::{Be, damaged, refused, require, slice};
use crate::sys::Kind;
use crate::tree::inside::formats::unix::FileMap;
use crate::tree::inside::member::MemberContent;

/// An extent takes this many bytes, and so does a key with its pointer.
const RECORD: usize = 16;
const LONGEST_TARGET: u64 = 1024;
const BAD_TREE: &str = "its extent tree is damaged";

pub fn content(volume: &XfsVolume, inode: &XfsInode) -> io::Result<MemberContent> {
    Ok(match inode.kind {
        Kind::File if inode.is_realtime() && inode.size > 0 => {
            return Err(refused("it lies on a realtime device, which is not supported"));
        }
        Kind::File => MemberContent::Runs(inode.size, runs(volume, inode, inode.size)?.finish()),
        Kind::Directory => MemberContent::Folder,
        Kind::Symlink => MemberContent::Link(link_target(volume, inode)?.into()),
        kind => MemberContent::Special(kind),
    })
}

fn link_target(volume: &XfsVolume, inode: &XfsInode) -> io::Result<Vec<u8>> {
    require((1..=LONGEST_TARGET).contains(&inode.size), "its target has an impossible length")?;
    if inode.format == LOCAL {
        return Ok(inode.local_data()?.to_vec());
    }
    // In version 5 each extent has a header, so the target may take more blocks than its length.
    let (header, mut target) = (if volume.is_version_5 { 56 } else { 0 }, Vec::new());
    for run in runs(volume, inode, volume.block_size.max(2 * LONGEST_TARGET))?.finish() {
        let Some(offset) = run.offset else { break };
        let bytes = volume.reader.read(offset, run.length)?;
        volume.verify("its target", &bytes, (12, 32), inode.number)?;
        target.extend_from_slice(&bytes[header..]);
    }
    Ok(slice(&target, 0, inode.size as usize)?.to_vec())
}

/// The first `size` bytes of the data fork.
pub fn runs(volume: &XfsVolume, inode: &XfsInode, size: u64) -> io::Result<FileMap> {
    let (fork, mut runs) = (inode.fork(), FileMap::for_size(size));
    let count = match inode.format {
        EXTENT_LIST => {
            let count = inode.extent_count().min((fork.len() / RECORD) as u64);
            add_extents(volume, fork, count as usize, &mut runs).map(|()| count)?
        }
        EXTENT_TREE => add_tree(volume, inode, &mut runs)?,
        _ => return Err(damaged("its inode has an unknown format")),
    };
    require(count == inode.extent_count(), "some of its extents are missing").map(|()| runs)
}

/// Returns the number of extents.
fn add_tree(volume: &XfsVolume, inode: &XfsInode, runs: &mut FileMap) -> io::Result<u64> {
    let (magic, header) = if volume.is_version_5 { (b"BMA3", 72) } else { (b"BMAP", 24) };
    let (root, mut pending, mut extents) = (inode.fork(), Vec::new(), 0);
    push_children(&root[4..], Be(root).u16(0), Be(root).u16(2).into(), &mut pending)?;
    while let Some((block, level)) = pending.pop() {
        let offset = volume.offset_of(block, 1)?;
        runs.enter(offset)?;
        let node = volume.reader.read(offset, volume.block_size)?;
        require(node.starts_with(magic) && Be(&node).u16(4) == level, BAD_TREE)?;
        volume.verify("its extent tree", &node, (64, 56), inode.number)?;
        let count = usize::from(Be(&node).u16(6));
        if level == 0 {
            add_extents(volume, &node[header..], count, runs)?;
            extents += count as u64;
        } else {
            push_children(&node[header..], level, count, &mut pending)?;
        }
    }
    Ok(extents)
}

/// The pointers follow the room for as many keys as the node could hold. The first is pushed last.
fn push_children(
    body: &[u8],
    level: u16,
    count: usize,
    pending: &mut Vec<(u64, u16)>,
) -> io::Result<()> {
    let capacity = body.len() / RECORD;
    require((1..=16).contains(&level) && count <= capacity, BAD_TREE)?;
    pending.extend((0..count).rev().map(|index| (Be(body).u64((capacity + index) * 8), level - 1)));
    Ok(())
}

/// An extent packs 1 bit for unwritten, 54 for its place in the file, 52 for its block and 21 for
/// its length.
fn add_extents(
    volume: &XfsVolume,
    records: &[u8],
    count: usize,
    runs: &mut FileMap,
) -> io::Result<()> {
    for record in slice(records, 0, count * RECORD)?.chunks(RECORD).map(Be) {
        let (high, low) = (record.u64(0), record.u64(8));
        let (block, length) = ((high & 0x1ff) << 43 | low >> 21, low & 0x1f_ffff);
        let offset = (high >> 63 == 0).then_some(volume.offset_of(block, length)?);
        let start = (high << 1 >> 10).saturating_mul(volume.block_size);
        runs.add(start, offset, length * volume.block_size)?;
    }
    Ok(())
}

//! Where an inode's bytes lie: extent trees, block maps and inline data.

use std::io;

use super::attributes;
use super::inode::{BLOCK_FIELD, EXTENTS, ExtInode, INLINE_DATA, space};
use super::volume::ExtVolume;
use crate::source::kit::{Le, checksum, crc32c, damaged, require, slice};
use crate::sys::Kind;
use crate::tree::inside::formats::unix::FileMap;
use crate::tree::inside::member::MemberContent;

const DEEPEST_TREE: u16 = 5;
/// A longer length marks an extent as unwritten, and has this added to it.
const LONGEST_EXTENT: u64 = 32768;
const DIRECT_BLOCKS: usize = 12;

pub fn content(volume: &ExtVolume, inode: &ExtInode) -> io::Result<MemberContent> {
    Ok(match inode.kind {
        Kind::File => MemberContent::Runs(inode.size, runs(volume, inode)?.finish()),
        Kind::Directory => MemberContent::Folder,
        Kind::Symlink => MemberContent::Link(link_target(volume, inode)?.into()),
        kind => MemberContent::Special(kind),
    })
}

fn link_target(volume: &ExtVolume, inode: &ExtInode) -> io::Result<Vec<u8>> {
    inode.refuse_encrypted()?;
    require(
        (1..=volume.superblock.block_size).contains(&inode.size),
        "its target has an impossible length",
    )?;
    if inode.is_fast_link() {
        return Ok(inode.bytes[BLOCK_FIELD][..inode.size as usize].to_vec());
    }
    bytes(volume, inode)
}

/// The content of an inode whose size is known to be small.
pub fn bytes(volume: &ExtVolume, inode: &ExtInode) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for run in runs(volume, inode)?.finish() {
        let offset = run.offset.ok_or_else(|| damaged("its target or attribute is missing"))?;
        bytes.extend(volume.reader.read(offset, run.length)?);
    }
    Ok(bytes)
}

pub fn runs(volume: &ExtVolume, inode: &ExtInode) -> io::Result<FileMap> {
    inode.refuse_encrypted()?;
    let mut map = ExtMap { volume, inode, runs: FileMap::for_size(inode.size) };
    let field = &inode.bytes[BLOCK_FIELD];
    if inode.has(INLINE_DATA) {
        let mut start = 0;
        for part in [BLOCK_FIELD, attributes::inline_rest(inode)?]
            .into_iter()
            .filter(|part| !part.is_empty())
        {
            map.runs.add(start, Some(inode.offset + part.start as u64), part.len() as u64)?;
            start += part.len() as u64;
        }
    } else if inode.has(EXTENTS) {
        map.add_extents(field, Le(field).u16(6).min(DEEPEST_TREE))?;
    } else {
        let (direct, indirect) = field.split_at(DIRECT_BLOCKS * 4);
        let mut next = map.add_pointers(direct, 0, 0)?;
        for (pointer, depth) in indirect.chunks(4).zip(1..) {
            next = map.add_pointers(pointer, depth, next)?;
        }
        map.require_all_blocks()?;
    }
    Ok(map.runs)
}

struct ExtMap<'a> {
    volume: &'a ExtVolume,
    inode: &'a ExtInode,
    runs: FileMap,
}

impl ExtMap<'_> {
    fn map_block(&mut self, block: u64) -> io::Result<Vec<u8>> {
        let offset = self.volume.superblock.offset_of(block, 1)?;
        self.runs.enter(offset)?;
        self.volume.reader.read(offset, self.volume.superblock.block_size)
    }

    /// A pointer that was zeroed looks like a hole, but the inode still counts its block.
    fn require_all_blocks(&self) -> io::Result<()> {
        let superblock = &self.volume.superblock;
        let data = self.runs.stored().div_ceil(superblock.block_size);
        let attributes = u64::from(Le(&self.inode.bytes).u32(104) != 0);
        let found = data + self.runs.map_blocks.len() as u64 + attributes;
        let is_whole = self.runs.stored() == self.inode.size
            || superblock.has_attribute_inodes
            || found >= space(&self.inode.bytes, superblock) / superblock.block_size;
        require(is_whole, "some of its blocks are missing from its map")
    }

    /// Adds a node of the extent tree that must be `depth` above the leaves.
    fn add_extents(&mut self, node: &[u8], depth: u16) -> io::Result<()> {
        let (superblock, header) = (&self.volume.superblock, Le(node));
        let is_node =
            header.u16(0) == 0xf30a && header.u16(2) <= header.u16(4) && header.u16(6) == depth;
        require(is_node, "its extent tree is damaged")?;
        for entry in slice(node, 12, usize::from(header.u16(2)) * 12)?.chunks(12).map(Le) {
            if depth > 0 {
                let child = self.map_block(entry.wide32(4) | u64::from(entry.u16(8)) << 32)?;
                if let Some(seed) = self.inode.checksum_seed {
                    let tail = 12 + usize::from(Le(&child).u16(4)) * 12;
                    let sum = crc32c(seed, &[slice(&child, 0, tail)?]);
                    let is_intact = checksum::agrees(sum, Le(&child).u32(tail));
                    require(is_intact, "its extent tree fails its checksum")?;
                }
                self.add_extents(&child, depth - 1)?;
                continue;
            }
            let length = u64::from(entry.u16(4));
            let is_written = length <= LONGEST_EXTENT;
            let count = if is_written { length } else { length - LONGEST_EXTENT };
            let block = entry.wide32(8) | u64::from(entry.u16(6)) << 32;
            let offset = is_written.then_some(superblock.offset_of(block, count)?);
            let start = entry.wide32(0) * superblock.block_size;
            self.runs.add(start, offset, count * superblock.block_size)?;
        }
        Ok(())
    }

    /// Adds pointers that are `depth` indirect blocks away from the data, from byte `start` of the
    /// file. Returns the byte at which they end.
    fn add_pointers(&mut self, pointers: &[u8], depth: u32, mut start: u64) -> io::Result<u64> {
        let superblock = &self.volume.superblock;
        let span = (superblock.block_size / 4).pow(depth) * superblock.block_size;
        for pointer in pointers.chunks(4) {
            match Le(pointer).wide32(0) {
                _ if start >= self.inode.size => break,
                0 => {}
                block if depth == 0 => {
                    self.runs.add(start, Some(superblock.offset_of(block, 1)?), span)?
                }
                block => {
                    let child = self.map_block(block)?;
                    self.add_pointers(&child, depth - 1, start)?;
                }
            }
            start += span;
        }
        Ok(start)
    }
}

//! The superblock, and where block and inode numbers lie.

use std::io;

use crate::source::Medium;
use crate::source::kit::{Be, Le, checksum, crc32c, damaged, refused, require};
use crate::tree::inside::formats::unix::{StructureReader, refuse_unknown};

const VERSION_DIRV2: u16 = 0x2000;
const FEATURES2_LAZY_COUNT: u32 = 0x2;
const FEATURES2_FTYPE: u32 = 0x200;
const RO_FINOBT: u32 = 0x1;
const RO_RMAPBT: u32 = 0x2;
const INCOMPAT_FTYPE: u32 = 0x1;
const INCOMPAT_NEEDS_REPAIR: u32 = 0x10;
/// Those above, and sparse inodes, meta_uuid, bigtime, nrext64, exchange, parent, metadir and the
/// two for zoned realtime devices.
const INCOMPAT_KNOWN: u32 = 0x7ff;

pub struct XfsVolume {
    pub reader: StructureReader,
    pub size: u64,
    pub block_size: u64,
    pub folder_block_size: usize,
    pub inode_size: u64,
    pub root: u64,
    /// Version 5 has longer headers, with a checksum and an owner.
    pub is_version_5: bool,
    /// Whether a byte for the file's type follows each name in a folder.
    pub has_file_types: bool,
    /// Its first block, which is 0 if it is on another device, and its number of blocks.
    pub log: (u64, u64),
    /// Something wrong that does not stop the reading.
    pub problem: Option<&'static str>,
    pub sector_size: u64,
    pub has_free_inode_tree: bool,
    pub has_owner_tree: bool,
    /// Before 2007, a group's header did not say how many blocks its trees take.
    pub counts_tree_blocks: bool,
    /// The two files of a realtime device, and the three of quotas.
    pub own_inodes: [u64; 5],
    group_blocks: u64,
    /// A block's number has its allocation group above this many bits.
    group_bits: u8,
    /// An inode's number has its block above this many bits.
    inode_bits: u8,
}

impl XfsVolume {
    pub fn open(medium: &Medium) -> io::Result<Self> {
        let bytes = medium.bytes(0, 512)?;
        let be = Be(&bytes);
        let version = be.u16(100) & 0xf;
        if version != 5 && (version != 4 || be.u16(100) & VERSION_DIRV2 == 0) {
            return Err(refused("only versions 4 and 5 with version 2 folders are supported"));
        }
        let is_version_5 = version == 5;
        let incompat = if is_version_5 { be.u32(216) } else { 0 };
        refuse_unknown(incompat, INCOMPAT_KNOWN, &[])?;

        let (block_size, inode_size) = (be.wide32(4), u64::from(be.u16(104)));
        let (blocks, group_blocks) = (be.u64(8), be.wide32(84));
        let (inode_bits, group_bits, folder_bits) = (bytes[123], bytes[124], bytes[192]);
        let is_possible = block_size.is_power_of_two()
            && inode_bits.max(folder_bits) <= 8
            && (512..=65536 >> folder_bits).contains(&block_size)
            && (256..=2048).contains(&inode_size)
            && inode_size << inode_bits == block_size
            && group_blocks.next_power_of_two().ilog2() == u32::from(group_bits)
            && group_blocks > 0
            && blocks < i64::MAX as u64 / block_size;
        require(is_possible, "the superblock's sizes are impossible")?;

        let problem = if is_version_5 && !is_intact(&medium.bytes(0, be.u16(102).into())?, 224) {
            Some("the superblock fails its checksum")
        } else if bytes[126] != 0 || incompat & INCOMPAT_NEEDS_REPAIR != 0 {
            Some("the file system is marked as unfinished or in need of repair")
        } else {
            None
        };
        // Some kernels wrote the second set of features four bytes late.
        let features2 = be.u32(200) | be.u32(204);
        Ok(Self {
            reader: StructureReader::new(medium),
            size: blocks * block_size,
            block_size,
            folder_block_size: (block_size << folder_bits) as usize,
            inode_size,
            root: be.u64(56),
            is_version_5,
            has_file_types: incompat & INCOMPAT_FTYPE != 0 || features2 & FEATURES2_FTYPE != 0,
            log: (be.u64(48), be.u32(96).into()),
            problem,
            sector_size: be.u16(102).max(512).into(),
            has_free_inode_tree: is_version_5 && be.u32(212) & RO_FINOBT != 0,
            has_owner_tree: is_version_5 && be.u32(212) & RO_RMAPBT != 0,
            counts_tree_blocks: features2 & FEATURES2_LAZY_COUNT != 0,
            own_inodes: [64, 72, 160, 168, 232].map(|at| be.u64(at)),
            group_blocks,
            group_bits,
            inode_bits,
        })
    }

    /// Where `count` blocks from `block` lie, if they are within one allocation group.
    pub fn offset_of(&self, block: u64, count: u64) -> io::Result<u64> {
        let (group, within) = (block >> self.group_bits, block & ((1 << self.group_bits) - 1));
        let first = (group * self.group_blocks).saturating_add(within);
        let is_within = block > 0
            && within + count <= self.group_blocks
            && first.saturating_add(count) <= self.size / self.block_size;
        require(is_within, "it points outside the file system").map(|()| first * self.block_size)
    }

    pub fn groups(&self) -> u64 {
        (self.size / self.block_size).div_ceil(self.group_blocks)
    }

    pub fn group_offset(&self, group: u64) -> u64 {
        group * self.group_blocks * self.block_size
    }

    pub fn inode_number(&self, group: u64, within: u64) -> u64 {
        group << (self.group_bits + self.inode_bits) | within
    }

    /// Whether a structure matches the checksum that version 5 has at `at`.
    pub fn has_checksum(&self, bytes: &[u8], at: usize) -> bool {
        !self.is_version_5 || is_intact(bytes, at)
    }

    pub fn inode_offset(&self, inode: u64) -> io::Result<u64> {
        let index = inode & ((1 << self.inode_bits) - 1);
        Ok(self.offset_of(inode >> self.inode_bits, 1)? + index * self.inode_size)
    }

    /// Checks the checksum and the owning inode of a version 5 structure, given their offsets.
    pub fn verify(
        &self,
        what: &str,
        bytes: &[u8],
        fields: (usize, usize),
        owner: u64,
    ) -> io::Result<()> {
        match self.is_version_5 {
            true if !is_intact(bytes, fields.0) => {
                Err(damaged(format!("{what} fails its checksum")))
            }
            true if Be(bytes).u64(fields.1) != owner => {
                Err(damaged(format!("{what} belongs to another file")))
            }
            _ => Ok(()),
        }
    }
}

fn is_intact(bytes: &[u8], at: usize) -> bool {
    bytes.get(at + 4..).is_some_and(|after| {
        checksum::agrees(!crc32c(!0, &[&bytes[..at], &[0; 4], after]), Le(bytes).u32(at))
    })
}

//! Block groups: where inodes lie, and which blocks and inodes are allocated.

use std::cell::RefCell;
use std::io;

use crc_fast::{CrcAlgorithm, checksum};
use foldhash::HashMap;

use super::superblock::ExtSuperblock;
use crate::source::Medium;
use crate::source::kit::{Le, crc32c, require};
use crate::tree::inside::formats::allocation::{Allocation, count_set};
use crate::tree::inside::formats::unix::StructureReader;

const INODE_UNINIT: u16 = 1;
const BLOCK_UNINIT: u16 = 2;

pub struct ExtVolume {
    pub superblock: ExtSuperblock,
    pub reader: StructureReader,
    groups: RefCell<HashMap<u64, ExtGroup>>,
}

#[derive(Clone, Copy)]
pub struct ExtGroup {
    /// Absent if nothing in the group was ever allocated.
    block_bitmap: Option<u64>,
    inode_bitmap: u64,
    inode_table: u64,
    /// The rest of the table was never used, and may hold anything.
    pub initialised_inodes: u64,
    free_clusters: u64,
    is_intact: bool,
}

impl ExtVolume {
    pub fn new(medium: &Medium, superblock: ExtSuperblock) -> Self {
        Self { superblock, reader: StructureReader::new(medium), groups: RefCell::default() }
    }

    pub fn group(&self, number: u64) -> io::Result<ExtGroup> {
        if let Some(group) = self.groups.borrow().get(&number) {
            return Ok(*group);
        }
        let superblock = &self.superblock;
        let offset = superblock.descriptor_offset(number)?;
        let bytes = self.reader.read_cached(offset, superblock.descriptor_size)?;
        // The high halves of the fields read as zero in a short descriptor.
        let le = Le(&bytes);
        let block = |at| le.wide32(at) | le.wide32(at + 32) << 32;
        let expected = self.descriptor_checksum(number, &bytes);
        let (flags, unused) = match expected {
            Some(_) => (le.u16(18), u64::from(le.u16(28)) | u64::from(le.u16(50)) << 16),
            None => (0, 0),
        };
        let initialised = superblock.inodes_per_group.saturating_sub(unused);
        let table_blocks =
            (superblock.inodes_per_group * superblock.inode_size).div_ceil(superblock.block_size);
        let group = ExtGroup {
            block_bitmap: (flags & BLOCK_UNINIT == 0).then(|| block(0)),
            inode_bitmap: block(4),
            inode_table: superblock.offset_of(block(8), table_blocks)?,
            initialised_inodes: if flags & INODE_UNINIT == 0 { initialised } else { 0 },
            free_clusters: u64::from(le.u16(12)) | u64::from(le.u16(44)) << 16,
            is_intact: expected.is_none_or(|sum| sum == le.u16(30)),
        };
        self.groups.borrow_mut().insert(number, group);
        Ok(group)
    }

    fn descriptor_checksum(&self, number: u64, bytes: &[u8]) -> Option<u16> {
        let (number, before, after) = (&(number as u32).to_le_bytes(), &bytes[..30], &bytes[32..]);
        Some(match self.superblock.checksum_seed {
            Some(seed) => crc32c(seed, &[number, before, &[0; 2], after]) as u16,
            None => {
                let uuid = self.superblock.descriptor_seed.as_deref()?;
                checksum(CrcAlgorithm::Crc16Modbus, &[uuid, number, before, after].concat()) as u16
            }
        })
    }

    /// Among the groups that were used.
    pub fn first_damaged_group(&self) -> Option<u64> {
        let groups = self.groups.borrow();
        groups.iter().filter(|(_, group)| !group.is_intact).map(|(&number, _)| number).min()
    }

    /// Shows `each` the inodes in use. Returns the bytes in use, less those of the groups' own blocks.
    pub fn census(&self, each: &mut dyn FnMut(u64) -> io::Result<()>) -> io::Result<u64> {
        let superblock = &self.superblock;
        let clusters = |blocks: u64| blocks.div_ceil(superblock.blocks_per_cluster);
        let bitmap =
            |block, bits: u64| self.reader.read(superblock.offset_of(block, 1)?, bits.div_ceil(8));
        let table =
            (superblock.inodes_per_group * superblock.inode_size).div_ceil(superblock.block_size);
        let (mut used, mut own) = (0, superblock.guard_blocks);
        for number in 0..superblock.groups() {
            self.reader.spend(superblock.descriptor_size)?;
            let (group, first) = (self.group(number)?, number * superblock.inodes_per_group + 1);
            let inodes = bitmap(group.inode_bitmap, group.initialised_inodes)?;
            let inodes = Allocation::from_bitmap(&inodes[..], first)?;
            inodes
                .numbers()
                .take_while(|it| it - first < group.initialised_inodes)
                .try_for_each(&mut *each)?;

            let left =
                superblock.blocks - superblock.first_block - number * superblock.blocks_per_group;
            let bits = clusters(left.min(superblock.blocks_per_group));
            used += match group.block_bitmap {
                Some(block) => count_set(&bitmap(block, bits)?[..], bits)?,
                None => bits.saturating_sub(group.free_clusters),
            };
            // With its two bitmaps, and a table that may begin within a cluster.
            own += clusters(superblock.header_blocks(number)) + 2 + clusters(table - 1) + 1;
        }
        Ok(used
            .saturating_sub(own)
            .saturating_mul(superblock.blocks_per_cluster * superblock.block_size))
    }

    /// An inode's group, and its place in it.
    fn locate(&self, inode: u64) -> io::Result<(ExtGroup, u64)> {
        require((1..=self.superblock.inodes).contains(&inode), "its inode number is out of range")?;
        let per_group = self.superblock.inodes_per_group;
        Ok((self.group((inode - 1) / per_group)?, (inode - 1) % per_group))
    }

    pub fn inode_offset(&self, inode: u64) -> io::Result<u64> {
        let (group, index) = self.locate(inode)?;
        Ok(group.inode_table + index * self.superblock.inode_size)
    }

    pub fn is_inode_allocated(&self, inode: u64) -> io::Result<bool> {
        let (group, index) = self.locate(inode)?;
        Ok(index < group.initialised_inodes && self.is_any_set(group.inode_bitmap, index, index)?)
    }

    /// Whether any block under these bytes is allocated.
    pub fn is_any_allocated(&self, offset: u64, length: u64) -> io::Result<bool> {
        let ExtSuperblock { block_size, first_block, blocks_per_group, .. } = self.superblock;
        let block_at = |offset: u64| (offset / block_size).saturating_sub(first_block);
        let (first, last) = (block_at(offset), block_at(offset + length.saturating_sub(1)));
        for number in first / blocks_per_group..=last / blocks_per_group {
            let start = number * blocks_per_group;
            let bit = |block: u64| {
                block.saturating_sub(start).min(blocks_per_group - 1)
                    / self.superblock.blocks_per_cluster
            };
            self.reader.spend(self.superblock.descriptor_size)?;
            if let Some(bitmap) = self.group(number)?.block_bitmap
                && self.is_any_set(bitmap, bit(first), bit(last))?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_any_set(&self, bitmap: u64, first: u64, last: u64) -> io::Result<bool> {
        let (skipped, length) = (first / 8, last / 8 - first / 8 + 1);
        self.reader.spend(length)?;
        let bytes =
            self.reader.read_cached(self.superblock.offset_of(bitmap, 1)? + skipped, length)?;
        Ok((first..=last).any(|bit| bytes[(bit / 8 - skipped) as usize] >> (bit % 8) & 1 != 0))
    }
}

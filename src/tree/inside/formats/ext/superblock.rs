//! The superblock: geometry and features.

use std::io;

use crate::source::kit::{Le, crc32c, require};
use crate::tree::inside::formats::unix::refuse_unknown;

const STATE_CLEAN: u16 = 1;
const STATE_ERRORS: u16 = 2;

const COMPAT_RESIZE_INODE: u32 = 0x10;
const COMPAT_SPARSE_SUPER2: u32 = 0x200;

const INCOMPAT_RECOVER: u32 = 0x4;
const INCOMPAT_META_BG: u32 = 0x10;
const INCOMPAT_64BIT: u32 = 0x80;
const INCOMPAT_MMP: u32 = 0x100;
const INCOMPAT_EA_INODE: u32 = 0x400;
const INCOMPAT_CSUM_SEED: u32 = 0x2000;
const INCOMPAT_LARGEDIR: u32 = 0x4000;
/// Those above, and filetype, extent, flex_bg, inline_data, encrypt and casefold.
const INCOMPAT_KNOWN: u32 = 0x3_e7d6;
const INCOMPAT_REFUSED: &[(u32, &str)] =
    &[(0x1, "compression"), (0x8, "journal_dev"), (0x1000, "dirdata")];

const RO_SPARSE_SUPER: u32 = 0x1;
const RO_HUGE_FILE: u32 = 0x8;
const RO_GDT_CSUM: u32 = 0x10;
const RO_BIGALLOC: u32 = 0x200;
const RO_METADATA_CSUM: u32 = 0x400;

pub struct ExtSuperblock {
    pub block_size: u64,
    /// Their bytes fit in 63 bits.
    pub blocks: u64,
    pub first_block: u64,
    pub blocks_per_group: u64,
    /// The blocks that one bit of a bitmap stands for.
    pub blocks_per_cluster: u64,
    pub inodes: u64,
    pub inodes_per_group: u64,
    pub inode_size: u64,
    pub descriptor_size: u64,
    pub has_large_folders: bool,
    /// What every checksum starts from, if the metadata has them.
    pub checksum_seed: Option<u32>,
    /// The UUID, if group descriptors have the older 16-bit checksum.
    pub descriptor_seed: Option<Vec<u8>>,
    pub is_intact: bool,
    pub needs_replay: bool,
    /// It was unmounted, or has a journal, and is not marked as having errors.
    pub is_clean: bool,
    /// Whether an inode's count of blocks has 48 bits.
    pub has_huge_files: bool,
    /// Whether an inode's count of blocks takes in those of other inodes, which hold attributes.
    pub has_attribute_inodes: bool,
    /// The blocks for more descriptors that follow each copy of the table, and that no inode holds.
    spare_descriptor_blocks: u64,
    /// The block that guards against mounting it twice.
    pub guard_blocks: u64,
    first_ordinary_inode: u64,
    /// The journal, the three quota files and the orphan file.
    own_inodes: [u64; 5],
    /// The first block of descriptors that lies in the groups which it describes.
    first_meta_group: u64,
    backups: ExtBackups,
}

/// The groups that begin with a copy of the superblock.
enum ExtBackups {
    All,
    Powers,
    Listed([u64; 2]),
}

/// The magic number has only two bytes, so the fields around it must make sense too.
pub fn is_plausible(bytes: &[u8]) -> bool {
    let le = Le(bytes);
    le.u16(56) == 0xef53 && le.u32(20) <= 1 && le.u32(24) <= 6 && le.u32(32) > 0 && le.u32(76) <= 1
}

impl ExtSuperblock {
    /// Takes 1,024 bytes.
    pub fn parse(bytes: &[u8]) -> io::Result<Self> {
        let le = Le(bytes);
        let field = |at| le.wide32(at);
        let (compat, incompat, read_only) = (le.u32(92), le.u32(96), le.u32(100));
        refuse_unknown(incompat, INCOMPAT_KNOWN, INCOMPAT_REFUSED)?;
        let (is_original, is_wide) = (le.u32(76) == 0, incompat & INCOMPAT_64BIT != 0);
        let (block_log, uuid) = (le.u32(24), &bytes[104..120]);
        let cluster_log = if read_only & RO_BIGALLOC == 0 { block_log } else { le.u32(28) };
        require(block_log <= 6 && (block_log..=20).contains(&cluster_log), IMPOSSIBLE)?;
        let has_checksums = read_only & RO_METADATA_CSUM != 0;
        let seed =
            if incompat & INCOMPAT_CSUM_SEED == 0 { crc32c(!0, &[uuid]) } else { le.u32(0x270) };
        let superblock = Self {
            block_size: 1024 << block_log,
            blocks: field(4) | if is_wide { field(0x150) << 32 } else { 0 },
            first_block: field(20),
            blocks_per_group: field(32),
            blocks_per_cluster: 1 << (cluster_log - block_log),
            inodes: field(0),
            inodes_per_group: field(40),
            inode_size: if is_original { 128 } else { le.u16(88).into() },
            descriptor_size: if is_wide { le.u16(0xfe).into() } else { 32 },
            has_large_folders: incompat & INCOMPAT_LARGEDIR != 0,
            checksum_seed: has_checksums.then_some(seed),
            descriptor_seed: (read_only & RO_GDT_CSUM != 0).then(|| uuid.to_vec()),
            is_intact: !has_checksums || crc32c(!0, &[&bytes[..0x3fc]]) == le.u32(0x3fc),
            needs_replay: incompat & INCOMPAT_RECOVER != 0,
            is_clean: le.u16(58) & (STATE_CLEAN | STATE_ERRORS) == STATE_CLEAN,
            has_huge_files: read_only & RO_HUGE_FILE != 0,
            has_attribute_inodes: incompat & INCOMPAT_EA_INODE != 0,
            spare_descriptor_blocks: if compat & COMPAT_RESIZE_INODE == 0 {
                le.u16(0xce).into()
            } else {
                0
            },
            guard_blocks: (incompat & INCOMPAT_MMP != 0).into(),
            first_ordinary_inode: if is_original { 11 } else { field(84) },
            own_inodes: [0xe0, 0x240, 0x244, 0x26c, 0x280].map(field),
            first_meta_group: if incompat & INCOMPAT_META_BG == 0 {
                u64::MAX
            } else {
                field(0x104)
            },
            backups: match (compat & COMPAT_SPARSE_SUPER2, read_only & RO_SPARSE_SUPER) {
                (0, 0) => ExtBackups::All,
                (0, _) => ExtBackups::Powers,
                _ => ExtBackups::Listed([0x24c, 0x250].map(field)),
            },
        };
        require(superblock.is_possible(), IMPOSSIBLE).map(|()| superblock)
    }

    fn is_possible(&self) -> bool {
        let fits =
            |size: u64, least| size.is_power_of_two() && (least..=self.block_size).contains(&size);
        let bits = self.block_size * 8;
        fits(self.inode_size, 128)
            && fits(self.descriptor_size, 32)
            && (1..=bits).contains(&self.inodes_per_group)
            && (8..=bits).contains(&(self.blocks_per_group / self.blocks_per_cluster))
            && (self.first_block + 1..i64::MAX as u64 / self.block_size).contains(&self.blocks)
            && self.groups().checked_mul(self.inodes_per_group) >= Some(self.inodes)
    }

    pub fn groups(&self) -> u64 {
        (self.blocks - self.first_block).div_ceil(self.blocks_per_group)
    }

    /// Where `count` blocks from `block` lie, if they are within the file system.
    pub fn offset_of(&self, block: u64, count: u64) -> io::Result<u64> {
        let is_within = block > 0 && block.saturating_add(count) <= self.blocks;
        require(is_within, "it points outside the file system").map(|()| block * self.block_size)
    }

    /// Whether an inode belongs to the file system itself.
    pub fn owns(&self, inode: u64) -> bool {
        inode < self.first_ordinary_inode || self.own_inodes.contains(&inode)
    }

    /// 0 if it has no journal, or has it on another device.
    pub fn journal_inode(&self) -> u64 {
        self.own_inodes[0]
    }

    /// The blocks that a group's copy of the superblock and its descriptors take.
    pub fn header_blocks(&self, group: u64) -> u64 {
        let per_block = self.block_size / self.descriptor_size;
        let has_copy = u64::from(group == 0 || self.has_backup(group));
        let descriptors = if group / per_block < self.first_meta_group {
            let table = self.groups().div_ceil(per_block).min(self.first_meta_group);
            has_copy * (table + self.spare_descriptor_blocks)
        } else {
            [0, 1, per_block - 1].contains(&(group % per_block)).into()
        };
        let boot =
            if group == 0 { (1024 / self.block_size).saturating_sub(self.first_block) } else { 0 };
        boot + has_copy + descriptors
    }

    pub fn descriptor_offset(&self, group: u64) -> io::Result<u64> {
        let per_block = self.block_size / self.descriptor_size;
        let (index, within) = (group / per_block, group % per_block);
        let block = if index < self.first_meta_group || index == 0 {
            1024 / self.block_size + 1 + index
        } else {
            let first = group - within;
            self.first_block + first * self.blocks_per_group + u64::from(self.has_backup(first))
        };
        Ok(self.offset_of(block, 1)? + within * self.descriptor_size)
    }

    /// For a group other than the first.
    fn has_backup(&self, group: u64) -> bool {
        match self.backups {
            ExtBackups::All => true,
            ExtBackups::Powers => {
                [3_u64, 5, 7].iter().any(|&base| base.pow(group.ilog(base)) == group)
            }
            ExtBackups::Listed(groups) => groups.contains(&group),
        }
    }
}

const IMPOSSIBLE: &str = "the superblock's sizes are impossible";

//! The fields of one inode.

use std::io;
use std::ops::Range;

use super::superblock::ExtSuperblock;
use super::volume::ExtVolume;
use crate::source::kit::{Le, checksum, crc32c, refused, require};
use crate::sys::{Kind, Timestamp};
use crate::tree::entry::StoredMetadata;
use crate::tree::inside::formats::unix::{PERMISSIONS, kind_of};

const ENCRYPTED: u32 = 0x800;
pub const INDEXED: u32 = 0x1000;
const COUNTS_WHOLE_BLOCKS: u32 = 0x4_0000;
pub const EXTENTS: u32 = 0x8_0000;
pub const ATTRIBUTE_VALUE: u32 = 0x20_0000;
pub const INLINE_DATA: u32 = 0x1000_0000;

/// Holds the block map, the root of the extent tree, or the data itself.
pub const BLOCK_FIELD: Range<usize> = 40..100;
const ORIGINAL_SIZE: usize = 128;

pub struct ExtInode {
    /// At least 128 of them.
    pub bytes: Vec<u8>,
    pub offset: u64,
    pub kind: Kind,
    pub size: u64,
    /// What the checksums of its blocks start from.
    pub checksum_seed: Option<u32>,
}

/// The bytes of all the blocks that an inode counts as its own.
pub fn space(inode: &[u8], superblock: &ExtSuperblock) -> u64 {
    let le = Le(inode);
    if !superblock.has_huge_files {
        return le.wide32(28) * 512;
    }
    let unit = if le.u32(32) & COUNTS_WHOLE_BLOCKS == 0 { 512 } else { superblock.block_size };
    (u64::from(le.u16(116)) << 32 | le.wide32(28)).saturating_mul(unit)
}

impl ExtInode {
    pub fn read(volume: &ExtVolume, number: u64) -> io::Result<Self> {
        let (superblock, offset) = (&volume.superblock, volume.inode_offset(number)?);
        let bytes = volume.reader.read_cached(offset, superblock.inode_size)?;
        let le = Le(&bytes);
        let identity = [&(number as u32).to_le_bytes(), &bytes[100..104]];
        let checksum_seed = superblock.checksum_seed.map(|seed| crc32c(seed, &identity));
        require(
            checksum_seed.is_none_or(|seed| is_intact(&bytes, seed)),
            "its inode fails its checksum",
        )?;
        let kind = kind_of(le.u16(0).into())?;
        let is_wide = kind == Kind::File || superblock.has_large_folders;
        let size = le.wide32(4) | if is_wide { le.wide32(108) << 32 } else { 0 };
        Ok(Self { bytes, offset, kind, size, checksum_seed })
    }

    pub fn links(&self) -> u32 {
        Le(&self.bytes).u16(26).into()
    }

    pub fn has(&self, flag: u32) -> bool {
        Le(&self.bytes).u32(32) & flag != 0
    }

    /// Whether it is a link whose target lies in the block field.
    pub fn is_fast_link(&self) -> bool {
        self.kind == Kind::Symlink && self.size < BLOCK_FIELD.len() as u64
    }

    pub fn has_blocks(&self) -> bool {
        let has_data = matches!(self.kind, Kind::File | Kind::Directory | Kind::Symlink);
        has_data && !self.is_fast_link() && !self.has(INLINE_DATA)
    }

    pub fn refuse_encrypted(&self) -> io::Result<()> {
        if self.has(ENCRYPTED) { Err(refused("it is encrypted")) } else { Ok(()) }
    }

    /// Where the fields end, and the extended attributes begin.
    pub fn fields_end(&self) -> usize {
        self.bytes.len().min(ORIGINAL_SIZE + usize::from(Le(&self.bytes).u16(ORIGINAL_SIZE)))
    }

    pub fn metadata(&self) -> StoredMetadata {
        let le = Le(&self.bytes[..self.fields_end()]);
        // The extra field has two more bits of seconds, below the nanoseconds.
        let time = |at, extra| Timestamp {
            seconds: i64::from(le.u32(at) as i32) + (i64::from(le.u32(extra) & 3) << 32),
            nanoseconds: (le.u32(extra) >> 2).min(999_999_999),
        };
        let id = |low, high| u32::from(le.u16(low)) | u32::from(le.u16(high)) << 16;
        StoredMetadata {
            accessed: Some(time(8, 140)),
            changed: Some(time(12, 132)),
            modified: Some(time(16, 136)),
            created: (le.u32(144) != 0).then(|| time(144, 148)),
            mode: Some(u32::from(le.u16(0)) & PERMISSIONS),
            owner: Some((id(2, 120), id(24, 122))),
            ..Default::default()
        }
    }
}

/// The checksum's high half exists only in an inode with room for it.
fn is_intact(bytes: &[u8], seed: u32) -> bool {
    let le = Le(bytes);
    let state = crc32c(seed, &[&bytes[..124], &[0; 2]]);
    if le.u16(ORIGINAL_SIZE) < 4 {
        return checksum::agrees(crc32c(state, &[&bytes[126..]]) as u16, le.u16(124));
    }
    let stored = u32::from(le.u16(124)) | u32::from(le.u16(130)) << 16;
    checksum::agrees(crc32c(state, &[&bytes[126..130], &[0; 2], &bytes[132..]]), stored)
}

//! The fields of one inode.

use std::io;
use std::ops::Range;

use super::volume::XfsVolume;
use crate::source::kit::{Be, require, slice};
use crate::sys::{Kind, Timestamp};
use crate::tree::entry::StoredMetadata;
use crate::tree::inside::formats::unix::{PERMISSIONS, kind_of};

/// What the data fork holds.
pub const LOCAL: u8 = 1;
pub const EXTENT_LIST: u8 = 2;
pub const EXTENT_TREE: u8 = 3;

const FLAG_REALTIME: u16 = 0x1;
const FLAG2_BIGTIME: u64 = 0x8;
const FLAG2_NREXT64: u64 = 0x10;
const FLAG2_METADATA: u64 = 0x20;

pub struct XfsInode {
    pub number: u64,
    pub kind: Kind,
    pub size: u64,
    pub format: u8,
    /// At least 256 of them.
    bytes: Vec<u8>,
    version: u8,
    fork: Range<usize>,
}

impl XfsInode {
    pub fn read(volume: &XfsVolume, number: u64) -> io::Result<Self> {
        let bytes = volume.reader.read_cached(volume.inode_offset(number)?, volume.inode_size)?;
        let (be, version, format) = (Be(&bytes), bytes[4], bytes[5]);
        let (versions, start) = if volume.is_version_5 { (3..=3, 176) } else { (1..=2, 100) };
        // The fork of extended attributes, if there is one, takes the end of the inode.
        let end = if bytes[82] == 0 { bytes.len() } else { start + usize::from(bytes[82]) * 8 };
        let is_inode =
            bytes.starts_with(b"IN") && versions.contains(&version) && end <= bytes.len();
        require(is_inode, "its inode is damaged")?;
        volume.verify("its inode", &bytes, (100, 152), number)?;
        require(be.u16(2) != 0, "its inode is not in use")?;
        let (kind, size) = (kind_of(be.u16(2).into())?, be.u64(56));
        Ok(Self { number, kind, size, format, bytes, version, fork: start..end })
    }

    pub fn fork(&self) -> &[u8] {
        &self.bytes[self.fork.clone()]
    }

    /// The content of an inode whose format is [`LOCAL`].
    pub fn local_data(&self) -> io::Result<&[u8]> {
        slice(self.fork(), 0, usize::try_from(self.size).unwrap_or(usize::MAX))
    }

    pub fn links(&self) -> u32 {
        if self.version == 1 { Be(&self.bytes).u16(6).into() } else { Be(&self.bytes).u32(16) }
    }

    pub fn blocks(&self) -> u64 {
        Be(&self.bytes).u64(64)
    }

    pub fn is_metadata(&self) -> bool {
        self.has(FLAG2_METADATA)
    }

    pub fn is_realtime(&self) -> bool {
        Be(&self.bytes).u16(90) & FLAG_REALTIME != 0
    }

    fn has(&self, flag2: u64) -> bool {
        self.version == 3 && Be(&self.bytes).u64(120) & flag2 != 0
    }

    pub fn extent_count(&self) -> u64 {
        if self.has(FLAG2_NREXT64) {
            Be(&self.bytes).u64(24)
        } else {
            Be(&self.bytes).u32(76).into()
        }
    }

    pub fn metadata(&self) -> StoredMetadata {
        let be = Be(&self.bytes);
        StoredMetadata {
            accessed: Some(self.time(32)),
            modified: Some(self.time(40)),
            changed: Some(self.time(48)),
            created: (self.version == 3).then(|| self.time(144)),
            mode: Some(u32::from(be.u16(2)) & PERMISSIONS),
            owner: Some((be.u32(8), be.u32(12))),
            ..Default::default()
        }
    }

    /// A big time counts nanoseconds from the earliest that the older form can hold.
    fn time(&self, at: usize) -> Timestamp {
        const BILLION: u64 = 1_000_000_000;
        let be = Be(&self.bytes);
        let (seconds, nanoseconds) = if self.has(FLAG2_BIGTIME) {
            ((be.u64(at) / BILLION) as i64 + i64::from(i32::MIN), be.u64(at) % BILLION)
        } else {
            ((be.u32(at) as i32).into(), be.wide32(at + 4).min(BILLION - 1))
        };
        Timestamp { seconds, nanoseconds: nanoseconds as u32 }
    }
}

//! The header of a qcow2 image.

use std::io;

use crate::source::image::errors::encrypted;
use crate::source::kit::{Be, Codec, damaged, refused, require};

const VERSION_2_LENGTH: u64 = 72;
const VERSION_3_LENGTH: u64 = 104;
/// With the byte that names the compression.
pub const LONGEST: usize = 105;
/// QEMU's own limit, which bounds a disk at 2 PiB with the usual clusters.
const MOST_L1_ENTRIES: u64 = 4 << 20;

// Features that a reader must understand. The first only says that the reference counts are stale.
const CORRUPT: u64 = 1 << 1;
pub const DATA_FILE: u64 = 1 << 2;
const OTHER_COMPRESSION: u64 = 1 << 3;
pub const EXTENDED_L2: u64 = 1 << 4;
const KNOWN_FEATURES: u64 = (1 << 5) - 1;

pub struct Header {
    pub size: u64,
    pub cluster_bits: u32,
    pub l1_at: u64,
    pub features: u64,
    pub codec: Codec,
    /// Where its extensions begin.
    pub length: u64,
}

impl Header {
    pub fn parse(raw: Be) -> io::Result<Self> {
        let (features, length) = match raw.u32(4) {
            2 => (0, VERSION_2_LENGTH),
            3 => (raw.u64(72), raw.wide32(100).max(VERSION_3_LENGTH)),
            version => return Err(refused(format!("qcow version {version} cannot be read"))),
        };
        if raw.u32(32) != 0 {
            return Err(encrypted());
        }
        if let unknown @ 1.. = features & !KNOWN_FEATURES {
            let bit = unknown.trailing_zeros();
            return Err(refused(format!("the qcow2 feature of bit {bit} is not supported")));
        }
        let problem = "QEMU has marked the image as corrupt; see `qemu-img check`";
        require(features & CORRUPT == 0, problem)?;
        let codec = match (features & OTHER_COMPRESSION, raw.u8(104)) {
            (0, _) | (_, 0) => Codec::Deflate,
            (_, 1) => Codec::Zstd,
            (_, other) => {
                return Err(refused(format!("qcow2 compression {other} is not supported")));
            }
        };
        let (cluster_bits, size, l1_at) = (raw.u32(20), raw.u64(24), raw.u64(40));
        require((9..=21).contains(&cluster_bits), "the header gives an absurd cluster size")?;
        let header = Self { size, cluster_bits, l1_at, features, codec, length };
        if header.l1_entries() > raw.wide32(36).min(MOST_L1_ENTRIES) {
            return Err(damaged(format!("the header gives an absurd size of {size} bytes")));
        }
        header.aligned(l1_at).map(|_| header)
    }

    pub fn cluster_size(&self) -> u64 {
        1 << self.cluster_bits
    }

    pub fn l2_entry_size(&self) -> u64 {
        if self.features & EXTENDED_L2 == 0 { 8 } else { 16 }
    }

    /// How much of the disk one table of the second level covers.
    pub fn table_span(&self) -> u64 {
        self.cluster_size() / self.l2_entry_size() * self.cluster_size()
    }

    pub fn l1_entries(&self) -> u64 {
        self.size.div_ceil(self.table_span())
    }

    pub fn aligned(&self, offset: u64) -> io::Result<u64> {
        match offset % self.cluster_size() {
            0 => Ok(offset),
            _ => Err(damaged(format!("a table points to offset {offset}, inside a cluster"))),
        }
    }
}

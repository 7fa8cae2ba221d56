//! The header of a qcow2 image, and the meaning that it gives to table entries.

use std::io;

use crate::source::image::errors::encrypted;
use crate::source::image::files::Handle;
use crate::source::kit::{Be, damaged, refused, require};

const VERSION_2_LENGTH: u64 = 72;
pub const VERSION_3_LENGTH: u64 = 104;
/// QEMU's own limit, which bounds a disk at 2 PiB with the usual clusters.
const MOST_L1_ENTRIES: u64 = 4 << 20;

// Features that a reader must understand.
const DIRTY: u64 = 1;
const CORRUPT: u64 = 1 << 1;
pub const DATA_FILE: u64 = 1 << 2;
const EXTENDED_L2: u64 = 1 << 4;
const KNOWN_FEATURES: u64 = (1 << 5) - 1;

// Parts of a table entry.
pub const OFFSET: u64 = 0x00ff_ffff_ffff_fe00;
const READS_AS_ZEROS: u64 = 1;
const COMPRESSED: u64 = 1 << 62;
const ONLY_REFERENCE: u64 = 1 << 63;

#[derive(Clone, Copy)]
pub struct Qcow2Header {
    pub size: u64,
    cluster_bits: u32,
    pub l1_at: u64,
    pub features: u64,
}

/// Where a cluster's data are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cluster {
    /// In the backing file, or zeros if there is none.
    Unallocated,
    Zeros,
    Plain(u64),
    Compressed {
        offset: u64,
        at_most: u64,
    },
}

impl Qcow2Header {
    /// Also gives the header's length.
    pub fn parse(raw: &[u8]) -> io::Result<(Self, u64)> {
        let (features, length) = match Be(raw).wide32(4) {
            2 => (0, VERSION_2_LENGTH),
            3 => (Be(raw).u64(72), Be(raw).wide32(100).max(VERSION_3_LENGTH)),
            version => return Err(refused(format!("qcow version {version} cannot be read"))),
        };
        if Be(raw).wide32(32) != 0 {
            return Err(encrypted());
        }
        if let unknown @ 1.. = features & !KNOWN_FEATURES {
            let bit = unknown.trailing_zeros();
            return Err(refused(format!("the qcow2 feature of bit {bit} is not supported")));
        }
        require(
            features & CORRUPT == 0,
            "QEMU has marked the image as corrupt; see `qemu-img check`",
        )?;
        let cluster_bits = Be(raw).wide32(20) as u32;
        require((9..=21).contains(&cluster_bits), "the header gives an absurd cluster size")?;
        let header = Self { size: Be(raw).u64(24), cluster_bits, l1_at: Be(raw).u64(40), features };
        if header.l1_entries() > Be(raw).wide32(36).min(MOST_L1_ENTRIES) {
            let size = header.size;
            return Err(damaged(format!("the header gives an absurd size of {size} bytes")));
        }
        header.aligned(header.l1_at)?;
        Ok((header, length))
    }

    /// A dirty image only has stale reference counts, which reading does not use.
    pub fn is_readable_here(&self) -> bool {
        self.features & !DIRTY == 0
    }

    pub fn cluster_size(&self) -> u64 {
        1 << self.cluster_bits
    }

    fn l2_entry_size(&self) -> u64 {
        if self.features & EXTENDED_L2 == 0 { 8 } else { 16 }
    }

    pub fn l2_entries(&self) -> u64 {
        self.cluster_size() / self.l2_entry_size()
    }

    pub fn l1_entries(&self) -> u64 {
        self.size.div_ceil(self.l2_entries() * self.cluster_size())
    }

    pub fn aligned(&self, offset: u64) -> io::Result<u64> {
        match offset % self.cluster_size() {
            0 => Ok(offset),
            _ => Err(damaged(format!("a table points to offset {offset}, inside a cluster"))),
        }
    }

    pub fn cluster(&self, entry: u64) -> io::Result<Cluster> {
        if entry & COMPRESSED != 0 {
            let offset_bits = 62 - (self.cluster_bits - 8);
            let offset = entry & ((1 << offset_bits) - 1);
            let more_sectors = (entry & (COMPRESSED - 1)) >> offset_bits;
            let at_most = (more_sectors + 1) * 512 - offset % 512;
            return Ok(Cluster::Compressed { offset, at_most });
        }
        // Only in a data file can a cluster lie at offset 0.
        let is_first = self.features & DATA_FILE != 0 && entry & ONLY_REFERENCE != 0;
        Ok(match entry & OFFSET {
            _ if entry & READS_AS_ZEROS != 0 => Cluster::Zeros,
            0 if !is_first => Cluster::Unallocated,
            offset => Cluster::Plain(self.aligned(offset)?),
        })
    }

    /// Fails if the image was cut short, which QEMU would read as zeros without a word.
    #[cfg_attr(not(unix), expect(dead_code, reason = "only for images that go to qemu-nbd"))]
    pub fn require_whole(&self, file: &Handle) -> io::Result<()> {
        match self.features & DATA_FILE {
            0 => file.require(0, self.end_of_data(file)?),
            _ => Ok(()),
        }
    }

    /// How long the file that holds the clusters must be.
    pub fn end_of_data(&self, file: &Handle) -> io::Result<u64> {
        let (mut end, mut table_bytes) = (0, 0);
        let mut tables = (0..).map(|index: u64| index * self.l2_entries());
        for entries in file.pieces(self.l1_at, 8 * self.l1_entries()) {
            for (entry, first) in entries?.chunks(8).zip(&mut tables) {
                let table_at @ 1.. = Be(entry).u64(0) & OFFSET else { continue };
                table_bytes += self.cluster_size();
                file.require(0, table_bytes)?;
                let table = file.bytes(table_at, self.cluster_size())?;
                for (entry, index) in table.chunks(self.l2_entry_size() as usize).zip(first..) {
                    end = self.end_of_cluster(entry, index)?.max(end);
                }
            }
        }
        Ok(end)
    }

    fn end_of_cluster(&self, entry: &[u8], index: u64) -> io::Result<u64> {
        let in_disk = self.size.saturating_sub(index << self.cluster_bits);
        let written = match entry.get(12..) {
            // A bit for each of 32 subclusters says whether it was written.
            Some(bits) => {
                u64::from(64 - Be(bits).wide32(0).leading_zeros()) * self.cluster_size() / 32
            }
            None => self.cluster_size(),
        };
        Ok(match self.cluster(Be(entry).u64(0))? {
            Cluster::Plain(offset) if written.min(in_disk) > 0 => offset + written.min(in_disk),
            // Its exact length is not recorded, but it reaches into its last sector.
            Cluster::Compressed { offset, at_most } => (offset + at_most).saturating_sub(511),
            _ => 0,
        })
    }
}

//! The superblock, the chunks that map logical addresses to the device, and checksums.

use std::collections::BTreeMap;
use std::io;

use sha2::{Digest, Sha256};

use crate::core::record::Algorithm;
use crate::digest::digest_of;
use crate::source::Medium;
use crate::source::kit::{Le, checksum, crc32c, damaged, refused, require, slice};
use crate::tree::inside::formats::unix::refuse_unknown;

pub const SUPERBLOCK_AT: u64 = 64 << 10;
pub const MAGIC: &[u8] = b"_BHRfS_M";
/// Every structure begins with room for the longest checksum.
pub const CHECKSUM_ROOM: usize = 32;
pub const KEY: usize = 17;

/// All up to RAID 1 with three or four copies, zoned devices, and simple quotas.
const KNOWN_FEATURES: u32 = 0x1_1fff;
const REFUSED_FEATURES: &[(u32, &str)] =
    &[(0x2000, "extent-tree-v2"), (0x4000, "raid-stripe-tree")];
/// RAID 0, 10, 5 and 6. In any other chunk, each stripe is a whole copy.
const STRIPED: u64 = 0x8 | 0x40 | 0x80 | 0x100;
const CHUNK_HEADER: usize = 48;
const STRIPE: usize = 32;

pub struct BtrfsVolume {
    medium: Medium,
    pub superblock: Vec<u8>,
    pub sector_size: u64,
    pub node_size: u64,
    checksum_kind: u16,
    /// By their logical address.
    chunks: BTreeMap<u64, Chunk>,
}

struct Chunk {
    length: u64,
    /// Where each whole copy of it lies on this device. There are two at most.
    copies: Vec<u64>,
}

impl BtrfsVolume {
    /// It knows only the chunks that hold the tree of chunks.
    pub fn open(medium: &Medium) -> io::Result<Self> {
        let bytes = medium.bytes(SUPERBLOCK_AT, 4096)?;
        let fields = Le(&bytes);
        let (sector_size, node_size) = (fields.wide32(144), fields.wide32(148));
        let mut volume = Self {
            medium: medium.clone(),
            superblock: bytes.clone(),
            sector_size,
            node_size,
            checksum_kind: fields.u16(196),
            chunks: BTreeMap::new(),
        };
        if volume.checksum_kind > 3 {
            return Err(refused("its kind of checksum is not supported"));
        }
        require(
            volume.is_intact(&bytes[CHECKSUM_ROOM..], &bytes),
            "the superblock fails its checksum",
        )?;
        refuse_unknown(fields.u32(188), KNOWN_FEATURES, REFUSED_FEATURES)?;
        let is_possible = |size: u64| size.is_power_of_two() && (4096..=65536).contains(&size);
        require(
            is_possible(sector_size) && is_possible(node_size),
            "the superblock's sizes are impossible",
        )?;
        let mut first_chunks = slice(&bytes, 811, fields.u32(160) as usize)?;
        while let Some(item) = first_chunks.get(KEY..) {
            let length = volume.add_chunk(Le(first_chunks).u64(9), item)?;
            first_chunks = &item[length..];
        }
        Ok(volume)
    }

    /// Returns the length of the item.
    pub fn add_chunk(&mut self, address: u64, item: &[u8]) -> io::Result<usize> {
        let stripes = slice(item, CHUNK_HEADER, usize::from(Le(item).u16(44)) * STRIPE)?;
        let is_whole = Le(item).u64(24) & STRIPED == 0 || stripes.len() == STRIPE;
        let device = Le(&self.superblock).u64(201);
        let here = stripes.chunks(STRIPE).map(Le).filter(|it| is_whole && it.u64(0) == device);
        let copies = here.map(|stripe| stripe.u64(8)).take(2).collect();
        self.chunks.insert(address, Chunk { length: Le(item).u64(0), copies });
        Ok(CHUNK_HEADER + stripes.len())
    }

    /// Where the copies of these logical bytes lie.
    pub fn places(&self, address: u64, length: u64) -> io::Result<impl Iterator<Item = u64>> {
        let found = self.chunks.range(..=address).next_back();
        let found = found.map(|(start, chunk)| (address - start, chunk));
        let found = found.filter(|(within, chunk)| within.saturating_add(length) <= chunk.length);
        let (within, chunk) = found.ok_or_else(|| damaged("it points outside the file system"))?;
        if chunk.copies.is_empty() {
            return Err(refused(
                "it lies on other devices of the file system, in whole or in part",
            ));
        }
        Ok(chunk.copies.iter().map(move |start| start.saturating_add(within)))
    }

    /// Fills `buffer` from the first copy that `check` accepts, as Linux does.
    pub fn read(
        &self,
        address: u64,
        buffer: &mut [u8],
        check: impl Fn(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut outcome = Ok(());
        for place in self.places(address, buffer.len() as u64)? {
            match self.medium.fill_at(place, buffer).and_then(|()| check(buffer)) {
                Ok(()) => return Ok(()),
                failed => outcome = outcome.and(failed),
            }
        }
        outcome
    }

    pub fn checksum_size(&self) -> usize {
        [4, 8, 32, 32][usize::from(self.checksum_kind)]
    }

    /// Whether `stored` begins with the checksum of `bytes`.
    pub fn is_intact(&self, bytes: &[u8], stored: &[u8]) -> bool {
        let is = |computed: &[u8]| checksum::agrees(Some(computed), stored.get(..computed.len()));
        match self.checksum_kind {
            0 => is(&(!crc32c(!0, &[bytes])).to_le_bytes()),
            1 => is(&twox_hash::XxHash64::oneshot(0, bytes).to_le_bytes()),
            2 => is(&Sha256::digest(bytes)),
            _ => is(&digest_of(Algorithm::ShortBlake2b(32), bytes)),
        }
    }
}

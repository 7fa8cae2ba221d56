//! The bytes of a file, held to their checksums. Its extents are looked up only when it is opened,
//! so that a listing keeps none of them.

use std::io::{self, Read};
use std::sync::Arc;

use super::lzo;
use super::trees::{Pointer, Trees, all_of};
use crate::source::kit::{Codec, Le, damaged, in_blocks, refused, require, slice};
use crate::source::{Medium, Source};
use crate::tree::inside::compression::StreamCompression;
use crate::tree::inside::formats::unix::StructureReader;

const EXTENT_DATA: u8 = 108;
const CHECKSUMS: u64 = -10_i64 as u64;
const CHECKSUM_ITEM: u8 = 128;

const INLINE: u8 = 0;
const REGULAR: u8 = 1;
const PREALLOCATED: u8 = 2;
const INLINE_DATA_AT: usize = 21;
/// Nothing larger is compressed in one piece.
const BLOCK: u64 = 128 << 10;
const MOST_EXTENTS: usize = 4_000_000;

/// What the files of one subvolume share.
pub struct Subvolume {
    pub trees: Arc<Trees>,
    pub root: Pointer,
    pub checksum_root: Pointer,
}

#[derive(Clone)]
pub struct BtrfsFile {
    pub subvolume: Arc<Subvolume>,
    pub inode: u64,
    pub size: u64,
    pub has_checksums: bool,
}

/// `length` bytes of the file from `start`, which begin `skip` bytes into what `stored` decodes to.
struct Extent {
    start: u64,
    length: u64,
    skip: u64,
    stored: Stored,
    compression: u8,
    decoded_size: u64,
}

enum Stored {
    Inline(Box<[u8]>),
    At { address: u64, size: u64 },
}

impl Extent {
    /// `None` for a hole, or for space that has not been written yet.
    fn parse(start: u64, item: &[u8]) -> io::Result<Option<Self>> {
        let (fields, rest) = (Le(slice(item, 0, INLINE_DATA_AT)?), &item[INLINE_DATA_AT..]);
        if fields.u8(17) != 0 || fields.u16(18) != 0 {
            return Err(refused("it is encrypted"));
        }
        let (decoded_size, compression) = (fields.u64(8), fields.u8(16));
        let [address, size, skip, length] = [0, 8, 16, 24].map(|at| Le(rest).u64(at));
        let (stored, skip, length) = match fields.u8(20) {
            INLINE if start == 0 => (Stored::Inline(rest.into()), 0, decoded_size),
            REGULAR if rest.len() >= 32 && address != 0 => {
                (Stored::At { address, size }, skip, length)
            }
            REGULAR | PREALLOCATED if rest.len() >= 32 => return Ok(None),
            _ => return Err(damaged("one of its extents is damaged")),
        };
        let is_possible = skip.checked_add(length).is_some_and(|end| end <= decoded_size)
            && start.checked_add(length).is_some()
            && match stored {
                Stored::Inline(_) => decoded_size <= BLOCK,
                Stored::At { .. } if compression == 0 => {
                    address.checked_add(decoded_size).is_some()
                }
                Stored::At { .. } => decoded_size <= BLOCK && size <= BLOCK,
            };
        require(is_possible, "one of its extents is damaged")?;
        Ok(Some(Self { start, length, skip, stored, compression, decoded_size }))
    }
}

impl BtrfsFile {
    /// Where its first extent lies on the device.
    pub fn position(&self, budget: &StructureReader) -> Option<u64> {
        let (Subvolume { trees, root, .. }, first) =
            (&*self.subvolume, (self.inode, EXTENT_DATA, 0));
        let mut address = None;
        let scanned = trees.scan(*root, first..=first, Some(budget), |_, item| {
            address = (Le(item).u8(20) != INLINE).then(|| Le(item).u64(INLINE_DATA_AT));
            Ok(())
        });
        scanned.and(trees.volume.places(address?, 0)).ok()?.next()
    }

    pub fn open(&self, budget: Option<&StructureReader>) -> io::Result<Box<dyn Source>> {
        let (file, mut extents) = (self.clone(), Vec::<Extent>::new());
        let Subvolume { trees, root, .. } = &*self.subvolume;
        trees.scan(*root, all_of(self.inode, EXTENT_DATA), budget, |(.., start), item| {
            let is_apart = extents
                .last()
                .is_none_or(|last| last.start + last.length <= start && last.start < start);
            require(is_apart, "its extents overlap")?;
            if extents.len() == MOST_EXTENTS {
                return Err(refused("it has more than the limit of 4 million fragments"));
            }
            Extent::parse(start, item).map(|extent| extents.extend(extent))
        })?;
        Ok(in_blocks(self.size, BLOCK, move |number, block| {
            let (start, end) = (number * BLOCK, number * BLOCK + block.len() as u64);
            let (first, mut done) =
                (extents.partition_point(|it| it.start + it.length <= start), 0);
            for extent in extents[first..].iter().take_while(|it| it.start < end) {
                let [from, to] = [extent.start, extent.start + extent.length]
                    .map(|at| (at.clamp(start, end) - start) as usize);
                block[done..from].fill(0);
                file.read(
                    extent,
                    extent.skip + (start + from as u64 - extent.start),
                    &mut block[from..to],
                )?;
                done = to;
            }
            block[done..].fill(0);
            Ok(())
        }))
    }

    /// Fills `part` from `skip` bytes into what an extent decodes to.
    fn read(&self, extent: &Extent, skip: u64, part: &mut [u8]) -> io::Result<()> {
        let packed = match extent.stored {
            Stored::At { address, .. } if extent.compression == 0 => {
                return self.read_stored(address + skip, part);
            }
            Stored::At { address, size } => {
                let mut packed = vec![0; size as usize];
                self.read_stored(address, &mut packed).map(|()| packed)?
            }
            Stored::Inline(ref bytes) => bytes.to_vec(),
        };
        // A stream may end before the last sector does, and Linux then reads zeros.
        let mut plain = vec![0; extent.decoded_size.next_multiple_of(self.sector_size()) as usize];
        let is_decoded = match extent.compression {
            0 => {
                packed.len() as u64 == extent.decoded_size && (&packed[..]).read(&mut plain).is_ok()
            }
            1 => Codec::Zlib.inflate(&packed, &mut plain).is_ok(),
            2 => lzo::decompress(&packed, self.sector_size() as usize, &mut plain).is_some(),
            3 => {
                let stream = StreamCompression::Zstd.decoder(&Medium::of_bytes(packed));
                io::copy(&mut stream.take(extent.decoded_size), &mut &mut plain[..]).is_ok()
            }
            method => {
                return Err(refused(format!(
                    "it is compressed by method {method}, which deepsum does not read"
                )));
            }
        };
        require(is_decoded, "its compressed data is damaged")?;
        part.copy_from_slice(&plain[skip as usize..][..part.len()]);
        Ok(())
    }

    fn sector_size(&self) -> u64 {
        self.subvolume.trees.volume.sector_size
    }

    /// A checksum covers a whole sector, so all of the last one is read.
    fn read_stored(&self, address: u64, part: &mut [u8]) -> io::Result<()> {
        let (volume, sector) = (&self.subvolume.trees.volume, self.sector_size());
        require(address.is_multiple_of(sector), "one of its extents begins within a sector")?;
        if !self.has_checksums || part.is_empty() {
            return volume.read(address, part, |_| Ok(()));
        }
        let length = part.len().next_multiple_of(sector as usize);
        let sums = self.checksums(address, length as u64)?;
        let check = |bytes: &[u8]| {
            let mut pairs = bytes.chunks(sector as usize).zip(sums.chunks(volume.checksum_size()));
            require(
                pairs.all(|(bytes, sum)| volume.is_intact(bytes, sum)),
                "its data fails its checksum",
            )
        };
        if length == part.len() {
            return volume.read(address, part, check);
        }
        let mut sectors = vec![0; length];
        volume
            .read(address, &mut sectors, check)
            .map(|()| part.copy_from_slice(&sectors[..part.len()]))
    }

    /// An item has the checksums of the sectors from its key's address on.
    fn checksums(&self, address: u64, length: u64) -> io::Result<Vec<u8>> {
        let Subvolume { trees, checksum_root, .. } = &*self.subvolume;
        let (sector, width) = (self.sector_size(), trees.volume.checksum_size() as u64);
        let (mut sums, wanted) = (Vec::new(), (length / sector * width) as usize);
        let keys = (CHECKSUMS, CHECKSUM_ITEM, address)
            ..=(CHECKSUMS, CHECKSUM_ITEM, address.saturating_add(length - 1));
        trees.scan_from_before(*checksum_root, keys, None, |(_, kind, start), item| {
            let next = address.saturating_add(sums.len() as u64 / width * sector);
            let within = next.checked_sub(start).filter(|_| kind == CHECKSUM_ITEM);
            let rest = within.and_then(|it| item.get((it / sector * width).try_into().ok()?..));
            sums.extend(rest.unwrap_or_default().iter().take(wanted - sums.len()));
            Ok(())
        })?;
        require(sums.len() == wanted, "the checksums of its data are missing").map(|()| sums)
    }
}

//! VHDX, as [MS-VHDX] describes it: fixed, dynamic and differencing.

mod log;

use std::io;

use itertools::Itertools;

use self::log::{Log, is_intact};
use super::handle::Handle;
use super::layer::{Backing, BlockMap, Extent, Layer, OpenNamed, Run};
use crate::source::kit::{Le, damaged, refused, require, slice, utf16_le};

pub const NAME: &str = "VHDX";

/// The room for each copy of the header and of the region table, and for the table of metadata.
const TABLE: u64 = 64 << 10;
const LARGEST_DISK: u64 = 64 << 40;
const LONGEST_ITEM: u64 = 1 << 20;
const SECTORS_PER_BITMAP: u64 = 1 << 23;

// The first field of each GUID is enough to tell those of the specification apart.
const BLOCK_TABLE: u32 = 0x2dc2_7766;
const METADATA: u32 = 0x8b7c_a206;
const FILE_PARAMETERS: u32 = 0xcaa1_6737;
const DISK_SIZE: u32 = 0x2fa5_4224;
const DISK_ID: u32 = 0xbeca_12ab;
const LOGICAL_SECTOR_SIZE: u32 = 0x8141_bf1d;
const PHYSICAL_SECTOR_SIZE: u32 = 0xcda3_48c7;
const PARENT_LOCATOR: u32 = 0xa8d3_5f2d;
const ITEMS: [u32; 6] = [
    FILE_PARAMETERS,
    DISK_SIZE,
    DISK_ID,
    LOGICAL_SECTOR_SIZE,
    PHYSICAL_SECTOR_SIZE,
    PARENT_LOCATOR,
];

const HAS_PARENT: u32 = 2;

// Parts of an entry in the block table.
const STATE: u64 = 7;
const NOT_PRESENT: u64 = 0;
const PRESENT: u64 = 6;
const PARTLY_PRESENT: u64 = 7;
const OFFSET: u64 = !0xf_ffff;

pub fn read(file: &Handle, _: &mut OpenNamed) -> io::Result<Layer> {
    let header = current_header(file)?;
    let log = Log::replay(file, &header)?;
    let copies = [log.bytes(file, 3 * TABLE, TABLE)?, log.bytes(file, 4 * TABLE, TABLE)?];
    let regions = copies.iter().find(|copy| copy.starts_with(b"regi") && is_intact(copy));
    let regions = regions.ok_or_else(|| damaged("both of the VHDX's region tables are damaged"))?;
    let regions = Directory::of(&regions[16..], Le(regions).u32(8));
    regions.require_known(&[BLOCK_TABLE, METADATA], |entry| entry.u32(28) & 1 != 0)?;

    let metadata_at = regions.find(METADATA)?.u64(16);
    let table = log.bytes(file, metadata_at, TABLE)?;
    require(table.starts_with(b"metadata"), "the VHDX's table of metadata is damaged")?;
    let items = Directory::of(&table[32..], Le(&table).u16(10).into());
    items.require_known(&ITEMS, |entry| entry.u32(24) & 4 != 0)?;
    let item = |guid| {
        let entry = items.find(guid)?;
        log.bytes(file, metadata_at + entry.wide32(16), entry.wide32(20).min(LONGEST_ITEM))
    };

    let (parameters, size) = (item(FILE_PARAMETERS)?, Le(&item(DISK_SIZE)?).u64(0));
    let (block_size, sector) =
        (Le(&parameters).wide32(0), Le(&item(LOGICAL_SECTOR_SIZE)?).wide32(0));
    let is_sound = block_size.is_power_of_two()
        && (1 << 20..=256 << 20).contains(&block_size)
        && matches!(sector, 512 | 4096)
        && (1..=LARGEST_DISK).contains(&size);
    require(is_sound, "the VHDX's metadata give an absurd size")?;
    let has_parent = Le(&parameters).u32(4) & HAS_PARENT != 0;
    let backing = has_parent.then(|| parent(&item(PARENT_LOCATOR)?)).transpose()?;
    let region = regions.find(BLOCK_TABLE)?;
    let (at, entries) = (region.u64(16), region.wide32(24) / 8);
    let table = BlockTable { log, at, entries, block_size, sector, has_parent };
    Ok(Layer { id: Some(guid(&header[32..])), backing, ..Extent::new(size, table).into() })
}

/// The later of the two, as far as they are intact.
fn current_header(file: &Handle) -> io::Result<Vec<u8>> {
    let copies = [file.bytes(TABLE, 4096)?, file.bytes(2 * TABLE, 4096)?];
    let intact = copies.into_iter().filter(|copy| copy.starts_with(b"head") && is_intact(copy));
    let header = intact.max_by_key(|header| Le(header).u64(8));
    let header = header.ok_or_else(|| damaged("both of the VHDX's headers are damaged"))?;
    match Le(&header).u16(66) {
        1 => Ok(header),
        version => Err(refused(format!("a VHDX of version {version} is not supported"))),
    }
}

/// The entries for regions or for items of metadata, each of which begins with a GUID.
struct Directory<'a>(Vec<Le<'a>>);

impl<'a> Directory<'a> {
    fn of(entries: &'a [u8], count: u32) -> Self {
        Self(entries.chunks_exact(32).take(count as usize).map(Le).collect())
    }

    fn find(&self, guid: u32) -> io::Result<Le<'a>> {
        let found = self.0.iter().copied().filter(|entry| entry.u32(0) == guid).exactly_one();
        found.map_err(|_| damaged("a part of the VHDX's metadata is missing or given twice"))
    }

    fn require_known(&self, known: &[u32], is_required: fn(Le) -> bool) -> io::Result<()> {
        match self.0.iter().find(|&&it| is_required(it) && !known.contains(&it.u32(0))) {
            Some(it) => {
                Err(refused(format!("the VHDX feature {:08x} is not supported", it.u32(0))))
            }
            None => Ok(()),
        }
    }
}

/// A stored GUID as the number that its text spells.
fn guid(bytes: &[u8]) -> u128 {
    let order = [3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15];
    u128::from_be_bytes(order.map(|at| bytes[at]))
}

fn parent(locator: &[u8]) -> io::Result<Backing> {
    let entries = slice(locator, 20, 12 * usize::from(Le(locator).u16(18)))?;
    let text =
        |at: u32, length: u16| slice(locator, at as usize, length.into()).unwrap_or_default();
    let value = |key: &str| {
        let is_key = |entry: &Le| {
            usize::from(entry.u16(8)) == 2 * key.len()
                && utf16_le(text(entry.u32(0), entry.u16(8))) == key.as_bytes()
        };
        let entry = entries.chunks(12).map(Le).find(is_key)?;
        Some(utf16_le(text(entry.u32(4), entry.u16(10))))
    };
    let id = |key| {
        let digits: String = value(key)?.into_iter().map(char::from).collect();
        u128::from_str_radix(&digits.replace(['{', '-', '}', '\0'], ""), 16).ok()
    };
    let ids = ["parent_linkage", "parent_linkage2"].into_iter().filter_map(id).collect_vec();
    require(!ids.is_empty(), "the VHDX does not say which disk its parent is")?;
    let paths = ["relative_path", "absolute_win32_path", "volume_path"].into_iter();
    Backing::identified(NAME, ids, &paths.filter_map(value).collect_vec())
}

struct BlockTable {
    log: Log,
    at: u64,
    entries: u64,
    block_size: u64,
    sector: u64,
    has_parent: bool,
}

impl BlockTable {
    fn entry(&self, file: &Handle, index: u64) -> io::Result<u64> {
        require(index < self.entries, "the VHDX's block table is too short for its disk")?;
        self.log.number(file, self.at.saturating_add(8 * index))
    }

    fn locate_in_file(&self, file: &Handle, offset: u64) -> io::Result<(Run, u64)> {
        let size = self.block_size;
        // The entries for this many blocks are followed by one for their bitmap of sectors.
        let (block, group) = (offset / size, SECTORS_PER_BITMAP * self.sector / size);
        let entry = self.entry(file, block + block / group)?;
        let data = Run::Stored(entry & OFFSET);
        match (entry & STATE, entry & OFFSET) {
            (NOT_PRESENT, _) => Ok(Run::Parent.in_block(offset, size)),
            // Undefined, zero and unmapped, which was 5 before version 1.0.
            (1..=3 | 5, _) => Ok(Run::Zeros.in_block(offset, size)),
            (PRESENT, 1..) => Ok(data.in_block(offset, size)),
            (PARTLY_PRESENT, 1..) if self.has_parent => {
                let bitmap = self.entry(file, block / group * (group + 1) + group)?;
                require(bitmap & STATE == PRESENT, "a bitmap of the VHDX's sectors is missing")?;
                let sector = offset / self.sector % SECTORS_PER_BITMAP;
                let bits = self.log.number(file, (bitmap & OFFSET) + sector / 64 * 8)?;
                let (bits, count) = (bits >> (sector % 64), 64 - sector % 64);
                Ok(data.by_bitmap(offset, [size, self.sector], bits, count))
            }
            _ => Err(damaged(format!("the VHDX's entry for offset {offset} is damaged"))),
        }
    }
}

impl BlockMap for BlockTable {
    fn locate(&self, file: &Handle, offset: u64) -> io::Result<(Run, u64)> {
        Ok(match self.locate_in_file(file, offset)? {
            (Run::Stored(at), length) if !self.log.is_empty() => {
                (Run::Encoded { at, length }, length)
            }
            found => found,
        })
    }

    fn decode(
        &self,
        file: &Handle,
        (at, _): (u64, u64),
        _: u64,
        part: &mut [u8],
    ) -> io::Result<()> {
        self.log.fill(file, at, part)
    }
}

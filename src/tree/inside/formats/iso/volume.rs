//! The volume descriptors of one session, and the trees that they lead to.

use std::io;
use std::ops::Range;

use super::record::{Addressing, IsoRecord, SECTOR};
use super::rock_ridge;
use crate::source::Medium;
use crate::source::kit::{Be, Le, damaged, has, require};
use crate::tree::inside::formats::unix::StructureReader;

/// From the start of a session.
pub const FIRST_DESCRIPTOR: u64 = 16 * SECTOR;
/// How much of a session holds its descriptors.
pub const HEAD: usize = 128 << 10;

pub const PRIMARY: &[u8] = b"\x01CD001";
const SUPPLEMENTARY: &[u8] = b"\x02CD001";
const TERMINATOR: &[u8] = b"\xffCD001";
const BOOT_RECORD: &[u8] = b"\0CD001\x01EL TORITO";

pub struct Session {
    pub start: u64,
    /// The least and the most that its stated size can mean. In a later session, some writers count
    /// that from the start of the disc, and some from the start of the session.
    pub ends: [u64; 2],
    /// The one with the best names comes first.
    pub trees: Vec<IsoTree>,
    /// Whether all the sectors up to its last descriptor are descriptors.
    pub is_whole: bool,
    /// Its descriptors and path tables.
    pub structures: Vec<Range<u64>>,
}

pub struct IsoTree {
    pub addressing: Addressing,
    /// The offset and length of the root folder.
    pub root: (u64, u64),
    pub naming: IsoNaming,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum IsoNaming {
    /// Its entries begin this far into the system use field of each record.
    RockRidge(usize),
    Joliet,
    Plain,
}

/// The sectors in which descriptors may lie.
pub fn descriptors(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    head.chunks_exact(SECTOR as usize).skip(16)
}

pub fn is_descriptor(sector: &[u8]) -> bool {
    has(sector, 1, b"CD001")
}

impl Session {
    /// The session that begins at `start`, and whose blocks count from `base`.
    pub fn open(
        medium: &Medium,
        reader: &StructureReader,
        start: u64,
        base: u64,
    ) -> io::Result<Self> {
        let head = medium.up_to(start, HEAD)?;
        let count = descriptors(&head).position(|it| it.starts_with(TERMINATOR));
        let set = || descriptors(&head).take(count.unwrap_or(usize::MAX));
        let primary = set().find(|it| it.starts_with(PRIMARY));
        let primary = primary.ok_or_else(|| damaged("the primary volume descriptor is missing"))?;
        let size = Le(primary).wide32(80) * u64::from(Le(primary).u16(128));
        let ends = [if base == 0 && size > start { size } else { start + size }, start + size];
        let first = start + FIRST_DESCRIPTOR;
        let structures =
            Vec::from_iter(Some(first..first + (count.unwrap_or(0) as u64 + 1) * SECTOR));
        let is_whole = count.is_none() || set().all(is_descriptor);
        let mut session = Self { start, ends, trees: Vec::new(), is_whole, structures };
        for descriptor in
            set().filter(|it| it.starts_with(PRIMARY) || it.starts_with(SUPPLEMENTARY))
        {
            session.add_tree(reader, descriptor, base)?;
        }
        session.trees.sort_by_key(|tree| tree.naming);
        Ok(session)
    }

    fn add_tree(
        &mut self,
        reader: &StructureReader,
        descriptor: &[u8],
        base: u64,
    ) -> io::Result<()> {
        let block_size = u64::from(Le(descriptor).u16(128));
        require(matches!(block_size, 512 | 1024 | 2048), "its block size is impossible")?;
        let addressing = Addressing { base, block_size };
        let root = IsoRecord::parse(&descriptor[156..])?.extent(addressing)?;
        let (little, big) = (Le(descriptor), Be(descriptor));
        let tables = [little.wide32(140), little.wide32(144), big.wide32(148), big.wide32(152)];
        let tables =
            tables.into_iter().filter(|&block| block != 0).map(|block| addressing.offset(block));
        self.structures.extend(tables.map(|at| at..at + little.wide32(132)));
        let naming = if descriptor.starts_with(PRIMARY) {
            let first = reader.read(root.0, SECTOR)?;
            let skip = rock_ridge::detect(reader, addressing, &IsoRecord::parse(&first)?)?;
            skip.map_or(IsoNaming::Plain, IsoNaming::RockRidge)
        } else if matches!(&descriptor[88..91], b"%/@" | b"%/C" | b"%/E") {
            IsoNaming::Joliet
        } else {
            IsoNaming::Plain
        };
        if self.trees.iter().all(|tree| tree.root != root) {
            self.trees.push(IsoTree { addressing, root, naming });
        }
        Ok(())
    }
}

/// Whether the primary descriptor of a session counts its blocks from the session's start, as a
/// whole image within another does. Its root folder, which begins with its own place, tells.
pub fn is_relative(medium: &Medium, start: u64, primary: &[u8]) -> bool {
    let block = Le(primary).wide32(158);
    let offset = block * u64::from(Le(primary).u16(128));
    let root = medium.up_to(start + offset, 34).unwrap_or_default();
    offset <= start + FIRST_DESCRIPTOR || Le(&root).wide32(2) == block && has(&root, 32, b"\x01\0")
}

/// Where El Torito's catalogue lies, and where each of its boot images begins.
pub fn boot_images(medium: &Medium, head: &[u8]) -> (Option<u64>, Vec<u64>) {
    let record = descriptors(head).find(|it| it.starts_with(BOOT_RECORD));
    let catalogue = record.map(|it| Le(it).wide32(71) * SECTOR);
    let entries = catalogue.and_then(|at| medium.bytes(at, SECTOR).ok()).unwrap_or_default();
    let images = entries.chunks(32).skip(1).filter(|entry| matches!(entry[0], 0 | 0x88));
    (catalogue, images.map(|entry| Le(entry).wide32(8) * SECTOR).filter(|&at| at > 0).collect())
}

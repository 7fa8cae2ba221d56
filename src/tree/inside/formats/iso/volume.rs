//! The volume descriptors, and the choice of a tree.

use std::io;

use super::record::{IsoRecord, SECTOR};
use super::rock_ridge;
use crate::source::Medium;
use crate::source::kit::{Le, damaged, require};
use crate::tree::inside::formats::unix::StructureReader;

const PRIMARY: &[u8] = b"\x01CD001";
const SUPPLEMENTARY: &[u8] = b"\x02CD001";
const TERMINATOR: &[u8] = b"\xffCD001";

pub struct IsoVolume {
    pub reader: StructureReader,
    pub size: u64,
    pub block_size: u64,
    /// The offset and length of the root folder.
    pub root: (u64, u64),
    pub naming: IsoNaming,
}

#[derive(Clone, Copy)]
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

impl IsoVolume {
    pub fn open(medium: &Medium, head: &[u8]) -> io::Result<Self> {
        let set = || descriptors(head).take_while(|it| !it.starts_with(TERMINATOR));
        let primary = set().find(|it| it.starts_with(PRIMARY));
        let primary = primary.ok_or_else(|| damaged("the primary volume descriptor is missing"))?;
        let mut volume = Self::described_by(medium, primary, IsoNaming::Plain)?;
        let first = volume.reader.read(volume.root.0, SECTOR)?;
        if let Some(skip) =
            rock_ridge::detect(&volume.reader, volume.block_size, &IsoRecord::parse(&first)?)?
        {
            volume.naming = IsoNaming::RockRidge(skip);
            return Ok(volume);
        }
        let is_joliet = |it: &&[u8]| {
            it.starts_with(SUPPLEMENTARY) && matches!(&it[88..91], b"%/@" | b"%/C" | b"%/E")
        };
        set()
            .find(is_joliet)
            .map_or(Ok(volume), |joliet| Self::described_by(medium, joliet, IsoNaming::Joliet))
    }

    fn described_by(medium: &Medium, descriptor: &[u8], naming: IsoNaming) -> io::Result<Self> {
        let block_size = u64::from(Le(descriptor).u16(128));
        require(matches!(block_size, 512 | 1024 | 2048), "its block size is impossible")?;
        let root = IsoRecord::parse(&descriptor[156..])?.extent(block_size)?;
        let size = Le(descriptor).wide32(80) * block_size;
        Ok(Self { reader: StructureReader::new(medium), size, block_size, root, naming })
    }
}

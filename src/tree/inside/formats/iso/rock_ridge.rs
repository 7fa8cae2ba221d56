//! Rock Ridge (IEEE P1282), in the entries of the System Use Sharing Protocol (IEEE P1281).

use std::io;
use std::ops::Range;

use super::record::{Addressing, IsoRecord, SECTOR, time};
use crate::source::kit::{Le, damaged, refused, require, slice};
use crate::tree::entry::StoredMetadata;
use crate::tree::inside::formats::unix::{PERMISSIONS, StructureReader};

/// Enough for 2 MiB of extended attributes.
const MOST_CONTINUATIONS: usize = 1024;
/// CD-ROM XA puts this many bytes of its own first.
const XA_FIELD: usize = 14;

#[derive(Default)]
pub struct RockRidge {
    pub name: Vec<u8>,
    pub mode: Option<u32>,
    pub metadata: StoredMetadata,
    pub target: Vec<u8>,
    /// The block of the folder that belongs here, but was moved because it lay too deep.
    pub child_link: Option<u64>,
    /// Whether this is the place that such a folder was moved to.
    pub is_relocated: bool,
    /// The size of a zisofs file once it is inflated.
    pub inflated_size: Option<u64>,
    /// Where the entries that did not fit in the record lie.
    pub continuations: Vec<Range<u64>>,
    /// Zeros stand where another entry would fit.
    pub ends_in_zeros: bool,
    /// Whether the target's next component needs a slash before it.
    needs_slash: bool,
}

/// Given the first record of the root: how much of each system use field to skip, if the tree has
/// Rock Ridge.
pub fn detect(
    reader: &StructureReader,
    addressing: Addressing,
    root: &IsoRecord,
) -> io::Result<Option<usize>> {
    for field in [0, XA_FIELD].iter().filter_map(|&at| root.system_use.get(at..)) {
        if let [b'S', b'P', 7, 1, 0xbe, 0xef, skip, ..] = *field {
            let mut entries = RockRidge::default();
            entries.read(reader, addressing, field)?;
            return Ok(entries.mode.map(|_| skip.into()));
        }
    }
    Ok(None)
}

impl RockRidge {
    /// Takes in a system use field, and the continuation areas that it leads to.
    pub fn read(
        &mut self,
        reader: &StructureReader,
        addressing: Addressing,
        field: &[u8],
    ) -> io::Result<()> {
        let mut next = self.add_area(field)?;
        for _ in 0..MOST_CONTINUATIONS {
            let Some([block, offset, length]) = next else { return Ok(()) };
            require(length <= SECTOR, "its Rock Ridge entries are damaged")?;
            reader.spend(length)?;
            let offset = addressing.offset(block) + offset;
            self.continuations.push(offset..offset + length);
            let area = reader.read_cached(offset, length)?;
            // Zeros would pass for padding, and the file would lose its name or its compression.
            require(area.first() != Some(&0), "its Rock Ridge entries are damaged")?;
            next = self.add_area(&area)?;
        }
        Err(damaged("its Rock Ridge entries form a loop"))
    }

    /// Returns the block, offset and length of the next area.
    fn add_area(&mut self, mut area: &[u8]) -> io::Result<Option<[u64; 3]>> {
        let mut next = None;
        while let [first @ 1..=u8::MAX, second, length, _, ..] = *area {
            require(
                (4..=area.len()).contains(&length.into()),
                "its Rock Ridge entries are damaged",
            )?;
            let (entry, rest) = area.split_at(length.into());
            let (le, body) = (Le(entry), entry.get(5..).unwrap_or_default());
            match &[first, second] {
                b"ST" => break,
                b"CE" => next = Some([4, 12, 20].map(|at| le.u32(at).into())),
                b"NM" => {
                    require(!body.contains(&0), "its Rock Ridge entries are damaged")?;
                    self.name.extend_from_slice(body);
                }
                b"PX" => {
                    self.mode = Some(le.u32(4));
                    self.metadata.mode = Some(le.u32(4) & PERMISSIONS);
                    self.metadata.owner = Some((le.u32(20), le.u32(28)));
                }
                b"SL" => self.add_components(body)?,
                b"TF" => self.add_times(slice(entry, 4, 1)?[0], body),
                b"CL" => self.child_link = Some(le.u32(4).into()),
                b"RE" => self.is_relocated = true,
                b"ZF" | b"Z2" => self.inflated_size = Some(inflated_size(entry)?),
                b"SF" => {
                    return Err(refused("it is a Rock Ridge sparse file, which is not supported"));
                }
                _ => {}
            }
            area = rest;
        }
        self.ends_in_zeros |= area.starts_with(&[0; 4]);
        Ok(next)
    }

    fn add_components(&mut self, mut components: &[u8]) -> io::Result<()> {
        const CONTINUES: u8 = 1;
        const CURRENT: u8 = 2;
        const PARENT: u8 = 4;
        const ROOT: u8 = 8;
        while let [flags, length, ref rest @ ..] = *components {
            let text = slice(rest, 0, length.into())?;
            self.target.extend(self.needs_slash.then_some(b'/'));
            self.target.extend_from_slice(match flags & !CONTINUES {
                CURRENT => b".",
                PARENT => b"..",
                ROOT => b"/",
                _ => text,
            });
            self.needs_slash = flags & (CONTINUES | ROOT) == 0;
            components = &rest[text.len()..];
        }
        Ok(())
    }

    /// Each of the low bits says that a time is present, and the top one that they are long.
    fn add_times(&mut self, flags: u8, times: &[u8]) {
        let StoredMetadata { created, modified, accessed, changed, .. } = &mut self.metadata;
        let fields = [created, modified, accessed, changed].into_iter().enumerate();
        let present = fields.filter(|(bit, _)| flags >> bit & 1 != 0);
        for ((_, field), bytes) in
            present.zip(times.chunks_exact(if flags & 0x80 == 0 { 7 } else { 17 }))
        {
            *field = time(bytes);
        }
    }
}

fn inflated_size(entry: &[u8]) -> io::Result<u64> {
    match &slice(entry, 0, 16)?[4..6] {
        b"pz" => Ok(Le(entry).u32(8).into()),
        b"PZ" => Ok(Le(entry).u64(8)),
        other => {
            Err(refused(format!("its zisofs method {} is not supported", other.escape_ascii())))
        }
    }
}

//! The sections of E01, S01 and L01, each of which begins with a descriptor that points to the next.

use std::io;

use md5::{Digest, Md5};

use super::case::Fields;
use super::logical::LONGEST_CATALOGUE;
use super::scan::{
    EwfFormat, EwfSection, Geometry, SectionScan, SegmentEnd, adler32, bad_checksum, is_intact,
    truncated,
};
use super::table::{ChunkTable, Offsets};
use crate::core::names;
use crate::core::record::Exact;
use crate::source::image::errors::encrypted;
use crate::source::image::handle::Handle;
use crate::source::kit::{Le, array, damaged, until_nul};

pub const FIRST_SECTION: u64 = 13;
const DESCRIPTOR: u64 = 76;
const SHORT_VOLUME: usize = 94;
const LONG_VOLUME: usize = 1052;
const TABLE_HEADER: u64 = 24;

struct V1Descriptor {
    at: u64,
    name: String,
    next: u64,
    size: u64,
    is_intact: bool,
}

impl V1Descriptor {
    fn read(file: &Handle, at: u64) -> io::Result<Option<Self>> {
        if !file.holds(at, DESCRIPTOR) {
            return Ok(None);
        }
        let raw = file.array::<{ DESCRIPTOR as usize }>(at)?;
        let name = names::printable(until_nul(&raw[..16])).into();
        let (next, size) = (Le(&raw).u64(16), Le(&raw).u64(24));
        Ok(Some(Self { at, name, next, size, is_intact: is_intact(&raw) }))
    }

    fn ending(&self) -> Option<SegmentEnd> {
        match &*self.name {
            "next" => Some(SegmentEnd::Next),
            "done" => Some(SegmentEnd::Done),
            _ => None,
        }
    }

    fn section(self, file: &Handle, end: u64) -> EwfSection<'_> {
        let data_at = self.at + DESCRIPTOR;
        EwfSection { file, name: self.name, descriptor_at: self.at, data_at, length: end - data_at }
    }

    /// Where the section ends, or why that cannot be known.
    fn end(&self, file: &Handle) -> io::Result<Result<u64, String>> {
        let Self { at, name, next, size, .. } = self;
        let (by_size, least) = (at.saturating_add(*size), at + DESCRIPTOR);
        if !self.is_intact {
            // The end is given twice. Either will do if a sound descriptor stands there.
            for end in [*next, by_size].into_iter().filter(|&end| end >= least) {
                if Self::read(file, end)?.is_some_and(|found| found.is_intact) {
                    return Ok(Ok(end));
                }
            }
            return Ok(Err(format!("the sections after offset {at} cannot be found")));
        }
        Ok(if *next < least {
            Err(format!("the chain of sections loops: {name} at offset {at} leads to {next}"))
        } else if *size != 0 && by_size != *next {
            // Such a file can show two programs two different disks.
            Err(format!(
                "the {name} section at offset {at} has a size that does not lead to the next"
            ))
        } else if *next > file.size {
            let size = file.size;
            Err(format!("truncated: it has {size} bytes, but its {name} section runs to {next}"))
        } else {
            Ok(*next)
        })
    }
}

pub fn ends_properly(file: &Handle) -> io::Result<bool> {
    let last = V1Descriptor::read(file, file.size.saturating_sub(DESCRIPTOR))?;
    Ok(last.is_some_and(|last| last.is_intact && last.ending().is_some()))
}

pub fn scan_segment(scan: &mut SectionScan, file: &Handle) -> io::Result<SegmentEnd> {
    let mut reader = SectionReader { scan, chunks_end: 0, pending: None };
    let ending = reader.follow(file)?;
    reader.add_pending_table();
    if ending == SegmentEnd::Broken {
        scan.lose_table();
    }
    Ok(ending)
}

/// A table as one section has it.
struct TableCopy {
    table: ChunkTable,
    /// What two copies must agree on. `None` if the entries fail their checksum.
    summary: Option<[u64; 3]>,
}

struct SectionReader<'a> {
    scan: &'a mut SectionScan,
    /// The end of the latest section that may hold chunks.
    chunks_end: u64,
    /// A table that its mirror may yet replace: `Some(None)` if it is of no use.
    pending: Option<Option<TableCopy>>,
}

impl SectionReader<'_> {
    fn follow(&mut self, file: &Handle) -> io::Result<SegmentEnd> {
        let mut at = FIRST_SECTION;
        while let Some(descriptor) = V1Descriptor::read(file, at)? {
            if !descriptor.is_intact {
                self.scan.flaw(format!("the section descriptor at offset {at} fails its checksum"));
            }
            if let Some(ending) = descriptor.ending() {
                return Ok(ending);
            }
            let end = match descriptor.end(file)? {
                Ok(end) => end,
                Err(problem) => {
                    self.scan.flaw(problem);
                    // SMART's table precedes its chunks, so it outlives the loss of some of them.
                    if descriptor.name == "table" && descriptor.next > file.size {
                        self.visit(&descriptor.section(file, file.size))?;
                    }
                    return Ok(SegmentEnd::Broken);
                }
            };
            self.visit(&descriptor.section(file, end))?;
            at = end;
        }
        self.scan.flaw(truncated(file));
        Ok(SegmentEnd::Broken)
    }

    fn visit(&mut self, section: &EwfSection) -> io::Result<()> {
        if section.name != "table2" {
            self.add_pending_table();
        }
        let read = match &*section.name {
            "table" | "table2" => return self.table(section),
            "header" | "header2" => section.inflated().map(|text| {
                self.scan.case.add(&Fields::parse(&text), section.name == "header2");
            }),
            "xheader" => section.inflated().map(drop),
            "volume" | "disk" | "data" => self.volume(section),
            "hash" | "digest" | "xhash" => self.digests(section),
            "error2" => section.record::<520>().and_then(|header| {
                section.entries(520, Le(&header).wide32(0), 8, |entry| {
                    self.scan.add_acquisition_error(Le(entry).wide32(0), Le(entry).wide32(4));
                })
            }),
            "session" => (section.record::<36>())
                .and_then(|header| section.entries(36, Le(&header).wide32(0), 32, |_| {})),
            "ltree" => catalogue(section).map(|text| self.scan.catalogue = Some(text)),
            "x_encryption" => Err(encrypted()),
            "incomplete" => Err(damaged("says that the acquisition was not completed")),
            // `sectors`, or any section whose name was damaged.
            _ => {
                self.chunks_end = section.data_at + section.length;
                Ok(())
            }
        };
        self.scan.tolerate(section, read).map(drop)
    }

    fn volume(&mut self, section: &EwfSection) -> io::Result<()> {
        let geometry = |raw: &[u8], sectors| Geometry {
            sectors,
            sectors_per_chunk: Le(raw).wide32(8),
            sector_size: Le(raw).wide32(12),
        };
        if section.length < LONG_VOLUME as u64 {
            if self.scan.format == EwfFormat::E01 {
                self.scan.format = EwfFormat::S01;
            }
            let raw = section.record::<SHORT_VOLUME>()?;
            return self.scan.add_geometry(geometry(&raw, Le(&raw).wide32(16)), [0; 16]);
        }
        let raw = section.file.array::<LONG_VOLUME>(section.data_at)?;
        // Some hardware imagers leave the checksum of this copy at zero.
        let is_unchecked = section.name == "data" && raw.ends_with(&[0; 4]);
        if !(is_intact(&raw) || is_unchecked && raw != [0; LONG_VOLUME]) {
            return Err(bad_checksum());
        }
        let mut own = geometry(&raw, Le(&raw).u64(16));
        // The copy may leave any field at zero, and then says nothing about it.
        if section.name == "data" {
            let known = self.scan.geometry.unwrap_or(own);
            let or = |own, known| if own == 0 { known } else { own };
            own = Geometry {
                sectors: or(own.sectors, known.sectors),
                sector_size: or(own.sector_size, known.sector_size),
                sectors_per_chunk: or(own.sectors_per_chunk, known.sectors_per_chunk),
            };
        }
        self.scan.add_geometry(own, array(&raw, 64))
    }

    fn digests(&mut self, section: &EwfSection) -> io::Result<()> {
        match &*section.name {
            "hash" => self.scan.add_digest(Exact::Md5, &section.record::<36>()?[..16]),
            "digest" => {
                let raw = section.record::<80>()?;
                self.scan.add_digest(Exact::Md5, &raw[..16])?;
                self.scan.add_digest(Exact::Sha1, &raw[16..36])
            }
            // Elements such as `<MD5>…</MD5>`, with nothing that needs an XML parser.
            _ => String::from_utf8_lossy(&section.inflated()?).split('<').try_for_each(|element| {
                let (tag, text) = element.split_once('>').unwrap_or_default();
                let Some(algorithm) = Exact::named(tag) else { return Ok(()) };
                match const_hex::decode(text.trim()) {
                    Ok(value) if [0, algorithm.length()].contains(&value.len()) => {
                        self.scan.add_digest(algorithm, &value)
                    }
                    _ => Err(damaged(format!("holds a malformed {}", algorithm.name()))),
                }
            }),
        }
    }

    fn table(&mut self, section: &EwfSection) -> io::Result<()> {
        let read = self.read_table(section);
        let copy = self.scan.tolerate(section, read)?;
        let Some(first) = self.pending.take() else {
            self.pending = Some(copy);
            return Ok(());
        };
        let summaries = [&first, &copy].map(|copy| copy.as_ref().and_then(|copy| copy.summary));
        if matches!(summaries, [Some(first), Some(second)] if first != second) {
            self.scan.tolerate::<()>(section, Err(damaged("differs from the table it mirrors")))?;
        }
        let prefer_mirror = summaries[0].is_none() && summaries[1].is_some();
        self.pending = Some(if prefer_mirror { copy } else { first.or(copy) });
        self.add_pending_table();
        Ok(())
    }

    /// Entries that fail their checksum are still worth trying: each chunk has its own.
    fn read_table(&mut self, section: &EwfSection) -> io::Result<TableCopy> {
        let header = section.record::<{ TABLE_HEADER as usize }>()?;
        let (count, base) = (Le(&header).wide32(0), Le(&header).u64(8));
        section.require(TABLE_HEADER, 4 * count)?;
        let spare = section.length - TABLE_HEADER - 4 * count;
        // The oldest formats keep the chunks in the table's own section, SMART with no checksum between.
        let holds_chunks = spare > 4 && self.chunks_end == 0;
        let is_smart = self.scan.format == EwfFormat::S01;
        let summary = if count == 0 || spare < 4 || (holds_chunks && is_smart) {
            Some(0)
        } else {
            let checksum = section.checksum(TABLE_HEADER, 4 * count);
            self.scan.tolerate(section, checksum)?
        };
        let end = if holds_chunks { section.data_at + section.length } else { self.chunks_end };
        let entries_at = section.data_at + TABLE_HEADER;
        let offsets = Some(Offsets::new(section.file, entries_at, count, base, end)?);
        let (segment, first_chunk) = (self.scan.segment, self.scan.chunks());
        let table = ChunkTable { segment, first_chunk, count, entries_at, offsets };
        Ok(TableCopy { table, summary: summary.map(|checksum| [count, base, checksum]) })
    }

    fn add_pending_table(&mut self) {
        match self.pending.take() {
            Some(Some(copy)) => self.scan.add_table(copy.table),
            Some(None) => self.scan.lose_table(),
            None => {}
        }
    }
}

fn catalogue(section: &EwfSection) -> io::Result<Vec<u8>> {
    let mut header = section.data(0, 48, 48)?;
    let stored = Le(&header).wide32(24);
    header[24..28].fill(0);
    if adler32(&header) != stored {
        return Err(bad_checksum());
    }
    let text = section.data(48, Le(&header).u64(16), LONGEST_CATALOGUE)?;
    if Md5::digest(&text)[..] == header[..16] { Ok(text) } else { Err(bad_checksum()) }
}

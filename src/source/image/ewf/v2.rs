//! The sections of Ex01 and Lx01, each of which ends with a descriptor that points to the one before.

use std::io;

use md5::{Digest, Md5};

use super::case::Fields;
use super::logical::LONGEST_CATALOGUE;
use super::scan::{
    EwfSection, Geometry, SectionScan, SegmentEnd, bad_checksum, is_intact, truncated,
};
use super::table::ChunkTable;
use crate::core::record::Exact;
use crate::source::image::errors::encrypted;
use crate::source::image::handle::Handle;
use crate::source::kit::{Le, array, damaged};

pub const FIRST_SECTION: u64 = 32;
const DESCRIPTOR: u64 = 64;
/// A table's header with its padding.
const TABLE_HEADER: u64 = 32;
/// A segment of the greatest size has a few hundred thousand.
const MOST_SECTIONS: usize = 1 << 20;

const HAS_MD5: u64 = 1;
const IS_ENCRYPTED: u64 = 2;

const DEVICE: u64 = 1;
const CASE: u64 = 2;
const SECTOR_DATA: u64 = 3;
const SECTOR_TABLE: u64 = 4;
const ERROR_TABLE: u64 = 5;
const SESSION_TABLE: u64 = 6;
const MD5: u64 = 8;
const SHA1: u64 = 9;
const RESTART: u64 = 0x0a;
const KEYS: u64 = 0x0b;
const NEXT: u64 = 0x0d;
const DONE: u64 = 0x0f;
const ANALYTICAL: u64 = 0x10;
const FILES: u64 = 0x20;
const FILE_OFFSETS: u64 = 0x21;
const FILE_DIGESTS: u64 = 0x22;
const FILE_EXTRAS: u64 = 0x23;

struct V2Descriptor {
    at: u64,
    kind: u64,
    flags: u64,
    previous: u64,
    size: u64,
    md5: [u8; 16],
    is_intact: bool,
}

impl V2Descriptor {
    fn read(file: &Handle, at: u64) -> io::Result<Option<Self>> {
        if at < FIRST_SECTION || !file.holds(at, DESCRIPTOR) {
            return Ok(None);
        }
        let raw = file.array::<{ DESCRIPTOR as usize }>(at)?;
        Ok(Some(Self {
            at,
            kind: Le(&raw).wide32(0),
            flags: Le(&raw).wide32(4),
            previous: Le(&raw).u64(8),
            size: Le(&raw).u64(16),
            md5: array(&raw, 32),
            is_intact: is_intact(&raw),
        }))
    }

    fn last(file: &Handle) -> io::Result<Option<Self>> {
        let last = Self::read(file, file.size.saturating_sub(DESCRIPTOR))?;
        Ok(last.filter(|last| last.is_intact || matches!(last.kind, NEXT | DONE)))
    }

    fn data_at(&self) -> u64 {
        if self.previous == 0 { FIRST_SECTION } else { self.previous.saturating_add(DESCRIPTOR) }
    }

    fn name(&self) -> String {
        match self.kind {
            DEVICE => "device information",
            CASE => "case data",
            SECTOR_DATA => "sector data",
            SECTOR_TABLE => "sector table",
            ERROR_TABLE => "error table",
            SESSION_TABLE => "session table",
            MD5 => "MD5",
            SHA1 => "SHA-1",
            FILES => "single files",
            other => return format!("type {other:#x}"),
        }
        .into()
    }
}

pub fn ends_properly(file: &Handle) -> io::Result<bool> {
    Ok(V2Descriptor::last(file)?.is_some_and(|last| last.is_intact))
}

pub fn scan_segment(scan: &mut SectionScan, file: &Handle) -> io::Result<SegmentEnd> {
    let descriptors = chain(scan, file)?;
    let mut described = Fields::default();
    for descriptor in descriptors.iter().rev() {
        let (name, data_at) = (descriptor.name(), descriptor.data_at());
        let room = descriptor.at - data_at;
        let length = if descriptor.is_intact { descriptor.size.min(room) } else { room };
        let section = EwfSection { file, name, descriptor_at: descriptor.at, data_at, length };
        if descriptor.is_intact {
            let checked = check(descriptor, &section);
            scan.tolerate(&section, checked)?;
        }
        let read = visit(scan, descriptor.kind, &section, &mut described);
        if scan.tolerate(&section, read)?.is_none() && descriptor.kind == SECTOR_TABLE {
            scan.lose_table();
        }
    }
    scan.geometry = scan.geometry.or_else(|| geometry(&described, scan.format.is_logical()));
    Ok(match descriptors.first().map(|last| last.kind) {
        Some(NEXT) => SegmentEnd::Next,
        Some(DONE) => SegmentEnd::Done,
        _ => scan.broken(truncated(file)),
    })
}

/// The descriptors that can be reached, the last one first.
fn chain(scan: &mut SectionScan, file: &Handle) -> io::Result<Vec<V2Descriptor>> {
    let (mut descriptors, mut next) = (Vec::new(), V2Descriptor::last(file)?);
    while let Some(mut descriptor) = next {
        let at = descriptor.at;
        if !descriptor.is_intact {
            scan.flaw(format!("the section descriptor at offset {at} fails its checksum"));
            // The start is given twice. If the pointer leads to nothing sound, the size may.
            let pointed_to = V2Descriptor::read(file, descriptor.previous)?;
            if descriptor.previous != 0 && !pointed_to.is_some_and(|found| found.is_intact) {
                descriptor.previous = at.saturating_sub(descriptor.size).saturating_sub(DESCRIPTOR);
            }
        } else if descriptor.flags & IS_ENCRYPTED != 0 || descriptor.kind == KEYS {
            return Err(encrypted());
        }
        let previous = descriptor.previous;
        next = V2Descriptor::read(file, previous)?;
        let leads_on = next.as_ref().is_some_and(|next| next.is_intact || descriptor.is_intact);
        if descriptor.data_at() > at {
            let problem =
                format!("the chain of sections loops: offset {at} leads back to {previous}");
            scan.broken(problem);
            descriptor.previous = at.saturating_sub(DESCRIPTOR);
            next = None;
        } else if (previous != 0 && !leads_on) || descriptors.len() == MOST_SECTIONS {
            scan.broken(format!("the sections before offset {at} cannot be found"));
            next = None;
        }
        descriptors.push(descriptor);
    }
    Ok(descriptors)
}

/// Checks a section against the size and the MD5 in its descriptor.
fn check(descriptor: &V2Descriptor, section: &EwfSection) -> io::Result<()> {
    section.require(0, descriptor.size)?;
    if descriptor.flags & HAS_MD5 == 0 {
        return Ok(());
    }
    let mut md5 = Md5::new();
    for piece in section.file.pieces(section.data_at, section.length) {
        md5.update(piece?);
    }
    if md5.finalize()[..] == descriptor.md5 { Ok(()) } else { Err(bad_checksum()) }
}

fn visit(
    scan: &mut SectionScan,
    kind: u64,
    section: &EwfSection,
    described: &mut Fields,
) -> io::Result<()> {
    let entries = |width, each: &mut dyn FnMut(&[u8])| {
        section.entries(TABLE_HEADER, Le(&section.record::<20>()?).wide32(0), width, each)
    };
    match kind {
        DEVICE | CASE => {
            let fields = Fields::parse(&section.inflated()?);
            scan.case.add(&fields, false);
            described.extend(fields);
        }
        SECTOR_TABLE => table(scan, section)?,
        ERROR_TABLE => {
            entries(16, &mut |entry| {
                scan.add_acquisition_error(Le(entry).u64(0), Le(entry).wide32(8))
            })?;
        }
        SESSION_TABLE => entries(32, &mut |_| {})?,
        FILE_DIGESTS => entries(16, &mut |_| {})?,
        FILE_OFFSETS | FILE_EXTRAS => entries(8, &mut |_| {})?,
        MD5 => scan.add_digest(Exact::Md5, &section.record::<20>()?[..16])?,
        SHA1 => scan.add_digest(Exact::Sha1, &section.record::<24>()?[..20])?,
        RESTART | ANALYTICAL => _ = section.inflated()?,
        FILES => scan.catalogue = Some(section.data(0, section.length, LONGEST_CATALOGUE)?),
        _ => {}
    }
    Ok(())
}

fn table(scan: &mut SectionScan, section: &EwfSection) -> io::Result<()> {
    let header = section.record::<20>()?;
    let (first_chunk, count) = (Le(&header).u64(0), Le(&header).wide32(8));
    section.require(TABLE_HEADER, 16 * count)?;
    if first_chunk != scan.chunks() && scan.gap.is_none() {
        return Err(damaged(format!("begins at chunk {first_chunk}, not {}", scan.chunks())));
    }
    // Entries that fail their checksum are still worth trying: each chunk has its own.
    scan.tolerate(section, section.checksum(TABLE_HEADER, 16 * count))?;
    let (segment, entries_at) = (scan.segment, section.data_at + TABLE_HEADER);
    scan.add_table(ChunkTable { segment, first_chunk, count, entries_at, offsets: None });
    Ok(())
}

fn geometry(described: &Fields, is_logical: bool) -> Option<Geometry> {
    let number = |tag| described.get(tag).map(str::parse);
    // Logical evidence need not say, since it has no sectors.
    Some(Geometry {
        sectors: number("ts").or(is_logical.then_some(Ok(0)))?.ok()?,
        sector_size: number("bp").unwrap_or(Ok(512)).ok()?,
        sectors_per_chunk: number("sb")?.ok()?,
    })
}

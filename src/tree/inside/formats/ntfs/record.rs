//! One record of the MFT and the attributes in it.

use std::io;
use std::ops::Range;

use super::stream::NtfsStream;
use crate::source::kit::{ByteRun, Le, RunList, damaged, require, slice, utf16_le};
use crate::tree::inside::member::component;

pub const STANDARD_INFORMATION: u32 = 0x10;
pub const ATTRIBUTE_LIST: u32 = 0x20;
pub const FILE_NAME: u32 = 0x30;
pub const VOLUME_INFORMATION: u32 = 0x70;
pub const DATA: u32 = 0x80;
pub const INDEX_ROOT: u32 = 0x90;
pub const INDEX_ALLOCATION: u32 = 0xa0;
pub const BITMAP: u32 = 0xb0;
pub const REPARSE_POINT: u32 = 0xc0;
const END: u32 = u32::MAX;

/// Each block of this size ends in a check value, whatever the size of a sector.
const FIX_UP_BLOCK: usize = 512;

/// Sizes in bytes.
#[derive(Clone, Copy)]
pub struct NtfsGeometry {
    pub volume_size: u64,
    pub cluster_size: u64,
    pub record_size: u64,
}

/// A record, and which of the files that have used it in turn.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct FileReference {
    pub number: u64,
    pub sequence: u16,
}

impl FileReference {
    pub fn at(bytes: &[u8], at: usize) -> Self {
        let both = Le(bytes).u64(at);
        Self { number: both & 0xffff_ffff_ffff, sequence: (both >> 48) as u16 }
    }

    /// Whether it means the file whose record now has this sequence. Deleting a file adds one.
    pub fn means(self, sequence: u16, is_live: bool) -> bool {
        let after_deletion = self.sequence.wrapping_add(1).max(1);
        self.sequence == 0 || self.sequence == sequence || (!is_live && after_deletion == sequence)
    }
}

/// Checks that a record or index block was written whole, and puts back the bytes that the check
/// values stand in for.
pub fn fix_up(bytes: &mut [u8], magic: &[u8]) -> io::Result<()> {
    let (array, blocks) = (usize::from(Le(bytes).u16(4)), bytes.len() / FIX_UP_BLOCK);
    let fits =
        usize::from(Le(bytes).u16(6)) == blocks + 1 && array + 2 * blocks + 4 <= FIX_UP_BLOCK;
    if !bytes.starts_with(magic) || !fits {
        return Err(damaged("its header is overwritten"));
    }
    for block in 1..=blocks {
        let end = block * FIX_UP_BLOCK - 2;
        require(Le(bytes).u16(end) == Le(bytes).u16(array), "it was only partly written")?;
        bytes.copy_within(array + 2 * block..array + 2 * block + 2, end);
    }
    Ok(())
}

/// A record that has been fixed up.
#[derive(Clone, Copy)]
pub struct MftRecord<'a> {
    pub number: u64,
    pub bytes: &'a [u8],
    /// Where the MFT lies.
    pub table: &'a RunList,
    pub geometry: NtfsGeometry,
}

pub struct NtfsAttribute<'a> {
    pub kind: u32,
    bytes: &'a [u8],
    /// Where it lies in its record.
    offset: usize,
}

impl<'a> MftRecord<'a> {
    pub fn sequence(&self) -> u16 {
        Le(self.bytes).u16(16)
    }

    pub fn is_live(&self) -> bool {
        Le(self.bytes).u16(22) & 1 != 0
    }

    pub fn is_folder(&self) -> bool {
        Le(self.bytes).u16(22) & 2 != 0
    }

    /// The record that this one holds further attributes for.
    pub fn base(&self) -> Option<FileReference> {
        Some(FileReference::at(self.bytes, 32)).filter(|base| *base != FileReference::default())
    }

    /// Nothing is to be taken from it after an error.
    pub fn attributes(&self) -> impl Iterator<Item = io::Result<NtfsAttribute<'a>>> + use<'a> {
        let (record, mut offset) = (self.bytes, usize::from(Le(self.bytes).u16(20)));
        std::iter::from_fn(move || {
            let (kind, length) = (Le(record).u32(offset), Le(record).u32(offset + 4) as usize);
            let is_known = kind > 0 && kind.is_multiple_of(0x10) && length >= 24;
            let bytes =
                record.get(offset..).and_then(|rest| rest.get(..length)).filter(|_| is_known);
            let attribute = bytes.map(|bytes| NtfsAttribute { kind, bytes, offset });
            offset += bytes.map_or(0, <[u8]>::len);
            (kind != END).then(|| attribute.ok_or_else(|| damaged("an attribute is malformed")))
        })
    }

    /// The bytes of all the clusters that its attributes hold.
    pub fn space(&self) -> u64 {
        let outside = self.attributes().map_while(Result::ok).filter(|it| it.bytes[8] != 0);
        let lists = outside.filter_map(|it| it.runs(self.geometry));
        let stored = |runs: RunList| {
            runs.iter()
                .filter(|run| run.offset.is_some())
                .map(|run| run.length)
                .fold(0, u64::saturating_add)
        };
        lists.map(stored).fold(0, u64::saturating_add)
    }

    pub fn stream(&self, attribute: &NtfsAttribute) -> io::Result<NtfsStream> {
        let (bytes, fields) = (attribute.bytes, Le(attribute.bytes));
        let mut stream = NtfsStream { kind: attribute.kind, ..Default::default() };
        if bytes[9] > 0 {
            let units = slice(bytes, usize::from(fields.u16(10)), 2 * usize::from(bytes[9]))?;
            stream.name = component(&utf16_le(units)).into();
        }
        stream.is_encrypted = fields.u16(12) & 0x4000 != 0;
        stream.is_resident = bytes[8] == 0;
        if stream.is_resident {
            let length = attribute.value()?.len();
            let start = attribute.offset + usize::from(fields.u16(20));
            (stream.size, stream.valid_size) = (length as u64, length as u64);
            self.locate(start..start + length, &mut stream.runs);
            return Ok(stream);
        }
        let cluster_size = self.geometry.cluster_size;
        stream.start = fields.u64(16).saturating_mul(cluster_size);
        stream.size = fields.u64(48);
        stream.valid_size = fields.u64(56).min(stream.size);
        stream.compression_unit = match (fields.u16(12) & 0xff, fields.u16(34) & 0xff) {
            (0, _) => None,
            // Windows XP may leave the usual 16 clusters unstated.
            (1, 0) => Some(cluster_size << 4),
            (1, shift @ ..=8) => Some(cluster_size << shift),
            _ => return Err(damaged("it is compressed by an unknown method")),
        };
        let runs = attribute.runs(self.geometry);
        stream.runs = runs.ok_or_else(|| damaged("its list of clusters is malformed"))?;
        Ok(stream)
    }

    /// Finds bytes of the record on the volume, where the last two of each block lie in the header.
    fn locate(&self, Range { mut start, end }: Range<usize>, runs: &mut RunList) {
        let array = usize::from(Le(self.bytes).u16(4));
        while start < end {
            let block = start / FIX_UP_BLOCK + 1;
            let check = block * FIX_UP_BLOCK - 2;
            let (stored_at, stop) = match start.checked_sub(check) {
                None => (start, end.min(check)),
                Some(within) => (array + 2 * block + within, end.min(check + 2)),
            };
            let offset = self.number * self.geometry.record_size + stored_at as u64;
            runs.extend(self.table.slice(offset, (stop - start) as u64));
            start = stop;
        }
    }
}

impl<'a> NtfsAttribute<'a> {
    /// The clusters of an attribute that lies outside its record.
    fn runs(&self, geometry: NtfsGeometry) -> Option<RunList> {
        let pairs = self.bytes.get(usize::from(Le(self.bytes).u16(32))..);
        decode_runs(pairs.filter(|_| self.bytes.len() >= 64)?, geometry)
    }

    /// The value of an attribute that lies within its record.
    pub fn value(&self) -> io::Result<&'a [u8]> {
        let fields = Le(self.bytes);
        slice(self.bytes, usize::from(fields.u16(20)), fields.u32(16) as usize)
    }
}

/// Each run is a count of clusters and its distance from the last run. A hole has no distance.
fn decode_runs(mut pairs: &[u8], geometry: NtfsGeometry) -> Option<RunList> {
    let (mut runs, mut cluster) = (RunList::default(), 0_u64);
    while let [widths @ 1..=0xff, rest @ ..] = pairs {
        let (count, rest) = rest.split_at_checked(usize::from(widths & 15))?;
        let (distance, rest) = rest.split_at_checked(usize::from(widths >> 4))?;
        let count = u64::try_from(signed(count)?).ok().filter(|&count| count > 0)?;
        let length = count.checked_mul(geometry.cluster_size)?;
        let mut offset = None;
        if !distance.is_empty() {
            cluster = cluster.checked_add_signed(signed(distance)?)?;
            let start = cluster.checked_mul(geometry.cluster_size)?;
            geometry.volume_size.checked_sub(start)?.checked_sub(length)?;
            offset = Some(start);
        }
        runs.extend([ByteRun { offset, length }]);
        pairs = rest;
    }
    Some(runs)
}

fn signed(bytes: &[u8]) -> Option<i64> {
    let (&highest, lower) = bytes.split_last().filter(|_| bytes.len() <= 8)?;
    Some(lower.iter().rfold(i64::from(highest as i8), |value, &byte| value << 8 | i64::from(byte)))
}

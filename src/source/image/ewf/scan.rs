//! Collects what an image's sections say, as v1 or v2 reads them in turn.

use std::io;

use itertools::Itertools;

use super::case::Case;
use super::table::ChunkTable;
use crate::core::record::Exact;
use crate::source::image::handle::Handle;
use crate::source::kit::{Codec, InflateError, Le, damaged, is_bzip2, is_damage, refused, require};

/// No one reads more than this many of anything, and a forged image could hold millions.
const MOST_REPORTED: usize = 10_000;
const MOST_DIGESTS: usize = 16;
/// Case notes run to a few thousand characters.
const LONGEST_TEXT: usize = 4 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr)]
pub enum EwfFormat {
    #[default]
    E01,
    S01,
    L01,
    Ex01,
    Lx01,
}

impl EwfFormat {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether it holds files, not a disk.
    pub fn is_logical(self) -> bool {
        matches!(self, Self::L01 | Self::Lx01)
    }

    pub(super) fn is_version_2(self) -> bool {
        matches!(self, Self::Ex01 | Self::Lx01)
    }
}

/// A digest that was computed when the image was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredDigest {
    pub algorithm: Exact,
    pub value: Box<[u8]>,
}

impl StoredDigest {
    /// A digest of zeros is one that was not computed.
    pub(super) fn new(algorithm: Exact, value: &[u8]) -> Option<Self> {
        value.iter().any(|&byte| byte != 0).then(|| Self { algorithm, value: value.into() })
    }
}

/// Damage to anything but a chunk.
pub struct Flaw {
    pub segment: usize,
    pub problem: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Geometry {
    pub sectors: u64,
    pub sector_size: u64,
    pub sectors_per_chunk: u64,
}

/// How a segment ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SegmentEnd {
    Next,
    Done,
    /// Its chain of sections could not be followed.
    Broken,
}

/// One section of the segment being scanned.
pub struct EwfSection<'a> {
    pub file: &'a Handle,
    pub name: String,
    pub descriptor_at: u64,
    pub data_at: u64,
    pub length: u64,
}

#[derive(Default)]
pub struct SectionScan {
    pub format: EwfFormat,
    /// The index of the segment being scanned.
    pub segment: usize,
    pub geometry: Option<Geometry>,
    pub set: [u8; 16],
    pub case: Case,
    pub tables: Vec<ChunkTable>,
    /// The segment in which a table was lost. Those after it cannot be placed, and are left out.
    pub gap: Option<usize>,
    pub digests: Vec<StoredDigest>,
    /// The first sector and the count of each run that could not be read from the original disk.
    pub acquisition_errors: Vec<(u64, u64)>,
    /// The text that lists the files of logical evidence.
    pub catalogue: Option<Vec<u8>>,
    pub flaws: Vec<Flaw>,
}

impl SectionScan {
    pub fn flaw(&mut self, problem: String) {
        if self.flaws.len() < MOST_REPORTED {
            self.flaws.push(Flaw { segment: self.segment, problem });
        }
    }

    pub fn lose_table(&mut self) {
        self.gap.get_or_insert(self.segment);
    }

    pub fn broken(&mut self, problem: String) -> SegmentEnd {
        self.flaw(problem);
        self.lose_table();
        SegmentEnd::Broken
    }

    /// Turns damage within a section into a flaw, so that the scan goes on.
    pub fn tolerate<T>(&mut self, at: &EwfSection, read: io::Result<T>) -> io::Result<Option<T>> {
        match read {
            Err(error) if is_damage(&error) => {
                let EwfSection { name, descriptor_at, .. } = at;
                self.flaw(format!("the {name} section at offset {descriptor_at} {error}"));
                Ok(None)
            }
            read => read.map(Some),
        }
    }

    /// How many chunks the tables so far list.
    pub fn chunks(&self) -> u64 {
        self.tables.last().map_or(0, |table| table.first_chunk + table.count)
    }

    /// Whether another segment is needed: no digest has been seen, and chunks or the list of files are missing.
    pub fn expects_more(&self) -> bool {
        let lacks_chunks =
            |disk: Geometry| self.chunks().saturating_mul(disk.sectors_per_chunk) < disk.sectors;
        self.digests.is_empty()
            && match self.format.is_logical() {
                true => self.catalogue.is_none(),
                false => self.geometry.is_some_and(lacks_chunks),
            }
    }

    pub fn add_table(&mut self, table: ChunkTable) {
        if self.gap.is_none() && table.count > 0 {
            self.tables.push(table);
        }
    }

    /// Every segment that describes the disk must describe the same one.
    pub fn add_geometry(&mut self, geometry: Geometry, set: [u8; 16]) -> io::Result<()> {
        let is_unset = |set: [u8; 16]| set == [0; 16];
        let same_set = set == self.set || is_unset(set) || is_unset(self.set);
        if *self.geometry.get_or_insert(geometry) != geometry || !same_set {
            return Err(match self.segment {
                0 => damaged("contradicts an earlier one about the disk and its size"),
                _ => foreign(),
            });
        }
        if is_unset(self.set) {
            self.set = set;
        }
        Ok(())
    }

    pub fn add_digest(&mut self, algorithm: Exact, value: &[u8]) -> io::Result<()> {
        let new = StoredDigest::new(algorithm, value).filter(|new| !self.digests.contains(new));
        if new.is_some() && self.digests.len() == MOST_DIGESTS {
            return Err(damaged("holds one digest too many"));
        }
        self.digests.extend(new);
        Ok(())
    }

    pub fn add_acquisition_error(&mut self, first: u64, count: u64) {
        if count > 0 && self.acquisition_errors.len() < 100 * MOST_REPORTED {
            self.acquisition_errors.push((first, count));
        }
    }
}

pub fn foreign() -> io::Error {
    refused("it belongs to another image; replace it with this image's own segment")
}

pub fn truncated(file: &Handle) -> String {
    format!("truncated: it ends after {} bytes, before its last section", file.size)
}

pub fn adler32(bytes: &[u8]) -> u64 {
    zlib_rs::adler32::adler32(1, bytes).into()
}

/// Whether the last four bytes are the Adler-32 of the rest.
pub fn is_intact(record: &[u8]) -> bool {
    record.split_last_chunk::<4>().is_some_and(|(data, sum)| adler32(data) == Le(sum).wide32(0))
}

pub fn bad_checksum() -> io::Error {
    damaged("fails its checksum")
}

impl EwfSection<'_> {
    pub fn require(&self, at: u64, length: u64) -> io::Result<()> {
        match at.checked_add(length) {
            Some(end) if end <= self.length => Ok(()),
            _ => Err(damaged("is too short for what it says it holds")),
        }
    }

    /// The first `N` bytes, which end in their own checksum.
    pub fn record<const N: usize>(&self) -> io::Result<[u8; N]> {
        self.require(0, N as u64)?;
        let record = self.file.array::<N>(self.data_at)?;
        if is_intact(&record) { Ok(record) } else { Err(bad_checksum()) }
    }

    /// Checks an array that is followed by its checksum, then shows each entry to `each`.
    pub fn entries(
        &self,
        at: u64,
        count: u64,
        width: u64,
        mut each: impl FnMut(&[u8]),
    ) -> io::Result<()> {
        if count > 0 {
            self.checksum(at, count * width)?;
        }
        let mut pieces = self.file.pieces(self.data_at + at.min(self.length), count * width);
        pieces.try_for_each(|piece| piece.map(|it| it.chunks(width as usize).for_each(&mut each)))
    }

    /// The checksum that follows `length` bytes at `at`, if it is right.
    pub fn checksum(&self, at: u64, length: u64) -> io::Result<u64> {
        self.require(at, length + 4)?;
        let mut pieces = self.file.pieces(self.data_at + at, length);
        let sum = pieces.fold_ok(1, |sum, piece| zlib_rs::adler32::adler32(sum, &piece))?;
        let stored = Le(&self.file.array::<4>(self.data_at + at + length)?).wide32(0);
        if stored == u64::from(sum) { Ok(stored) } else { Err(bad_checksum()) }
    }

    pub fn data(&self, at: u64, length: u64, limit: usize) -> io::Result<Vec<u8>> {
        self.require(at, length)?;
        require(length <= limit as u64, "is absurdly large")?;
        self.file.bytes(self.data_at + at, length)
    }

    /// The section's data, which are compressed text.
    pub fn inflated(&self) -> io::Result<Vec<u8>> {
        let packed = self.data(0, self.length, LONGEST_TEXT)?;
        // Some writers deflate one section of an image that otherwise uses bzip2.
        let codec = if is_bzip2(&packed) { Codec::Bzip2 } else { Codec::Zlib };
        codec.inflate_up_to(&packed, LONGEST_TEXT).map_err(|failure| match failure {
            InflateError::Corrupt => bad_checksum(),
            InflateError::TooLong => damaged("inflates to an absurd size"),
        })
    }
}

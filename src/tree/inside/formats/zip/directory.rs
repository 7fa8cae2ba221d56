//! Finds the central directory from the records at the end of an archive.

use std::io::{self, BufRead};

use super::header::{CENTRAL, LOCAL, ZipHeader};
use crate::source::Medium;
use crate::source::kit::Le;

pub const END: &[u8] = b"PK\x05\x06";
const END_SIZE: usize = 22;
const LOCATOR: &[u8] = b"PK\x06\x07";
const LOCATOR_SIZE: u64 = 20;
const END64: &[u8] = b"PK\x06\x06";
const END64_SIZE: u64 = 56;

/// The end record and the longest comment that can follow it.
pub const LONGEST_TAIL: usize = END_SIZE + u16::MAX as usize;

pub struct ZipDirectory {
    pub start: u64,
    size: u64,
    pub count: u64,
    /// The length of what was put before the archive without its offsets being corrected.
    shift: u64,
    /// Where the end record's comment ends.
    pub end: u64,
    pub is_split: bool,
}

impl ZipDirectory {
    /// Looks for the end record in the last `reach` bytes.
    pub fn find(medium: &Medium, reach: usize) -> io::Result<Option<Self>> {
        let from = medium.len().saturating_sub(reach as u64);
        let tail = medium.up_to(from, reach)?;
        for at in memchr::memmem::rfind_iter(&tail, END).filter(|at| at + END_SIZE <= tail.len()) {
            if let Some(found) = Self::from_end(medium, from + at as u64, &tail[at..])? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn from_end(medium: &Medium, at: u64, record: &[u8]) -> io::Result<Option<Self>> {
        let record = Le(record);
        let end = at + END_SIZE as u64 + u64::from(record.u16(20));
        let (directory_end, disk, count, size, offset) = match zip64_end(medium, at) {
            Some((at, wide)) => {
                let wide = Le(&wide);
                (at, wide.u32(16), wide.u64(32), wide.u64(40), wide.u64(48))
            }
            None => {
                let [size, offset] = [12, 16].map(|at| record.u32(at).into());
                (at, record.u16(4).into(), record.u16(10).into(), size, offset)
            }
        };
        let Some(start) = directory_end.checked_sub(size) else { return Ok(None) };
        let Some(shift) = start.checked_sub(offset) else { return Ok(None) };
        let begins = |at, magic| medium.up_to(at, 4).map(|bytes| bytes == magic);
        // An archive that is cut short may end in a stored archive, whose directory is not its own.
        let is_another = shift > 0 && begins(0, LOCAL)?;
        if is_another || !(if size == 0 { start == 0 } else { begins(start, CENTRAL)? }) {
            return Ok(None);
        }
        Ok(Some(Self { start, size, count, shift, end, is_split: disk != 0 }))
    }

    /// Nothing that follows an error can be trusted.
    pub fn entries(&self, medium: &Medium) -> impl Iterator<Item = io::Result<ZipHeader>> {
        let mut input = medium.part(self.start, self.size).reader();
        std::iter::from_fn(move || match input.fill_buf() {
            Ok([]) => None,
            Ok(_) => Some(ZipHeader::central(&mut input).map(|mut header| {
                header.offset = header.offset.saturating_add(self.shift);
                header
            })),
            Err(error) => Some(Err(error)),
        })
    }
}

/// The zip64 end record and its place. It nearly always lies just before its locator, which holds
/// even if the archive has been shifted.
fn zip64_end(medium: &Medium, end_at: u64) -> Option<(u64, Vec<u8>)> {
    let read = |at, size, magic| medium.bytes(at, size).ok().filter(|it| it.starts_with(magic));
    let locator_at = end_at.checked_sub(LOCATOR_SIZE)?;
    let stated = Le(&read(locator_at, LOCATOR_SIZE, LOCATOR)?).u64(8);
    let places = [locator_at.checked_sub(END64_SIZE)?, stated];
    places.into_iter().find_map(|at| Some((at, read(at, END64_SIZE, END64)?)))
}

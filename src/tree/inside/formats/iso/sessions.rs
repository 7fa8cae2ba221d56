//! Finds the sessions that were added to a disc after its first.

use std::io;
use std::ops::Range;

use super::record::SECTOR;
use super::volume::{FIRST_DESCRIPTOR, PRIMARY, Session, is_descriptor, is_relative};
use crate::source::Medium;
use crate::tree::inside::formats::allocation::Allocation;
use crate::tree::inside::formats::recovery::is_blank;
use crate::tree::inside::formats::unix::StructureReader;

/// More than any disc has room for.
pub const MOST_SESSIONS: usize = 256;
/// Between two sessions lie 22 MiB on a CD, and up to about 100 on a DVD.
const LARGEST_BORDER: u64 = 128 << 20;
const AT_ONCE: usize = 1 << 20;

/// Shows `each` the whole sectors of `range` that are not zeros, until it gives an answer.
pub fn find_in<T>(
    medium: &Medium,
    range: Range<u64>,
    mut each: impl FnMut(u64, &[u8]) -> Option<T>,
) -> io::Result<Option<T>> {
    let end = range.end.min(medium.len()) / SECTOR * SECTOR;
    for start in (range.start.next_multiple_of(SECTOR)..end).step_by(AT_ONCE) {
        let bytes = medium.bytes(start, (end - start).min(AT_ONCE as u64))?;
        let sectors = (start..).step_by(SECTOR as usize).zip(bytes.chunks(SECTOR as usize));
        let found = sectors.filter(|(_, it)| !is_blank(it)).find_map(|(at, it)| each(at, it));
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// The session after `last`, if there is one before `limit`.
pub fn next(
    medium: &Medium,
    reader: &StructureReader,
    last: &Session,
    limit: u64,
) -> io::Result<Option<Session>> {
    let after = last.start + 2 * FIRST_DESCRIPTOR;
    let borders =
        Allocation::of(last.ends.map(|end| end.max(after)..limit.min(end + LARGEST_BORDER)));
    for border in borders.ranges() {
        let mut previous = 0;
        let found = find_in(medium, border, |at, sector| {
            let begins_set =
                is_descriptor(sector) && std::mem::replace(&mut previous, at) + SECTOR != at;
            let start = at - FIRST_DESCRIPTOR;
            // If the first descriptor is not the primary one, that is lost, and opening says so.
            let is_image = || sector.starts_with(PRIMARY) && is_relative(medium, start, sector);
            (begins_set && !is_image()).then_some(start)
        })?;
        if let Some(start) = found {
            return Session::open(medium, reader, start, 0).map(Some);
        }
    }
    Ok(None)
}

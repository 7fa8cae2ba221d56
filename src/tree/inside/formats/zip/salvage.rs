//! Finds the members of an archive that has lost its central directory, by their local headers.

use std::io;

use super::header::{LOCAL, LOCAL_SIZE, ZipHeader, ZipSums};
use crate::source::kit::{Le, dos_time};
use crate::source::{Medium, SourceReader};

pub const DESCRIPTOR: &[u8] = b"PK\x07\x08";
pub const LONGEST_DESCRIPTOR: usize = 24;
const STEP: usize = 4096;

/// The member at `offset` if one begins there, and where it ends if that is on the medium.
pub fn member_at(medium: &Medium, offset: u64) -> io::Result<Option<(ZipHeader, Option<u64>)>> {
    if medium.up_to(offset, LOCAL.len())? != LOCAL {
        return Ok(None);
    }
    let mut header = local_header(medium, offset)?;
    let start = offset + header.length();
    let end = if header.has_descriptor() {
        descriptor(medium, start)?.map(|(sums, end)| {
            header.sums = sums;
            end
        })
    } else {
        start.checked_add(header.sums.packed_size).filter(|&end| end <= medium.len())
    };
    Ok(Some((header, end)))
}

/// Whether bytes that begin with the signature of a local header go on as one does.
pub fn is_plausible(bytes: &[u8]) -> bool {
    let (fields, name_length) = (Le(bytes), usize::from(Le(bytes).u16(26)));
    let name = bytes.get(LOCAL_SIZE as usize..).and_then(|rest| rest.get(..name_length));
    (10..=63).contains(&fields.u8(4))
        && matches!(fields.u16(8), 0 | 8 | 9 | 12 | 14 | 93 | 95 | 98 | 99)
        && dos_time(fields.u16(12), fields.u16(10)).is_some()
        && name.is_some_and(|name| !name.is_empty() && name.iter().all(|&byte| byte >= b' '))
}

pub fn local_header(medium: &Medium, offset: u64) -> io::Result<ZipHeader> {
    let mut input = SourceReader { source: std::sync::Arc::new(medium.clone()), offset };
    let mut header = ZipHeader::local(&mut input)?;
    header.offset = offset;
    Ok(header)
}

/// The first descriptor whose packed size is its distance from `start`, and where it ends.
fn descriptor(medium: &Medium, start: u64) -> io::Result<Option<(ZipSums, u64)>> {
    for from in (start..medium.len()).step_by(STEP) {
        let bytes = medium.up_to(from, STEP + LONGEST_DESCRIPTOR + 2)?;
        for at in memchr::memmem::find_iter(&bytes, DESCRIPTOR).take_while(|&at| at < STEP) {
            let (rest, packed_size) = (&bytes[at..], from + at as u64 - start);
            let fields = Le(rest);
            let narrow = (16, fields.u32(8).into(), fields.u32(12).into());
            // Its sizes have four bytes or eight. The right reading is followed by the next header.
            for (length, stated, size) in [narrow, (24, fields.u64(8), fields.u64(16))] {
                if stated == packed_size && matches!(rest.get(length..), Some([] | [b'P', ..])) {
                    let sums = ZipSums { crc: fields.u32(4), packed_size, size };
                    return Ok(Some((sums, from + (at + length) as u64)));
                }
            }
        }
    }
    Ok(None)
}

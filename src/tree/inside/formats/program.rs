//! Finds the archive that a program or a script carries after its own code.

use std::ops::Range;

use super::seven_zip;
use crate::source::Medium;
use crate::source::kit::{Le, has};

/// How much of a script, or of an installer's settings, may precede the archive.
const REACH: usize = 1 << 20;

/// One of Windows, Linux or macOS, or a script.
pub fn begins_program(head: &[u8]) -> bool {
    let starts = [&b"MZ"[..], b"\x7fELF", b"\xce\xfa\xed\xfe", b"\xcf\xfa\xed\xfe", b"#!"];
    starts.iter().any(|start| head.starts_with(start))
}

/// What a program's headers do not explain. It is all of the file if they say nothing, as in a
/// script. `None` if that is empty, or if the file is no program.
pub fn overlay(head: &[u8], size: u64) -> Option<Range<u64>> {
    let range = match head {
        _ if !begins_program(head) => return None,
        [b'M', ..] => after_windows_program(head, size),
        [0x7f, ..] => after_elf(head).map(|start| start..size),
        _ => None,
    };
    Some(range.unwrap_or(0..size)).filter(|range| !range.is_empty())
}

/// The archive begins with the overlay, with its first line that is not text, or with the checked
/// signature of 7-Zip, which follows an installer's settings without a break.
pub fn payload(head: &[u8], medium: &Medium, is_known: fn(&Medium) -> bool) -> Option<Range<u64>> {
    let Range { start, end } = overlay(head, medium.len())?;
    let bytes = medium.part(0, end).up_to(start, REACH).ok()?;
    let after_padding = bytes.iter().position(|&byte| byte != 0)?;
    // Scripts have escapes in them, but none of the other control characters.
    let binary = bytes.iter().position(|byte| matches!(byte, 0..=6 | 14..=26 | 28..=31));
    let line = binary.and_then(|at| memchr::memrchr(b'\n', &bytes[..at])).map(|at| at + 1);
    let places = [0, after_padding].into_iter().chain(line).chain(seven_zip::find(&bytes));
    let mut places = places.map(|at| start + at as u64).filter(|&at| at > 0);
    places.find(|&at| is_known(&medium.part(at, end - at))).map(|at| at..end)
}

/// From the end of its last section to its signature, if it ends in one.
fn after_windows_program(head: &[u8], size: u64) -> Option<Range<u64>> {
    const SECTION: usize = 40;
    let header = head.get(Le(head).u32(60) as usize..).filter(|it| has(it, 0, b"PE\0\0"))?;
    let (optional, table) = header.get(24..)?.split_at_checked(Le(header).u16(20).into())?;
    let sections = table.chunks_exact(SECTION).take(Le(header).u16(6).into());
    let start = sections.map(|it| Le(it).wide32(20) + Le(it).wide32(16)).max()?;
    let certificates = if Le(optional).u16(0) == 0x20b { 144 } else { 128 };
    let [at, length] = [0, 4].map(|field| Le(optional).wide32(certificates + field));
    Some(start..if length > 0 && at + length == size { at } else { size })
}

/// Linkers put the table of sections last. Only little-endian programs with one are understood.
fn after_elf(head: &[u8]) -> Option<u64> {
    let fields = Le(head);
    let (table, sizes_at) = match head.get(4..6)? {
        [1, 1] => (fields.wide32(32), 46),
        [2, 1] => (fields.u64(40), 58),
        _ => return None,
    };
    let length = u64::from(fields.u16(sizes_at)) * u64::from(fields.u16(sizes_at + 2));
    table.checked_add(length).filter(|_| length > 0)
}

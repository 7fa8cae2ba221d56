//! Tells formats that are named and not read, where one magic number is not enough.

use crate::source::Medium;
use crate::source::kit::{Le, has};

pub fn is_core_storage(head: &[u8], _: &Medium) -> bool {
    has(head, 8, b"\x01\0") && has(head, 88, b"CS\x01\0")
}

/// Versions 1 and 2, in either byte order.
pub fn is_ufs(head: &[u8], _: &Medium) -> bool {
    const MAGIC_AT: usize = 1372;
    [(8 << 10, 0x0001_1954_u32), (64 << 10, 0x1954_0119)].into_iter().any(|(superblock, magic)| {
        let orders = [magic.to_le_bytes(), magic.to_be_bytes()];
        orders.iter().any(|magic| has(head, superblock + MAGIC_AT, magic))
    })
}

/// A label holds a list of names and values, of which the first is the version.
pub fn is_zfs(head: &[u8], _: &Medium) -> bool {
    has(head, 16 << 10, b"\x01\x01\0\0") && has(head, (16 << 10) + 24, b"version\0")
}

/// Each sector begins with a pattern for the drive to lock on to.
pub fn is_raw_cd(head: &[u8], _: &Medium) -> bool {
    [0, 2352].into_iter().all(|at| has(head, at, b"\0\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\0"))
}

/// The magic has only two bytes, so the first header must match its CRC.
pub fn is_arj(head: &[u8], _: &Medium) -> bool {
    let end = 4 + usize::from(Le(head).u16(2));
    let is_intact =
        |header: &[u8]| !header.is_empty() && crc32fast::hash(header) == Le(head).u32(end);
    has(head, 0, b"\x60\xea") && head.get(4..end).is_some_and(is_intact)
}

/// The name of a method, and further on the level of the header.
pub fn is_lha(head: &[u8], _: &Medium) -> bool {
    matches!(head, [_, _, b'-', b'l', b'h', b'0'..=b'7' | b'd', b'-', ..])
        && matches!(head.get(20), Some(0..=3))
}

//! Tells a disk or volume whose first sectors read as zeros, as they do in an image of a failing
//! drive, from any other file that begins with zeros.

use std::io::{self, BufRead};

use super::recovery::is_blank;
use super::{btrfs, ext, fat, ntfs, xfs};
use crate::source::Medium;
use crate::source::kit::{has, require};

const SECTOR: usize = 512;

/// What may begin a sector soon after the first, with its offset in that sector.
const MARKS: &[(usize, &[u8])] = &[
    // Copies of a boot sector.
    (82, b"FAT32   "),
    (3, b"EXFAT   "),
    // The first record of NTFS, a group of XFS, a checkpoint of APFS, and ext's root folder.
    (0, b"FILE0\0\x03\0"),
    (0, b"XAGF\0\0\0\x01"),
    (32, b"NXSB"),
    (0, b"\x02\0\0\0\x0c\0\x01\x02.\0\0\0\x02\0\0\0"),
    // The descriptor that ends those of ISO 9660, and an entry of an Apple partition map.
    (0, b"\xffCD001\x01"),
    (48, b"Apple_partition_map\0"),
];

/// Where the first partition usually begins, and where ext has its first backup, less 1,024 bytes.
const VOLUMES_AT: [u64; 4] = [63 * 512, 1 << 20, 8 << 20, (128 << 20) - 1024];

pub fn is_in(head: &[u8], medium: &Medium) -> bool {
    if !head.get(..SECTOR).is_some_and(is_blank) {
        return false;
    }
    let has_mark = |sector: &[u8]| MARKS.iter().any(|(at, mark)| has(sector, *at, mark));
    // The first table of FAT12 or FAT16 follows the boot sector and any blank ones.
    let first = head.chunks(SECTOR).take(33).find(|sector| !is_blank(sector));
    let has_volume = |at| {
        let start = medium.up_to(at, 2048).unwrap_or_default();
        let tests = [ntfs::is_in, fat::exfat::is_in, fat::classic::is_in, xfs::is_in, ext::is_in];
        tests.iter().any(|is_in| is_in(&start, medium))
    };
    // HFS+ and NTFS keep a copy of their header at the end.
    let has_copy = || {
        let end = medium.up_to(medium.len().saturating_sub(1024), 1024).unwrap_or_default();
        has(&end, 0, b"H+\0\x04") || has(&end, 0, b"HX\0\x05") || has(&end, 515, b"NTFS    ")
    };
    let has_mirror = || medium.up_to((64 << 20) + 64, 8).is_ok_and(|it| it == btrfs::MAGIC);
    head.chunks(SECTOR).any(has_mark)
        || has_mirror()
        || matches!(first, Some([0xf0 | 0xf8..=0xfe, 0xff, 0xff, ..])) && has_twin(medium, first)
        || VOLUMES_AT.into_iter().any(has_volume)
        || has_copy()
}

/// A FAT has a second copy. Three bytes alone would be too little to go by.
fn has_twin(medium: &Medium, sector: Option<&[u8]>) -> bool {
    const LARGEST_FAT16: usize = 128 << 10;
    let start = medium.up_to(0, LARGEST_FAT16 + 33 * SECTOR).unwrap_or_default();
    start.chunks(SECTOR).filter(|it| Some(*it) == sector).count() == 2
}

/// Fails for a medium of no known format whose first sector is zeros, unless it holds nothing else.
pub fn require_start(medium: &Medium) -> io::Result<()> {
    let (mut bytes, mut zeros) = (medium.reader(), 0);
    while let piece @ [_, ..] = bytes.fill_buf()? {
        if !is_blank(piece) {
            zeros += piece.iter().take_while(|&&byte| byte == 0).count();
            let problem =
                "it begins with zeros, so it may be an image or archive whose first sector is lost";
            return require(zeros < SECTOR, problem);
        }
        let length = piece.len();
        zeros += length;
        bytes.consume(length);
    }
    Ok(())
}

//! The header that begins each segment file, and the names that the segments of a set have.

use std::io;
use std::path::{Path, PathBuf};

use super::scan::EwfFormat;
use super::{v1, v2};
use crate::source::image::errors::encrypted;
use crate::source::image::handle::Handle;
use crate::source::image::place::Place;
use crate::source::kit::{Codec, Le, array, damaged, refused};

/// SMART's S01 has E01's signature, and is told by its volume section.
const SIGNATURES: [(&[u8; 8], EwfFormat); 4] = [
    (b"EVF\t\r\n\xff\0", EwfFormat::E01),
    (b"LVF\t\r\n\xff\0", EwfFormat::L01),
    (b"EVF2\r\n\x81\0", EwfFormat::Ex01),
    (b"LEF2\r\n\x81\0", EwfFormat::Lx01),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SegmentHeader {
    pub format: EwfFormat,
    pub number: u64,
    pub codec: Codec,
    /// The same in every segment of a set. Version 1 keeps it elsewhere.
    pub set: [u8; 16],
}

impl SegmentHeader {
    pub fn read(file: &Handle) -> io::Result<Self> {
        let head = file.up_to(0, v2::FIRST_SECTION)?;
        refuse_unsupported(&head)?;
        Self::parse(&head).filter(|header| header.number > 0).ok_or_else(|| {
            match head.len() as u64 {
                v2::FIRST_SECTION => damaged("the file header is damaged"),
                _ => damaged(format!("truncated: it has only {} bytes", head.len())),
            }
        })
    }

    fn parse(head: &[u8]) -> Option<Self> {
        let &(_, format) = SIGNATURES.iter().find(|row| head.starts_with(row.0))?;
        if !format.is_version_2() {
            let &[1, low, high, 0, 0] = head.get(8..v1::FIRST_SECTION as usize)? else {
                return None;
            };
            let number = u16::from_le_bytes([low, high]).into();
            return Some(Self { format, number, codec: Codec::Zlib, set: [0; 16] });
        }
        let codec = match head.get(8..v2::FIRST_SECTION as usize)? {
            [2, _, 0 | 1, 0, ..] => Codec::Zlib,
            [2, _, 2, 0, ..] => Codec::Bzip2,
            _ => return None,
        };
        Some(Self { format, number: Le(head).wide32(12), codec, set: array(head, 16) })
    }
}

/// Fails for the kinds of header that are sound, but whose images cannot be read.
fn refuse_unsupported(head: &[u8]) -> io::Result<()> {
    let Some((_, format)) = SIGNATURES.iter().find(|row| head.starts_with(row.0)) else {
        return Ok(());
    };
    let what = match (format.is_version_2(), &head[8..]) {
        // X-Ways Forensics marks its own kinds in a byte that is otherwise 1.
        (false, [0x81 | 0xa1, ..]) => return Err(encrypted()),
        (false, [0x21, ..]) => "X-Ways' zstd compression".into(),
        (true, [major @ 3..=255, minor, ..]) => format!("EWF version {major}.{minor}"),
        (true, [2, _, method @ 3..=255, 0, ..]) => format!("EWF compression method {method}"),
        _ => return Ok(()),
    };
    Err(refused(format!("{what} is not supported; export the image as a plain E01")))
}

pub fn has_signature(head: &[u8]) -> bool {
    SIGNATURES.iter().any(|row| head.starts_with(row.0))
}

/// Whether a file with no signature is a damaged segment, which must not be hashed as a raw disk.
/// It is if it has a name such as `disk.E01`, and either ends as a segment does or is under a sector long.
pub fn is_damaged_segment(place: &dyn Place, path: &Path, file: &Handle) -> io::Result<bool> {
    Ok(first_by_name(place, path).is_some()
        && (file.size < 512 || v1::ends_properly(file)? || v2::ends_properly(file)?))
}

/// The first segment's name, for a name such as `disk.E02`.
pub fn first_by_name(place: &dyn Place, path: &Path) -> Option<PathBuf> {
    let extension = path.extension()?.to_str()?;
    let family = extension.get(..extension.len().checked_sub(2)?)?;
    let is_family = ["e", "s", "l", "ex", "lx"].contains(&&*family.to_ascii_lowercase());
    let is_number = extension[family.len()..].bytes().all(|byte| byte.is_ascii_digit());
    (is_family && is_number).then(|| existing(place, path, format!("{family}01")))
}

/// The first segment of the set, unless `path` is that or its name gives no clue.
pub fn first_segment(place: &dyn Place, path: &Path, file: &Handle) -> Option<PathBuf> {
    let number = SegmentHeader::read(file).map_or(0, |header| header.number);
    if number == 1 {
        return None;
    }
    first_by_name(place, path).or_else(|| {
        let own = path.extension()?.to_str()?;
        let firsts = ["E01", "e01", "s01", "S01", "L01", "l01", "Ex01", "Lx01"];
        let fits = |first: &&str| extension(first, number).is_some_and(|name| name == own);
        firsts.into_iter().find(fits).map(|first| existing(place, path, first.into()))
    })
}

/// The name of a later segment, if the first has a name that can be counted on from.
pub fn segment_path(place: &dyn Place, first: &Path, number: u64) -> Option<PathBuf> {
    Some(existing(place, first, extension(first.extension()?.to_str()?, number)?))
}

/// Copies between systems change the case of some names and not of others.
fn existing(place: &dyn Place, path: &Path, extension: String) -> PathBuf {
    let spellings = [&extension, &extension.to_uppercase(), &extension.to_lowercase()];
    let found =
        spellings.iter().map(|name| path.with_extension(name)).find(|path| place.exists(path));
    found.unwrap_or_else(|| path.with_extension(&extension))
}

/// Counts `E01` to `E99`, then `EAA` to `EZZ`, then `FAA` and on.
fn extension(first: &str, number: u64) -> Option<String> {
    let family = first.strip_suffix("01")?;
    let Some(beyond) = number.checked_sub(100) else { return Some(format!("{family}{number:02}")) };
    let (&carry, fixed) = family.as_bytes().split_last()?;
    let a = if family.starts_with(char::is_lowercase) { b'a' } else { b'A' };
    let carry = (carry.checked_add(u8::try_from(beyond / (26 * 26)).ok()?)).filter(|next| {
        next.is_ascii_alphabetic() && next.is_ascii_lowercase() == carry.is_ascii_lowercase()
    })?;
    let letters = [carry, a + (beyond / 26 % 26) as u8, a + (beyond % 26) as u8];
    String::from_utf8([fixed, &letters].concat()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extensions_go_from_digits_to_letters() {
        for (first, number, expected) in [
            ("E01", 99, Some("E99")),
            ("E01", 100, Some("EAA")),
            ("E01", 126, Some("EBA")),
            ("E01", 776, Some("FAA")),
            ("E01", 14_971, Some("ZZZ")),
            ("E01", 14_972, None),
            ("s01", 101, Some("sab")),
            ("Ex01", 2, Some("Ex02")),
            ("Ex01", 776, Some("EyAA")),
            ("img", 2, None),
        ] {
            assert_eq!(extension(first, number).as_deref(), expected);
        }
    }
}

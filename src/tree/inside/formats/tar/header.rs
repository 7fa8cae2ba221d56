//! The block that precedes each member, as v7, POSIX and GNU tar write it.

use std::io;
use std::ops::Range;

use crate::source::kit::{checksum, damaged, until_nul};
use crate::sys::Timestamp;
use crate::tree::entry::StoredMetadata;

pub const BLOCK: usize = 512;
const CHECKSUM: Range<usize> = 148..156;

pub struct TarHeader(pub [u8; BLOCK]);

impl TarHeader {
    /// Some old programs summed the bytes as signed.
    pub fn is_sound(&self) -> bool {
        let sum = |value: fn(u8) -> i32| {
            let sum_of = |bytes: &[u8]| bytes.iter().map(|&byte| value(byte)).sum::<i32>();
            i64::from(sum_of(&self.0) - sum_of(&self.0[CHECKSUM]) + 8 * i32::from(b' '))
        };
        number(&self.0[CHECKSUM]).is_some_and(|stored| {
            stored > 0
                && (checksum::agrees(sum(i32::from), stored)
                    || stored == sum(|byte| (byte as i8).into()))
        })
    }

    pub fn is_posix(&self) -> bool {
        self.0[257..].starts_with(b"ustar\0")
    }

    pub fn is_gnu(&self) -> bool {
        self.0[257..].starts_with(b"ustar  \0")
    }

    pub fn kind(&self) -> u8 {
        self.0[156]
    }

    pub fn size(&self) -> io::Result<u64> {
        length(&self.0[124..136])
    }

    pub fn path(&self) -> Vec<u8> {
        match (until_nul(&self.0[345..500]), until_nul(&self.0[..100])) {
            (prefix @ [_, ..], name) if self.is_posix() => [prefix, b"/", name].concat(),
            (_, name) => name.into(),
        }
    }

    pub fn link_target(&self) -> &[u8] {
        until_nul(&self.0[157..257])
    }

    pub fn metadata(&self) -> StoredMetadata {
        let field = |at: usize| u32::try_from(number(&self.0[at..at + 8])?).ok();
        StoredMetadata {
            modified: number(&self.0[136..148])
                .map(|seconds| Timestamp { seconds, nanoseconds: 0 }),
            mode: field(100).map(|mode| mode & 0o7777),
            owner: field(108).zip(field(116)),
            ..Default::default()
        }
    }
}

pub fn length(field: &[u8]) -> io::Result<u64> {
    let length = number(field).and_then(|number| number.try_into().ok());
    length.ok_or_else(|| damaged("a header gives a size that is not a number"))
}

/// A field of up to 12 bytes: octal digits or, after a set top bit, a two's complement number.
fn number(field: &[u8]) -> Option<i64> {
    if let [first @ 0x80..=0xff, rest @ ..] = field {
        let top = i128::from((first << 1) as i8 >> 1);
        return rest.iter().fold(top, |sum, &byte| sum << 8 | i128::from(byte)).try_into().ok();
    }
    until_nul(field).trim_ascii().iter().try_fold(0, |sum, digit| {
        matches!(digit, b'0'..=b'7').then(|| sum << 3 | i64::from(digit - b'0'))
    })
}

#[cfg(test)]
mod tests {
    use super::number;

    #[test]
    fn numbers_are_octal_or_base_256() {
        assert_eq!(number(b"  644 \0\0"), Some(0o644));
        assert_eq!(number(b"777777777777"), Some((1 << 36) - 1));
        assert_eq!(number(b"\x80\0\0\0\0\0\0\x02\0\0\0\x01"), Some((2 << 32) + 1));
        assert_eq!(number(&[0xff; 12]), Some(-1));
        assert_eq!(number(b"\x80\x01\0\0\0\0\0\0\0\0\0\0"), None);
        assert_eq!(number(b"0000089\0"), None);
    }
}

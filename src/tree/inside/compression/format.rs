//! Tells the compressors apart.

use std::io;

use crate::source::Medium;
use crate::source::kit::{Le, damaged};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamCompression {
    Gzip,
    Bzip2,
    Xz,
    Zstd,
    Lz4,
    Lzip,
    Lzma,
}

impl StreamCompression {
    pub fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            [0x1f, 0x8b, 8, 0..32, ..] => Self::Gzip,
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', b'&', ..] => Self::Bzip2,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [0x04, 0x22, 0x4d, 0x18, ..] | [0x02, 0x21, 0x4c, 0x18, ..] => Self::Lz4,
            [b'L', b'Z', b'I', b'P', 1, ..] => Self::Lzip,
            _ if is_lzma(head) => Self::Lzma,
            _ => return None,
        })
    }

    /// Fails if the medium is not compressed.
    pub fn on(medium: &Medium) -> io::Result<Self> {
        Self::of(&medium.up_to(0, 16)?).ok_or_else(|| damaged("it is not compressed"))
    }

    /// What a compressed file's name would be once it is unpacked.
    pub fn plain_name(name: &[u8]) -> &[u8] {
        const ENDINGS: [&str; 7] = [".gz", ".bz2", ".xz", ".zst", ".lz4", ".lz", ".lzma"];
        let (stem, ending) = name.split_at(memchr::memrchr(b'.', name).unwrap_or(0));
        let is_known = ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known.as_bytes()));
        if is_known && !matches!(stem, b"" | b"." | b"..") { stem } else { name }
    }
}

/// It has no magic number. Every common encoder writes these properties, a dictionary of 2^n or
/// 3 * 2^n bytes, the size if it is known, and a zero.
fn is_lzma(head: &[u8]) -> bool {
    let (dictionary, size) = (Le(head).u32(1), Le(head).u64(5));
    matches!(head, [0x5d, _, _, _, _, _, _, _, _, _, _, _, _, 0, ..])
        && dictionary >= 4096
        && matches!(dictionary >> dictionary.trailing_zeros(), 1 | 3)
        && (size == u64::MAX || (1..1 << 38).contains(&size))
}

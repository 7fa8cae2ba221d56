//! Holds a member of an archive to the 32-bit checksum that the archive has for it.

use std::io::{self, Read};

use crate::source::kit::{checksum, damaged};
use crate::source::{Decoded, Medium};
use crate::tree::inside::member::MemberContent;

/// Continues a checksum that began as 0.
pub type Update = fn(u32, &[u8]) -> u32;

pub fn crc32(so_far: u32, bytes: &[u8]) -> u32 {
    let mut crc = crc32fast::Hasher::new_with_initial(so_far);
    crc.update(bytes);
    crc.finalize()
}

/// A file of `size` bytes that lies at `offset` as it is.
pub fn content(offset: u64, size: u64, update: Update, expected: u32) -> MemberContent {
    MemberContent::encoded(size, Some(offset), move |medium: &Medium| {
        let bytes = medium.part(offset, size).reader();
        Ok(Decoded::boxed(Checked { bytes, left: size, sum: 0, update, expected }))
    })
}

struct Checked<R> {
    bytes: R,
    left: u64,
    sum: u32,
    update: Update,
    expected: u32,
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        self.sum = (self.update)(self.sum, &buffer[..length]);
        self.left -= length as u64;
        match self.left {
            1.. if length == 0 && !buffer.is_empty() => {
                Err(damaged("the archive is cut short within this file"))
            }
            0 if !checksum::agrees(self.sum, self.expected) => {
                Err(damaged("it does not match its checksum in the archive"))
            }
            _ => Ok(length),
        }
    }
}

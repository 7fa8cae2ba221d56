//! Steps through an archive, reading its headers and passing over its files.

use std::io;

use super::header::BLOCK;
use crate::source::kit::{damaged, refused};
use crate::source::{Medium, Source};

pub const LARGEST_EXTENSION: u64 = 16 << 20;

pub struct TarBlocks {
    pub medium: Medium,
    pub offset: u64,
    /// Bytes that were read ahead, and where they begin.
    ahead: Vec<u8>,
    ahead_at: u64,
    /// How many more bytes may be read. The limits on members do not count headers and padding.
    allowed: u64,
}

impl TarBlocks {
    pub fn new(medium: Medium, packed_size: u64) -> Self {
        let allowed = packed_size.saturating_mul(2000).saturating_add(256 << 20);
        Self { medium, offset: 0, ahead: Vec::new(), ahead_at: 0, allowed }
    }

    /// `None` at the end of the medium. A last block that is short counts only if it is not zeros,
    /// and is an error unless the archive `has_ended`.
    pub fn next_block(&mut self, has_ended: bool) -> io::Result<Option<[u8; BLOCK]>> {
        self.spend(BLOCK as u64)?;
        let distance = self.offset - self.ahead_at;
        if distance.saturating_add(BLOCK as u64) > self.ahead.len() as u64 {
            // Among small files, one read brings many headers. Among large ones it would be wasted.
            let is_near = distance <= (self.ahead.len() + 4 * BLOCK) as u64;
            let length = if is_near { (2 * self.ahead.len()).min(64 << 10) } else { 0 };
            self.ahead = (self.medium.up_to(self.offset, length.max(3 * BLOCK)))
                .or_else(|_| self.medium.up_to(self.offset, BLOCK))?;
            self.ahead_at = self.offset;
        }
        let rest = &self.ahead[(self.offset - self.ahead_at) as usize..];
        match rest.first_chunk() {
            Some(&block) => {
                self.offset += BLOCK as u64;
                Ok(Some(block))
            }
            None if rest.iter().all(|&byte| byte == 0) => Ok(None),
            None if has_ended => {
                self.offset += BLOCK as u64;
                Ok(Some(std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0))))
            }
            None => Err(damaged("it ends in part of a block; is it cut short?")),
        }
    }

    pub fn required_block(&mut self) -> io::Result<[u8; BLOCK]> {
        self.next_block(false)?.ok_or_else(|| damaged("it is cut short within a header"))
    }

    /// The data of an extended header.
    pub fn bytes(&mut self, length: u64) -> io::Result<Vec<u8>> {
        if length > LARGEST_EXTENSION {
            return Err(refused("an extended header is larger than 16 MiB"));
        }
        let mut bytes = Vec::new();
        while bytes.len() < length as usize {
            bytes.extend(self.required_block()?);
        }
        bytes.truncate(length as usize);
        Ok(bytes)
    }

    /// Passes over a file's bytes, which its entry in the catalogue accounts for.
    pub fn skip_file(&mut self, length: u64) {
        let padded = length.checked_next_multiple_of(BLOCK as u64);
        self.offset = self.offset.saturating_add(padded.unwrap_or(u64::MAX));
    }

    /// Passes over bytes that are no file's.
    pub fn skip(&mut self, length: u64) -> io::Result<()> {
        if !self.medium.is_seekable() {
            self.spend(length)?;
        }
        self.skip_file(length);
        Ok(())
    }

    fn spend(&mut self, length: u64) -> io::Result<()> {
        let problem = "its headers and padding expand beyond 256 MiB and 2,000 times its size";
        let left = self.allowed.checked_sub(length);
        self.allowed = left.ok_or_else(|| refused(format!("{problem}; is it a bomb?")))?;
        Ok(())
    }
}

//! A regular file read through a map.

use std::fs::File;
use std::io;

use super::read::{Source, fill, require_unchanged};
use crate::sys::{self, Mapping, Stat};

/// Mapped pages count as the process's memory until they are released.
const RELEASE_STRIDE: usize = 2 << 20;

pub struct MappedSource {
    mapping: Mapping,
    file: File,
    before: Stat,
}

impl MappedSource {
    pub fn new(mapping: Mapping, file: File, before: Stat) -> Self {
        Self { mapping, file, before }
    }

    fn read_some(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let start = usize::try_from(offset).unwrap_or(usize::MAX);
        let Some(rest @ [_, ..]) = self.mapping.get(start..) else {
            // The file may hold more than its size says.
            return sys::read_at(&self.file, offset, buffer);
        };
        let length = rest.len().min(buffer.len());
        buffer[..length].copy_from_slice(&rest[..length]);
        let (from, to) = (start / RELEASE_STRIDE, (start + length) / RELEASE_STRIDE);
        if to > from {
            self.mapping.release(from * RELEASE_STRIDE, (to - from) * RELEASE_STRIDE);
        }
        if !self.mapping.is_intact() {
            require_unchanged(&self.file, &self.before)?;
            return Err(io::Error::other("part of the mapped file could not be read"));
        }
        Ok(length)
    }
}

impl Source for MappedSource {
    fn size(&self) -> Option<u64> {
        Some(self.before.size)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        fill(buffer, |done, rest| self.read_some(offset + done, rest))
    }

    fn finish(&self) -> io::Result<()> {
        require_unchanged(&self.file, &self.before)
    }
}

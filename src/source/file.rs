//! Regular files and block devices, read by offset.

use std::fs::File;
use std::io;
use std::sync::Arc;

use super::direct::{AheadRead, DirectAhead, DirectPool, LentBlock};
use super::read::{ReadOptions, Source, fill, require_unchanged};
use crate::sys::{self, Mapping, Stat};

/// Eviction trails this far behind the reads, clear of those that other workers have under way.
const EVICTION_STRIDE: u64 = 64 << 20;
/// Mapped pages count as the process's memory, so they are released this many bytes at a time.
const RELEASE_STRIDE: usize = 2 << 20;

pub struct FileSource {
    file: Arc<File>,
    ahead: Option<DirectAhead>,
    mapping: Option<Mapping>,
    size: Option<u64>,
    /// A device has none: its times say nothing about its content.
    before: Option<Stat>,
    has_holes: bool,
    access: ReadOptions,
}

impl FileSource {
    pub fn regular(file: File, stat: Stat, access: ReadOptions) -> Self {
        let has_holes = access.skip_holes && stat.allocated < stat.size;
        let mapping = (access.map && !access.uncached).then(|| Mapping::of(&file).ok()).flatten();
        let (size, before) = (Some(stat.size), Some(stat));
        Self { file: file.into(), ahead: None, mapping, size, before, has_holes, access }
    }

    pub fn device(file: File, access: ReadOptions) -> io::Result<Self> {
        let size = sys::device_size(&file);
        if size.is_none() && sys::read_at(&file, 0, &mut [0; 4096])? == 0 {
            return Err(io::Error::other("the device has no bytes; is there a medium in it?"));
        }
        let (file, has_holes) = (file.into(), false);
        Ok(Self { file, ahead: None, mapping: None, size, before: None, has_holes, access })
    }

    /// Has `pool` read the file ahead of those who ask for its bytes.
    pub fn read_ahead(self, pool: &Arc<DirectPool>, first: LentBlock) -> Self {
        let ahead = DirectAhead::start(pool, first, &self.file, self.size.unwrap_or(0));
        Self { ahead: Some(ahead), ..self }
    }

    /// One read, or one stretch of a hole.
    fn read_some(&self, offset: u64, mut buffer: &mut [u8]) -> io::Result<usize> {
        match self.ahead.as_ref().map(|ahead| ahead.read(offset, buffer)) {
            Some(AheadRead::Copied(length)) => return Ok(length),
            Some(AheadRead::Missed(length)) => buffer = &mut buffer[..length],
            None => {}
        }
        if let (None, Some(size)) = (self.before, self.size) {
            // Windows fails a read that passes the end of a drive.
            let length = size.saturating_sub(offset).min(buffer.len() as u64) as usize;
            if length == 0 {
                return Ok(0);
            }
            return match sys::read_at(&self.file, offset, &mut buffer[..length])? {
                // An unplugged drive reads as if it had ended.
                0 => {
                    Err(io::Error::other("the device ended before its size; was it disconnected?"))
                }
                length => Ok(length),
            };
        }
        // Beyond its mapping, a file may still hold more than its size says.
        if let Some(mapping) = self.mapping.as_ref().filter(|it| offset < it.len() as u64) {
            let start = offset as usize;
            let length = buffer.len().min(mapping.len() - start);
            buffer[..length].copy_from_slice(&mapping[start..][..length]);
            let (from, to) = (start / RELEASE_STRIDE, (start + length) / RELEASE_STRIDE);
            if to > from {
                mapping.release(from * RELEASE_STRIDE, (to - from) * RELEASE_STRIDE);
            }
            if !mapping.is_intact() {
                self.finish()?;
                return Err(io::Error::other("part of the mapped file could not be read"));
            }
            return Ok(length);
        }
        if !self.has_holes {
            return sys::read_at(&self.file, offset, buffer);
        }
        let zeros = self.zeros_at(offset)?.min(buffer.len() as u64) as usize;
        if zeros > 0 {
            buffer[..zeros].fill(0);
            return Ok(zeros);
        }
        let data = (sys::next_hole(&self.file, offset) - offset).min(buffer.len() as u64);
        sys::read_at(&self.file, offset, &mut buffer[..data as usize])
    }
}

impl Source for FileSource {
    fn size(&self) -> Option<u64> {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let stride = offset / EVICTION_STRIDE;
        if self.access.evict
            && stride > 0
            && (offset + buffer.len() as u64) / EVICTION_STRIDE > stride
        {
            sys::evict(&self.file, (stride - 1) * EVICTION_STRIDE, EVICTION_STRIDE);
        }
        // On a local disk, a read that stops at exactly the file's size has met the end.
        let end = self.before.filter(|it| sys::has_true_sizes(it.id.device)).map(|it| it.size);
        fill(buffer, |done, rest| match offset + done {
            at if done > 0 && Some(at) == end => Ok(0),
            at => self.read_some(at, rest),
        })
    }

    fn zeros_at(&self, offset: u64) -> io::Result<u64> {
        Ok(match self.size {
            Some(size) if self.has_holes && offset < size => {
                sys::next_data(&self.file, offset).min(size) - offset
            }
            _ => 0,
        })
    }

    fn finish(&self) -> io::Result<()> {
        if self.access.evict {
            sys::evict(&self.file, 0, 0);
        }
        self.before.iter().try_for_each(|before| require_unchanged(&self.file, before, self.access))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_device_must_reach_its_size() {
        let disk = tempfile::tempfile().unwrap();
        let attach = || FileSource::device(disk.try_clone().unwrap(), ReadOptions::default());
        assert!(attach().is_err_and(|error| error.to_string().contains("no bytes")));
        disk.set_len(8192).unwrap();
        let device = attach().unwrap();
        assert_eq!(device.read_at(0, &mut [0; 9000]).unwrap(), 8192);
        disk.set_len(4096).unwrap();
        let error = device.read_at(0, &mut [0; 9000]).unwrap_err();
        assert!(error.to_string().contains("ended before"));
    }
}

//! Keeps a nested container that cannot seek, such as a compressed one, where it can.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;

use crate::source::{Medium, Source, fill};
use crate::sys;

/// One temporary file for all that is nested in a container. It has no name, so nothing is left.
#[derive(Default)]
pub struct Spool {
    file: Option<Arc<SpoolFile>>,
    length: u64,
}

struct SpoolFile(File);

impl Spool {
    /// Copies `bytes` to their end. What came before an error is still returned.
    pub fn keep(&mut self, mut bytes: impl Read) -> io::Result<(Medium, io::Result<u64>)> {
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(Arc::new(SpoolFile(tempfile::tempfile()?))),
        };
        // On Windows, reading moves the position.
        io::Seek::seek(&mut &file.0, io::SeekFrom::Start(self.length))?;
        let copied = io::copy(&mut bytes, &mut &file.0);
        let start = std::mem::replace(&mut self.length, file.0.metadata()?.len());
        Ok((Medium::new(file.clone(), self.length).part(start, u64::MAX), copied))
    }

    pub fn len(&self) -> u64 {
        self.length
    }

    /// Gives back the space of the latest copies, which must be out of use.
    pub fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.length = length;
        self.file.as_ref().map_or(Ok(()), |file| file.0.set_len(length))
    }
}

impl Source for SpoolFile {
    fn size(&self) -> Option<u64> {
        None
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        fill(buffer, |done, rest| sys::read_at(&self.0, offset + done, rest))
    }
}

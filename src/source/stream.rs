//! What can only be read from start to end: pipes, terminals, tapes and standard input.

use std::fs::File;
use std::io::{self, ErrorKind::WouldBlock, Read};
use std::time::Duration;

use super::read::{ReadOptions, Source, fill, require_unchanged};
use crate::sys::{self, Stat};

/// A script may start a pipe's writer just after it starts us.
const WAIT_FOR_WRITER: Duration = Duration::from_secs(2);

pub struct StreamSource {
    file: File,
    before: Option<Stat>,
    access: ReadOptions,
    /// Read while finding out whether a pipe has a writer.
    first_byte: Option<u8>,
}

impl StreamSource {
    pub fn new(file: File, before: Option<Stat>, access: ReadOptions) -> Self {
        if before.is_none() {
            sys::widen_pipe(&file);
        }
        Self { file, before, access, first_byte: None }
    }

    /// Refuses a pipe that nobody writes to, which would otherwise read as empty or hang.
    pub fn named_pipe(file: File) -> io::Result<Self> {
        let mut first_byte = None;
        if !sys::await_input(&file, Some(WAIT_FOR_WRITER))? {
            let mut byte = [0];
            match (&file).read(&mut byte) {
                Ok(0) => return Err(io::Error::other("nothing is writing to this named pipe")),
                Ok(_) => first_byte = Some(byte[0]),
                Err(error) if error.kind() == WouldBlock => {}
                Err(error) => return Err(error),
            }
        }
        sys::make_blocking(&file)?;
        Ok(Self { first_byte, ..Self::new(file, None, ReadOptions::default()) })
    }

    fn read_some(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        if let (0, Some(byte)) = (offset, self.first_byte) {
            buffer[0] = byte;
            return Ok(1);
        }
        loop {
            match (&self.file).read(buffer) {
                // Whoever else holds our standard input may have made it non-blocking.
                Err(error) if error.kind() == WouldBlock && self.before.is_none() => {
                    sys::await_input(&self.file, None)?;
                }
                result => return result,
            }
        }
    }
}

impl Source for StreamSource {
    fn size(&self) -> Option<u64> {
        self.before.map(|stat| stat.size)
    }

    fn is_seekable(&self) -> bool {
        false
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        fill(buffer, |done, rest| self.read_some(offset + done, rest))
    }

    fn finish(&self) -> io::Result<()> {
        self.before
            .as_ref()
            .map_or(Ok(()), |before| require_unchanged(&self.file, before, self.access))
    }
}

//! What can only be read from start to end: pipes, terminals, tapes and standard input.

use std::fs::File;
use std::io::{self, ErrorKind::WouldBlock, Read};
use std::sync::Arc;
use std::time::Duration;

use super::peeked::Peeked;
use super::read::{ReadOptions, Source, fill, require_unchanged};
use crate::sys::{self, Stat};

/// A script may start a pipe's writer just after it starts us.
const WAIT_FOR_WRITER: Duration = Duration::from_secs(2);

pub struct StreamSource {
    file: File,
    before: Option<Stat>,
    access: ReadOptions,
}

impl StreamSource {
    pub fn new(file: File, before: Option<Stat>, access: ReadOptions) -> Self {
        if before.is_none() {
            sys::widen_pipe(&file);
        }
        Self { file, before, access }
    }

    /// Refuses a pipe that nobody writes to, which would otherwise read as empty or hang.
    pub fn named_pipe(file: File) -> io::Result<Peeked> {
        let (mut byte, mut found) = ([0], 0);
        if !sys::await_input(&file, Some(WAIT_FOR_WRITER))? {
            match (&file).read(&mut byte) {
                Ok(0) => return Err(io::Error::other("nothing is writing to this named pipe")),
                Err(error) if error.kind() == WouldBlock => {}
                read => found = read?,
            }
        }
        sys::make_blocking(&file)?;
        let source = Arc::new(Self::new(file, None, ReadOptions::default()));
        Ok(Peeked { start: byte[..found].into(), has_ended: false, source })
    }

    fn read_some(&self, buffer: &mut [u8]) -> io::Result<usize> {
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

    fn read_at(&self, _offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        fill(buffer, |_, rest| self.read_some(rest))
    }

    fn finish(&self) -> io::Result<()> {
        self.before.iter().try_for_each(|before| require_unchanged(&self.file, before, self.access))
    }
}

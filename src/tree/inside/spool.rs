//! Keeps a container that cannot seek, such as a compressed one, where it can.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use crate::core::error::describe;
use crate::core::names;
use crate::source::volume::TemporaryKey;
use crate::source::{Medium, Source, fill};
use crate::sys;

const CHUNK: usize = 64 << 10;
static ZEROS: [u8; CHUNK] = [0; CHUNK];

/// One temporary file for all that is nested in a container. It has no name, so nothing is left.
#[derive(Default)]
pub struct Spool {
    file: Option<Arc<SpoolFile>>,
    length: u64,
    /// Set once a volume has been unlocked. From then on, each copy is encrypted.
    pub is_secret: bool,
}

struct SpoolFile(File);

impl Spool {
    /// Copies `bytes` to their end, and leaves holes for their zeros. Fails if it cannot write. The
    /// inner error is that of `bytes`, and what came before it is still kept.
    pub fn keep(&mut self, bytes: impl Read) -> io::Result<(Medium, io::Result<()>)> {
        if !self.is_secret {
            return self.write(bytes);
        }
        let key = TemporaryKey::random()?;
        let (stored, read) = self.write(key.encrypting(bytes))?;
        Ok((key.decrypting(stored), read))
    }

    fn write(&mut self, mut bytes: impl Read) -> io::Result<(Medium, io::Result<()>)> {
        let unwritten = |error| {
            let folder = names::shown(&std::env::temp_dir()).into_owned();
            let advice = "set TMPDIR to a folder with room for it";
            io::Error::other(format!("cannot copy it to {folder}: {}; {advice}", describe(&error)))
        };
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(Arc::new(SpoolFile(tempfile::tempfile().map_err(unwritten)?))),
        };
        let (mut buffer, mut end) = (vec![0; CHUNK], self.length);
        let read = loop {
            let mut length = 0;
            let read = fill(&mut buffer, |_, rest| bytes.read(rest).inspect(|it| length += it));
            if buffer[..length] != ZEROS[..length] {
                let written = (&file.0)
                    .seek(SeekFrom::Start(end))
                    .and_then(|_| (&file.0).write_all(&buffer[..length]));
                // What was written must not show through the holes of the next copy.
                written.inspect_err(|_| _ = file.0.set_len(self.length)).map_err(unwritten)?;
            }
            end += length as u64;
            if length < CHUNK {
                break read.map(drop);
            }
        };
        file.0.set_len(end).map_err(unwritten)?;
        let start = std::mem::replace(&mut self.length, end);
        Ok((Medium::new(file.clone(), end).part(start, u64::MAX), read))
    }

    /// As [`keep`](Self::keep), for bytes that are of use only whole.
    pub fn keep_whole(&mut self, bytes: impl Read) -> io::Result<Medium> {
        self.keep(bytes).and_then(|(kept, read)| read.map(|()| kept))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_copy_reads_back_and_is_not_in_its_file() {
        let text = b"a secret ".repeat(20_000);
        let mut spool = Spool { is_secret: true, ..Spool::default() };
        let copies = [(); 2].map(|()| spool.keep(&text[..]).unwrap().0);
        assert!(copies.iter().all(|copy| copy.bytes(70_001, 999).unwrap() == text[70_001..71_000]));
        let stored = Medium::new(spool.file.unwrap(), spool.length).bytes(0, spool.length).unwrap();
        assert_eq!(memchr::memmem::find(&stored, b"secret"), None);
        assert!(stored[..text.len()] != stored[text.len()..]);
    }
}

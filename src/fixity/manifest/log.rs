//! The sidecars that only grow: a first line, then lines of text that each begin with their CRC.
//!
//! Audits and updates may run at once, so each holds the file's lock only while it reads or writes.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::frames::resembles;
use super::lock::open_locked;
use super::sidecars::{in_the_way, keep_as_private, sidecar};
use crate::core::atomic::{self, Replacement};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::sys;

/// Longer than any real line, so that a damaged file cannot exhaust memory.
const MAX_LINE: u64 = 8 << 20;

/// Lines that are ready to be appended.
#[derive(Default)]
pub struct LogLines(Vec<u8>);

impl LogLines {
    /// `head` must hold no backslash. `rest` follows it, and may hold any bytes.
    pub fn push(&mut self, time: Timestamp, head: fmt::Arguments, rest: &[u8]) {
        let start = self.0.len();
        _ = write!(self.0, "00000000 {time:.6} {head}");
        names::escape_into(&mut self.0, rest);
        let (crc, text) = self.0[start..].split_at_mut(9);
        _ = const_hex::encode_to_slice(crc32fast::hash(text).to_be_bytes(), &mut crc[..8]);
        self.0.push(b'\n');
    }

    pub fn as_slice(&self) -> &[u8] {
        &self.0
    }
}

/// The present, as exactly as a line can give it.
pub fn now() -> Timestamp {
    Timestamp::from_microsecond(Timestamp::now().as_microsecond()).unwrap_or_default()
}

/// A line's time and the text after it. `None` if the line is damaged.
pub type LogLine<'a> = Option<(Timestamp, &'a [u8])>;

/// Takes the text up to the next space off the front of `text`.
pub fn word<'a>(text: &mut &'a [u8]) -> Option<&'a str> {
    let end = memchr::memchr(b' ', text)?;
    str::from_utf8(&text.split_off(..=end)?[..end]).ok()
}

#[derive(Clone, Default)]
pub struct LogFile {
    pub path: PathBuf,
    manifest: PathBuf,
    header: String,
}

impl LogFile {
    pub fn beside(manifest: &Path, suffix: &str) -> Self {
        let header = format!("deepsum {} 1\n", &suffix[1..]);
        Self { path: sidecar(manifest, suffix), manifest: manifest.into(), header }
    }

    /// Gives every line in turn. A file that does not exist has none.
    pub fn read(&self, each: impl FnMut(LogLine)) -> Result<()> {
        match self.path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            Ok(found) if !found.is_file() => return Err(in_the_way(&self.path)),
            _ => {}
        }
        let file = File::open(&self.path).map_err(Error::at(&self.path))?;
        // Where there are no locks, a line that is being written merely looks damaged.
        _ = file.lock_shared();
        self.replay(&file, each)
    }

    fn replay(&self, file: &File, each: impl FnMut(LogLine)) -> Result<()> {
        self.check_header(file)?;
        let input = BufReader::with_capacity(256 << 10, file);
        read_lines(input, self.header.as_bytes(), each).map_err(Error::at(&self.path))
    }

    /// Refuses someone else's file, and a later version. Leaves the position at the start.
    fn check_header(&self, mut file: &File) -> Result<()> {
        let (mut start, header) = (Vec::new(), self.header.as_bytes());
        let read = file.take(header.len() as u64).read_to_end(&mut start);
        read.and_then(|_| file.rewind()).map_err(Error::at(&self.path))?;
        match start.strip_prefix(&header[..header.len() - 2]) {
            Some([b'2'..=b'9', b'\n']) => {
                Err(Error::damaged(&self.path, None, "a newer deepsum wrote it; use that one"))
            }
            _ if resembles(&start, header) => Ok(()),
            _ => Err(in_the_way(&self.path)),
        }
    }

    fn lock(&self) -> Result<File> {
        if self.path.is_symlink() {
            return Err(in_the_way(&self.path));
        }
        open_locked(&self.path, true).map_err(Error::at(&self.path))
    }

    /// Adds `lines`, all or none, and empties them. With `syncs`, they outlast a power cut.
    pub fn append(&self, lines: &mut LogLines, syncs: bool) -> Result<()> {
        if lines.0.is_empty() {
            return Ok(());
        }
        let mut file = &self.lock()?;
        self.check_header(file)?;
        keep_as_private(&self.manifest, file);
        let length = file.metadata().map_err(Error::at(&self.path))?.len();
        let mut write = || {
            let mut last = [0];
            if length == 0 {
                file.write_all(self.header.as_bytes())?;
            } else {
                file.seek(SeekFrom::End(-1))?;
                file.read_exact(&mut last)?;
                // A torn line must not spoil the next.
                file.write_all(if last == *b"\n" { b"" } else { b"\n" })?;
            }
            file.write_all(&lines.0)?;
            if length == 0 {
                _ = sys::sync_folder(atomic::folder_of(&self.path));
            }
            if syncs { sys::sync(file) } else { Ok(()) }
        };
        write().inspect_err(|_| _ = file.set_len(length)).map_err(Error::at(&self.path))?;
        lines.0.clear();
        Ok(())
    }

    /// Reads every line into `state`, and replaces the file if `shorter` then gives new lines for
    /// it. Nothing can be appended in between, except on Windows, where such a line may be lost.
    pub fn compact<'a, S, Parts: Iterator<Item = LogLines>>(
        &self,
        state: &'a mut S,
        mut each: impl FnMut(&mut S, LogLine),
        shorter: impl FnOnce(&'a S) -> Option<Parts>,
    ) -> Result<()> {
        let file = self.lock()?;
        self.replay(&file, |line| each(state, line))?;
        let Some(parts) = shorter(state) else { return Ok(()) };
        atomic::remove_drafts(&self.path);
        let replacement = Replacement::begin(&self.path)?;
        for part in [LogLines(self.header.clone().into())].into_iter().chain(parts) {
            replacement.file().write_all(&part.0).map_err(Error::at(&self.path))?;
        }
        // Windows replaces an open file only on some file systems.
        #[cfg(windows)]
        drop(file);
        replacement.commit()
    }
}

pub(super) fn read_lines(
    mut input: impl BufRead,
    header: &[u8],
    mut each: impl FnMut(LogLine),
) -> io::Result<()> {
    let mut line = Vec::new();
    input.by_ref().take(MAX_LINE).read_until(b'\n', &mut line)?;
    if line.trim_ascii_end() != header.trim_ascii_end() {
        each(None);
    }
    loop {
        line.clear();
        if input.by_ref().take(MAX_LINE).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        each(parse(&mut line));
    }
}

fn parse(line: &mut Vec<u8>) -> LogLine<'_> {
    line.pop_if(|last| *last == b'\n');
    line.pop_if(|last| *last == b'\r');
    let crc = u32::from_be_bytes(const_hex::decode_to_array(line.get(..8)?).ok()?);
    if crc32fast::hash(line.get(9..)?) != crc {
        return None;
    }
    if memchr::memchr(b'\\', line).is_some() {
        *line = names::unescape(line)?;
    }
    let mut text = line.get(9..)?;
    Some((word(&mut text)?.parse().ok()?, text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_byte_is_noticed_and_invents_no_line() {
        let texts: [&[u8]; 3] = [b"plain", b"a\nb\\n\r", b"\xff"];
        let mut lines = LogLines(b"header\n".into());
        texts.iter().for_each(|text| lines.push(now(), format_args!(""), text));
        let read = |bytes: &[u8]| {
            let mut found = Vec::new();
            let each = |line: LogLine| found.push(line.map(|(_, text)| text.to_vec()));
            read_lines(bytes, b"header\n", each).map(|()| found).unwrap()
        };
        let whole = read(&lines.0);
        assert_eq!(whole, texts.map(|text| Some(text.to_vec())));
        for at in 0..lines.0.len() {
            let mut damaged = lines.0.clone();
            damaged[at] ^= 0x80;
            let found = read(&damaged);
            assert!(found == whole || found.contains(&None), "{at}");
            assert!(found.iter().all(|line| line.is_none() || whole.contains(line)), "{at}");
        }
    }
}

//! Where results go: standard output, or a file that is replaced once they are complete.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use super::{Part, Spelling, Tone, csv, screen};
use crate::core::atomic::{self, Replacement};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::sys::{self, Kind};

/// Lines are sent on once this many bytes of them wait.
const BATCH: usize = 64 << 10;

/// Buffers whole lines. Only [`finish`](Self::finish) can say that they were all written.
pub struct Output {
    /// Whether status words get colours.
    pub is_coloured: bool,
    buffer: Vec<u8>,
    /// `None` once finished.
    destination: Option<Destination>,
    is_terminal: bool,
    own_files: Vec<OwnFile>,
}

enum Destination {
    Stdout(File),
    Named(Replacement),
}

impl Output {
    pub fn stdout() -> Result<Self> {
        Ok(Self::new(Destination::Stdout(sys::stdout_file().map_err(Error::Output)?)))
    }

    /// Replaces `target` at [`finish`](Self::finish), and otherwise leaves it as it was.
    pub fn replacing(target: &Path) -> Result<Self> {
        let mut output = Self::new(Destination::Named(Replacement::begin(target)?));
        let others = atomic::drafts_of(target).chain([target.into()]);
        output.own_files.extend(others.filter_map(|path| OwnFile::at(&path)));
        Ok(output)
    }

    /// To the file, if one was named.
    pub fn to(target: Option<&Path>) -> Result<Self> {
        target.map_or_else(Self::stdout, Self::replacing)
    }

    fn new(destination: Destination) -> Self {
        let stat = sys::stat_open(destination.file()).ok().filter(|stat| stat.kind == Kind::File);
        Self {
            is_coloured: false,
            buffer: Vec::with_capacity(BATCH),
            is_terminal: stat.is_none() && destination.file().is_terminal(),
            own_files: stat.iter().map(|stat| OwnFile::being_written(stat.id)).collect(),
            destination: Some(destination),
        }
    }

    #[cfg(feature = "cli")]
    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// The file that is to be replaced, unless this is standard output.
    pub fn target(&self) -> Option<&Path> {
        match &self.destination {
            Some(Destination::Named(replacement)) => Some(replacement.target()),
            _ => None,
        }
    }

    /// The files being written or replaced, which a walk must skip.
    pub fn own_files(&self) -> &[OwnFile] {
        &self.own_files
    }

    /// Where to append a line, before [`end_line`](Self::end_line). Earlier lines may be there too.
    pub fn line(&mut self) -> &mut Vec<u8> {
        &mut self.buffer
    }

    pub fn end_line(&mut self) -> Result<()> {
        self.end_with(b'\n')
    }

    pub fn end_with(&mut self, terminator: u8) -> Result<()> {
        self.buffer.push(terminator);
        if self.is_terminal || self.buffer.len() >= BATCH { self.flush() } else { Ok(()) }
    }

    /// Writes a whole line of a report, with its names spelt as this destination needs.
    pub fn report(&mut self, parts: &[Part]) -> Result<()> {
        let spelling = Spelling::choose(self.is_terminal, parts.iter().filter_map(Part::name));
        spelling.mark(&mut self.buffer);
        parts.iter().for_each(|part| self.append(spelling, *part));
        self.end_line()
    }

    pub fn append(&mut self, spelling: Spelling, part: Part) {
        match part {
            Part::Status(text, tone) if self.is_coloured && tone != Tone::Plain => {
                let colour = if tone == Tone::Good { "32" } else { "1;31" };
                _ = write!(self.buffer, "\x1b[{colour}m{text}\x1b[0m");
            }
            _ => spelling.part(&mut self.buffer, part),
        }
    }

    /// Appends a name as a CSV cell.
    pub fn csv_name(&mut self, name: &[u8]) {
        let shown = self.is_terminal.then(|| names::printable(name));
        csv::cell(&mut self.buffer, shown.as_deref().map_or(name, str::as_bytes));
    }

    /// Sends on the lines that wait.
    pub fn flush(&mut self) -> Result<()> {
        let written = match &self.destination {
            Some(_) if self.buffer.is_empty() => Ok(()),
            // Only std's own handle turns UTF-8 into what a Windows console takes.
            Some(Destination::Stdout(_)) if self.is_terminal => screen::without_status(|| {
                io::stdout().write_all(&self.buffer).and_then(|()| io::stdout().flush())
            }),
            Some(destination) if self.is_terminal => {
                screen::without_status(|| destination.file().write_all(&self.buffer))
            }
            Some(destination) => destination.file().write_all(&self.buffer),
            None => Ok(()),
        };
        self.buffer.clear();
        written.map_err(|cause| match self.target() {
            Some(target) => Error::at(target)(cause),
            None => Error::Output(cause),
        })
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        match self.destination.take() {
            Some(Destination::Named(replacement)) => replacement.commit(),
            _ => Ok(()),
        }
    }
}

impl Drop for Output {
    /// A run that stops early still shows the lines that it had.
    fn drop(&mut self) {
        if matches!(self.destination, Some(Destination::Stdout(_))) {
            _ = self.flush();
        }
    }
}

impl Destination {
    fn file(&self) -> &File {
        match self {
            Self::Stdout(file) => file,
            Self::Named(replacement) => replacement.file(),
        }
    }
}

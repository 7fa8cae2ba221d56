//! hashdeep's manifests, and its lists of names.

use std::ffi::OsString;
use std::io::Write;

use super::{LineStyle, ListEvent, ListWriter, Row};
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::Algorithms;
use crate::core::text::{self, Output, Part, Spelling};
use crate::sys;

/// How the run was started, for headers to echo.
#[derive(Clone, Debug)]
pub struct CommandLine {
    /// The program, its options, then its files.
    pub words: Vec<OsString>,
}

impl CommandLine {
    /// hashdeep reads lines of up to 2047 bytes, and wraps its echo after about this many.
    const WRAP: usize = 2013;

    /// Appends the comments that follow a manifest's columns. An escaped comment is marked after
    /// its `## `, so that it stays a comment to every reader.
    pub fn append_comments(&self, header: &mut Vec<u8>, terminal: bool) {
        let mut comment = |parts: &[Part]| {
            header.extend_from_slice(b"## ");
            Spelling::choose(terminal, parts.iter().filter_map(Part::name)).parts(header, parts);
            header.push(b'\n');
        };
        let folder = std::env::current_dir().unwrap_or_default();
        comment(&[Part::Text("Invoked from: "), Part::Name(names::bytes(&folder))]);

        let mut parts = vec![Part::Text(if sys::is_root() { "#" } else { "$" })];
        let mut width = "## $ ".len();
        for word in self.words.iter().map(names::bytes) {
            parts.push(Part::Text(" "));
            width += 1;
            if width + word.len() > Self::WRAP {
                comment(&std::mem::take(&mut parts));
                width = 0;
            }
            parts.push(Part::Name(word));
            width += word.len();
        }
        comment(&parts);
        comment(&[]);
    }
}

/// `size,DIGEST...,name` under a header. As in hashdeep, no rows means no header.
pub struct HashdeepWriter {
    algorithms: Algorithms,
    style: LineStyle,
    /// Present until the header is written.
    command_line: Option<CommandLine>,
}

impl HashdeepWriter {
    pub fn new(algorithms: Algorithms, style: LineStyle, command_line: CommandLine) -> Self {
        Self { algorithms, style, command_line: Some(command_line) }
    }

    /// Writes the header, unless it has been written.
    pub fn header(&mut self, out: &mut Output) {
        if let Some(command_line) = self.command_line.take() {
            let terminal = out.is_terminal();
            _ = writeln!(out.line(), "%%%% HASHDEEP-1.0\n%%%% size,{},filename", self.algorithms);
            command_line.append_comments(out.line(), terminal);
        }
    }
}

impl ListWriter for HashdeepWriter {
    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        self.header(out);
        let spelling = self.style.begin(out, [row.name]);
        let line = out.line();
        text::number(line, row.size);
        for (column, &algorithm) in self.algorithms.iter().enumerate() {
            line.push(b',');
            row.append_digest(line, column, algorithm);
        }
        line.push(b',');
        self.style.name(line, spelling, row.name);
        row.append_offsets(line);
        self.style.end(out)
    }
}

/// The names that `-m` and `-x` select, and the lines of an audit.
pub struct NamesWriter {
    pub style: LineStyle,
    /// Say which known entry matched (`-w`).
    pub which: bool,
}

impl ListWriter for NamesWriter {
    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        with_match_line(row, self.which, |parts| self.style.report(out, parts))
    }

    fn other(&mut self, out: &mut Output, event: ListEvent) -> Result<()> {
        let ListEvent::Line(parts) = event else { return Ok(()) };
        self.style.report(out, parts)
    }
}

/// Gives `write` the line that names a selected row.
pub(super) fn with_match_line<R>(row: &Row, which: bool, write: impl FnOnce(&[Part]) -> R) -> R {
    let name = row.name_with_offsets();
    let Some(matched) = row.matched.filter(|_| which) else { return write(&[Part::Name(&name)]) };
    let score = matched.score.map(|score| format!(" ({score})")).unwrap_or_default();
    write(&[
        Part::Name(&name),
        Part::Text(" matches "),
        Part::Name(matched.name),
        Part::Text(&score),
    ])
}

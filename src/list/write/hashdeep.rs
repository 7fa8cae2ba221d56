//! hashdeep's manifests, and its lists of names.

use std::io::Write;

use super::{ListEvent, ListWriter, Row, WriterSettings};
use crate::core::error::Result;
use crate::core::text::Output;
use crate::core::text::Part::{self, Name, Text};

/// `size,DIGEST...,name` under a header. As in hashdeep, no rows means no header.
pub struct HashdeepWriter {
    settings: WriterSettings,
    has_header: bool,
}

impl HashdeepWriter {
    pub fn new(settings: WriterSettings) -> Self {
        Self { settings, has_header: false }
    }

    /// Writes the header, unless it has been written.
    pub fn header(&mut self, out: &mut Output) {
        if !std::mem::replace(&mut self.has_header, true) {
            let (columns, terminal) = (&self.settings.columns, out.is_terminal());
            _ = writeln!(out.line(), "%%%% HASHDEEP-1.0\n%%%% size,{columns},filename");
            self.settings.command_line.append_comments(out.line(), terminal);
        }
    }
}

impl ListWriter for HashdeepWriter {
    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        self.header(out);
        let WriterSettings { style, columns, .. } = &self.settings;
        let spelling = style.begin(out, [row.name]);
        row.append_cells(out.line(), columns);
        style.name(out.line(), spelling, row.name);
        row.append_offsets(out.line());
        style.end(out)
    }
}

/// The names that `-m` and `-x` select, and the lines of an audit.
pub struct NamesWriter(pub WriterSettings);

impl ListWriter for NamesWriter {
    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        with_match_line(row, self.0.which, |parts| self.0.style.report(out, parts))
    }

    fn other(&mut self, out: &mut Output, event: ListEvent) -> Result<()> {
        let ListEvent::Line(parts) = event else { return Ok(()) };
        self.0.style.report(out, parts)
    }
}

/// Gives `write` the line that names a selected row.
pub(super) fn with_match_line<R>(row: &Row, which: bool, write: impl FnOnce(&[Part]) -> R) -> R {
    let name = row.name_with_offsets();
    let Some(matched) = row.matched.filter(|_| which) else { return write(&[Name(&name)]) };
    let score = matched.score.map(|score| format!(" ({score})")).unwrap_or_default();
    write(&[Name(&name), Text(" matches "), Name(matched.name), Text(&score)])
}

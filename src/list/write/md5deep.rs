//! The lines of md5deep and its four twins.

use std::io::Write;

use super::row::append_stars;
use super::{LineStyle, ListEvent, ListWriter, Needs, Row, WriterSettings};
use crate::core::error::Result;
use crate::core::text::{self, Output, Utc};

/// The flags that shape a line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Md5deepLayout {
    /// `-z`
    pub size: bool,
    /// `-c`
    pub commas: bool,
    /// `-k`
    pub asterisk: bool,
    /// `-q`
    pub nameless: bool,
    /// `-t`
    pub time: bool,
    /// `-Z`
    pub triage: bool,
}

impl Md5deepLayout {
    fn append_size(self, line: &mut Vec<u8>, row: &Row) {
        if self.size {
            _ = write!(line, "{:10}{}", row.size, if self.commas { ", " } else { "  " });
        }
    }

    fn append_time(self, line: &mut Vec<u8>, row: &Row) {
        let changed = Utc::at(row.stat.map_or(0, |stat| stat.changed.seconds));
        line.push(if self.commas { b',' } else { b' ' });
        _ = write!(line, "{}", changed.spelt(":%m:%d:%H:%M:%S"));
    }

    /// What stands between the digest and the name.
    fn separator(self) -> &'static [u8] {
        match self {
            Self { commas: true, .. } => b",",
            Self { asterisk: true, .. } => b" *",
            Self { triage: true, .. } => b"\t",
            _ => b"  ",
        }
    }
}

/// A digest and a name for every row.
pub struct Md5deepWriter {
    pub settings: WriterSettings,
    pub layout: Md5deepLayout,
}

impl ListWriter for Md5deepWriter {
    fn needs(&self) -> Needs {
        let Md5deepLayout { time, triage, .. } = self.layout;
        Needs { stat: time || triage, head: triage, ..Needs::default() }
    }

    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        let layout = self.layout;
        let spelling = self.settings.style.begin(out, (!layout.nameless).then_some(row.name));
        let line = out.line();
        if layout.triage {
            text::number(line, row.offset.and(row.stat).map_or(row.size, |stat| stat.size));
            line.push(b'\t');
            match row.head.and_then(|head| head.get(0)) {
                Some(head) => text::hex(line, head),
                None => append_stars(line, self.settings.columns[0]),
            }
            line.push(b'\t');
        }
        layout.append_size(line, row);
        row.append_digest(line, 0, self.settings.columns[0]);
        if layout.nameless {
            line.extend_from_slice(b"  ");
        } else if !row.is_stdin || row.offset.is_some() {
            if layout.time {
                layout.append_time(line, row);
            }
            line.extend_from_slice(layout.separator());
            self.settings.style.name(line, spelling, row.name);
        }
        row.append_offsets(line);
        self.settings.style.end(out)
    }
}

/// The rows that matching selects, with their digest if there is a column (`-M`, `-X`).
pub struct Md5deepMatches {
    pub settings: WriterSettings,
    pub layout: Md5deepLayout,
}

impl ListWriter for Md5deepMatches {
    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        let known = row.matched.filter(|_| self.settings.which).map(|matched| matched.name);
        let spelling = self.settings.style.begin(out, [row.name].into_iter().chain(known));
        let line = out.line();
        self.layout.append_size(line, row);
        if let Some(&algorithm) = self.settings.columns.first() {
            row.append_digest(line, 0, algorithm);
            line.extend_from_slice(Md5deepLayout { triage: false, ..self.layout }.separator());
        }
        spelling.name(line, row.name);
        match known {
            Some(known) => {
                line.extend_from_slice(b" matched ");
                spelling.name(line, known);
            }
            None if self.settings.which => line.extend_from_slice(b" does NOT match"),
            None => row.append_offsets(line),
        }
        self.settings.style.end(out)
    }

    fn other(&mut self, out: &mut Output, event: ListEvent) -> Result<()> {
        let ListEvent::Line(parts) = event else { return Ok(()) };
        LineStyle { ascii: false, ..self.settings.style }.report(out, parts)
    }
}

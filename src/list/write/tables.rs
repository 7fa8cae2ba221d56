//! Rows for other programs: CSV and JSON lines.

use std::io::Write;

use itertools::chain;

use super::{ListEvent, ListWriter, Needs, Row, WriterSettings};
use crate::core::error::Result;
use crate::core::record::Algorithm;
use crate::core::text::{self, FieldValue, Output, field, json};

/// `size,DIGEST...,filename` under a heading, with `offset` first for pieces.
pub struct CsvWriter(pub WriterSettings);

impl ListWriter for CsvWriter {
    fn needs(&self) -> Needs {
        Needs { stat: !self.0.times.is_empty(), ..Needs::default() }
    }

    /// It is a row, and so as wide as the others.
    fn end_comment(&self, out: &mut Output, _: u8) -> Result<()> {
        let WriterSettings { has_pieces, columns, times, .. } = &self.0;
        out.line().extend(b",".repeat(usize::from(*has_pieces) + 1 + columns.len() + times.len()));
        out.end_line()
    }

    fn other(&mut self, out: &mut Output, event: ListEvent) -> Result<()> {
        let ListEvent::Start = event else { return Ok(()) };
        let offset = if self.0.has_pieces { "offset," } else { "" };
        let last = [self.0.times, &["filename"]].concat().join(",");
        _ = write!(out.line(), "{offset}size,{},{last}", self.0.columns);
        out.end_line()
    }

    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        let line = out.line();
        if self.0.has_pieces {
            text::number(line, row.offset.unwrap_or(0));
            line.push(b',');
        }
        row.append_cells(line, &self.0.columns);
        if !self.0.times.is_empty() {
            for time in row.times().cells().take(self.0.times.len()) {
                _ = write!(line, "{},", time.unwrap_or_default());
            }
        }
        out.csv_name(row.name);
        out.end_line()
    }
}

/// One object a line.
pub struct JsonWriter {
    keys: Vec<(Algorithm, String)>,
    has_times: bool,
}

impl JsonWriter {
    pub fn new(settings: &WriterSettings) -> Self {
        let keys = settings.columns.iter().map(|&it| (it, it.to_string())).collect();
        Self { keys, has_times: !settings.times.is_empty() }
    }
}

impl ListWriter for JsonWriter {
    fn needs(&self) -> Needs {
        Needs { stat: self.has_times, ..Needs::default() }
    }

    fn ends_as(&self) -> Option<&'static str> {
        Some("json")
    }

    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        let place = [field("path", row.name), field("offset", row.offset), field("size", row.size)];
        let digests = self.keys.iter().enumerate().map(|(column, (algorithm, key))| {
            field(key.as_str(), FieldValue::digest(*algorithm, row.digest(column)))
        });
        let matched = row.matched.map(|it| [field("matches", it.name), field("score", it.score)]);
        let times = self.has_times.then(|| row.times().fields()).into_iter().flatten();
        let note = [field("note", row.stored.and_then(|it| it.caveat()))];
        json::append(
            out.line(),
            chain!(place, digests, times, matched.into_iter().flatten(), note),
        );
        out.end_line()
    }
}

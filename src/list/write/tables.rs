//! Rows for other programs: CSV and JSON lines.

use std::io::Write;

use itertools::chain;

use super::{ListEvent, ListWriter, Row, WriterSettings};
use crate::core::error::Result;
use crate::core::record::{Algorithm, Algorithms};
use crate::core::text::{self, FieldValue, Output, field, json};

/// `size,DIGEST...,filename` under a heading, with `offset` first for pieces.
pub struct CsvWriter(pub WriterSettings);

impl ListWriter for CsvWriter {
    fn other(&mut self, out: &mut Output, event: ListEvent) -> Result<()> {
        let ListEvent::Start = event else { return Ok(()) };
        let offset = if self.0.has_pieces { "offset," } else { "" };
        _ = write!(out.line(), "{offset}size,{},filename", self.0.columns);
        out.end_line()
    }

    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        let line = out.line();
        if self.0.has_pieces {
            text::number(line, row.offset.unwrap_or(0));
            line.push(b',');
        }
        row.append_cells(line, &self.0.columns);
        out.csv_name(row.name);
        out.end_line()
    }
}

/// One object a line. It holds the key of each column.
pub struct JsonWriter(Vec<(Algorithm, String)>);

impl JsonWriter {
    pub fn new(algorithms: &Algorithms) -> Self {
        Self(algorithms.iter().map(|&algorithm| (algorithm, algorithm.to_string())).collect())
    }
}

impl ListWriter for JsonWriter {
    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        let place = [field("path", row.name), field("offset", row.offset), field("size", row.size)];
        let digests = self.0.iter().enumerate().map(|(column, (algorithm, key))| {
            field(key.as_str(), FieldValue::digest(*algorithm, row.digest(column)))
        });
        let matched = row.matched.map(|it| [field("matches", it.name), field("score", it.score)]);
        json::append(out.line(), chain!(place, digests, matched.into_iter().flatten()));
        out.end_line()
    }
}

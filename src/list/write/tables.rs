//! Rows for other programs: CSV and JSON lines.

use std::io::Write;

use super::{Row, Writer};
use crate::core::error::Result;
use crate::core::record::{Algorithm, Algorithms};
use crate::core::text::{self, Output, json};

/// `size,DIGEST...,filename` under a heading, with `offset` first for pieces.
pub struct Csv {
    pub algorithms: Algorithms,
    pub has_pieces: bool,
}

impl Writer for Csv {
    fn start(&mut self, out: &mut Output) -> Result<()> {
        let offset = if self.has_pieces { "offset," } else { "" };
        _ = write!(out.line(), "{offset}size,{},filename", self.algorithms);
        out.end_line()
    }

    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        let line = out.line();
        if self.has_pieces {
            text::number(line, row.offset.unwrap_or(0));
            line.push(b',');
        }
        text::number(line, row.size);
        for (column, &algorithm) in self.algorithms.iter().enumerate() {
            line.push(b',');
            row.append_digest(line, column, algorithm);
        }
        line.push(b',');
        out.csv_name(row.name);
        out.end_line()
    }
}

/// One object a line.
pub struct Json {
    keys: Vec<(Algorithm, String)>,
}

impl Json {
    pub fn new(algorithms: &Algorithms) -> Self {
        Self {
            keys: algorithms.iter().map(|&algorithm| (algorithm, algorithm.to_string())).collect(),
        }
    }

    fn append(&self, line: &mut Vec<u8>, row: &Row) {
        let mut object = json::Object::new(line);
        object.name("path", row.name);
        if let Some(offset) = row.offset {
            object.number("offset", offset);
        }
        object.number("size", row.size);
        for (column, (algorithm, key)) in self.keys.iter().enumerate() {
            object.digest(key, *algorithm, row.digest(column));
        }
        if let Some(matched) = row.matched {
            object.name("matches", matched.name);
            if let Some(score) = matched.score {
                object.number("score", score.into());
            }
        }
    }
}

impl Writer for Json {
    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        self.append(out.line(), row);
        out.end_line()
    }
}

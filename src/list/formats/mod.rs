//! One reader for each layout.

mod bag;
pub mod certutil;
pub mod dfxml;
pub mod encase;
pub mod ending;
pub mod hashdeep;
pub mod json;
pub mod similarity;
pub mod sum;
pub mod table;
pub mod tagged;

use std::io;
use std::path::Path;

use super::About;
use super::entry::EntryBuffer;
use super::input::{Line, Lines};
use crate::core::error::Error;

/// A recognised list.
pub type Found = (About, Box<dyn Reader>);

pub trait Reader: Send {
    /// Reads the next record or comment into `row`.
    fn next(&mut self, row: &mut EntryBuffer) -> Result<Step, Stop>;
}

/// What a reader left in its [`EntryBuffer`].
pub enum Step {
    Entry,
    Comment,
    Damaged(String),
    End,
}

/// Why the rest of a list cannot be read.
#[derive(Debug)]
pub enum Stop {
    Io(io::Error),
    Damaged(Option<u64>, String),
}

impl Stop {
    pub fn on(line: u64, problem: impl Into<String>) -> Self {
        Self::Damaged(Some(line), problem.into())
    }

    pub fn whole(problem: impl Into<String>) -> Self {
        Self::Damaged(None, problem.into())
    }

    pub fn at(self, path: &Path) -> Error {
        match self {
            Self::Io(source) => Error::Io { path: path.into(), source },
            Self::Damaged(line, problem) => Error::damaged(path, line, problem),
        }
    }
}

pub const ZEROED: &str = "the line holds NUL bytes, so part of the list has been lost";

/// A format with one record on each line.
trait LineFormat: Send {
    /// `None` for a line that holds nothing.
    fn parse(&mut self, line: Line, row: &mut EntryBuffer) -> Result<Option<Step>, Stop>;

    /// Says, once, what is wrong with the list ending here.
    fn end(&mut self) -> Result<(), String> {
        Ok(())
    }
}

struct ByLine<F> {
    lines: Lines,
    format: F,
}

impl<F: LineFormat> Reader for ByLine<F> {
    fn next(&mut self, row: &mut EntryBuffer) -> Result<Step, Stop> {
        while self.lines.advance()? {
            let line = self.lines.current();
            row.begin(line.number);
            if line.zeroed {
                return Ok(Step::Damaged(ZEROED.into()));
            }
            if let Some(step) = self.format.parse(line, row)? {
                return Ok(step);
            }
        }
        Ok(self.format.end().map_or_else(Step::Damaged, |()| Step::End))
    }
}

impl From<Result<(), String>> for Step {
    fn from(record: Result<(), String>) -> Self {
        record.map_or_else(Self::Damaged, |()| Self::Entry)
    }
}

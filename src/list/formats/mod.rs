//! One reader for each format. `recognise::FORMATS` lists them.

mod bag;
pub mod body;
pub mod certutil;
pub mod checksums;
pub mod debian;
pub mod dfxml;
pub mod encase;
pub mod ending;
pub mod hashdeep;
pub mod json;
pub mod mhl;
pub mod similarity;
pub mod sum;
pub mod table;
pub mod tagged;
mod xml;

use super::About;
use super::entry::EntryBuffer;
use super::input::{Line, Lines, Stop, ZEROED};

/// A recognised list.
pub type OpenList = (About, Box<dyn RecordReader>);

/// Opens a list whose first lines have been recognised. It is given them again.
pub type OpenRest = Box<dyn FnOnce(Lines) -> Result<OpenList, Stop>>;

/// Reads a list in `format`, below so many lines of titles.
fn by_line(about: About, titles: usize, format: impl LineFormat + 'static) -> OpenRest {
    Box::new(move |lines| {
        Ok((about, Box::new(ByLine { lines: lines.below_titles(titles)?, format })))
    })
}

pub trait RecordReader: Send {
    /// Reads the next record or comment into `row`.
    fn next(&mut self, row: &mut EntryBuffer) -> Result<ReadStep, Stop>;
}

/// What a reader left in its [`EntryBuffer`].
#[derive(PartialEq)]
pub enum ReadStep {
    Entry,
    Comment,
    Damaged(String),
    End,
}

/// A format with one record on each line.
trait LineFormat: Send {
    /// `None` for a line that holds nothing.
    fn parse(&mut self, line: Line, row: &mut EntryBuffer) -> Result<Option<ReadStep>, Stop>;

    /// Says, once, what is wrong with the list ending here.
    fn end(&mut self) -> Result<(), String> {
        Ok(())
    }
}

struct ByLine<F> {
    lines: Lines,
    format: F,
}

impl<F: LineFormat> RecordReader for ByLine<F> {
    fn next(&mut self, row: &mut EntryBuffer) -> Result<ReadStep, Stop> {
        while self.lines.advance()? {
            let line = self.lines.current();
            row.begin(line.number);
            if line.zeroed {
                return Ok(ReadStep::Damaged(ZEROED.into()));
            }
            if let Some(step) = self.format.parse(line, row)? {
                return Ok(step);
            }
        }
        Ok(self.format.end().map_or_else(ReadStep::Damaged, |()| ReadStep::End))
    }
}

impl From<Result<(), String>> for ReadStep {
    fn from(record: Result<(), String>) -> Self {
        record.map_or_else(Self::Damaged, |()| Self::Entry)
    }
}

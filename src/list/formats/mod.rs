//! One reader for each format. `recognise::FORMATS` lists them.

mod bag;
pub mod body;
pub mod certutil;
pub mod checksums;
pub mod debian;
pub mod dfxml;
pub mod encase;
pub mod ending;
pub mod gpg;
pub mod hashdeep;
pub mod json;
pub mod mhl;
pub mod mtree;
pub mod python;
pub mod rhash;
pub mod similarity;
pub mod sum;
pub mod table;
pub mod tagged;
pub mod xml;

use super::entry::EntryBuffer;
use super::input::{Line, Lines, Stop, ZEROED};
use super::{About, fields};

const HAS_GAPS: &str = "the list is incomplete: some inputs could not be read when it was made; \
    make it again, or remove this line to do without those files";

/// Reads the next record or comment into a buffer.
pub type Reader = Box<dyn FnMut(&mut EntryBuffer) -> Result<Step, Stop> + Send>;

/// Opens a list whose first lines have been recognised. It is given them again.
pub type Opener = Box<dyn FnOnce(Lines) -> Result<(About, Reader), Stop>>;

/// What a reader left in its [`EntryBuffer`].
#[derive(PartialEq)]
pub enum Step {
    Entry,
    Comment,
    Damaged(String),
    End,
}

impl From<Result<(), String>> for Step {
    fn from(record: Result<(), String>) -> Self {
        record.map_or_else(Self::Damaged, |()| Self::Entry)
    }
}

/// Reads a format with one record on each line, below so many lines of titles. `parse` gives
/// `None` for a line that holds nothing.
fn by_line(
    about: About,
    titles: usize,
    mut parse: impl FnMut(Line, &mut EntryBuffer) -> Option<Result<(), String>> + Send + 'static,
) -> Opener {
    by_lines(about, titles, move |lines, row| Ok(parse(lines.current(), row).map(Step::from)))
}

/// As [`by_line`], where the record that begins on the current line may take further ones.
fn by_lines<P>(about: About, titles: usize, mut parse: P) -> Opener
where
    P: FnMut(&mut Lines, &mut EntryBuffer) -> Result<Option<Step>, Stop> + Send + 'static,
{
    Box::new(move |lines| {
        let mut lines = lines.below_titles(titles)?;
        Ok((about, Box::new(move |row| next_step(&mut lines, row, &mut parse))))
    })
}

fn next_step(
    lines: &mut Lines,
    row: &mut EntryBuffer,
    mut parse: impl FnMut(&mut Lines, &mut EntryBuffer) -> Result<Option<Step>, Stop>,
) -> Result<Step, Stop> {
    while lines.advance()? {
        let Line { text, number, zeroed, .. } = lines.current();
        row.begin(number);
        if zeroed {
            return Ok(Step::Damaged(ZEROED.into()));
        } else if fields::says_incomplete(text) {
            return Ok(Step::Damaged(HAS_GAPS.into()));
        }
        if let Some(step) = parse(lines, row)? {
            return Ok(step);
        }
    }
    Ok(Step::End)
}

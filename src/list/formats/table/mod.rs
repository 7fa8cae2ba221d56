//! Rows and columns: spreadsheets, and the exports of PowerShell, FTK Imager, NSRL 2, HashKeeper
//! and iLook. They differ only in their headings.

mod cells;
pub mod indicators;
mod layout;
mod record;

use super::{Opener, Step, next_step};
use crate::list::entry::EntryBuffer;
use crate::list::head::Head;
use crate::list::input::{Line, Lines, Stop, ZEROED};
use crate::list::{About, ListFormat, fields};
use cells::BadQuote;
pub use cells::{Cells, Separator};
use layout::{Dialect, Layout};

/// How many line breaks the quoted cells of one row may hold.
const BREAK_LIMIT: usize = 1000;

pub fn detect_by_header_and_records(head: &Head) -> Option<Opener> {
    Layout::from_header(head).filter(|(_, layout)| layout.reads_any(head)).map(open)
}

pub fn detect_by_header(head: &Head) -> Option<Opener> {
    Layout::from_header(head).map(open)
}

pub fn detect_by_records(head: &Head) -> Option<Opener> {
    Layout::from_records(head).map(|layout| open((0, layout)))
}

/// Reads the table that begins, with its header if it has one, below so many lines of titles.
fn open((titles, mut layout): (usize, Layout)) -> Opener {
    Box::new(move |lines| {
        let mut lines = lines.below_titles(titles)?;
        if let Some(doubt) = layout.doubt.take() {
            return Err(Stop::on(lines.input.line, doubt));
        }
        let about = About::new(ListFormat::Table, layout.naming);
        let mut table = Table { layout, cells: Cells::default() };
        Ok((about, Box::new(move |row| next_step(&mut lines, row, |it, row| table.parse(it, row)))))
    })
}

struct Table {
    layout: Layout,
    cells: Cells,
}

/// Whether a line is empty, or only underlines a header.
fn is_rule(line: &[u8]) -> bool {
    fields::is_blank(line)
        || (line.len() > 3 && line.iter().all(|byte| b"-=+:|,;\t ".contains(byte)))
}

/// Splits the current line, joining the next ones to it while a quoted cell is open.
fn split_row(
    lines: &mut Lines,
    cells: &mut Cells,
    separator: Separator,
) -> Result<Result<(), String>, Stop> {
    let may_span = !fields::is_comment(lines.current().text);
    for _ in 0..=BREAK_LIMIT {
        match cells.split(lines.current().text, separator) {
            Ok(()) => return Ok(Ok(())),
            Err(BadQuote::Open) if may_span && lines.join_next()? => {}
            Err(_) => break,
        }
    }
    // Only this line is lost: those after it are read afresh.
    lines.put_back();
    lines.advance()?;
    Ok(Err("a quote is opened and not closed; is the line cut short?".into()))
}

impl Table {
    fn parse(&mut self, lines: &mut Lines, row: &mut EntryBuffer) -> Result<Option<Step>, Stop> {
        if is_rule(lines.current().text) {
            return Ok(None);
        }
        let split = split_row(lines, &mut self.cells, self.layout.separator)?;
        let (Line { text, number, zeroed, .. }, is_whole) = (lines.current(), split.is_ok());
        if zeroed {
            return Ok(Some(Step::Damaged(ZEROED.into())));
        }
        let outcome = split.and_then(|()| self.layout.read(&self.cells, number, row));
        let is_comment = self.is_comment(text, outcome.is_ok());
        if outcome.is_ok() && !is_comment {
            return Ok(Some(Step::Entry));
        }
        row.begin(number);
        if is_comment && self.layout.dialect == Dialect::Hashdeep && self.copy_comment(row) {
            return Ok(Some(Step::Comment));
        }
        if is_whole && !is_comment && self.layout.is_other_indicator(&self.cells) {
            row.other_rows += 1;
            return Ok(None);
        }
        let is_no_file = self.layout.is_vacant(&self.cells) || self.layout.is_folder(&self.cells);
        let holds_nothing = is_comment || (is_whole && (is_no_file || self.is_header(text)));
        Ok((!holds_nothing).then(|| outcome.into()))
    }

    /// A name in the first column may begin with `#`, so there a comment must not be a record, nor
    /// look like what is left of one.
    fn is_comment(&self, line: &[u8], reads_as_record: bool) -> bool {
        let line = fields::unindented(line);
        let line = line.strip_prefix(b"\"").unwrap_or(line);
        let Layout { name, folder, digests, size, .. } = &self.layout;
        let begins_with_value = *size == Some(0) || digests.iter().any(|digest| digest.0 == 0);
        match line {
            _ if !fields::is_comment(line) => false,
            _ if begins_with_value => true,
            _ if reads_as_record || fields::holds_a_digest(line) => false,
            [b'#'] | [b'#', b' ' | b'#', ..] => true,
            _ => (*name != Some(0) && *folder != Some(0)) || line.starts_with(b"#TYPE "),
        }
    }

    /// Whether the row is the header, which lists joined with `cat` repeat.
    fn is_header(&self, line: &[u8]) -> bool {
        let is_signature = self.layout.dialect == Dialect::Hashdeep
            && self.cells.filled() == 1
            && self.cells.value(0).eq_ignore_ascii_case(super::hashdeep::SIGNATURE.as_bytes());
        let headings = self.layout.headings.iter().filter(|text| !text.is_empty());
        let separator = match self.layout.separator {
            Separator::Spaces { .. } => Separator::Spaces { columns: usize::MAX },
            byte => byte,
        };
        let repeats = |row: Cells| row.values().filter(|text| !text.is_empty()).eq(headings);
        is_signature || Cells::of(line, separator).is_some_and(repeats)
    }

    /// Puts a `##` line together again. False for any other comment.
    fn copy_comment(&self, row: &mut EntryBuffer) -> bool {
        let cells: Vec<_> = (0..self.cells.filled()).map(|place| self.cells.text(place)).collect();
        let line = cells.join(&b',');
        let Some(comment) = line.strip_prefix(b"##") else { return false };
        row.label.extend_from_slice(comment.strip_prefix(b" ").unwrap_or(comment));
        true
    }
}

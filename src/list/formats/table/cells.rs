//! Splits a row into cells.
//!
//! The csv crate would do this, but it lets a quote that is never closed swallow the records
//! after it, and gathers a row of any length.

use std::ops::Range;

use crate::list::fields::{BOM, split_run};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    Byte(u8),
    /// Columns aligned with spaces. Nothing is quoted, and the last of them takes what is left.
    Spaces {
        columns: usize,
    },
}

impl Separator {
    pub const BYTES: [Self; 4] =
        [Self::Byte(b','), Self::Byte(b';'), Self::Byte(b'\t'), Self::Byte(b'|')];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadQuote {
    /// The cell may go on in the next line.
    Open,
    /// A cell that spans lines does not end where its quote closes.
    Stray,
}

#[derive(Clone, Default)]
pub struct Cells {
    text: Vec<u8>,
    spans: Vec<(Range<usize>, bool)>,
}

impl Cells {
    pub fn of(line: &[u8], separator: Separator) -> Option<Self> {
        let mut cells = Self::default();
        cells.split(line, separator).ok().map(|()| cells)
    }

    pub fn split(&mut self, line: &[u8], separator: Separator) -> Result<(), BadQuote> {
        let line = line.strip_prefix(BOM).unwrap_or(line);
        match separator {
            Separator::Spaces { columns } => self.split_at_spaces(line, columns),
            Separator::Byte(byte) => {
                self.split_at(line, byte)?;
                // A spreadsheet that expects another separator takes the row for one cell.
                if self.count() == 1 && self.text.contains(&byte) {
                    let row = self.text.clone();
                    self.split_at(&row, byte).map_err(|_| BadQuote::Stray)?;
                }
            }
        }
        Ok(())
    }

    fn split_at(&mut self, mut rest: &[u8], separator: u8) -> Result<(), BadQuote> {
        self.clear();
        loop {
            let after = self.quoted(rest, separator)?.unwrap_or_else(|| {
                let (cell, after) =
                    rest.split_at(memchr::memchr(separator, rest).unwrap_or(rest.len()));
                self.push(cell);
                after
            });
            let Some(next) = after.get(1..) else { return Ok(()) };
            rest = next;
        }
    }

    /// Takes a quoted cell, if one comes next, and gives what follows it.
    fn quoted<'a>(&mut self, row: &'a [u8], separator: u8) -> Result<Option<&'a [u8]>, BadQuote> {
        let unpadded = |text| split_run(text, |&byte| byte == b' ').1;
        let Some(mut rest) = unpadded(row).strip_prefix(b"\"") else { return Ok(None) };
        let start = self.text.len();
        loop {
            let quote = memchr::memchr(b'"', rest).ok_or(BadQuote::Open)?;
            let is_doubled = rest.get(quote + 1) == Some(&b'"');
            self.text.extend_from_slice(&rest[..quote + usize::from(is_doubled)]);
            rest = &rest[quote + 1 + usize::from(is_doubled)..];
            if !is_doubled {
                break;
            }
        }
        rest = unpadded(rest);
        if rest.first().is_none_or(|&byte| byte == separator) {
            self.spans.push((start..self.text.len(), true));
            return Ok(Some(rest));
        }
        if memchr::memchr2(b'\n', b'\r', &self.text[start..]).is_some() {
            return Err(BadQuote::Stray);
        }
        // The quotes are part of the text, as in `"Best" photos`.
        self.text.truncate(start);
        Ok(None)
    }

    fn split_at_spaces(&mut self, line: &[u8], columns: usize) {
        self.clear();
        let mut rest = line.trim_ascii();
        while !rest.is_empty() {
            let is_last = self.count() + 1 == columns;
            let (cell, after) = split_run(rest, |byte| is_last || !byte.is_ascii_whitespace());
            self.push(cell);
            rest = after.trim_ascii_start();
        }
    }

    fn clear(&mut self) {
        self.text.clear();
        self.spans.clear();
    }

    fn push(&mut self, cell: &[u8]) {
        self.spans.push((self.text.len()..self.text.len() + cell.len(), false));
        self.text.extend_from_slice(cell);
    }

    pub fn count(&self) -> usize {
        self.spans.len()
    }

    /// The count, less the empty cells at the end.
    pub fn filled(&self) -> usize {
        (0..self.count()).rfind(|&place| !self.value(place).is_empty()).map_or(0, |last| last + 1)
    }

    /// A cell's exact text, which is empty beyond the end of the row.
    pub fn text(&self, place: usize) -> &[u8] {
        self.spans.get(place).map_or(&[], |(span, _)| &self.text[span.clone()])
    }

    /// A cell without the spaces around it.
    pub fn value(&self, place: usize) -> &[u8] {
        self.text(place).trim_ascii()
    }

    pub fn values(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.filled()).map(|place| self.value(place))
    }

    pub fn is_quoted(&self, place: usize) -> bool {
        self.spans.get(place).is_some_and(|&(_, quoted)| quoted)
    }
}

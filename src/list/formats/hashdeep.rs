//! hashdeep's format: a two-line header, then `size,digest,...,name` with nothing quoted.

use super::ending::Expected;
use super::{Opener, Reader, Step, next_step};
use crate::core::record::Algorithm;
use crate::list::entry::EntryBuffer;
use crate::list::fields::{self, excerpt, strip_prefix_any_case};
use crate::list::head::Head;
use crate::list::input::{Line, Lines, Stop};
use crate::list::{About, ListFormat, NameUse};

pub const SIGNATURE: &str = "%%%% HASHDEEP-1.0";

/// Leaves a list that a spreadsheet has reshaped to the reader of tables.
pub fn detect(head: &Head) -> Option<Opener> {
    let is_header = |(_, line): &&(usize, &[u8])| fields::unindented(line).starts_with(b"%%%%");
    let &(titles, _) = head.preamble.iter().find(is_header)?;
    let is_reshaped = head.preamble.iter().any(|&(_, line)| {
        let line = fields::unindented(line).trim_ascii_end();
        let has_columns = memchr::memmem::find(&line.to_ascii_lowercase(), b"%%%% size").is_some();
        has_columns && !fields::is_comment(line) && column_names(line).is_none()
    });
    (!is_reshaped).then(|| -> Opener {
        Box::new(move |lines| {
            let (mut lines, mut list) = (lines.below_titles(titles)?, Hashdeep::default());
            let reader: Reader = Box::new(move |row| list.next(&mut lines, row));
            Ok((About::new(ListFormat::Hashdeep, NameUse::Paths), reader))
        })
    })
}

/// The digests' names in a header's second line.
fn column_names(line: &[u8]) -> Option<&[u8]> {
    let rest = strip_prefix_any_case(line, "%%%% size,")?;
    let (names, last) = rest.split_at(memchr::memrchr(b',', rest)?);
    last.eq_ignore_ascii_case(b",filename").then_some(names)
}

#[derive(Default)]
struct Hashdeep {
    /// Those of the latest header.
    columns: Vec<Column>,
    /// Whether spaces were added to the end of every line, as they were to the header.
    is_padded: bool,
    expected: Expected,
}

struct Column {
    algorithm: Algorithm,
    index: usize,
    /// `None` for a similarity digest.
    digits: Option<usize>,
}

impl Hashdeep {
    fn next(&mut self, lines: &mut Lines, row: &mut EntryBuffer) -> Result<Step, Stop> {
        let step = next_step(lines, row, |lines, row| {
            let line = lines.current();
            let step = self.line(line, row)?;
            let problem = line.unfinished.then(|| self.expected.cut().err()).flatten();
            Ok(problem.map(Step::Damaged).or(step))
        })?;
        let problem = (step == Step::End).then(|| self.expected.end().err()).flatten();
        Ok(problem.map_or(step, Step::Damaged))
    }

    #[inline]
    fn line(&mut self, line: Line, row: &mut EntryBuffer) -> Result<Option<Step>, Stop> {
        let mut text = line.text;
        if !text.first().is_some_and(u8::is_ascii_digit) {
            text = fields::unindented(text);
            if fields::is_comment(text) {
                let comment = text.strip_prefix(b"##").unwrap_or(text);
                row.label.extend_from_slice(comment.strip_prefix(b" ").unwrap_or(comment));
                let checked = self.expected.comment(&row.label);
                return Ok(Some(checked.map_or_else(Step::Damaged, |()| Step::Comment)));
            }
            if text.starts_with(b"%%%%") {
                self.header(text, row).map_err(|problem| Stop::on(line.number, problem))?;
                return Ok(self.expected.end().err().map(Step::Damaged));
            }
            if fields::is_blank(text) {
                return Ok(None);
            }
        }
        Ok(Some(self.expected.record().and_then(|()| self.record(text, row)).into()))
    }

    /// Reads either line of a header. Lists joined with `cat` have several.
    fn header(&mut self, line: &[u8], row: &mut EntryBuffer) -> Result<(), String> {
        self.is_padded = line.trim_ascii_end() != line;
        let line = line.trim_ascii_end();
        self.columns.clear();
        if line.eq_ignore_ascii_case(SIGNATURE.as_bytes()) {
            return Ok(());
        }
        let names = column_names(line)
            .ok_or_else(|| format!("{} is not a hashdeep 1.0 header", excerpt(line)))?;
        for name in names.split(|&byte| byte == b',') {
            let algorithm: Algorithm =
                String::from_utf8_lossy(&name[..name.len().min(64)]).parse()?;
            if self.columns.iter().any(|column| column.algorithm == algorithm) {
                return Err(format!("the header names {algorithm} twice"));
            }
            let digits = algorithm.length().map(|bytes| 2 * bytes);
            self.columns.push(Column { algorithm, index: row.columns.stated(algorithm), digits });
        }
        Ok(())
    }

    #[inline]
    fn record(&self, line: &[u8], row: &mut EntryBuffer) -> Result<(), String> {
        const CUT_SHORT: &str = "the record ends before its file name";
        if self.columns.is_empty() {
            return Err("the header's second line, `%%%% size,...,filename`, is missing".into());
        }
        let (escaped, record) = fields::strip_escape_mark(line);
        let mut rest;
        (row.size, rest) = leading_size(record)
            .ok_or_else(|| format!("{} does not begin with a size and a comma", excerpt(line)))?;
        for column in &self.columns {
            if let Some((hex, [b',', after @ ..])) =
                column.digits.and_then(|n| rest.split_at_checked(n))
                && row.push_hex(column.index, hex)
            {
                rest = after;
            } else {
                let (field, after) = fields::split_once(rest, b',').ok_or(CUT_SHORT)?;
                row.parse_digest(Some(column.algorithm), field)?;
                rest = after;
            }
        }
        if self.is_padded {
            rest = rest.trim_ascii_end();
        }
        if rest.is_empty() {
            return Err(CUT_SHORT.into());
        }
        row.set_name(rest, escaped)
    }
}

/// The size, and what follows its comma.
#[inline]
fn leading_size(record: &[u8]) -> Option<(Option<u64>, &[u8])> {
    if let (digits, [b',', rest @ ..]) = fields::split_run(record, u8::is_ascii_digit) {
        return Some((Some(fields::number(digits)?), rest));
    }
    // A spreadsheet may restyle the sizes and leave the header as it was.
    let (size, rest) = match record.strip_prefix(b"\"") {
        Some(quoted) => fields::split_once(quoted, b'"')
            .and_then(|(size, rest)| Some((size, rest.strip_prefix(b",")?)))?,
        None => fields::split_once(record, b',')?,
    };
    Some((fields::size(size).ok()?, rest))
}

//! The two sides of a report: results that describe themselves, and formats that write them.

use std::path::Path;

use crate::core::error::Result;
use crate::core::text::{Field, Output, Part, Spelling, Tone, field};
use crate::fixity::verdict::{Recorded, Status};
use crate::jobs::event::{Notice, Standing};
use crate::jobs::tally::Tally;

/// What a result says of one file.
#[derive(Clone, Copy)]
pub struct Headline<'a> {
    pub status: &'static str,
    pub path: &'a [u8],
}

impl<'a> Headline<'a> {
    /// The first two fields of any result that has a headline.
    pub fn fields(self) -> [Field<'a>; 2] {
        [field("status", self.status), field("path", self.path)]
    }
}

pub fn tone(standing: Standing) -> Tone {
    match standing {
        Standing::Matched | Standing::Allowed => Tone::Good,
        Standing::Read | Standing::LeftOut | Standing::Notice => Tone::Plain,
        Standing::Earlier | Standing::Fault | Standing::Gap | Standing::Unread => Tone::Bad,
    }
}

/// Takes the parts of each line in turn.
pub type EachLine<'a> = dyn FnMut(&[Part]) -> Result<()> + 'a;

/// Takes the fields of each row or object in turn.
pub type EachRow<'a> = dyn FnMut(&[Field]) -> Result<()> + 'a;

/// What is on record about a result's file.
#[derive(Default)]
pub struct FixityRecord<'a> {
    pub content: Option<Recorded<'a>>,
    /// Its earlier checks, if the result tells of those and is not one itself.
    pub checks: Option<Vec<(jiff::Timestamp, Status)>>,
}

/// One result of any job.
pub trait Describe {
    /// `None` for a result that judges no file, such as a pair of duplicates.
    fn headline(&self) -> Option<Headline<'_>> {
        None
    }

    fn fixity(&self) -> FixityRecord<'_> {
        FixityRecord::default()
    }

    /// The result in words.
    fn lines(&self, line: &mut EachLine) -> Result<()>;

    /// Gives `object` everything that is known, once. Values may nest.
    fn fields(&self, object: &mut EachRow) -> Result<()>;

    /// The result as rows of a table, with each field named after its column.
    fn rows(&self, row: &mut EachRow) -> Result<()> {
        self.fields(row)
    }
}

/// A result's lines as one text, in which no name can break a line.
pub fn in_words(result: &dyn Describe) -> Result<String> {
    let mut text = Vec::new();
    result.lines(&mut |parts| {
        text.extend((!text.is_empty()).then_some(b'\n'));
        Spelling::Shown.parts(&mut text, parts);
        Ok(())
    })?;
    Ok(String::from_utf8_lossy(&text).into())
}

/// The end of a report.
pub struct Totals {
    /// The number of files with each status.
    pub counts: Vec<(&'static str, u64)>,
    /// What else a program should know, such as a date.
    pub details: Vec<(&'static str, String)>,
    /// The counts in words.
    pub sentence: String,
}

impl Totals {
    /// Such as `6 good, 1 bad`, without the statuses that no file has.
    pub fn listed(counts: &[(&str, u64)]) -> String {
        let counts = counts.iter().filter(|(_, count)| *count > 0);
        Vec::from_iter(counts.map(|(status, count)| format!("{count} {status}"))).join(", ")
    }
}

/// One format, for every job.
pub trait ReportWriter {
    /// A fact about the run, such as its case or a list that it uses. It precedes the results.
    fn about(&mut self, _label: &str, _value: &[u8]) {}

    /// The folder that the results' paths are relative to, if it is not the working one.
    fn root(&mut self, _root: &Path) {}

    /// A remark, gap or fault, which goes to stderr as well.
    fn notice(&mut self, _out: &mut Output, _notice: Notice) -> Result<()> {
        Ok(())
    }

    /// As [`notice`](Self::notice), for the error that has ended the run.
    fn error(&mut self, out: &mut Output, error: Notice) -> Result<()> {
        self.notice(out, error)
    }

    /// Comes first, with the columns that a table of these results would have.
    fn start(&mut self, _out: &mut Output, _columns: Vec<String>) -> Result<()> {
        Ok(())
    }

    fn result(&mut self, out: &mut Output, result: &dyn Describe, standing: Standing)
    -> Result<()>;

    /// Follows the last result of a job that counts files. Returns false if the format has no
    /// place for totals, which then go to stderr.
    fn totals(&mut self, _out: &mut Output, _totals: &Totals) -> Result<bool> {
        Ok(false)
    }

    fn finish(&mut self, _out: &mut Output, _tally: &Tally) -> Result<()> {
        Ok(())
    }
}

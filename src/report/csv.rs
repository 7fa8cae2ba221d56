//! A header, then rows for a spreadsheet.

use super::describe::{Describe, ReportWriter};
use crate::core::error::Result;
use crate::core::text::{self, FieldValue, Output, Part};
use crate::jobs::event::{Notice, Standing};
use crate::jobs::tally::Tally;

#[derive(Default)]
pub struct CsvReport {
    columns: Vec<String>,
    /// The gaps and faults that have no row. A file is read without the run's stderr, so it gets them.
    errors: Vec<String>,
}

impl ReportWriter for CsvReport {
    fn start(&mut self, out: &mut Output, columns: Vec<String>) -> Result<()> {
        self.columns = columns;
        out.report(&[Part::Text(&self.columns.join(","))])
    }

    fn notice(&mut self, out: &mut Output, notice: Notice) -> Result<()> {
        let is_wanted = out.target().is_some() && notice.standing().is_failure();
        self.errors.extend(is_wanted.then(|| notice.to_string()));
        Ok(())
    }

    fn finish(&mut self, out: &mut Output, _: &Tally) -> Result<()> {
        if self.columns.is_empty() && !self.errors.is_empty() {
            self.start(out, vec!["status".into(), "path".into()])?;
        }
        self.errors.iter().try_for_each(|error| {
            out.line().extend(b"error,");
            out.csv_name(error.as_bytes());
            out.line().extend(self.columns.iter().skip(2).map(|_| b','));
            out.end_line()
        })
    }

    fn result(&mut self, out: &mut Output, result: &dyn Describe, _: Standing) -> Result<()> {
        result.rows(&mut |fields| {
            for (place, column) in self.columns.iter().enumerate() {
                out.line().extend((place > 0).then_some(b','));
                if let Some((_, value)) = fields.iter().find(|(key, _)| key == column) {
                    cell(out, value);
                }
            }
            out.end_line()
        })
    }
}

fn cell(out: &mut Output, value: &FieldValue) {
    match value {
        FieldValue::Flag(true) => out.csv_name(b"yes"),
        FieldValue::Number(number) => text::number(out.line(), *number),
        FieldValue::Text(text) => out.csv_name(text.as_bytes()),
        FieldValue::Name(name) => out.csv_name(name),
        FieldValue::Hex(bytes) => text::hex(out.line(), bytes),
        FieldValue::Absent | FieldValue::Null | FieldValue::Flag(false) => {}
        FieldValue::List(_) | FieldValue::Object(_) => unreachable!("no column nests"),
    }
}

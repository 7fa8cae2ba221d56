//! Lines for people to read.

use super::describe::{Describe, ReportWriter, Totals};
use crate::core::error::Result;
use crate::core::text::{Output, Part};

#[derive(Default)]
pub struct TextReport;

impl ReportWriter for TextReport {
    fn result(&mut self, out: &mut Output, result: &dyn Describe) -> Result<()> {
        result.lines(&mut |parts| out.report(parts))
    }

    fn totals(&mut self, out: &mut Output, totals: &Totals) -> Result<bool> {
        out.report(&[Part::Text(&totals.sentence)]).map(|()| true)
    }
}

//! One JSON object a line.

use super::describe::{Describe, ReportWriter, Totals};
use crate::core::error::Result;
use crate::core::text::{Output, field, json};

#[derive(Default)]
pub struct JsonReport;

impl ReportWriter for JsonReport {
    fn result(&mut self, out: &mut Output, result: &dyn Describe) -> Result<()> {
        result.fields(&mut |fields| {
            json::append(out.line(), fields);
            out.end_line()
        })
    }

    fn totals(&mut self, out: &mut Output, totals: &Totals) -> Result<bool> {
        let counts: Vec<_> = totals.counts.iter().map(|&(word, n)| field(word, n)).collect();
        json::append(out.line(), [field("summary", counts)]);
        out.end_line().map(|()| true)
    }
}

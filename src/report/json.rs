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
        let details = totals.details.iter().map(|(key, value)| field(*key, value.as_str()));
        json::append(
            out.line(),
            Vec::from_iter([field("summary", counts)].into_iter().chain(details)),
        );
        out.end_line().map(|()| true)
    }
}

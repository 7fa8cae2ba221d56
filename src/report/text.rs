//! Lines for people to read.

use super::describe::{Describe, ReportWriter, Totals, tone};
use crate::core::error::Result;
use crate::core::text::{Output, Part};
use crate::jobs::event::Standing;

#[derive(Default)]
pub struct TextReport;

impl ReportWriter for TextReport {
    fn result(
        &mut self,
        out: &mut Output,
        result: &dyn Describe,
        standing: Standing,
    ) -> Result<()> {
        let Some(headline) = result.headline().filter(|_| out.is_coloured) else {
            return result.lines(&mut |parts| out.report(parts));
        };
        result.lines(&mut |parts| {
            let marked = parts.iter().map(|&part| match part {
                Part::Text(text) if text.trim_end() == headline.status => {
                    Part::Status(text, tone(standing))
                }
                _ => part,
            });
            out.report(&Vec::from_iter(marked))
        })
    }

    fn totals(&mut self, out: &mut Output, totals: &Totals) -> Result<bool> {
        out.report(&[Part::Text(&totals.sentence)]).map(|()| true)
    }
}

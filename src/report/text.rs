//! Lines for people to read.

use super::describe::{Describe, ReportWriter, Totals, tone};
use crate::core::error::Result;
use crate::core::text::{Output, Part};
use crate::jobs::event::{Notice, Standing};

#[derive(Default)]
pub struct TextReport;

impl ReportWriter for TextReport {
    /// A file is read without the run's stderr.
    fn notice(&mut self, out: &mut Output, notice: Notice) -> Result<()> {
        if out.target().is_none() {
            return Ok(());
        }
        let label = if notice.standing().is_failure() { "error: " } else { "notice: " };
        out.report(&[Part::Text(label), Part::Text(&notice.to_string())])
    }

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

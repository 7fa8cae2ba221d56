//! One JSON object a line. The last has the run's gaps and notices too.

use super::describe::{Describe, ReportWriter, Totals};
use crate::core::error::Result;
use crate::core::text::{Field, FieldValue, Output, field, json};
use crate::jobs::event::{Notice, Standing};
use crate::jobs::tally::Tally;

/// A path, if it is about one, and a note.
type Noted = (Option<Vec<u8>>, String);

#[derive(Default)]
pub struct JsonReport {
    /// The latest object. It waits, since it may be the last.
    held: Vec<u8>,
    gaps: Vec<Noted>,
    faults: Vec<Noted>,
    notices: Vec<Noted>,
    error: Option<String>,
}

impl JsonReport {
    fn object(&mut self, out: &mut Output, fields: &[Field]) -> Result<()> {
        if !self.held.is_empty() {
            out.line().append(&mut self.held);
            out.end_line()?;
        }
        json::append(&mut self.held, fields);
        Ok(())
    }
}

impl ReportWriter for JsonReport {
    fn notice(&mut self, _: &mut Output, notice: Notice) -> Result<()> {
        let list = match notice.standing() {
            Standing::Gap => &mut self.gaps,
            Standing::Fault => &mut self.faults,
            _ => &mut self.notices,
        };
        list.push((notice.name.map(Vec::from), notice.note()));
        Ok(())
    }

    fn error(&mut self, out: &mut Output, error: Notice) -> Result<()> {
        self.error = Some(error.to_string());
        self.notice(out, error)
    }

    fn result(
        &mut self,
        out: &mut Output,
        result: &dyn Describe,
        standing: Standing,
    ) -> Result<()> {
        let headline = result.headline();
        result.fields(&mut |fields| {
            if let Some(headline) = headline.filter(|_| standing == Standing::Gap) {
                let note = reason(fields).unwrap_or(headline.status);
                self.gaps.push((Some(headline.path.into()), note.into()));
            }
            self.object(out, fields)
        })
    }

    fn totals(&mut self, out: &mut Output, totals: &Totals) -> Result<bool> {
        let counts: Vec<_> = totals.counts.iter().map(|&(word, n)| field(word, n)).collect();
        let details = totals.details.iter().map(|(key, value)| field(*key, value.as_str()));
        let fields = Vec::from_iter([field("summary", counts)].into_iter().chain(details));
        self.object(out, &fields).map(|()| true)
    }

    fn finish(&mut self, out: &mut Output, tally: &Tally) -> Result<()> {
        let has_results = !self.held.is_empty();
        let mut more = Vec::new();
        json::append(
            &mut more,
            [
                field("left_out", Some(tally.left_out).filter(|&count| has_results && count > 0)),
                field("gaps", listed(&self.gaps)),
                field("faults", listed(&self.faults)),
                field("notices", listed(&self.notices)),
                field("error", self.error.as_deref()),
            ],
        );
        match self.held.split_last() {
            None if more == b"{}" => return Ok(()),
            None => out.line().extend(more),
            Some(_) if more == b"{}" => out.line().extend(&self.held),
            Some((_closing_brace, open)) => out.line().extend([open, b",", &more[1..]].concat()),
        }
        out.end_line()
    }
}

/// Why a result is a gap.
fn reason<'a>(fields: &'a [Field]) -> Option<&'a str> {
    fields.iter().find_map(|(key, value)| match value {
        FieldValue::Text(text) if key == "note" || key == "error" => Some(&**text),
        _ => None,
    })
}

fn listed(list: &[Noted]) -> Option<FieldValue<'_>> {
    let objects = list.iter().map(|(path, note)| {
        vec![field("path", path.as_deref().unwrap_or_default()), field("note", note.as_str())]
    });
    (!list.is_empty()).then(|| FieldValue::list(objects))
}

//! The findings of `audit`, `diff` and `update`.

use itertools::Itertools;
use jiff::Timestamp;
use smallvec::{SmallVec, smallvec};

use crate::core::error::Result;
use crate::core::options::either;
use crate::core::text::{Field, FieldValue, Part, field};
use crate::fixity::manifest::HistoryLine;
use crate::fixity::verdict::{Action, Finding, Note, Recorded, Status, Summary, VerifiedDates};
use crate::report::describe::{Describe, EachLine, EachRow, FixityRecord, Headline, Totals};

/// Pads a status to the longest, and one space more.
const PADDING: &str = "           ";

pub fn columns() -> Vec<String> {
    ["status", "path", "from", "survives_at", "note", "action"].map(String::from).into()
}

impl Describe for Finding<'_> {
    fn headline(&self) -> Option<Headline<'_>> {
        Some(Headline { status: self.status.name(), path: self.path })
    }

    fn fixity(&self) -> FixityRecord<'_> {
        let is_replaced = self.action == Some(Action::Accepted);
        FixityRecord { content: if is_replaced { self.found } else { self.record }, checks: None }
    }

    /// `STATUS (REMARKS) FROM -> PATH`, with only the status and the path on every line.
    fn lines(&self, line: &mut EachLine) -> Result<()> {
        let status = self.status.name();
        let mut parts: SmallVec<[Part; 16]> =
            smallvec![Part::Text(status), Part::Text(&PADDING[status.len()..])];
        let remarks = [
            self.note.map(|note| ("", Part::Name(note.text().as_bytes()))),
            self.survives_at.map(|path| ("content survives at ", Part::Name(path))),
            self.action.map(|action| ("", Part::Text(words(action).0))),
        ];
        let mut separator = "(";
        for (lead, remark) in remarks.into_iter().flatten() {
            parts.extend([Part::Text(separator), Part::Text(lead), remark]);
            separator = "; ";
        }
        parts.extend((separator != "(").then_some(Part::Text(") ")));
        if let Some(from) = self.from {
            parts.extend([Part::Name(from), Part::Text(" -> ")]);
        }
        parts.push(Part::Name(self.path));
        line(&parts)
    }

    fn fields(&self, object: &mut EachRow) -> Result<()> {
        object(&[
            field("status", self.status.name()),
            field("path", self.path),
            field("from", self.from),
            field("survives_at", self.survives_at),
            field("note", self.note.map(Note::text)),
            field("action", self.action.map(|action| words(action).1)),
        ])
    }
}

/// An action for people, and for programs.
fn words(action: Action) -> (&'static str, &'static str) {
    match action {
        Action::Accepted => ("accepted", "accepted"),
        Action::Pruned => ("pruned", "pruned"),
        Action::NeedsAccept => (either("needs --accept", "needs `accept`"), "needs-accept"),
        Action::NeedsAcceptFile => (
            either("may be damage: needs --accept-file", "may be damage: needs `accept_file`"),
            "needs-accept-file",
        ),
        Action::NeedsPrune => (either("needs --prune", "needs `prune`"), "needs-prune"),
    }
}

pub fn history_columns() -> Vec<String> {
    ["path", "verified", "status", "checked", "size", "digests", "failed", "failure", "repaired"]
        .map(String::from)
        .into()
}

/// RFC 3339, to the second.
fn date(time: Option<Timestamp>) -> String {
    time.map(|time| format!("{time:.0}")).unwrap_or_default()
}

impl Describe for HistoryLine<'_> {
    fn headline(&self) -> Option<Headline<'_>> {
        Some(Headline { status: self.last.status.name(), path: self.path })
    }

    fn fixity(&self) -> FixityRecord<'_> {
        let mut checks = self.incidents.with(self.last);
        checks.retain(|(_, status)| *status != Status::Unchecked);
        FixityRecord { content: self.record, checks: Some(checks) }
    }

    /// `VERIFIED STATUS (DIGESTS; INCIDENTS) PATH`.
    fn lines(&self, line: &mut EachLine) -> Result<()> {
        let verified = self.last.verified().map_or("never".into(), |time| date(Some(time)));
        let remarks = [
            Some(self.record.map_or("a link".into(), spelt)),
            self.incidents.failed.map(|(time, status)| format!("{status} at {}", date(Some(time)))),
            self.incidents.repaired.map(|time| format!("repaired at {}", date(Some(time)))),
        ];
        let remarks = remarks.into_iter().flatten().join("; ");
        let text = format!("{verified:22}{:11}({remarks}) ", self.last.status.name());
        line(&[Part::Text(&text), Part::Name(self.path)])
    }

    fn fields(&self, object: &mut EachRow) -> Result<()> {
        let digests = self.record.iter().flat_map(|record| record.digests.exact());
        let digests =
            digests.map(|(algorithm, it)| field(algorithm.to_string(), FieldValue::Hex(it)));
        object(&history_fields(self, digests.collect::<Vec<_>>().into()))
    }

    fn rows(&self, row: &mut EachRow) -> Result<()> {
        row(&history_fields(self, self.record.map(spelt).into()))
    }
}

/// Such as `md5:9f9f sha1:d046`.
fn spelt(record: Recorded) -> String {
    record
        .digests
        .exact()
        .map(|(algorithm, it)| format!("{algorithm}:{}", const_hex::encode(it)))
        .join(" ")
}

fn history_fields<'a>(line: &HistoryLine<'a>, digests: FieldValue<'a>) -> [Field<'a>; 9] {
    let (failed, failure) = line.incidents.failed.unzip();
    [
        field("path", line.path),
        field("verified", date(line.last.verified())),
        field("status", line.last.status.name()),
        field("checked", date(line.last.checked())),
        field("size", line.record.and_then(|record| record.size)),
        field("digests", digests),
        field("failed", date(failed)),
        field("failure", failure.map_or("", Status::name)),
        field("repaired", date(line.incidents.repaired)),
    ]
}

/// Such as `summary: 7 ok, 1 changed`.
pub fn totals(summary: &Summary, caveat: Option<&str>) -> Totals {
    let statuses = Status::ALL.iter().filter(|&&it| it != Status::Repaired || summary.is_of_repair);
    let counts: Vec<_> = statuses.map(|&it| (it.name(), summary.count(it))).collect();
    let listed = if summary.total() == 0 { "no files".into() } else { Totals::listed(&counts) };
    let mut remarks = Vec::from_iter(caveat.map(String::from));
    let mut details = Vec::new();
    if let Some(VerifiedDates { oldest, never }) = summary.dates {
        remarks.extend((summary.count(Status::Unchecked) > 0).then(|| "a partial audit".into()));
        remarks.extend((never > 0).then(|| format!("{never} never verified")));
        remarks.extend(oldest.map(|time| format!("oldest verification {}", date(Some(time)))));
        details.push(("oldest_verified", date(oldest)));
    }
    let remarks =
        if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join("; ")) };
    Totals { counts, details, sentence: format!("summary: {listed}{remarks}") }
}

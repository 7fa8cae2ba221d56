//! The reports of `audit`, `diff` and `update`: a line for each finding, then a summary.

use crate::core::error::Result;
use crate::core::text::{Output, Part, json};
use crate::fixity::verdict::{Action, Finding, Status, Summary};

/// Pads a status to the longest, and one space more.
const PADDING: &str = "           ";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// `STATUS (REMARKS) FROM -> PATH`, with only the status and the path on every line.
    #[default]
    Text,
    /// One object a line.
    Json,
}

impl Style {
    pub fn finding(self, out: &mut Output, finding: &Finding) -> Result<()> {
        match self {
            Self::Text => out.report(&parts(finding)),
            Self::Json => {
                describe(json::Object::new(out.line()), finding);
                out.end_line()
            }
        }
    }

    /// `caveat` ends a summary in text; in JSON the counts say as much.
    pub fn summary(self, out: &mut Output, summary: &Summary, caveat: Option<&str>) -> Result<()> {
        let counts = Status::ALL.iter().map(|&status| (status.name(), summary.count(status)));
        match self {
            Self::Text => {
                let counts = counts.filter(|&(_, count)| count > 0);
                let counts: Vec<_> =
                    counts.map(|(name, count)| format!("{count} {name}")).collect();
                let counts = if counts.is_empty() { "no files".into() } else { counts.join(", ") };
                let caveat = caveat.map(|caveat| format!(" ({caveat})")).unwrap_or_default();
                out.report(&[Part::Text(&format!("summary: {counts}{caveat}"))])
            }
            Self::Json => {
                {
                    let mut line = json::Object::new(out.line());
                    let mut summary = line.object("summary");
                    counts.for_each(|(name, count)| _ = summary.number(name, count));
                }
                out.end_line()
            }
        }
    }
}

fn parts<'a>(finding: &Finding<'a>) -> Vec<Part<'a>> {
    let status = finding.status.name();
    let mut parts = vec![Part::Text(status), Part::Text(&PADDING[status.len()..])];
    let remarks = [
        finding.note.map(|note| ("", Part::Name(note.text().as_bytes()))),
        finding.survives_at.map(|path| ("content survives at ", Part::Name(path))),
        finding.action.map(|action| ("", Part::Text(words(action).0))),
    ];
    let mut remarks = remarks.into_iter().flatten().peekable();
    if remarks.peek().is_some() {
        parts.push(Part::Text("("));
    }
    while let Some((lead, remark)) = remarks.next() {
        let after = if remarks.peek().is_some() { "; " } else { ") " };
        parts.extend([Part::Text(lead), remark, Part::Text(after)]);
    }
    parts.extend(finding.from.into_iter().flat_map(|from| [Part::Name(from), Part::Text(" -> ")]));
    parts.push(Part::Name(finding.path));
    parts
}

fn describe(mut object: json::Object, finding: &Finding) {
    object.text("status", finding.status.name()).name("path", finding.path);
    if let Some(from) = finding.from {
        object.name("from", from);
    }
    if let Some(path) = finding.survives_at {
        object.name("survives_at", path);
    }
    if let Some(note) = finding.note {
        object.text("note", note.text());
    }
    if let Some(action) = finding.action {
        object.text("action", words(action).1);
    }
}

/// An action for people, and for programs.
fn words(action: Action) -> (&'static str, &'static str) {
    match action {
        Action::Accepted => ("accepted", "accepted"),
        Action::Pruned => ("pruned", "pruned"),
        Action::NeedsAccept => ("needs --accept", "needs-accept"),
        Action::NeedsAcceptFile => ("may be damage: needs --accept-file", "needs-accept-file"),
        Action::NeedsPrune => ("needs --prune", "needs-prune"),
    }
}

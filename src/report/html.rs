//! One page that stands alone and prints well: what was run, the counts, and the files shown.

use std::io::Write;

use super::describe::{Describe, ReportWriter, Totals};
use super::earlier::MARK;
use crate::core::error::Result;
use crate::core::names;
use crate::core::text::{Field, FieldValue, Output, Utc, xml};
use crate::jobs::event::{Notice, Standing};
use crate::jobs::tally::{Exit, Tally};

/// The policy lets the page load nothing and run nothing, whatever a name holds.
const HEAD: &str = r#"<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.4 system-ui, sans-serif; color: #111; background: #fff; max-width: 62em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.5em; overflow-wrap: anywhere } h2 { font-size: 1.1em; margin-top: 1.8em; break-after: avoid }
table { border-collapse: collapse; width: 100% } tr, li { break-inside: avoid }
th, td { text-align: left; vertical-align: top; padding: .35em .9em .35em 0; border-top: 1px solid #ccc }
th { width: 7em; white-space: nowrap } td, li { overflow-wrap: anywhere; white-space: pre-wrap }
.more th, .more td { border-top: 0; padding-top: 0; font-size: .9em }
.counts { width: auto; break-inside: avoid } .counts td { text-align: right; min-width: 5em }
.failure th, .incomplete { color: #a00; font-weight: bold }
.path { font-weight: 600 } .facts { font-size: .82em; color: #333 } .facts b { font-weight: normal; color: #666 }
code { font-family: ui-monospace, monospace }
@page { margin: 18mm; @bottom-right { content: "Page " counter(page) " of " counter(pages); font: 8pt system-ui, sans-serif } }
@media print { body { font-size: 10pt; max-width: none; margin: 0; padding: 0 } }
</style>
"#;

/// The counts come first on the page, so the rest waits for them.
#[derive(Default)]
pub struct HtmlReport {
    started: Started,
    case: Option<String>,
    about: Vec<u8>,
    counts: Vec<u8>,
    gaps: Vec<u8>,
    notices: Vec<u8>,
    rows: Vec<u8>,
    shown: u64,
    total: u64,
}

struct Started(Utc);

impl Default for Started {
    fn default() -> Self {
        Self(Utc::now())
    }
}

impl ReportWriter for HtmlReport {
    fn about(&mut self, label: &str, value: &[u8]) {
        if label == "Case" {
            self.case = Some(escaped(value));
        }
        // A fact without a label goes on from the one before.
        let class = if label.is_empty() { " class=\"more\"" } else { "" };
        _ = writeln!(self.about, "<tr{class}><th>{label}</th><td>{}</td></tr>", escaped(value));
    }

    fn notice(&mut self, _: &mut Output, notice: Notice) -> Result<()> {
        let list = if notice.standing().is_failure() { &mut self.gaps } else { &mut self.notices };
        _ = writeln!(list, "<li>{}</li>", escaped(notice.to_string().as_bytes()));
        Ok(())
    }

    fn result(&mut self, _: &mut Output, result: &dyn Describe, standing: Standing) -> Result<()> {
        let headline = result.headline();
        let class = if standing.is_failure() { " class=\"failure\"" } else { "" };
        let (status, path) = headline.map(|it| (it.status, escaped(it.path))).unwrap_or_default();
        self.shown += 1;
        result.rows(&mut |fields| {
            let (head, facts) =
                (format!("<tr{class}><th>{status}</th>"), facts(fields, headline.is_some()));
            _ = writeln!(self.rows, "{head}<td><div class=\"path\">{path}</div>{facts}</td></tr>");
            Ok(())
        })
    }

    fn totals(&mut self, _: &mut Output, totals: &Totals) -> Result<bool> {
        self.total = totals.counts.iter().map(|(_, count)| count).sum();
        for (status, count) in totals.counts.iter().chain([&("in all", self.total)]) {
            _ = writeln!(self.counts, "<tr><th>{status}</th><td>{count}</td></tr>");
        }
        Ok(true)
    }

    fn finish(&mut self, out: &mut Output, tally: &Tally) -> Result<()> {
        if tally.left_out > 0 {
            self.about("Left out", format!("{} on request", tally.left_out).as_bytes());
        }
        self.about("Started", self.started.0.to_string().as_bytes());
        self.about("Ended", Utc::now().to_string().as_bytes());
        let (class, outcome) = match tally.exit() {
            Exit::Passed => ("passed", "Passed."),
            Exit::Findings => ("incomplete", "Failed: see the findings below."),
            Exit::Incomplete => ("incomplete", "Incomplete: not everything was read."),
        };
        let title = self
            .case
            .as_ref()
            .map_or("deepsum report".into(), |it| format!("deepsum report: {it}"));
        let page = out.line();
        _ = writeln!(page, "<!DOCTYPE html>\n{MARK}");
        _ = writeln!(page, "{HEAD}<title>{title}</title>\n</head>\n<body>\n<h1>{title}</h1>");
        _ = writeln!(page, "<p class=\"{class}\">{outcome}</p>");
        let files = match self.total {
            total if self.shown < total => format!("Files ({} of {total})", self.shown),
            _ => "Files".into(),
        };
        for (heading, open, content, close) in [
            ("Run", "<table>", &self.about, "</table>"),
            ("Counts", "<table class=\"counts\">", &self.counts, "</table>"),
            ("Gaps and faults", "<ul class=\"incomplete\">", &self.gaps, "</ul>"),
            ("Notices", "<ul>", &self.notices, "</ul>"),
            (&files, "<table>", &self.rows, "</table>"),
        ] {
            if !content.is_empty() {
                _ = writeln!(page, "<h2>{heading}</h2>\n{open}");
                page.extend(content.iter().chain(close.as_bytes()).chain(b"\n"));
            }
        }
        if self.rows.is_empty() {
            _ = writeln!(page, "<h2>{files}</h2>\n<p>There are none to show.</p>");
        }
        page.extend(b"</body>\n</html>");
        out.end_line()
    }
}

/// A result's cells, less those that its headline or its `details` already give.
fn facts(fields: &[Field], has_headline: bool) -> String {
    let text = |value: &FieldValue| match value {
        FieldValue::Flag(true) => Some("yes".into()),
        FieldValue::Number(number) => Some(number.to_string()),
        FieldValue::Text(text) => Some(escaped(text.as_bytes())),
        FieldValue::Name(name) => Some(escaped(name)),
        FieldValue::Hex(bytes) => Some(format!("<code>{}</code>", const_hex::encode(bytes))),
        _ => None,
    };
    let details =
        fields.iter().find(|(key, _)| key == "details").and_then(|(_, value)| text(value));
    let details = details.unwrap_or_default();
    let mut facts =
        if details.is_empty() { String::new() } else { format!("<div>{details}</div>") };
    for (key, value) in
        fields.iter().filter(|it| !(has_headline && matches!(&*it.0, "status" | "path")))
    {
        let is_news =
            |text: &String| !(matches!(value, FieldValue::Name(_)) && details.contains(text));
        if let Some(text) = text(value).filter(is_news) {
            facts += &format!("<div class=\"facts\"><b>{key}</b> {text}</div>");
        }
    }
    facts
}

/// Outside text as text, with what cannot be seen spelt out.
fn escaped(text: &[u8]) -> String {
    let mut html = Vec::new();
    xml::text(&mut html, names::printable(text).as_bytes());
    String::from_utf8_lossy(&html).into()
}

//! Tells an earlier report, which `--output` may replace, from a user's own file.

use memchr::memmem;
use strum::VariantArray;

use crate::fixity::verdict::Status;
use crate::jobs::event::copy::CopyStatus;
use crate::jobs::event::triage::Class;

/// How a line of some report begins, in text, JSON, CSV or GitHub's annotations.
const OPENINGS: [&str; 16] = [
    "summary: ",
    "error: ",
    "image ",
    "::error",
    "::notice",
    "status,path",
    "a,b,score",
    "group,path",
    "path,verified",
    r#"{"status":"#,
    r#"{"summary":"#,
    r#"{"a":"#,
    r#"{"group":"#,
    r#"{"gaps":"#,
    r#"{"faults":"#,
    r#"{"notices":"#,
];

/// What the first line of some text or JSON report has within it.
const MARKS: [&str; 7] =
    [" file: ", " files: ", ": OK", ": FAILED", " matches ", " bytes, from", r#","verified":""#];

/// What a whole document has near its start.
const TITLES: [&str; 3] = ["<title>deepsum report", r#"<testsuite name="deepsum""#, "<premis"];

pub fn is_report(start: &[u8]) -> bool {
    let first = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let first = first.strip_prefix(b"\\").unwrap_or(first);
    let has = |text: &[u8], mark: &str| memmem::find(text, mark.as_bytes()).is_some();
    OPENINGS.iter().any(|it| first.starts_with(it.as_bytes()))
        || MARKS.iter().any(|it| has(first, it))
        || TITLES.iter().any(|it| has(start, it))
        || begins_with_status(first)
}

/// A finding's status is padded to a column, and that of `triage` is followed by one space.
fn begins_with_status(line: &[u8]) -> bool {
    let findings = Status::ALL.iter().map(|it| it.name());
    let padded =
        findings.chain(CopyStatus::VARIANTS.iter().map(Into::into)).map(|it| format!("{it:11}"));
    let classes = Class::ALL.map(|it| format!("{} ", it.into_str()));
    padded.chain(classes).any(|it| line.starts_with(it.as_bytes()))
}

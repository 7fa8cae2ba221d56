//! Tells an earlier report, which `--output` may replace, from a user's own file.

use memchr::memmem;
use strum::VariantArray;

use crate::fixity::verdict::Status;
use crate::jobs::event::copy::CopyStatus;
use crate::jobs::event::triage::Class;

/// How a line of some report begins, in text, JSON, CSV or GitHub's annotations.
const OPENINGS: [&str; 15] = [
    "summary: ",
    "error: ",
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

/// What a whole document has near its start.
const TITLES: [&str; 3] = ["<title>deepsum report", r#"<testsuite name="deepsum""#, "<premis"];

pub fn is_report(start: &[u8]) -> bool {
    let first = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let first = first.strip_prefix(b"\\").unwrap_or(first);
    let has = |text: &[u8], mark: &str| memmem::find(text, mark.as_bytes()).is_some();
    OPENINGS.iter().any(|it| first.starts_with(it.as_bytes()))
        || is_text_row(&String::from_utf8_lossy(first))
        || (first.starts_with(b"image ") && has(start, "\n  format:  "))
        || TITLES.iter().any(|it| has(start, it))
        || begins_with_status(first)
}

/// Prose must not pass for a row, so each shape has more than a word to it.
fn is_text_row(line: &str) -> bool {
    let is_number = |text: &str| text.parse::<u64>().is_ok();
    let score = line.strip_suffix(')').and_then(|it| it.rsplit(['(', ' ']).next());
    line.ends_with(": OK")
        || line.contains(": FAILED")
        || line.ends_with(" bytes, from")
        || (line.starts_with(r#"{"path":"#) && line.contains(r#","verified":""#))
        || (line.contains(" matches ") && score.is_some_and(is_number))
        || line.split_once(" file").is_some_and(|(count, rest)| {
            is_number(count) && (rest == "s" || rest.starts_with(": ") || rest.starts_with("s: "))
        })
}

/// A finding's status is padded to a column. That of `triage` precedes its reasons in brackets,
/// which only an unknown file lacks.
fn begins_with_status(line: &[u8]) -> bool {
    let findings = Status::ALL.iter().map(|it| it.name());
    let padded =
        findings.chain(CopyStatus::VARIANTS.iter().map(Into::into)).map(|it| format!("{it:11}"));
    let classes = Class::ALL
        .map(|it| format!("{} {}", it.into_str(), if it == Class::Unknown { "" } else { "[" }));
    padded.chain(classes).any(|it| line.starts_with(it.as_bytes()))
}

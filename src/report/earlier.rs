//! Proves that a file is an earlier report, which a later run may replace.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde_json::{Map, Value};

use super::results::fixity;

/// The second line of every report in HTML or XML.
pub const MARK: &str = "<!-- A report by deepsum, which a later run may replace. -->";
const LONGEST_LINE: u64 = 64 << 20;

/// `start` is how the file at `path` begins. Text is too plain to be told from a user's own.
pub fn is_earlier_report(path: &Path, start: &[u8]) -> bool {
    start.split(|&byte| byte == b'\n').nth(1) == Some(MARK.as_bytes())
        || (start.starts_with(b"{\"") && is_json_report(path) == Some(true))
        || is_csv_report(path, start)
}

/// It has the heading of an audit, update or diff just once, or is that of a run which could not begin.
fn is_csv_report(path: &Path, start: &[u8]) -> bool {
    let heading = format!("{}\n", fixity::columns().join(","));
    let is_one_run = |file| {
        let mut rows = BufReader::new(file).split(b'\n').skip(1);
        rows.all(|row| row.is_ok_and(|row| row != heading.trim_end().as_bytes()))
    };
    let has_only_errors = |rows: &[u8]| {
        let unquoted = Vec::from_iter(rows.split(|&byte| byte == b'"').step_by(2)).concat();
        unquoted.split_inclusive(|&byte| byte == b'\n').all(|row| row.starts_with(b"error,"))
            && path.metadata().is_ok_and(|it| it.len() == start.len() as u64)
    };
    start.strip_prefix(b"status,path\n").is_some_and(has_only_errors)
        || (start.starts_with(heading.as_bytes()) && File::open(path).is_ok_and(is_one_run))
}

/// Results, and then the ending of one run. A log of several runs is no report.
fn is_json_report(path: &Path) -> Option<bool> {
    let mut file = BufReader::new(File::open(path).ok()?);
    let (mut has_summary, mut has_ended) = (false, false);
    loop {
        let mut line = Vec::new();
        if file.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).ok()? == 0 {
            return Some(has_summary || has_ended);
        }
        let object: Map<String, Value> = serde_json::from_slice(&line).ok()?;
        let has = |key| object.contains_key(key);
        let counts = object.get("summary").and_then(Value::as_object);
        if has_ended {
            return Some(false);
        } else if has("safe_to_erase") || (has("gaps") && has("error")) {
            has_ended = true;
        } else if !has_summary && counts.is_some_and(|it| it.contains_key("unreadable")) {
            has_summary = true;
        } else if has_summary || !(has("status") && has("path")) {
            return Some(false);
        }
    }
}

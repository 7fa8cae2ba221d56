//! Chooses a reader from the start of a list.

use std::path::Path;

use super::encoding;
use super::formats::{
    Found, Stop, certutil, dfxml, encase, hashdeep, json, similarity, sum, table, tagged,
};
use super::head::Head;
use super::input::{Bytes, Input, Lines};
use crate::core::record::Similarity;

/// Files that people offer as lists, with what to do about each.
const CONTAINERS: [(&[u8], &str); 6] = [
    (b"PK\x03\x04", "a ZIP archive or a workbook; unpack it, or save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Office document; save it as CSV or plain text"),
    (b"{\\rtf", "rich text; save it as plain text"),
    (b"\x1f\x8b", "compressed with gzip; unpack it first"),
    (b"\xfd7zXZ\0", "compressed with xz; unpack it first"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"),
];

/// `bytes` is the whole list, and begins with `start`.
pub fn list(start: &[u8], bytes: Bytes, path: &Path) -> Result<Found, Stop> {
    if start.starts_with(encase::MAGIC) {
        return encase::open(Input::new(bytes)?);
    }
    if let Some((_, what)) = CONTAINERS.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Err(Stop::whole(format!("not a hash list: this is {what}")));
    }
    let input = Input::new(encoding::narrowed(start, bytes))?;
    let as_utf8 = |input: Input| Input::new(encoding::repaired(input.into_bytes()));
    if json::fits(input.rest()) {
        Ok(json::open(as_utf8(input)?))
    } else if dfxml::fits(input.rest()) {
        Ok(dfxml::open(as_utf8(input)?))
    } else {
        by_lines(Lines::new(input), path)
    }
}

/// Formats with a signature come first, then those with the most distinctive records. A header
/// that no record agrees with comes last, so that its reader can say what is wrong with them.
fn by_lines(lines: Lines, path: &Path) -> Result<Found, Stop> {
    let head = Head::new(lines.head());
    if head.content().find(|line| !line.starts_with(b"--")).is_some_and(is_sql) {
        let advice = "load it into a database with `sqlite3 rds.db < SCRIPT`, and give that";
        return Err(Stop::whole(format!("not a hash list: this is an SQL script; {advice}")));
    }
    if let Some(header) = hashdeep::header(&head) {
        return Ok(hashdeep::open(lines.below_titles(header)?));
    }
    if let Some(header) = similarity::header(&head) {
        return Ok(similarity::open(lines.below_titles(header)?, Similarity::Ssdeep));
    }
    let titled = table::Layout::from_header(&head);
    if let Some((header, layout)) = titled.clone().filter(|(_, layout)| layout.reads_any(&head)) {
        return table::open(lines.below_titles(header)?, layout);
    }
    if let Some(certutil) = certutil::Wording::of(&head) {
        return Ok(certutil.open(lines));
    }
    if let Some((titles, sum)) = sum::Sum::fitting(&head, path) {
        return Ok(sum.open(lines.below_titles(titles)?));
    }
    if tagged::fits(&head) {
        return Ok(tagged::open(lines));
    }
    if let Some(algorithm) = similarity::without_header(&head) {
        return Ok(similarity::open(lines, algorithm));
    }
    if let Some((header, layout)) = titled {
        return table::open(lines.below_titles(header)?, layout);
    }
    match table::Layout::from_records(&head) {
        Some(layout) => table::open(lines, layout),
        None => Err(head.refusal()),
    }
}

/// NIST publishes changes to its database as scripts.
fn is_sql(line: &[u8]) -> bool {
    let openings = ["BEGIN TRANSACTION;", "CREATE TABLE ", "INSERT INTO ", "PRAGMA "];
    openings.iter().any(|opening| line.starts_with(opening.as_bytes()))
}

//! The table of list formats, and the choice of one from the start of a list.

use std::path::Path;

use super::encoding;
use super::formats::{
    OpenList, OpenRest, certutil, dfxml, encase, hashdeep, json, similarity, sum, table, tagged,
};
use super::head::Head;
use super::input::{Bytes, Lines, ListInput, Stop};
use Detector::{Binary, Foreign, Text};

enum Detector {
    /// Magic bytes, and what reads a list that begins with them.
    Binary(&'static [u8], fn(ListInput) -> Result<OpenList, Stop>),
    /// The magic bytes of a file that people offer as a list, and what to do about it.
    Foreign(&'static [u8], &'static str),
    /// Looks at the first lines, and gives what reads the list if they are of its format.
    Text(fn(&Head) -> Option<OpenRest>),
}

/// The first that fits wins. Text with a signature comes first, then the most distinctive records.
const FORMATS: &[Detector] = &[
    Binary(encase::MAGIC, encase::open),
    Foreign(b"PK\x03\x04", "a ZIP archive or a workbook; unpack it, or save the sheet as CSV"),
    Foreign(b"\xd0\xcf\x11\xe0", "an Office document; save it as CSV or plain text"),
    Foreign(b"{\\rtf", "rich text; save it as plain text"),
    Foreign(b"\x1f\x8b", "compressed with gzip; unpack it first"),
    Foreign(b"\xfd7zXZ\0", "compressed with xz; unpack it first"),
    Foreign(b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"),
    Text(json::detect),
    Text(dfxml::detect),
    Text(refuse_sql),
    Text(hashdeep::detect),
    Text(similarity::detect_by_header),
    Text(table::detect_by_header_and_records),
    Text(certutil::detect),
    Text(sum::detect),
    Text(tagged::detect),
    Text(similarity::detect_by_records),
    // No record agrees with this header, but its reader can say what is wrong with them.
    Text(table::detect_by_header),
    Text(table::detect_by_records),
];

/// `bytes` is the whole list, and begins with `start`.
pub fn list(start: &[u8], bytes: Bytes, path: &Path) -> Result<OpenList, Stop> {
    for format in FORMATS {
        match format {
            Binary(magic, open) if start.starts_with(magic) => return open(ListInput::new(bytes)?),
            Foreign(magic, what) if start.starts_with(magic) => return Err(not_a_list(what)),
            _ => {}
        }
    }
    let lines = Lines::new(ListInput::new(encoding::decode_wide(start, bytes))?);
    let head = Head::new(&lines, path);
    let open = FORMATS.iter().find_map(|format| match format {
        Text(detect) => detect(&head),
        Binary(..) | Foreign(..) => None,
    });
    open.ok_or_else(|| head.refusal())?(lines)
}

fn not_a_list(what: &str) -> Stop {
    Stop::whole(format!("not a hash list: this is {what}"))
}

/// NIST publishes changes to its database as scripts.
fn refuse_sql(head: &Head) -> Option<OpenRest> {
    let first = head.content().find(|line| !line.starts_with(b"--"))?;
    let openings = ["BEGIN TRANSACTION;", "CREATE TABLE ", "INSERT INTO ", "PRAGMA "];
    openings.iter().find(|opening| first.starts_with(opening.as_bytes()))?;
    let what =
        "an SQL script; load it into a database with `sqlite3 rds.db < SCRIPT`, and give that";
    Some(Box::new(|_| Err(not_a_list(what))))
}

//! The `RECORD` of a Python package: CSV rows of `path,ALGORITHM=DIGEST,size`.

use data_encoding::BASE64URL_NOPAD;

use super::table::{Cells, Separator};
use super::{Opener, by_line};
use crate::list::entry::EntryBuffer;
use crate::list::head::{Head, mostly};
use crate::list::{About, ListFormat, NameUse, algorithm_names, fields};

const BYTECODE: &str = "it lists .pyc files without digests, so those are not checked";

/// A row of three cells, whose second is empty or begins with an algorithm.
fn cells(line: &[u8]) -> Option<Cells> {
    let cells = Cells::of(line, Separator::Byte(b',')).filter(|cells| cells.count() == 3)?;
    let tag =
        fields::split_once(cells.value(1), b'=').map(|(tag, _)| algorithm_names::stated_by(tag));
    (cells.value(1).is_empty() || tag.is_some_and(|tag| tag != Ok(None))).then_some(cells)
}

pub fn detect(head: &Head) -> Option<Opener> {
    let rows = || head.lines.iter().filter(|line| !fields::is_blank(line)).map(|line| cells(line));
    // A glance at the first line spares other lists the rest.
    head.content().take(4).find_map(cells)?;
    rows().flatten().find(|row| !row.value(1).is_empty())?;
    let is_bytecode = |row: Cells| row.value(1).is_empty() && row.value(0).ends_with(b".pyc");
    let unchecked = rows().flatten().any(is_bytecode).then_some(BYTECODE);
    let about = About { unchecked, ..About::new(ListFormat::Python, NameUse::Paths) };
    mostly(rows(), |row| row.is_some())
        .then(|| by_line(about, 0, |line, row| parse(line.text, row)))
}

fn parse(line: &[u8], row: &mut EntryBuffer) -> Option<Result<(), String>> {
    let Some(cells) = cells(line) else {
        return (!fields::is_blank_or_comment(line)).then(|| Err(fields::not_a_record(line)));
    };
    row.name.extend_from_slice(cells.text(0));
    let Some((tag, digest)) = fields::split_once(cells.value(1), b'=') else {
        // No installer gives these one.
        let endings = [".pyc", ".pyo", "/RECORD", "/RECORD.jws", "/RECORD.p7s", "\\RECORD"];
        let is_expected = endings.iter().any(|ending| row.name.ends_with(ending.as_bytes()));
        return (!is_expected && !fields::is_blank(line)).then(|| Err(fields::NO_DIGEST.into()));
    };
    Some(algorithm_names::stated_by(tag).and_then(|algorithm| {
        row.size = fields::size(cells.value(2))?;
        // Some distributions write hex, against the specification.
        let unpadded = fields::split_run(digest, |&byte| byte != b'=').0;
        match BASE64URL_NOPAD.decode(unpadded).ok().filter(|_| !fields::is_digest(digest)) {
            Some(bytes) => row.parse_digest(algorithm, const_hex::encode(bytes).as_bytes()),
            None => row.parse_digest(algorithm, digest),
        }
    }))
}

//! The table of list formats, and the choice of one from the start of a list.

use std::path::Path;

use super::column::Columns;
use super::formats::{
    Opener, Reader, body, certutil, checksums, debian, dfxml, encase, gpg, hashdeep, json, mhl,
    mtree, python, rhash, similarity, sum, table, tagged,
};
use super::head::Head;
use super::input::{Bytes, Input, Lines, Stop};
use super::{About, encoding, unsupported};

/// Each looks at the first lines, and gives what reads the list if they are of its format. The
/// first that fits wins. Text with a signature comes first, then the most distinctive records.
const FORMATS: &[fn(&Head) -> Option<Opener>] = &[
    json::detect,
    mhl::detect,
    dfxml::detect,
    unsupported::detect_sql,
    hashdeep::detect,
    similarity::detect_by_header,
    debian::detect,
    mtree::detect,
    python::detect,
    table::indicators::detect,
    table::detect_by_header_and_records,
    certutil::detect,
    gpg::detect,
    body::detect,
    rhash::detect,
    sum::detect,
    checksums::detect_sums,
    tagged::detect,
    similarity::detect_by_records,
    unsupported::detect_log,
    // No record agrees with this header, but its reader can say what is wrong with them.
    table::detect_by_header,
    table::detect_by_records,
    checksums::detect_sfv,
];

/// `bytes` is the whole list, and begins with `start`.
pub fn list(
    start: &[u8],
    bytes: Bytes,
    path: &Path,
    columns: &Columns,
) -> Result<(About, Reader), Stop> {
    if start.starts_with(encase::MAGIC) {
        return encase::open(Input::new(bytes)?);
    }
    if let Some(refusal) = unsupported::by_magic(start) {
        return Err(refusal);
    }
    let lines = Lines::new(Input::new(encoding::decode_wide(start, bytes))?);
    let head = Head::new(&lines, path, columns.suggested().collect());
    let open = FORMATS.iter().find_map(|detect| detect(&head));
    open.ok_or_else(|| head.refusal())?(lines)
}

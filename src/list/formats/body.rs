//! The Sleuth Kit's body file: `MD5|name|inode|mode|uid|gid|size|atime|mtime|ctime|crtime`.

use super::{Opener, by_line};
use crate::core::record::Exact;
use crate::list::entry::EntryBuffer;
use crate::list::head::{Head, mostly};
use crate::list::input::Line;
use crate::list::{About, ListFormat, NameUse, fields};

/// A row's digest and name. Bars within the name are not escaped.
fn record(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (digest, rest) = fields::split_once(fields::unindented(line), b'|')?;
    let cells: Vec<_> = rest.rsplitn(10, |&byte| byte == b'|').collect();
    let [ref numbers @ .., mode, _inode, name] = cells[..] else { return None };
    let is_number = |cell: &&[u8]| cell.iter().all(|byte| b"0123456789.-".contains(byte));
    // `r/rrw-r--r--`, or without the type that the folder gives.
    let is_mode = matches!(mode.len(), 10 | 12) && !is_number(&mode);
    (numbers.len() == 7 && numbers.iter().all(is_number) && is_mode).then_some((digest, name))
}

pub fn detect(head: &Head) -> Option<Opener> {
    // Names have a mount point before them, and remarks such as `(deleted)` after.
    let about = About::new(ListFormat::Body, NameUse::Labels);
    mostly(head.content(), |line| record(line).is_some()).then(|| by_line(about, 0, parse))
}

fn parse(line: Line, row: &mut EntryBuffer) -> Option<Result<(), String>> {
    match record(line.text) {
        _ if fields::is_blank_or_comment(line.text) => None,
        None => Some(Err(fields::not_a_record(line.text))),
        // Zeros stand for what was not hashed, such as a folder.
        Some((digest, _)) if digest.iter().all(|&digit| digit == b'0') => None,
        Some((digest, name)) => {
            row.name.extend_from_slice(name);
            let stated = (digest.len() == 2 * Exact::Md5.length()).then(|| Exact::Md5.into());
            Some(row.parse_digest(stated, digest))
        }
    }
}

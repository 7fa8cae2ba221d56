//! The Sleuth Kit's body file, from which `mactime` makes a timeline.

use std::io::Write;

use super::{ListWriter, Needs, Row};
use crate::core::error::Result;
use crate::core::record::Exact;
use crate::core::text::Output;
use crate::sys::Kind;
use crate::tree::Entry;

/// `MD5|name|inode|mode|uid|gid|size|atime|mtime|ctime|crtime`. `mactime` drops a line with an empty
/// number, so what is not known is 0.
pub struct BodyWriter;

impl ListWriter for BodyWriter {
    /// Taken before the file is read, which may change its atime.
    fn needs(&self) -> Needs {
        Needs { stat: true, every_entry: true, ..Needs::default() }
    }

    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        let found = row.entry.and_then(|entry| Entry::metadata(entry).ok()).unwrap_or_default();
        let times = [found.accessed, found.modified, found.changed, found.created];
        let kind = row.entry.filter(|_| row.digests.is_none()).map_or(Kind::File, |it| it.kind);
        // Most archives record no folders.
        if kind == Kind::Directory && times.iter().all(Option::is_none) {
            return Ok(());
        }
        let link = row.entry.filter(|_| kind == Kind::Symlink).and_then(|it| it.link_target().ok());
        let line = out.line();
        match row.digests {
            Some(_) => row.append_digest(line, 0, Exact::Md5.into()),
            None => line.push(b'0'),
        }
        line.push(b'|');
        // `mactime` decodes these.
        for &byte in row.name.iter().chain(link.iter().flat_map(|it| b" -> ".iter().chain(it))) {
            match byte {
                // It would then drop the row, so this one stays encoded.
                b'\n' => line.extend(b"%250A"),
                b'|' | b'%' | 0..0x20 | 0x7f => _ = write!(line, "%{byte:02X}"),
                _ => line.push(byte),
            }
        }
        let (number, (user, group)) = (found.number.unwrap_or(0), found.owner.unwrap_or_default());
        let (kind, mode) = (kind_letter(kind), letters(found.mode.unwrap_or(0)));
        _ = write!(line, "|{number}|{kind}/{kind}{mode}|{user}|{group}|{}", row.size);
        for time in times {
            _ = write!(line, "|{}", time.map_or(0, |time| time.seconds));
        }
        out.end_line()
    }
}

fn kind_letter(kind: Kind) -> char {
    match kind {
        Kind::File => 'r',
        Kind::Directory => 'd',
        Kind::Symlink => 'l',
        Kind::BlockDevice => 'b',
        Kind::CharacterDevice => 'c',
        Kind::Fifo => 'p',
        Kind::Socket => 's',
        Kind::Other => '-',
    }
}

/// Permissions as `ls -l` shows them.
fn letters(mode: u32) -> String {
    let has = |bit: u32| mode & bit != 0;
    let triple = |shift: u32, special: u32, [with_exec, without]: [char; 2]| {
        let exec = match (has(special), has(1 << shift)) {
            (true, true) => with_exec,
            (true, false) => without,
            (false, true) => 'x',
            (false, false) => '-',
        };
        [if has(4 << shift) { 'r' } else { '-' }, if has(2 << shift) { 'w' } else { '-' }, exec]
    };
    let (set_id, sticky) = (['s', 'S'], ['t', 'T']);
    let triples = [triple(6, 0o4000, set_id), triple(3, 0o2000, set_id), triple(0, 0o1000, sticky)];
    triples.as_flattened().iter().collect()
}

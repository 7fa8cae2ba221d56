//! ar archives, such as Debian packages and static libraries. See ar(5) and deb(5).

use std::io;

use smallvec::smallvec;

use crate::source::Medium;
use crate::source::kit::{ByteRun, damaged, has, require, until_nul};
use crate::sys::Timestamp;
use crate::tree::entry::StoredMetadata;
use crate::tree::inside::member::{Member, MemberContent, MemberSink};

const MAGIC: &[u8] = b"!<arch>\n";
const HEADER: u64 = 60;

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    has(head, 0, MAGIC)
}

/// Nothing marks its end, so every byte must belong to a member.
pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let (mut at, mut long_names, mut lacks_data) = (MAGIC.len() as u64, Vec::new(), false);
    while at < medium.len() {
        let header = medium.bytes(at, HEADER)?;
        let size = number(&header[48..58], 10).filter(|_| header.ends_with(b"`\n"));
        let size = size.ok_or_else(|| damaged(format!("the header at byte {at} is damaged")))?;
        let (mut start, end) = (at + HEADER, at + HEADER + size);
        at = end.next_multiple_of(2);
        let path = match header[..16].trim_ascii_end() {
            b"//" => {
                long_names = medium.bytes(start, size)?;
                continue;
            }
            [b'/', digits @ ..] if digits.first().is_some_and(u8::is_ascii_digit) => {
                long_name(&long_names, digits).ok_or_else(|| damaged("a long name is damaged"))?
            }
            // BSD puts a long name before the member's bytes.
            [b'#', b'1', b'/', digits @ ..] if !digits.is_empty() => {
                let length = number(digits, 10).filter(|&length| length <= size);
                let length = length.ok_or_else(|| damaged("a name is longer than its member"))?;
                let name = medium.bytes(start, length)?;
                start += length;
                until_nul(&name).into()
            }
            name => name.strip_suffix(b"/").filter(|it| !it.is_empty()).unwrap_or(name).into(),
        };
        if end > medium.len() {
            return sink.fail(&path, damaged("the archive is cut short within this file"));
        } else if is_symbol_table(&path) {
            continue;
        }
        lacks_data = (lacks_data || path == b"debian-binary") && !path.starts_with(b"data.tar");
        let run = ByteRun { offset: Some(start), length: end - start };
        let content = MemberContent::Runs(run.length, smallvec![run]);
        sink.add(Member { path, metadata: metadata(&header), content })?;
    }
    require(!lacks_data, "the Debian package has no data.tar; is it cut short?")
}

fn is_symbol_table(name: &[u8]) -> bool {
    matches!(name, b"/" | b"/SYM64" | b"/<ECSYMBOLS>") || name.starts_with(b"__.SYMDEF")
}

/// GNU ends each name in the table with `/` and a newline, and Microsoft with NUL.
fn long_name(table: &[u8], offset: &[u8]) -> Option<Vec<u8>> {
    let rest = table.get(usize::try_from(number(offset, 10)?).ok()?..)?;
    let name = &rest[..memchr::memchr2(b'\n', 0, rest)?];
    let is_gnu = table.ends_with(b"/\n") || table.ends_with(b"/\n\n");
    let name = if is_gnu { name.strip_suffix(b"/")? } else { name };
    (!name.is_empty()).then(|| name.into())
}

fn number(field: &[u8], radix: u32) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(field.trim_ascii()).ok()?, radix).ok()
}

fn metadata(header: &[u8]) -> StoredMetadata {
    let id = |at: usize| number(&header[at..at + 6], 10).map(|id| id as u32);
    let seconds = number(&header[16..28], 10);
    StoredMetadata {
        modified: seconds.map(|seconds| Timestamp { seconds: seconds as i64, nanoseconds: 0 }),
        mode: number(&header[40..48], 8).map(|mode| mode as u32 & 0o7777),
        owner: id(28).zip(id(34)),
        ..Default::default()
    }
}

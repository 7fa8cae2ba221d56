//! Debian's `Release`, `.dsc`, `.changes` and `.buildinfo` files. A field for each algorithm has a
//! row of `DIGEST SIZE PATH` for each file.

use super::{Opener, by_line};
use crate::core::record::{Algorithm, Exact};
use crate::list::entry::EntryBuffer;
use crate::list::head::Head;
use crate::list::{About, ListFormat, NameUse, algorithm_names, fields};

/// The name and value of a line that begins a field.
fn field(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (name, value) = fields::split_once(line, b':')?;
    let is_name = name.first()?.is_ascii_alphabetic() && name.iter().all(u8::is_ascii_graphic);
    is_name.then(|| (name, value.trim_ascii()))
}

/// The algorithm of the rows that follow a line such as `SHA256:`.
fn algorithm_below(line: &[u8]) -> Option<Algorithm> {
    match field(line)? {
        (b"MD5Sum" | b"Files", []) => Some(Exact::Md5.into()),
        (name, []) => algorithm_names::named(name.strip_prefix(b"Checksums-").unwrap_or(name)),
        _ => None,
    }
}

/// A row's digest, size and path. `.changes` has a section and a priority before the path.
fn record(line: &[u8]) -> Option<(&[u8], u64, &[u8])> {
    match fields::words(line).take(6).collect::<Vec<_>>()[..] {
        [digest, size, path] | [digest, size, _, _, path] => {
            Some((digest, fields::number(size)?, path))
        }
        _ => None,
    }
}

pub fn detect(head: &Head) -> Option<Opener> {
    field(head.content().next()?)?;
    head.lines.windows(2).find(|pair| {
        algorithm_below(pair[0]).is_some()
            && pair[1].starts_with(b" ")
            && record(pair[1]).is_some_and(|(digest, ..)| fields::is_digest(digest))
    })?;
    let (about, mut algorithm) = (About::new(ListFormat::Debian, NameUse::Paths), None);
    Some(by_line(about, 0, move |line, row| parse(&mut algorithm, line.text, row)))
}

/// `algorithm` is that of the field being read, if it lists files.
fn parse(
    algorithm: &mut Option<Algorithm>,
    line: &[u8],
    row: &mut EntryBuffer,
) -> Option<Result<(), String>> {
    let record = record(line).filter(|(digest, ..)| fields::resembles_a_digest(digest));
    match (*algorithm, record) {
        _ if fields::is_blank_or_comment(line) => None,
        _ if field(line).is_some() => {
            *algorithm = algorithm_below(line);
            None
        }
        (Some(_), Some((digest, size, path))) => {
            row.size = Some(size);
            row.name.extend_from_slice(path);
            Some(row.parse_digest(*algorithm, digest))
        }
        // An indented line goes on with the field above it.
        (None, None) if matches!(line, [b' ' | b'\t', ..]) => None,
        _ => Some(Err(format!(
            "{} is not `DIGEST SIZE PATH` under a field that names its algorithm",
            fields::excerpt(line)
        ))),
    }
}

//! The two layouts that `sha256sum -c` and its kin read.

use std::borrow::Cow;

use super::{ListWriter, Row, WriterSettings};
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::{Algorithm, Exact};
use crate::core::text::{Output, Spelling};

/// `DIGEST  name`
pub struct GnuSums(pub WriterSettings);

impl ListWriter for GnuSums {
    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        let terminator = self.0.style.terminator();
        let spelt = spell(out.is_terminal(), row, terminator);
        append_sum(out.line(), &self.0, row, spelt);
        out.end_with(terminator)
    }
}

/// `TAG (name) = DIGEST`, once for each algorithm.
pub struct BsdSums(pub WriterSettings);

impl ListWriter for BsdSums {
    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        let terminator = self.0.style.terminator();
        let spelt = spell(out.is_terminal(), row, terminator);
        (0..self.0.columns.len()).try_for_each(|column| {
            append_tagged(out.line(), &self.0, column, row, &spelt);
            out.end_with(terminator)
        })
    }
}

type SpeltName<'a> = (Cow<'a, [u8]>, Spelling);

/// Appends a line of a `sum` list, but for its end.
pub(super) fn append_sum(
    line: &mut Vec<u8>,
    settings: &WriterSettings,
    row: &Row,
    spelt: SpeltName,
) {
    // Untagged, it would be taken for XXH64. Only the tag is read by every `xxhsum` that has it.
    if settings.columns[0] == Exact::Xxh3.into() {
        return append_tagged(line, settings, 0, row, &spelt);
    }
    let (name, spelling) = spelt;
    spelling.mark(line);
    row.append_digest(line, 0, settings.columns[0]);
    line.extend_from_slice(if settings.marks_binary { b" *" } else { b"  " });
    spelling.name(line, &name);
    row.append_offsets(line);
}

fn append_tagged(
    line: &mut Vec<u8>,
    settings: &WriterSettings,
    column: usize,
    row: &Row,
    (name, spelling): &SpeltName,
) {
    spelling.mark(line);
    line.extend_from_slice(tag(settings.columns[column]).as_bytes());
    line.extend_from_slice(b" (");
    spelling.name(line, name);
    row.append_offsets(line);
    line.extend_from_slice(b") = ");
    row.append_digest(line, column, settings.columns[column]);
}

/// `b2sum -c` and `shasum -c` take only their own spellings.
pub fn tag(algorithm: Algorithm) -> String {
    match algorithm {
        Algorithm::Exact(Exact::Blake2b) => "BLAKE2b".into(),
        Algorithm::ShortBlake2b(length) => format!("BLAKE2b-{}", 8 * u16::from(length)),
        Algorithm::Exact(Exact::Sha512_256) => "SHA512/256".into(),
        _ => algorithm.to_string().to_ascii_uppercase(),
    }
}

/// A row's name as coreutils has it: `-` is standard input, and any backslash is escaped.
pub(super) fn spell<'a>(is_terminal: bool, row: &Row<'a>, terminator: u8) -> SpeltName<'a> {
    let name = match row.name {
        _ if row.is_stdin => b"-".into(),
        b"-" => b"./-".into(),
        name => names::with_slashes(name),
    };
    let spelling = if is_terminal {
        Spelling::Shown
    } else if terminator == b'\n' && memchr::memchr3(b'\\', b'\n', b'\r', &name).is_some() {
        Spelling::Escaped
    } else {
        Spelling::Raw
    };
    (name, spelling)
}

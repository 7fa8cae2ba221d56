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
        // Untagged, it would be taken for XXH64. Only the tag is read by every `xxhsum` that has it.
        if self.0.columns[0] == Exact::Xxh3.into() {
            return tagged_lines(&self.0, out, row);
        }
        let (name, spelling) = spell(out, row, self.0.style.terminator());
        let line = out.line();
        spelling.mark(line);
        row.append_digest(line, 0, self.0.columns[0]);
        line.extend_from_slice(b"  ");
        spelling.name(line, &name);
        row.append_offsets(line);
        out.end_with(self.0.style.terminator())
    }
}

/// `TAG (name) = DIGEST`, once for each algorithm.
pub struct BsdSums(pub WriterSettings);

impl ListWriter for BsdSums {
    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        tagged_lines(&self.0, out, row)
    }
}

fn tagged_lines(settings: &WriterSettings, out: &mut Output, row: &Row) -> Result<()> {
    let (name, spelling) = spell(out, row, settings.style.terminator());
    for (column, &algorithm) in settings.columns.iter().enumerate() {
        let line = out.line();
        spelling.mark(line);
        line.extend_from_slice(tag(algorithm).as_bytes());
        line.extend_from_slice(b" (");
        spelling.name(line, &name);
        row.append_offsets(line);
        line.extend_from_slice(b") = ");
        row.append_digest(line, column, algorithm);
        out.end_with(settings.style.terminator())?;
    }
    Ok(())
}

/// `b2sum -c` and `shasum -c` take only their own spellings.
fn tag(algorithm: Algorithm) -> String {
    match algorithm {
        Algorithm::Exact(Exact::Blake2b) => "BLAKE2b".into(),
        Algorithm::Exact(Exact::Sha512_256) => "SHA512/256".into(),
        _ => algorithm.to_string().to_ascii_uppercase(),
    }
}

/// A row's name as coreutils has it: `-` is standard input, and any backslash is escaped.
fn spell<'a>(out: &Output, row: &Row<'a>, terminator: u8) -> (Cow<'a, [u8]>, Spelling) {
    let name = match row.name {
        _ if row.is_stdin => b"-".into(),
        b"-" => b"./-".into(),
        name => names::with_slashes(name),
    };
    let spelling = if out.is_terminal() {
        Spelling::Shown
    } else if terminator == b'\n' && memchr::memchr3(b'\\', b'\n', b'\r', &name).is_some() {
        Spelling::Escaped
    } else {
        Spelling::Raw
    };
    (name, spelling)
}

//! The two layouts that `sha256sum -c` and its kin read.

use std::borrow::Cow;

use super::{ListWriter, Row};
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms};
use crate::core::text::{Output, Spelling};

/// `DIGEST  name`
pub struct GnuSums {
    pub algorithm: Algorithm,
    pub terminator: u8,
}

impl ListWriter for GnuSums {
    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        let (name, spelling) = spell(out, row, self.terminator);
        let line = out.line();
        spelling.mark(line);
        row.append_digest(line, 0, self.algorithm);
        line.extend_from_slice(b"  ");
        spelling.name(line, &name);
        row.append_offsets(line);
        out.end_with(self.terminator)
    }
}

/// `TAG (name) = DIGEST`, once for each algorithm.
pub struct BsdSums {
    tags: Vec<(Algorithm, String)>,
    terminator: u8,
}

impl BsdSums {
    pub fn new(algorithms: &Algorithms, terminator: u8) -> Self {
        let tag = |&algorithm: &Algorithm| (algorithm, algorithm.to_string().to_ascii_uppercase());
        Self { tags: algorithms.iter().map(tag).collect(), terminator }
    }
}

impl ListWriter for BsdSums {
    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        let (name, spelling) = spell(out, row, self.terminator);
        for (column, (algorithm, tag)) in self.tags.iter().enumerate() {
            let line = out.line();
            spelling.mark(line);
            line.extend_from_slice(tag.as_bytes());
            line.extend_from_slice(b" (");
            spelling.name(line, &name);
            row.append_offsets(line);
            line.extend_from_slice(b") = ");
            row.append_digest(line, column, *algorithm);
            out.end_with(self.terminator)?;
        }
        Ok(())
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

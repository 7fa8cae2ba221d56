//! The lines that `sha256sum -c` and its kin accept, and no others.
//!
//! The loader reads much more, such as other algorithms and encodings. A script that runs one of
//! these programs relies on such lines being refused.

use std::io::{BufRead, Read};
use std::path::Path;

use super::checklist::{CheckLine, ClaimedDigest, ListedFile};
use super::column::DigestColumn;
use super::fields::{split_run, strip_escape_mark};
use super::write::tag;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::{Algorithm, Exact};

const LONGEST_LINE: u64 = 1 << 20;

pub struct CoreutilsGrammar {
    exact: Exact,
    /// Whether a space or `*` precedes each name. The first untagged line decides for the whole
    /// run, so that a name which begins with one of them is never read in two ways.
    has_marks: Option<bool>,
}

/// An algorithm, a digest in hex, and a name that may be escaped.
type LineParts<'a> = (Algorithm, &'a [u8], &'a [u8]);

impl CoreutilsGrammar {
    pub fn new(exact: Exact) -> Self {
        Self { exact, has_marks: None }
    }

    /// `path` names the list. An error ends the lines.
    pub fn lines(
        &mut self,
        mut list: impl BufRead,
        path: &Path,
    ) -> impl Iterator<Item = Result<CheckLine>> {
        let (mut line, mut number) = (Vec::new(), 0);
        let mut next = move || loop {
            line.clear();
            number += 1;
            if (&mut list).take(LONGEST_LINE).read_until(b'\n', &mut line)? == 0 {
                return Ok(None);
            }
            let is_too_long =
                line.pop_if(|byte| *byte == b'\n').is_none() && list.skip_until(b'\n')? > 1;
            line.pop_if(|byte| *byte == b'\r');
            if !matches!(line[..], [] | [b'#', ..]) {
                let file = if is_too_long { None } else { self.file(&line) };
                return Ok(Some(
                    file.map_or_else(|| self.malformed(path, number), CheckLine::File),
                ));
            }
        };
        std::iter::from_fn(move || next().map_err(Error::at(path)).transpose())
    }

    fn malformed(&self, path: &Path, line: u64) -> CheckLine {
        let problem = format!("improperly formatted {} checksum line", tag(self.exact.into()));
        CheckLine::Malformed(Error::damaged(path, Some(line), problem))
    }

    fn file(&mut self, line: &[u8]) -> Option<ListedFile> {
        let (is_escaped, line) = strip_escape_mark(after_blanks(line));
        let (algorithm, hex, name) = match line.strip_prefix(tag(self.exact.into()).as_bytes()) {
            Some(rest) => self.tagged(rest)?,
            None => self.untagged(line)?,
        };
        let name = match is_escaped {
            true => names::unescape(name).filter(|name| !name.contains(&0))?,
            false => before_nul(name).into(),
        };
        let bytes = is_digest(algorithm, hex).then(|| const_hex::decode(hex).ok())??;
        let digests = vec![ClaimedDigest { column: DigestColumn::stated(algorithm), bytes }];
        Some(ListedFile { name, size: None, digests })
    }

    /// What follows the tag in `TAG (NAME) = HEX`. BLAKE2b's tag may go on with `-BITS`.
    fn tagged<'a>(&self, rest: &'a [u8]) -> Option<LineParts<'a>> {
        let (algorithm, rest) = match (self.exact, rest) {
            (Exact::Blake2b, [b'-', rest @ ..]) => {
                let (bits, rest) = split_run(rest, u8::is_ascii_digit);
                (Algorithm::blake2b(str::from_utf8(bits).ok()?.parse().ok()?)?, rest)
            }
            (Exact::Blake2b, [b' ' | b'\t', rest @ ..]) => (self.exact.into(), rest),
            _ => (self.exact.into(), rest),
        };
        let rest = rest.strip_prefix(b" ").unwrap_or(rest).strip_prefix(b"(")?;
        let (name, rest) = rest.split_at(memchr::memrchr(b')', rest)?);
        let hex = after_blanks(after_blanks(&rest[1..]).strip_prefix(b"=")?);
        Some((algorithm, before_nul(hex), name))
    }

    /// `HEX  NAME`, `HEX *NAME`, or `HEX NAME` as BSD's `md5 -r` writes it.
    fn untagged<'a>(&mut self, line: &'a [u8]) -> Option<LineParts<'a>> {
        let (hex, rest) = line.split_at(line.iter().position(is_blank)?);
        let algorithm = match self.exact {
            Exact::Blake2b => Algorithm::blake2b(hex.len() * 4)?,
            exact => exact.into(),
        };
        let name = &rest[1..];
        // Only b2sum takes a line that ends after the blank, as a file without a name.
        if !is_digest(algorithm, hex) || (name.is_empty() && self.exact != Exact::Blake2b) {
            return None;
        }
        let is_marked = matches!(name, [b' ' | b'*', _, ..]);
        match *self.has_marks.get_or_insert(is_marked) {
            true => is_marked.then(|| (algorithm, hex, &name[1..])),
            false => Some((algorithm, hex, name)),
        }
    }
}

fn is_digest(algorithm: Algorithm, hex: &[u8]) -> bool {
    algorithm.length().map(|bytes| 2 * bytes) == Some(hex.len()) && const_hex::check_raw(hex)
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn after_blanks(text: &[u8]) -> &[u8] {
    split_run(text, is_blank).1
}

fn before_nul(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr(0, text).unwrap_or(text.len())]
}

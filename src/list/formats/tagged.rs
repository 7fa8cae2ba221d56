//! `SHA256 (name) = digest`, as BSD, `sha256sum --tag` and OpenSSL write it.

use super::{OpenRest, ReadStep, RecordReader};
use crate::list::entry::EntryBuffer;
use crate::list::head::Head;
use crate::list::input::{Lines, Stop, ZEROED};
use crate::list::{About, ListFormat, NameUse, algorithm_names, fields};

/// Shorter than any digest, so that a checksum line is never taken for a tag.
const TAG_LIMIT: usize = 31;

pub struct TaggedLine<'a> {
    tag: &'a [u8],
    escaped: bool,
    name: &'a [u8],
    digest: &'a [u8],
}

impl<'a> TaggedLine<'a> {
    /// Works inwards from both ends, since the name may hold brackets and equals signs.
    pub fn of(line: &'a [u8]) -> Option<Self> {
        let (escaped, line) = fields::strip_escape_mark(fields::unindented(line));
        let (tag, rest) = fields::split_once(line, b'(')?;
        let unpadded = match rest.trim_ascii_end() {
            [start @ .., last, b'=', b'='] | [start @ .., last, b'='] if !b") ".contains(last) => {
                start
            }
            _ => rest,
        };
        let (name, digest) = rest.split_at(memchr::memrchr(b'=', unpadded)?);
        let name = name.trim_ascii_end().strip_suffix(b")")?;
        let tag = tag.trim_ascii_end();
        let is_word = tag.first()?.is_ascii_alphabetic() && tag.iter().all(u8::is_ascii_graphic);
        let line = Self { tag, escaped, name, digest: digest[1..].trim_ascii() };
        (is_word && tag.len() <= TAG_LIMIT).then_some(line)
    }

    pub fn read_into(&self, row: &mut EntryBuffer) -> Result<(), String> {
        row.set_name(self.name, self.escaped)?;
        self.add_digest(row)
    }

    fn is_foreign(&self) -> bool {
        algorithm_names::is_foreign(self.tag.strip_suffix(b"_LE").unwrap_or(self.tag))
    }

    fn add_digest(&self, row: &mut EntryBuffer) -> Result<(), String> {
        // `xxhsum --little-endian`
        if let Some(algorithm) = self.tag.strip_suffix(b"_LE").and_then(algorithm_names::named) {
            return row.offer_digest(Some(algorithm), &fields::reversed_bytes(self.digest));
        }
        row.offer_digest(algorithm_names::stated_by(self.tag)?, self.digest)
    }
}

pub fn detect(head: &Head) -> Option<OpenRest> {
    let is_credible = |line: &TaggedLine| {
        algorithm_names::stated_by(line.tag) != Ok(None) || fields::is_digest(line.digest)
    };
    head.uncommented().filter_map(TaggedLine::of).find(is_credible)?;
    let about = About::new(ListFormat::Tagged, NameUse::Paths);
    Some(Box::new(|lines| Ok((about, Box::new(Tagged { lines, name: Vec::new() })))))
}

struct Tagged {
    lines: Lines,
    /// The current entry's name as its lines spell it.
    name: Vec<u8>,
}

impl RecordReader for Tagged {
    fn next(&mut self, row: &mut EntryBuffer) -> Result<ReadStep, Stop> {
        let line = loop {
            let Some(line) = self.lines.next_with_content()? else { return Ok(ReadStep::End) };
            if line.zeroed || !fields::is_semicolon_comment(line.text) {
                break self.lines.current();
            }
        };
        row.begin(line.number);
        if line.zeroed {
            return Ok(ReadStep::Damaged(ZEROED.into()));
        }
        let Some(first) = TaggedLine::of(line.text) else {
            return Ok(ReadStep::Damaged(fields::not_a_record(line.text)));
        };
        let outcome = first.read_into(row);
        // A digest that deepsum cannot compute is no loss if the file has another.
        if outcome.is_ok() || first.is_foreign() {
            let escaped = first.escaped;
            first.name.clone_into(&mut self.name);
            self.add_further_digests(escaped, row)?;
        }
        Ok(if row.has_digests() { ReadStep::Entry } else { outcome.into() })
    }
}

impl Tagged {
    /// A file hashed with several algorithms has a line for each.
    fn add_further_digests(&mut self, escaped: bool, row: &mut EntryBuffer) -> Result<(), Stop> {
        while let Some(line) = self.lines.next_with_content()? {
            let belongs = TaggedLine::of(line.text).is_some_and(|next| {
                (next.escaped, next.name) == (escaped, &self.name)
                    && !line.zeroed
                    && (next.add_digest(row).is_ok() || next.is_foreign())
            });
            if !belongs {
                self.lines.put_back();
                break;
            }
        }
        Ok(())
    }
}

//! `SHA256 (name) = digest`, as BSD, `sha256sum --tag` and OpenSSL write it.

use super::{Opener, Step, by_lines};
use crate::list::entry::EntryBuffer;
use crate::list::head::Head;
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

pub fn detect(head: &Head) -> Option<Opener> {
    let is_credible = |line: &TaggedLine| {
        algorithm_names::stated_by(line.tag) != Ok(None) || fields::is_digest(line.digest)
    };
    head.uncommented().filter_map(TaggedLine::of).find(is_credible)?;
    // The current entry's name as its lines spell it.
    let mut name = Vec::new();
    Some(by_lines(About::new(ListFormat::Tagged, NameUse::Paths), 0, move |lines, row| {
        let line = lines.current().text;
        let Some(first) = TaggedLine::of(line) else {
            let is_damaged = !fields::is_blank_or_any_comment(line);
            return Ok(is_damaged.then(|| Step::Damaged(fields::not_a_record(line))));
        };
        let (outcome, escaped) = (first.read_into(row), first.escaped);
        // A digest that deepsum cannot compute is no loss if the file has another.
        if outcome.is_ok() || first.is_foreign() {
            first.name.clone_into(&mut name);
            // A file hashed with several algorithms has a line for each.
            let mut belongs = |next: TaggedLine| {
                (next.escaped, next.name) == (escaped, &name)
                    && (next.add_digest(row).is_ok() || next.is_foreign())
            };
            while let Some(line) = lines.next_with_content()?
                && !line.zeroed
                && TaggedLine::of(line.text).is_some_and(&mut belongs)
            {}
            lines.put_back();
        }
        Ok(Some(if row.has_digests() { Step::Entry } else { outcome.into() }))
    }))
}

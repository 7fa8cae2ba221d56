//! Lists of checksums with 8 or 16 digits: those of `xxhsum` and `rhash`, and SFV files.
//!
//! So few digits could be a size or a serial number, so a list needs a further sign of being one.

use std::collections::HashSet;

use super::tagged::TaggedLine;
use super::{Opener, by_line};
use crate::core::record::Exact;
use crate::list::entry::EntryBuffer;
use crate::list::head::{Head, mostly};
use crate::list::input::Line;
use crate::list::{About, ListFormat, NameUse, fields};

struct ChecksumLine<'a> {
    escaped: bool,
    stated: Option<Exact>,
    digits: &'a [u8],
    name: &'a [u8],
}

impl<'a> ChecksumLine<'a> {
    /// `HEX  name` or `XXH3_HEX  name`.
    fn of_sum(line: &'a [u8]) -> Option<Self> {
        let (escaped, line) = fields::strip_escape_mark(fields::unindented(line));
        let xxh3 = line.strip_prefix(b"XXH3_");
        let (digits, rest) = fields::split_run(xxh3.unwrap_or(line), u8::is_ascii_hexdigit);
        let name = match rest {
            [b' ', b' ' | b'*', name @ ..] | name @ [] => name,
            _ => return None,
        };
        let stated = xxh3.map(|_| Exact::Xxh3);
        matches!(digits.len(), 8 | 16).then_some(Self { escaped, stated, digits, name })
    }

    /// `name HEX`
    fn of_sfv(line: &'a [u8]) -> Option<Self> {
        let line = line.strip_prefix(fields::BOM).unwrap_or(line).trim_ascii_end();
        let (name, digits) = line.split_at(memchr::memrchr2(b' ', b'\t', line)? + 1);
        let (name, stated) = (name.trim_ascii_end(), Some(Exact::Crc32));
        let is_record = digits.len() == 8 && const_hex::check_raw(digits) && !name.is_empty();
        is_record.then_some(Self { escaped: false, stated, digits, name })
    }

    fn has_letters(&self) -> bool {
        self.digits.iter().any(u8::is_ascii_alphabetic)
    }

    fn read_into(&self, row: &mut EntryBuffer) -> Result<(), String> {
        row.set_name(self.name, self.escaped)?;
        if let Some(stated) = self.stated {
            return row.parse_digest(Some(stated.into()), self.digits);
        }
        match row.columns.of_length(self.digits.len() / 2) {
            Some(column) if row.push_hex(column, self.digits) => Ok(()),
            _ => Err(fields::bad_digest(None, self.digits)),
        }
    }
}

pub fn detect_sums(head: &Head) -> Option<Opener> {
    let records = || head.uncommented().map(ChecksumLine::of_sum);
    let is_credible = |line: ChecksumLine| {
        let is_suggested =
            head.suggested.iter().any(|it| it.length() == Some(line.digits.len() / 2));
        is_suggested || line.stated.is_some() || (line.has_letters() && !line.name.is_empty())
    };
    let is_list = mostly(records(), |line| line.is_some()) && records().flatten().any(is_credible);
    is_list.then(|| by_line(About::new(ListFormat::Sum, NameUse::Paths), 0, parse_sum))
}

pub fn detect_sfv(head: &Head) -> Option<Opener> {
    let records = || {
        let mut sfv = Sfv::default();
        head.lines.iter().filter_map(move |line| sfv.record(line)).take(64)
    };
    let is_named = head.has_extension("sfv");
    let has_comments = head.content().any(fields::is_semicolon_comment);
    let is_suggested = is_named || has_comments || head.suggested.contains(&Exact::Crc32.into());
    let is_list = match records().next() {
        // rhash begins with a comment for each file, and those may fill the head.
        None => has_comments && (is_named || head.lines.len() > 1000),
        Some(_) => {
            mostly(records(), |line| line.is_some())
                && (is_suggested || records().flatten().any(|line| line.has_letters()))
        }
    };
    let (about, mut sfv) = (About::new(ListFormat::Sfv, NameUse::Paths), Sfv::default());
    is_list.then(|| by_line(about, 0, move |line, row| sfv.parse(line, row)))
}

fn parse_sum(Line { text, .. }: Line, row: &mut EntryBuffer) -> Option<Result<(), String>> {
    Some(match (ChecksumLine::of_sum(text), TaggedLine::of(text)) {
        _ if fields::is_blank_or_any_comment(text) => return None,
        (Some(sum), _) => sum.read_into(row),
        (None, Some(tagged)) => tagged.read_into(row),
        (None, None) => Err(fields::not_a_record(text)),
    })
}

#[derive(Default)]
struct Sfv {
    /// The names that begin with `;`, of the files that comments have described.
    described: HashSet<Vec<u8>>,
}

impl Sfv {
    fn parse(&mut self, line: Line, row: &mut EntryBuffer) -> Option<Result<(), String>> {
        let record = self.record(line.text)?.ok_or_else(|| fields::not_a_record(line.text));
        Some(record.and_then(|it| it.read_into(row)))
    }

    /// `None` for a comment, and `Some(None)` for damage. A name may begin with `#` or `;`.
    fn record<'a>(&mut self, line: &'a [u8]) -> Option<Option<ChecksumLine<'a>>> {
        if let Some(name) = fields::described_in_sfv(line) {
            self.described.extend(name.starts_with(b";").then(|| name.trim_ascii_end().to_vec()));
            return None;
        }
        let text = fields::unindented(line);
        let is_comment = match ChecksumLine::of_sfv(line) {
            // A sentence may end in a date or a size: `; made on 20240102`.
            Some(it) if text.starts_with(b"; ") && !it.has_letters() => {
                return self.described.contains(it.name).then_some(Some(it));
            }
            Some(it) => return Some(Some(it)),
            None => text.starts_with(b";") || fields::is_blank_or_comment(line),
        };
        (!is_comment).then_some(None)
    }
}

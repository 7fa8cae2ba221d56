//! A digest and perhaps a name on each line: md5sum and its kin, md5deep, BagIt and bare digests.

use data_encoding::BASE32_NOPAD;
use itertools::Itertools;

use super::bag::Bag;
use super::tagged::TaggedLine;
use super::{Opener, by_line};
use crate::core::record::{Algorithm, Exact};
use crate::list::about::Prefix;
use crate::list::algorithm_names::{named, not_computed};
use crate::list::entry::EntryBuffer;
use crate::list::fields::{self, split_run};
use crate::list::head::{Head, mostly};
use crate::list::headings::Heading;
use crate::list::input::Line;
use crate::list::{About, ListFormat, NameUse, PathOrigin};

const CUT_SHORT: &str = "the line seems to be cut short: it ends in a digest of a new length";
const BITS: &str = "`shasum -0` hashed only the characters 0 and 1 in the file, as bits; check \
    the list with `shasum -c`";
const SHA1: Algorithm = Algorithm::Exact(Exact::Sha1);

/// The parts of a line, not yet checked.
struct SumLine<'a> {
    escaped: bool,
    size: Option<u64>,
    digest: &'a [u8],
    /// What stands between the digest and the name.
    gap: &'a [u8],
    /// The algorithm in `HEX ?SHA256*name`, as fsum writes it.
    tag: Option<&'a [u8]>,
    name: &'a [u8],
}

impl<'a> SumLine<'a> {
    fn of(line: &'a [u8]) -> Self {
        let (escaped, line) =
            fields::strip_escape_mark(line.strip_prefix(fields::BOM).unwrap_or(line));
        let (size, line) = leading_size(line)
            .map_or((None, line.trim_ascii_start()), |(size, rest)| (Some(size), rest));
        let (digest, rest) = first_field(line);
        let rest = without_time(rest);
        let (gap, name) = match rest {
            [b' ' | b'\t', b' ' | b'*', ..] => rest.split_at(2),
            [b'\t', ..] => split_run(rest, |&byte| byte == b'\t'),
            [b',' | b';' | b'|', ..] if fields::is_blank(rest) => (rest, &[][..]),
            _ => rest.split_at(rest.len().min(1)),
        };
        let (tag, name) = marked(rest).map_or((None, name), |(tag, name)| (Some(tag), name));
        Self { escaped, size, digest, gap, tag, name }
    }

    /// The character by which shasum says how it read the file, if the name may begin with one.
    fn mode(&self) -> Option<u8> {
        let is_sha = matches!(self.digest.len(), 40 | 56 | 64 | 96 | 128);
        self.name.first().copied().filter(|_| is_sha && self.gap == b" " && self.tag.is_none())
    }

    fn prefix(&self) -> Option<Prefix> {
        if matches!(self.mode(), Some(b'U' | b'?')) {
            return Some(Prefix::ModeLetter);
        }
        let (word, rest) = fields::split_once(self.name.trim_ascii(), b' ')?;
        // After coreutils' two spaces, `1 Overture.flac` is a name.
        let is_column = self.gap == b" " || rest.starts_with(b" ") || self.name.starts_with(b" ");
        let is_value = matches!(word, b"-" | b"=" | b":" | b"|") || fields::number(word).is_some();
        (is_column && is_value).then_some(Prefix::Word)
    }

    /// Whether a spreadsheet has quoted the name, because it holds the separator.
    fn has_quoted_cell(&self) -> bool {
        matches!((self.gap, self.name), ([mark @ (b',' | b';')], [b'"', inner @ .., b'"']) if inner.contains(mark))
    }

    /// Whether the "name" begins with a further digest.
    fn has_second_digest(&self) -> bool {
        let (first, rest) = split_run(self.name, u8::is_ascii_hexdigit);
        fields::is_digest(first) && first.len() != self.digest.len() && rest.starts_with(b" ")
    }

    /// Without a name, a line of Base64 is far likelier to be part of a key or a signature.
    fn is_base64(&self) -> bool {
        self.gap.len() == 2 && !self.name.is_empty() && fields::base64_digest(self.digest).is_some()
    }

    /// Whether the "name" is really more columns, or a quoted cell.
    fn is_a_row(&self) -> bool {
        let Some(&separator) = self.gap.first().filter(|&&byte| byte != b' ') else { return false };
        let is_value = |cell: &[u8]| fields::is_digest(cell) || fields::number(cell).is_some();
        let mut cells = self.name.split(|&byte| byte == separator).map(<[u8]>::trim_ascii);
        self.name.starts_with(b"\"") || (self.name.contains(&separator) && cells.any(is_value))
    }
}

/// The algorithm and the name in ` ?SHA256*name`.
fn marked(rest: &[u8]) -> Option<(&[u8], &[u8])> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
    let (tag, rest) = split_run(rest.strip_prefix(b" ?")?, is_letter);
    Some((tag, rest.strip_prefix(b"*").filter(|_| !tag.is_empty())?))
}

fn first_field(line: &[u8]) -> (&[u8], &[u8]) {
    let word = &line[..memchr::memchr2(b' ', b'\t', line).unwrap_or(line.len())];
    line.split_at(memchr::memchr3(b',', b';', b'|', word).unwrap_or(word.len()))
}

/// What `md5deep -z` puts in front: ten columns, then two spaces or with `-c` a comma and one.
fn leading_size(line: &[u8]) -> Option<(u64, &[u8])> {
    let (digits, rest) = split_run(line.trim_ascii_start(), u8::is_ascii_digit);
    let is_padded = line.len() - rest.len() >= 10;
    let rest = rest.strip_prefix(b"  ").or(rest.strip_prefix(b", ").filter(|_| is_padded))?;
    Some((fields::number(digits).filter(|_| digits.len() <= 20)?, rest))
}

/// Drops what `md5deep -t` puts after the digest.
fn without_time(rest: &[u8]) -> &[u8] {
    const TIME: &[u8] = b"0000:00:00:00:00:00";
    let matches =
        |(&byte, &model): (&u8, &u8)| byte == model || (model == b'0' && byte.is_ascii_digit());
    match rest.get(1..=TIME.len()) {
        Some(time) if time.iter().zip(TIME).all(matches) => &rest[1 + TIME.len()..],
        _ => rest,
    }
}

/// The algorithm that a line such as X-Ways' first names, or `Some(None)` for one like `Hash`.
fn type_line(line: &[u8]) -> Option<Option<Algorithm>> {
    match (line.len() < 32 && !fields::is_comment(line)).then(|| Heading::of(line))? {
        Heading::Digest(algorithm) if algorithm.is_none_or(Algorithm::is_exact) => Some(algorithm),
        Heading::Secondary(algorithm) => Some(Some(algorithm)),
        _ => None,
    }
}

fn base32_sha1(text: &[u8]) -> Option<[u8; 20]> {
    let mut text = <[u8; 32]>::try_from(text).ok()?;
    text.make_ascii_uppercase();
    let mut digest = [0; 20];
    // Thirty-two hexadecimal digits are far likelier to be a SHA-1 cut short.
    (!fields::is_digest(&text) && BASE32_NOPAD.decode_mut(&text, &mut digest).is_ok())
        .then_some(digest)
}

pub fn detect(head: &Head) -> Option<Opener> {
    let typed = head.preamble.iter().find_map(|&(place, line)| Some((place, type_line(line)?)));
    let is_sha1 = typed.is_some_and(|(_, algorithm)| algorithm == Some(SHA1));
    let is_digest =
        |text: &[u8]| fields::is_digest(text) || (is_sha1 && base32_sha1(text).is_some());
    let is_record =
        |parts: &SumLine| is_digest(parts.digest) || parts.is_base64() || parts.tag.is_some();
    let records: Vec<_> = head.uncommented().map(SumLine::of).filter(is_record).collect();
    if records.is_empty()
        || records.iter().any(SumLine::has_quoted_cell)
        || mostly(&records, |parts| parts.is_a_row() || parts.has_second_digest())
    {
        return None;
    }
    let is_bag = mostly(&records, |parts| Bag::is_payload(parts.name))
        && (Bag::is_manifest_name(head.path)
            || mostly(&records, |parts| matches!(parts.gap, b" " | b"\t")));
    let is_bare = mostly(&records, |parts| parts.name.trim_ascii().is_empty());
    let naming = if is_bare { NameUse::Labels } else { NameUse::Paths };
    let origin = if is_bag { PathOrigin::Bag } else { PathOrigin::Unknown };
    let prefix = records.iter().map(SumLine::prefix).all_equal_value().ok().flatten();
    let about = About { origin, prefix, ..About::new(ListFormat::Sum, naming) };
    let bag = (is_bag || Bag::is_tag_manifest(head.path)).then(|| Bag::of(head.path));
    let titles = typed.map_or(0, |(place, _)| place);
    let has_semicolon_comments = records.iter().all(|parts| parts.gap != b";");
    let mut sum = Sum { naming, bag, has_semicolon_comments, stated: None, lengths: Vec::new() };
    Some(by_line(about, titles, move |line, row| sum.parse(line, row)))
}

struct Sum {
    naming: NameUse,
    bag: Option<Bag>,
    /// Where `;` separates, a line that begins with it has lost its digest.
    has_semicolon_comments: bool,
    stated: Option<Algorithm>,
    /// The lengths of the digests so far.
    lengths: Vec<usize>,
}

impl Sum {
    fn record(&mut self, line: Line, row: &mut EntryBuffer) -> Result<(), String> {
        let parts = SumLine::of(line.text);
        if parts.mode() == Some(b'^') {
            return Err(BITS.into());
        }
        if let Some(tag) = parts.tag {
            row.parse_digest(Some(named(tag).ok_or_else(|| not_computed(tag))?), parts.digest)?;
        } else if self.stated == Some(SHA1)
            && let Some(digest) = base32_sha1(parts.digest)
        {
            let column = row.columns.stated(SHA1);
            row.push_digest(column, &digest);
        } else if let Err(problem) = row.parse_digest(self.stated, parts.digest) {
            // `sha256sum -c` takes both layouts in one list.
            return match TaggedLine::of(line.text) {
                Some(tagged) => tagged.read_into(row),
                None if fields::resembles_a_digest(parts.digest) || parts.is_base64() => {
                    Err(problem)
                }
                None => Err(fields::not_a_record(line.text)),
            };
        }
        let is_bare = parts.name.trim_ascii().is_empty()
            && (self.naming == NameUse::Labels || parts.name.is_empty());
        if !self.lengths.contains(&parts.digest.len()) {
            // The front of a long digest is a well-formed short one.
            let may_be_cut = line.unfinished || self.naming == NameUse::Paths;
            if is_bare && may_be_cut && !self.lengths.is_empty() {
                return Err(CUT_SHORT.into());
            }
            self.lengths.push(parts.digest.len());
        }
        row.size = parts.size;
        match &self.bag {
            _ if is_bare => {}
            Some(bag) if !parts.escaped => bag.decode(parts.name, &mut row.name),
            _ => row.set_name(parts.name, parts.escaped)?,
        }
        Ok(())
    }

    fn parse(&mut self, line: Line, row: &mut EntryBuffer) -> Option<Result<(), String>> {
        if fields::is_blank_or_comment(line.text)
            || (self.has_semicolon_comments && fields::is_semicolon_comment(line.text))
        {
            return None;
        }
        if let Some(algorithm) = type_line(line.text) {
            self.stated = algorithm;
            return None;
        }
        Some(self.record(line, row))
    }
}

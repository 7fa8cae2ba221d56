//! A name and then its digests, as RHash writes them for several algorithms, or with `--sfv`.

use itertools::Itertools;

use super::{Opener, by_line};
use crate::core::record::Exact;
use crate::list::head::{Head, mostly};
use crate::list::input::Stop;
use crate::list::{About, ListFormat, NameUse, fields};

/// More than RHash has algorithms.
const MOST_DIGESTS: usize = 64;

/// How many lines the layout is judged by.
const SAMPLES: usize = 32;

/// The lengths of the first digests of `rhash --all`, and the places of those that are used.
const ALL: [usize; 18] = [8, 32, 32, 40, 48, 39, 40, 32, 32, 128, 40, 64, 64, 40, 64, 128, 56, 64];
const OF_ALL: [(usize, Exact); 3] = [(2, Exact::Md5), (3, Exact::Sha1), (17, Exact::Sha256)];

const TWO_OF_A_LENGTH: &str = "its lines have two digests of one length, and do not say which is \
    which; make the list again with `rhash --bsd`";

const UNCHECKED: &str = "its digests are not labelled, so only some of each line's are checked; \
    `rhash --bsd` labels them";

/// Whether deepsum can check a word as a digest.
fn is_usable(word: &[u8]) -> bool {
    fields::is_digest(word) || fields::base64_digest(word).is_some()
}

/// Also a CRC32, or a tree hash in Base32. Both are passed over beside another digest.
fn is_any_digest(word: &[u8]) -> bool {
    let is_base32 = |byte: &u8| byte.is_ascii_alphabetic() || (b'2'..=b'7').contains(byte);
    match word.len() {
        8 => const_hex::check_raw(word) || word.ends_with(b"=="),
        32 | 39 if word.iter().all(is_base32) => true,
        _ => is_usable(word),
    }
}

/// A line's name, and up to `most` digests after it. One space stands before
/// each of them, or else two.
fn split(line: &[u8], most: usize) -> (&[u8], Vec<&[u8]>) {
    let mut name = line.strip_prefix(fields::BOM).unwrap_or(line).trim_ascii_end();
    let (mut digests, mut gap) = (Vec::new(), None);
    while let Some(space) = memchr::memrchr(b' ', name).filter(|_| digests.len() < most)
        && let (before, word) = (name[..space].trim_ascii_end(), &name[space + 1..])
        && is_any_digest(word)
        && *gap.get_or_insert(name[..space].ends_with(b" ")) == name[..space].ends_with(b" ")
    {
        digests.insert(0, word);
        name = before;
    }
    (name, digests)
}

/// A name may begin with `#` or `;`.
fn is_comment(line: &[u8]) -> bool {
    let has_digest =
        || fields::holds_a_digest(line) || split(line, MOST_DIGESTS).1.into_iter().any(is_usable);
    fields::is_blank_or_any_comment(line)
        && (fields::described_in_sfv(line).is_some() || !has_digest())
}

/// Whether what precedes the digests is a label, or further columns, and not just a name.
fn is_no_name(text: &[u8]) -> bool {
    let (first, last) = (fields::words(text).next(), fields::words(text).next_back());
    first.is_none_or(fields::is_digest)
        || text.last().is_some_and(|last| b",;|:=".contains(last))
        || last.and_then(fields::number).is_some()
}

pub fn detect(head: &Head) -> Option<Opener> {
    let lines = head.lines.iter().filter(|line| !is_comment(line));
    // In a list of another format, a comment may end in a digest.
    let has_others = lines.clone().any(|line| !fields::is_semicolon_comment(line));
    let lines = lines.filter(|it| !has_others || !fields::is_semicolon_comment(it)).take(SAMPLES);
    let records = Vec::from_iter(lines.map(|line| split(line, MOST_DIGESTS)));
    // A name may end in a word like a digest, so most lines decide how many there are.
    let mut by_count = records.iter().map(|record| &record.1).sorted_by_key(|it| it.len());
    let usual = by_count.nth(records.len().checked_sub(1)? / 2)?;
    let lengths = Vec::from_iter(usual.iter().map(|digest| digest.len()));
    // One digest may follow anything, such as a label.
    let is_sfv = head.content().any(fields::is_semicolon_comment) || head.has_extension("sfv");
    if (lengths.len() == 1 && !is_sfv) || mostly(&records, |record| is_no_name(record.0)) {
        return None;
    }
    // No column is labelled, and MD4 or ED2K looks like MD5. So only the longest is relied on.
    let usable = || usual.iter().enumerate().filter(|(_, digest)| is_usable(digest));
    let used = match usable().max_set_by_key(|(_, digest)| digest.len())[..] {
        _ if lengths.starts_with(&ALL) => OF_ALL.map(|(at, it)| (at, Some(it.into()))).to_vec(),
        [(place, word)] if lengths.iter().filter(|&&it| it == word.len()).count() == 1 => {
            vec![(place, None)]
        }
        [] if !lengths.starts_with(&[8, 8]) => return None,
        _ => return Some(Box::new(|_| Err(Stop::whole(TWO_OF_A_LENGTH)))),
    };
    let unchecked = (usable().count() > used.len()).then_some(UNCHECKED);
    let about = About { unchecked, ..About::new(ListFormat::Rhash, NameUse::Paths) };
    Some(by_line(about, 0, move |line, row| {
        if is_comment(line.text) {
            return None;
        }
        let (name, digests) = split(line.text, lengths.len());
        if !digests.iter().map(|digest| digest.len()).eq(lengths.iter().copied()) {
            let line = fields::excerpt(line.text);
            return Some(Err(format!(
                "{line} does not end in the same digests as the other lines"
            )));
        }
        row.name.extend_from_slice(name);
        Some(used.iter().try_for_each(|&(place, stated)| row.parse_digest(stated, digests[place])))
    }))
}

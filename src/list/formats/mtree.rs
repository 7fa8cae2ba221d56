//! An mtree specification, as BSD's `mtree -c` and `bsdtar --format mtree` write it. See mtree(5).

use std::collections::BTreeMap;

use super::{Opener, Step, by_lines};
use crate::core::record::Algorithm;
use crate::list::entry::EntryBuffer;
use crate::list::head::Head;
use crate::list::input::{Lines, Stop, ZEROED};
use crate::list::{About, ListFormat, NameUse, algorithm_names, fields};

const UNCHECKED: &str =
    "its folders, links, modes and owners are not checked; `mtree -f` does that";
const NO_DIGEST: &str = "the file has no digest; make the list again with `mtree -K sha256` or \
    `bsdtar --options sha256`";
const TYPES: [&str; 7] = ["file", "dir", "link", "block", "char", "fifo", "socket"];

/// Each entry repeats the path of its folder, so that must be short.
const LONGEST_FOLDER: usize = 64 << 10;

/// The keywords that matter here.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Keyword {
    Type,
    Size,
    Digest(Algorithm),
}

impl Keyword {
    fn of(name: &[u8]) -> Option<Self> {
        match name {
            b"type" => Some(Self::Type),
            b"size" => Some(Self::Size),
            _ => algorithm_names::named(name.strip_suffix(b"digest").unwrap_or(name))
                .map(Self::Digest),
        }
    }
}

type Values = BTreeMap<Keyword, Vec<u8>>;

pub fn detect(head: &Head) -> Option<Opener> {
    let first = head.content().next().unwrap_or_default();
    let is_type = |word: &[u8]| word.strip_prefix(b"type=").is_some_and(is_type);
    let is_mtree = head.lines.first()?.starts_with(b"#mtree")
        || first.starts_with(b"/set ")
        || (fields::words(first).any(is_type) && !fields::words(first).any(fields::is_digest));
    let about =
        About { unchecked: Some(UNCHECKED), ..About::new(ListFormat::Mtree, NameUse::Paths) };
    let mut mtree = Mtree::default();
    is_mtree.then(|| by_lines(about, 0, move |lines, row| mtree.parse(lines, row)))
}

fn is_type(value: &[u8]) -> bool {
    TYPES.iter().any(|known| known.as_bytes() == value)
}

#[derive(Default)]
struct Mtree {
    /// What `/set` has given every entry.
    defaults: Values,
    /// The folder that a name without a slash lies in, with a slash after each component.
    folder: Vec<u8>,
}

impl Mtree {
    fn parse(&mut self, lines: &mut Lines, row: &mut EntryBuffer) -> Result<Option<Step>, Stop> {
        if fields::is_blank_or_comment(lines.current().text) {
            return Ok(None);
        }
        while lines.current().text.trim_ascii_end().ends_with(b" \\") && lines.join_next()? {}
        let line = lines.current();
        let mut words = Vec::from_iter(fields::words(line.text).filter(|word| *word != b"\\"));
        // `mtree -D` puts the path last.
        if words.first().is_some_and(|first| first.starts_with(b"type=")) {
            words.rotate_right(1);
        }
        let entry = if line.zeroed { Err(ZEROED.into()) } else { self.entry(&words, row) };
        if self.folder.len() > LONGEST_FOLDER {
            return Err(Stop::on(line.number, "its folders nest too deeply"));
        }
        Ok(entry.map_or_else(
            |problem| Some(Step::Damaged(problem)),
            |is_file| is_file.then_some(Step::Entry),
        ))
    }

    /// Returns whether the words are those of a regular file.
    fn entry(&mut self, words: &[&[u8]], row: &mut EntryBuffer) -> Result<bool, String> {
        match words {
            [] => {}
            [b"/set", keywords @ ..] => set(&mut self.defaults, keywords)?,
            [b"/unset", names @ ..] => self.defaults.retain(|&keyword, _| {
                !names.iter().any(|name| *name == b"all" || Keyword::of(name) == Some(keyword))
            }),
            [b"..", ..] => {
                self.folder.pop();
                self.folder.truncate(memchr::memrchr(b'/', &self.folder).map_or(0, |at| at + 1));
            }
            [name, keywords @ ..] => {
                let mut values = self.defaults.clone();
                set(&mut values, keywords)?;
                let name = unescaped(name).ok_or("the name has an unknown escape")?;
                let is_relative = !name.contains(&b'/');
                row.name = [if is_relative { &self.folder[..] } else { &[] }, &name].concat();
                match values.get(&Keyword::Type).map(Vec::as_slice) {
                    None | Some(b"file") => return read_file(&values, row).map(|()| true),
                    Some(b"dir") if is_relative => self.folder = [&row.name[..], b"/"].concat(),
                    Some(kind) if is_type(kind) => {}
                    Some(kind) => {
                        return Err(format!("the type {} is unknown", fields::excerpt(kind)));
                    }
                }
                // Only a file has a digest, so a `/set type=` line must be damaged.
                if values.keys().any(|keyword| matches!(keyword, Keyword::Digest(_))) {
                    return Err("the entry has a digest, but its type is not `file`".into());
                }
            }
        }
        Ok(false)
    }
}

fn set(values: &mut Values, keywords: &[&[u8]]) -> Result<(), String> {
    let mut seen = Vec::new();
    for word in keywords.iter().take_while(|word| !word.starts_with(b"#")) {
        let (name, value) = match (fields::split_once(word, b'='), *word) {
            (Some(pair), _) => pair,
            (None, b"ignore" | b"nochange" | b"optional") => continue,
            (None, _) => return Err(format!("{} is not a keyword", fields::excerpt(word))),
        };
        let Some(keyword) = Keyword::of(name) else { continue };
        if seen.contains(&keyword) {
            return Err(format!(
                "{} is given twice; have two lines been joined?",
                fields::excerpt(name)
            ));
        }
        seen.push(keyword);
        // No real value is near this long, and a default is copied for every entry.
        values.insert(keyword, value[..value.len().min(256)].into());
    }
    Ok(())
}

fn read_file(values: &Values, row: &mut EntryBuffer) -> Result<(), String> {
    for (&keyword, value) in values {
        match keyword {
            Keyword::Type => {}
            Keyword::Size => row.size = fields::size(value)?,
            Keyword::Digest(algorithm) => row.offer_digest(Some(algorithm), value)?,
        }
    }
    if row.has_digests() { Ok(()) } else { Err(NO_DIGEST.into()) }
}

/// Undoes the escapes of vis(3), which are octal in libarchive's lists and as in C in NetBSD's.
fn unescaped(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut name = Vec::with_capacity(rest.len());
    while let [first, after @ ..] = rest {
        let (byte, after) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | (c & 7), after)
            }
            [b'\\', b'M', b'-', byte, after @ ..] => (byte | 0x80, after),
            [b'\\', b'M', b'^', byte, after @ ..] => (byte ^ 0xc0, after),
            [b'\\', b'^', byte, after @ ..] => (byte ^ 0x40, after),
            [b'\\', byte, after @ ..] if byte.is_ascii_punctuation() => (*byte, after),
            [b'\\', letter, after @ ..] => {
                (b"\x07\x08\x0c\n\r \t\x0b"[memchr::memchr(*letter, b"abfnrstv")?], after)
            }
            _ => (*first, after),
        };
        name.push(byte);
        rest = after;
    }
    Some(name)
}

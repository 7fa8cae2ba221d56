//! The ways in which lists spell paths.

use super::about::Prefix;
use super::encoding::{push_code_point, push_cp1252};
use super::fields::split_once;
use super::{About, ListFormat, PathOrigin};

/// The length of the image and volume that begin a path such as
/// `disk.E01\NONAME [NTFS]\[root]\a.txt`, with the separator after them.
pub fn image_prefix(name: &[u8]) -> Option<usize> {
    const ROOT: &[u8] = b"[root]";
    let is_separator = |byte: Option<&u8>| matches!(byte, Some(b'\\' | b'/'));
    memchr::memmem::find_iter(name, ROOT)
        .find(|&at| is_separator(name[..at].last()) && is_separator(name.get(at + ROOT.len())))
        .map(|at| at + ROOT.len() + 1)
}

impl About {
    /// What an entry's name would be if saving the list had altered it, when that differs: in
    /// code page 1252, written by `-u`, padded with spaces, and so on. Nothing in the list says
    /// which is meant, so try this only when no file has the name as it stands.
    pub fn respelt(&self, name: &[u8]) -> Option<Vec<u8>> {
        let bare = unwrapped(name.trim_ascii(), self.format);
        let mut other = Vec::with_capacity(bare.len());
        match str::from_utf8(&bare) {
            Ok(_) => other.extend_from_slice(&bare),
            Err(_) => push_cp1252(&mut other, &bare),
        }
        other = without_code_points(&other);
        if other == name {
            other = replaced(name, "\u{a0}".as_bytes(), b" ");
        }
        if other == name && self.origin == PathOrigin::Bag {
            // Many programs that claim BagIt 1.0 do not encode the percent sign.
            other = replaced(name, b"%", b"%25");
            // Nor does a draft, so there `%0A` may stand for itself.
            if name.contains(&b'\n') || name.contains(&b'\r') {
                other = replaced(&replaced(name, b"\n", b"%0A"), b"\r", b"%0D");
            }
        }
        if other == name {
            other = match self.prefix {
                Some(Prefix::ModeLetter) => name.get(1..)?.into(),
                Some(Prefix::Word) => split_once(name.trim_ascii(), b' ')?.1.trim_ascii().into(),
                None => other,
            };
        }
        if other == name && self.format == ListFormat::Certutil {
            // The word was taken for part of "hash of file".
            other = [b"file ", name].concat();
        }
        (other != name && !other.is_empty()).then_some(other)
    }
}

/// The name without a spreadsheet's quotes, or the apostrophe that keeps a cell as text.
fn unwrapped(name: &[u8], format: ListFormat) -> Vec<u8> {
    match name {
        [b'"', inner @ .., b'"'] => replaced(inner, b"\"\"", b"\""),
        [b'\'', rest @ ..] if format == ListFormat::Table => rest.into(),
        _ => name.into(),
    }
}

pub fn replaced(text: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let (mut result, mut copied) = (Vec::with_capacity(text.len()), 0);
    for at in memchr::memmem::find_iter(text, old) {
        result.extend_from_slice(&text[copied..at]);
        result.extend_from_slice(new);
        copied = at + old.len();
    }
    result.extend_from_slice(&text[copied..]);
    result
}

/// Undoes `-u`, which writes `U+00E9` for `é`.
fn without_code_points(mut text: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::with_capacity(text.len());
    while let Some((&byte, rest)) = text.split_first() {
        if let Some((value, after)) = text.strip_prefix(b"U+").and_then(code_point) {
            push_code_point(&mut decoded, value);
            text = after;
        } else {
            decoded.push(byte);
            text = rest;
        }
    }
    decoded
}

/// Nothing marks where the digits end. Of the characters that need five, only emoji are likelier
/// than a character of four with a digit after it.
fn code_point(text: &[u8]) -> Option<(u32, &[u8])> {
    [(5, 0x1f000..0x1fb00), (4, 0x80..0x10000)].into_iter().find_map(|(count, values)| {
        let (digits, rest) = text.split_at_checked(count)?;
        let append = |value: u32, &digit: &u8| Some(value << 4 | char::from(digit).to_digit(16)?);
        let value = digits.iter().try_fold(0, append)?;
        values.contains(&value).then_some((value, rest))
    })
}

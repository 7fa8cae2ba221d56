//! File names as bytes: their order, and how they are escaped for lists, spreadsheets and terminals.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ffi::OsStr;
use std::fmt::Write;
use std::path::PathBuf;

use crate::sys;

/// A name's exact bytes. On Windows these are WTF-8, so unpaired surrogates survive.
pub fn bytes(name: &(impl AsRef<OsStr> + ?Sized)) -> &[u8] {
    name.as_ref().as_encoded_bytes()
}

/// The inverse of [`bytes`].
pub fn to_path(name: &[u8]) -> PathBuf {
    sys::name_from_bytes(name).into_owned().into()
}

/// The name with `/` between its components, as lists have it on every platform.
pub fn with_slashes(name: &[u8]) -> Cow<'_, [u8]> {
    if cfg!(windows) && name.contains(&b'\\') {
        name.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect()
    } else {
        name.into()
    }
}

/// The path less the `C:` that may begin it on Windows. `C:a` lies in that drive's current folder,
/// and `C:\a` in its root.
pub fn without_drive(path: &[u8]) -> &[u8] {
    match path {
        [letter, b':', rest @ ..] if cfg!(windows) && letter.is_ascii_alphabetic() => rest,
        _ => path,
    }
}

/// The order of every listing: `/`-separated components compared as bytes, so `a/b` precedes `a.b`.
pub fn order(left: &[u8], right: &[u8]) -> Ordering {
    let words = left.as_chunks::<8>().0.iter().zip(right.as_chunks::<8>().0);
    let common = 8 * words.take_while(|(l, r)| l == r).count();
    match left[common..].iter().zip(&right[common..]).find(|(l, r)| l != r) {
        Some((b'/', _)) => Ordering::Less,
        Some((_, b'/')) => Ordering::Greater,
        Some((l, r)) => l.cmp(r),
        None => left.len().cmp(&right.len()),
    }
}

/// Whether a list with one record a line would lose or misread this name.
pub fn breaks_a_line(name: &[u8]) -> bool {
    name.last() == Some(&b'\r') || memchr::memchr(b'\n', name).is_some()
}

/// Appends the name with `\\`, `\n` and `\r` escaped. As in coreutils, its line must begin with `\`.
pub fn escape_into(line: &mut Vec<u8>, name: &[u8]) {
    for &byte in name {
        match byte {
            b'\\' => line.extend(b"\\\\"),
            b'\n' => line.extend(b"\\n"),
            b'\r' => line.extend(b"\\r"),
            _ => line.push(byte),
        }
    }
}

/// The inverse of [`escape_into`]; `None` if a backslash begins no known escape.
pub fn unescape(escaped: &[u8]) -> Option<Vec<u8>> {
    let mut name = Vec::with_capacity(escaped.len());
    let mut rest = escaped.iter();
    while let Some(&byte) = rest.next() {
        name.push(match byte {
            b'\\' => match rest.next()? {
                b'\\' => b'\\',
                b'n' => b'\n',
                b'r' => b'\r',
                _ => return None,
            },
            _ => byte,
        });
    }
    Some(name)
}

/// A name for a message: see [`printable`].
pub fn shown(name: &(impl AsRef<OsStr> + ?Sized)) -> Cow<'_, str> {
    printable(bytes(name))
}

/// Text that a terminal displays and does not obey: controls, direction marks and bytes that are
/// not UTF-8 are spelt out.
pub fn printable(text: &[u8]) -> Cow<'_, str> {
    if let Ok(plain) = str::from_utf8(text)
        && !plain.contains(steers_a_terminal)
    {
        return plain.into();
    }
    let mut spelt = String::new();
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\n' | '\r' | '\t' => spelt.extend(character.escape_default()),
                _ if !steers_a_terminal(character) => spelt.push(character),
                _ if character.is_ascii() => _ = write!(spelt, "\\x{:02x}", character as u8),
                _ => spelt.extend(character.escape_unicode()),
            }
        }
        for byte in chunk.invalid() {
            _ = write!(spelt, "\\x{byte:02x}");
        }
    }
    spelt.into()
}

pub fn steers_a_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether `path` is `folder` or lies beneath it.
pub fn contains(folder: &[u8], path: &[u8]) -> bool {
    folder.is_empty() || matches!(path.strip_prefix(folder), Some([] | [b'/', ..]))
}

/// The last component of a path that has `/` between them.
pub fn file_name(path: &[u8]) -> &[u8] {
    &path[memchr::memrchr(b'/', path).map_or(0, |at| at + 1)..]
}

/// The folders above a path, deepest first, without the root.
pub fn folders_above(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memrchr_iter(b'/', path).map(|end| &path[..end])
}

/// A path, the folders above it, and the root, whose path is empty.
pub fn lineage(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    [path].into_iter().chain(folders_above(path)).chain([&path[..0]])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_name(rng: &mut fastrand::Rng) -> Vec<u8> {
        let start = b"common/start/of/names"[..rng.choice([0, 6, 14]).unwrap()].iter().copied();
        start.chain((0..rng.usize(..6)).map(|_| *rng.choice(b"/.an\\\n\r\xff ").unwrap())).collect()
    }

    #[test]
    fn order_equals_comparing_components() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let (left, right) = (random_name(&mut rng), random_name(&mut rng));
            let expected = left.split(|&b| b == b'/').cmp(right.split(|&b| b == b'/'));
            assert_eq!(order(&left, &right), expected, "{left:?} {right:?}");
        }
    }

    #[test]
    fn escaped_names_fit_a_line_and_read_back() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..5_000 {
            let (name, mut line) = (random_name(&mut rng), Vec::new());
            escape_into(&mut line, &name);
            assert!(!breaks_a_line(&line));
            assert_eq!(unescape(&line), Some(name));
        }
        assert_eq!(unescape(b"a\\b"), None);
        assert_eq!(unescape(b"a\\"), None);
    }

    #[test]
    fn terminals_are_shown_controls() {
        assert_eq!(printable("caf\u{e9} a\\b".as_bytes()), "caf\u{e9} a\\b");
        assert_eq!(printable(b"\x1b[2J\n\xff"), "\\x1b[2J\\n\\xff");
        assert_eq!(printable("\u{202e}\u{9b}".as_bytes()), "\\u{202e}\\u{9b}");
    }
}

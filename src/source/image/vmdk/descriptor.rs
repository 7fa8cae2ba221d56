//! The text that describes a VMDK image, and lists the files that hold its data.

use std::io;

use itertools::Itertools;

use crate::core::names;
use crate::source::image::handle::Handle;
use crate::source::kit::{refused, require, until_nul};

pub const LONGEST_DESCRIPTOR: u64 = 1 << 20;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// The settings that a descriptor may begin with.
const HEADER_KEYS: [&str; 7] = [
    "version",
    "encoding",
    "CID",
    "parentCID",
    "isNativeSnapshot",
    "createType",
    "parentFileNameHint",
];
const ACCESS_MODES: [&[u8]; 3] = [b"RW", b"RDONLY", b"NOACCESS"];

/// Whether the first line that is no comment, if `head` reaches one, is such as descriptors have.
pub fn may_be_descriptor(head: &[u8]) -> bool {
    // `head` may end within the key.
    let begins_header = |line: &[u8]| {
        let agree = |key: &&str| key.bytes().zip(line).all(|(a, b)| a.eq_ignore_ascii_case(b));
        HEADER_KEYS.iter().chain(&["ddb."]).any(agree) || is_extent(line)
    };
    has_title(head)
        || (head.first() != Some(&0) && statements(head).next().is_none_or(begins_header))
}

/// The usual first line, in any case and spacing.
fn has_title(text: &[u8]) -> bool {
    const TITLE: &[u8] = b"#diskdescriptorfile";
    lines(text).find(|line| !line.is_empty()).is_some_and(|line| {
        let letters = words(line).flatten().map(u8::to_ascii_lowercase);
        letters.take(TITLE.len()).eq(TITLE.iter().copied())
    })
}

/// The title is only a comment, so a descriptor may lack it.
pub fn is_descriptor(text: &[u8]) -> bool {
    may_be_descriptor(text)
        && (has_title(text)
            || setting(text, "createType").is_some()
            || statements(text).any(|line| ListedExtent::parse(line).is_some()))
}

pub struct Descriptor(Vec<u8>);

impl Descriptor {
    pub fn read(file: &Handle, at: u64) -> io::Result<Self> {
        let mut text = file.up_to(at, LONGEST_DESCRIPTOR)?;
        text.truncate(until_nul(&text).len());
        require((text.len() as u64) < LONGEST_DESCRIPTOR, "the VMDK descriptor is absurdly long")?;
        Ok(Self(text))
    }

    pub fn is_encrypted(&self) -> bool {
        statements(&self.0).any(|line| line.to_ascii_lowercase().starts_with(b"encryption"))
    }

    pub fn setting(&self, key: &str) -> Option<&[u8]> {
        setting(&self.0, key)
    }

    pub fn id(&self, key: &str) -> Option<u32> {
        u32::from_str_radix(str::from_utf8(self.setting(key)?).ok()?, 16).ok()
    }

    /// The number of sectors on each line that lists an extent.
    pub fn sizes(&self) -> impl Iterator<Item = Option<u64>> {
        statements(&self.0).filter(|line| is_extent(line)).map(|line| number(words(line).nth(1)?))
    }

    /// Fails on an extent that cannot be read, without which the disk would be shorter.
    pub fn extents(&self) -> io::Result<Vec<ListedExtent<'_>>> {
        let unread =
            |line| refused(format!("this VMDK extent cannot be read: {}", names::printable(line)));
        statements(&self.0)
            .filter(|line| is_extent(line) || !line.contains(&b'='))
            .map(|line| ListedExtent::parse(line).ok_or_else(|| unread(line)))
            .collect()
    }
}

pub struct ListedExtent<'a> {
    pub sectors: u64,
    pub kind: ExtentKind,
    pub name: &'a [u8],
}

pub enum ExtentKind {
    /// It begins at this sector of its file.
    Flat {
        start: u64,
    },
    Sparse,
    /// It has no file.
    Zeros,
}

impl<'a> ListedExtent<'a> {
    /// Reads `ACCESS SECTORS KIND ["NAME" [START]]`.
    fn parse(line: &'a [u8]) -> Option<Self> {
        let mut parts = line.splitn(3, |&byte| byte == b'"');
        let (_, sectors, kind) =
            words(parts.next()?).collect_tuple().filter(|_| is_extent(line))?;
        let quoted = parts.next_tuple();
        let kind = match (&kind.to_ascii_uppercase()[..], quoted) {
            (b"FLAT" | b"VMFS", Some((_, after))) => {
                let start = words(after).next().filter(|word| !word.starts_with(b"#"));
                ExtentKind::Flat { start: start.map_or(Some(0), number)? }
            }
            (b"SPARSE" | b"VMFSSPARSE" | b"SESPARSE", Some(_)) => ExtentKind::Sparse,
            (b"ZERO", _) => ExtentKind::Zeros,
            _ => return None,
        };
        let sectors = number(sectors).filter(|&sectors| sectors > 0)?;
        Some(Self { sectors, kind, name: quoted.unwrap_or_default().0 })
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    text.split(|&byte| byte == b'\n' || byte == b'\r').map(<[u8]>::trim_ascii)
}

/// The lines that are neither empty nor comments.
fn statements(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    lines(text).filter(|line| !matches!(line, [] | [b'#', ..]))
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

fn number(word: &[u8]) -> Option<u64> {
    str::from_utf8(word).ok()?.parse().ok()
}

fn is_extent(line: &[u8]) -> bool {
    words(line)
        .next()
        .is_some_and(|word| ACCESS_MODES.iter().any(|it| word.eq_ignore_ascii_case(it)))
}

fn setting<'a>(text: &'a [u8], key: &str) -> Option<&'a [u8]> {
    statements(text).find_map(|line| {
        let (name, value) =
            line.splitn(2, |&byte| byte == b'=').map(<[u8]>::trim_ascii).next_tuple()?;
        name.eq_ignore_ascii_case(key.as_bytes()).then_some(())?;
        Some(value.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(value))
    })
}

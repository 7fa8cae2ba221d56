//! What pax headers and GNU long names say about the member that follows them.

use std::io;
use std::str::FromStr;

use data_encoding::BASE64_NOPAD;

use crate::source::kit::damaged;
use crate::sys::{ExtendedAttributes, Timestamp};
use crate::tree::entry::StoredMetadata;

#[derive(Default)]
pub struct TarExtensions {
    pub path: Option<Vec<u8>>,
    pub link_target: Option<Vec<u8>>,
    pub size: Option<u64>,
    pub attributes: PaxAttributes,
    pub extended: ExtendedAttributes,
    /// A sparse file is stored under another name, for programs that cannot restore it.
    pub sparse_path: Option<Vec<u8>>,
    /// Is given for sparse files, and for no others.
    pub sparse_size: Option<u64>,
    /// The offset and length of each stored part.
    pub sparse_map: Vec<u64>,
    /// From version 1, the map precedes the file's bytes.
    pub sparse_version: u64,
    /// The file was begun on another volume.
    pub is_continued: bool,
}

/// What a global header can set too.
#[derive(Clone, Copy, Default)]
pub struct PaxAttributes {
    modified: Option<Timestamp>,
    changed: Option<Timestamp>,
    accessed: Option<Timestamp>,
    created: Option<Timestamp>,
    user: Option<u32>,
    group: Option<u32>,
}

impl PaxAttributes {
    pub fn over(self, below: StoredMetadata) -> StoredMetadata {
        let (user, group) = below.owner.unzip();
        StoredMetadata {
            modified: self.modified.or(below.modified),
            changed: self.changed.or(below.changed),
            accessed: self.accessed.or(below.accessed),
            created: self.created.or(below.created),
            owner: self.user.or(user).zip(self.group.or(group)),
            ..below
        }
    }
}

impl TarExtensions {
    /// Each record is `LENGTH KEY=VALUE\n`, and its length counts all of that.
    pub fn take_records(&mut self, mut records: &[u8]) -> Option<()> {
        while !matches!(records, [] | [0, ..]) {
            let space = memchr::memchr(b' ', records)?;
            let (record, rest) = records.split_at_checked(decimal(&records[..space])?)?;
            let record = record.get(space + 1..)?.strip_suffix(b"\n")?;
            let equals = memchr::memchr(b'=', record)?;
            let (key, value) = (&record[..equals], &record[equals + 1..]);
            if let Some(name) = key.strip_prefix(b"SCHILY.xattr.") {
                self.extended.insert(unescaped(name), value.into());
            } else if let Some(name) = key.strip_prefix(b"LIBARCHIVE.xattr.") {
                let unpadded = value.split(|&byte| byte == b'=').next().unwrap_or_default();
                self.extended.extend(BASE64_NOPAD.decode(unpadded).map(|it| (unescaped(name), it)));
            } else if !value.is_empty() {
                self.take(key, value)?;
            }
            records = rest;
        }
        Some(())
    }

    fn take(&mut self, key: &[u8], value: &[u8]) -> Option<()> {
        match key {
            b"path" => self.path = Some(value.into()),
            b"linkpath" => self.link_target = Some(value.into()),
            b"size" => self.size = Some(decimal(value)?),
            b"mtime" => self.attributes.modified = time(value),
            b"ctime" => self.attributes.changed = time(value),
            b"atime" => self.attributes.accessed = time(value),
            b"LIBARCHIVE.creationtime" => self.attributes.created = time(value),
            b"uid" => self.attributes.user = decimal(value),
            b"gid" => self.attributes.group = decimal(value),
            b"RHT.security.selinux" => {
                self.extended.insert(b"security.selinux".into(), [value, b"\0"].concat());
            }
            b"GNU.sparse.name" => self.sparse_path = Some(value.into()),
            b"GNU.sparse.size" | b"GNU.sparse.realsize" => self.sparse_size = Some(decimal(value)?),
            b"GNU.sparse.major" => self.sparse_version = decimal(value)?,
            b"GNU.sparse.offset" | b"GNU.sparse.numbytes" | b"GNU.sparse.map" => {
                for number in value.split(|&byte| byte == b',') {
                    self.sparse_map.push(decimal(number)?);
                }
            }
            b"GNU.volume.offset" => self.is_continued = true,
            // Solaris's sparse files would otherwise be taken for their stored parts.
            b"SUN.holesdata" => (self.sparse_size, self.sparse_version) = (Some(0), u64::MAX),
            _ => {}
        }
        Some(())
    }
}

/// An attribute's name, in which `%3D` stands for `=`, and so on.
fn unescaped(name: &[u8]) -> Vec<u8> {
    let mut parts = name.split(|&byte| byte == b'%');
    let mut plain = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        match part.get(..2).and_then(|digits| const_hex::decode(digits).ok()) {
            Some(byte) if !byte.is_empty() => plain.extend([&byte, &part[2..]].concat()),
            _ => plain.extend([b"%", part].concat()),
        }
    }
    plain
}

pub fn bad_records() -> io::Error {
    damaged("its extended header is damaged")
}

pub fn decimal<T: FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok()?.parse().ok()
}

fn time(value: &[u8]) -> Option<Timestamp> {
    let mut parts = value.splitn(2, |&byte| byte == b'.');
    let seconds: i64 = decimal(parts.next()?)?;
    let fraction = parts.next().unwrap_or_default().iter().chain(b"000000000").take(9);
    let nanoseconds: u32 = decimal(&Vec::from_iter(fraction.copied()))?;
    Some(match value.starts_with(b"-") && nanoseconds > 0 {
        true => {
            Timestamp { seconds: seconds.checked_sub(1)?, nanoseconds: 1_000_000_000 - nanoseconds }
        }
        false => Timestamp { seconds, nanoseconds },
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn times_may_have_a_fraction_and_a_sign() {
        let time = |text: &str| super::time(text.as_bytes()).map(|it| (it.seconds, it.nanoseconds));
        assert_eq!(time("12"), Some((12, 0)));
        assert_eq!(time("12.0345678919"), Some((12, 34_567_891)));
        assert_eq!(time("-0.25"), Some((-1, 750_000_000)));
        assert_eq!(time("soon"), None);
    }
}

//! The paths that Git tracks. See gitformat-index(5).

use std::io;
use std::path::Path;

use sha2::Digest;

use super::files::{self, INDEX_LIMIT};

const DAMAGED: &str = "the index is damaged; see what `git status` says";
const TOO_NEW: &str = "the index has a format that deepsum does not read";

/// Version 4 stores only what each path adds to the last, so a small file could fill the memory.
/// Real paths of 4 KiB stay within this many times the size of the file.
const MOST_EXPANSION: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tracked {
    File,
    Submodule,
    /// A sparse index does not name the files in a folder that is not checked out.
    SparseFolder,
}

type Entry = (Box<[u8]>, Tracked);

#[derive(Default)]
pub struct Index {
    /// Sorted, and in lower case if case is ignored.
    entries: Vec<Entry>,
    pub ignores_case: bool,
}

impl Index {
    /// A repository to which nothing has been added has no index.
    pub fn read(
        path: &Path,
        git_dir: &Path,
        is_sha256: bool,
        ignores_case: bool,
    ) -> io::Result<Self> {
        let read = |path: &Path| {
            let file = files::read(path, INDEX_LIMIT)?.map(|it| File::parse(&it, is_sha256));
            file.transpose().map_err(|problem| files::unusable(path, problem))
        };
        let file = read(path)?.unwrap_or_default();
        let mut entries = match &file.shared {
            None => file.entries,
            Some(name) => {
                let path = git_dir.join(format!("sharedindex.{name}"));
                let shared = read(&path)?.ok_or_else(|| files::unusable(&path, "it is missing"))?;
                file.over(shared).ok_or_else(|| files::unusable(&path, DAMAGED))?
            }
        };
        if ignores_case {
            entries.iter_mut().for_each(|entry| entry.0.make_ascii_lowercase());
        }
        entries.sort();
        Ok(Self { entries, ignores_case })
    }

    pub fn get(&self, path: &[u8]) -> Option<Tracked> {
        self.first_from(path).filter(|entry| *entry.0 == *path).map(|entry| entry.1)
    }

    pub fn has_beneath(&self, folder: &[u8]) -> bool {
        let start = [folder, b"/"].concat();
        self.first_from(&start).is_some_and(|entry| entry.0.starts_with(&start))
    }

    fn first_from(&self, path: &[u8]) -> Option<&Entry> {
        self.entries.get(self.entries.partition_point(|entry| *entry.0 < *path))
    }
}

/// One file of an index. A split index has two.
#[derive(Clone, Default)]
pub struct File {
    entries: Vec<Entry>,
    /// The name of the file that this one amends.
    shared: Option<String>,
    /// Which entries of that are deleted, and which replaced by the first of these.
    bitmaps: Vec<u8>,
}

impl File {
    pub fn parse(bytes: &[u8], is_sha256: bool) -> Result<Self, &'static str> {
        let id_length = if is_sha256 { 32 } else { 20 };
        let (mut rest, checksum) = bytes.split_at(bytes.len().saturating_sub(id_length));
        let computed = match is_sha256 {
            true => sha2::Sha256::digest(rest).to_vec(),
            false => sha1::Sha1::digest(rest).to_vec(),
        };
        // With index.skipHash, Git writes zeros.
        let is_sound = checksum == computed || checksum.iter().all(|&byte| byte == 0);
        rest = rest.strip_prefix(b"DIRC").filter(|_| is_sound).ok_or(DAMAGED)?;
        let version = number(&mut rest, 4).filter(|it| (2..=4).contains(it)).ok_or(TOO_NEW)?;
        let entries = entries(&mut rest, version, id_length).ok_or(DAMAGED)?;
        let mut file = Self { entries, ..Self::default() };
        while !rest.is_empty() {
            let name = rest.split_off(..4).ok_or(DAMAGED)?;
            let body = number(&mut rest, 4).and_then(|size| rest.split_off(..size as usize));
            match (name, body.ok_or(DAMAGED)?) {
                (b"link", body) => {
                    let (id, bitmaps) = body.split_at_checked(id_length).ok_or(DAMAGED)?;
                    file.shared = id.iter().any(|&byte| byte != 0).then(|| const_hex::encode(id));
                    file.bitmaps = bitmaps.into();
                }
                // An extension that begins with a capital may be passed over.
                (b"sdir" | [b'A'..=b'Z', ..], _) => {}
                _ => return Err(TOO_NEW),
            }
        }
        Ok(file)
    }

    /// The entries of `shared`, as this file amends them.
    pub fn over(self, shared: Self) -> Option<Vec<Entry>> {
        let (mut rest, count) = (&self.bitmaps[..], shared.entries.len());
        let (deleted, replaced) = (bitmap(&mut rest, count)?, bitmap(&mut rest, count)?);
        let (mut own, mut entries) = (self.entries.into_iter(), Vec::new());
        for (place, (path, tracked)) in shared.entries.into_iter().enumerate() {
            let tracked = if replaced[place] { own.next()?.1 } else { tracked };
            entries.extend((!deleted[place]).then_some((path, tracked)));
        }
        entries.extend(own);
        Some(entries)
    }
}

/// A big-endian number of so many bytes.
fn number(rest: &mut &[u8], length: usize) -> Option<u64> {
    Some(rest.split_off(..length)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

fn entries(rest: &mut &[u8], version: u64, id_length: usize) -> Option<Vec<Entry>> {
    const EXTENDED: u64 = 0x4000;
    let (mut entries, mut path) = (Vec::new(), Vec::new());
    let mut room = rest.len().saturating_mul(MOST_EXPANSION);
    for _ in 0..number(rest, 4)? {
        let before = rest.len();
        // Two times, the device and the inode precede the mode. The owner and the size follow it.
        rest.split_off(..24)?;
        let mode = number(rest, 4)?;
        rest.split_off(..12 + id_length)?;
        if number(rest, 2)? & EXTENDED != 0 {
            rest.split_off(..2)?;
        }
        let kept = if version == 4 { path.len().checked_sub(varint(rest)?)? } else { 0 };
        path.truncate(kept);
        path.extend_from_slice(rest.split_off(..memchr::memchr(0, rest)?)?);
        rest.split_off(..if version == 4 { 1 } else { 8 - (before - rest.len()) % 8 })?;
        room = room.checked_sub(path.len())?;
        let tracked = match mode >> 12 {
            0o16 => Tracked::Submodule,
            0o04 => Tracked::SparseFolder,
            _ => Tracked::File,
        };
        entries.push((path.strip_suffix(b"/").unwrap_or(&path).into(), tracked));
    }
    Some(entries)
}

/// Seven bits to a byte, the highest first. Each byte but the last counts one more than it says.
fn varint(rest: &mut &[u8]) -> Option<usize> {
    let mut value = 0usize;
    loop {
        let byte = *rest.split_off_first()?;
        value |= usize::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}

/// The first `count` bits of an EWAH bitmap. A marker word gives a run of words with equal bits,
/// and the number of plain words after it.
fn bitmap(rest: &mut &[u8], count: usize) -> Option<Vec<bool>> {
    let mut bits = Vec::new();
    if !rest.is_empty() {
        // Its size in bits comes before the words, and the place of the last marker after them.
        rest.split_off(..4)?;
        let length = (number(rest, 4)? as usize).checked_mul(8)?;
        let mut words = rest.split_off(..length)?;
        rest.split_off(..4)?;
        while let Some(marker) = number(&mut words, 8).filter(|_| bits.len() < count) {
            let run = ((marker >> 1) as u32 as usize).saturating_mul(64).min(count);
            bits.resize(bits.len() + run, marker & 1 != 0);
            for _ in 0..marker >> 33 {
                let word = number(&mut words, 8)?;
                bits.extend((0..64).map(|bit| word >> bit & 1 != 0));
            }
        }
    }
    bits.resize(count, false);
    Some(bits)
}

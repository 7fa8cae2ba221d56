//! Which files a run takes.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::naming::Naming;
use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::list::write::Shard;
use crate::sys::{self, Kind};
use crate::tree::{self, Entry, Filter};

#[derive(Debug, Default)]
pub struct Selection {
    /// A file with a name on each line. Its names come before `paths`.
    pub names_from: Option<PathBuf>,
    pub paths: Vec<PathBuf>,
    pub recursive: bool,
    pub naming: Naming,
    pub filter: Filter,
    /// Without these, a run takes whatever it is given, and the files and disks that a walk meets.
    pub types: Option<FileTypes>,
    pub size_limit: Option<SizeLimit>,
    pub shard: Option<Shard>,
    /// Hash what disk images hold, letting them use backing files in these folders.
    pub images: Option<Vec<PathBuf>>,
}

#[derive(Clone, Copy, Debug)]
pub struct SizeLimit {
    pub largest: u64,
    /// List larger files without digests, rather than leave them out.
    pub lists_larger: bool,
}

impl Selection {
    pub fn is_stdin(&self) -> bool {
        self.paths.is_empty() && self.names_from.is_none()
    }

    pub(super) fn follows_links(&self) -> bool {
        self.types.as_ref().is_none_or(|types| types.has(Kind::Symlink))
    }

    pub(super) fn walking(&self, needs_stat: bool, skip: Vec<OwnFile>) -> tree::Options {
        tree::Options {
            recursive: self.recursive,
            follow_links: self.follows_links(),
            stat: needs_stat || self.size_limit.is_some(),
            filter: self.filter.clone(),
            skip,
            ..Default::default()
        }
    }
}

/// The letters of `-o`.
#[derive(Clone, Debug, Default)]
pub struct FileTypes {
    kinds: Vec<Kind>,
    executables: bool,
}

impl FileTypes {
    const LETTERS: [(char, Kind); 7] = [
        ('b', Kind::BlockDevice),
        ('c', Kind::CharacterDevice),
        ('d', Kind::Other),
        ('f', Kind::File),
        ('l', Kind::Symlink),
        ('p', Kind::Fifo),
        ('s', Kind::Socket),
    ];

    /// Whether the letter names a type.
    pub fn add(&mut self, letter: char) -> bool {
        match Self::LETTERS.iter().find(|row| row.0 == letter) {
            Some(&(_, kind)) => self.kinds.push(kind),
            None if letter == 'e' => self.executables = true,
            None => return false,
        }
        true
    }

    /// The letters that were added, each once and in a fixed order.
    pub fn letters(&self) -> String {
        let kinds = Self::LETTERS.iter().filter(|row| self.has(row.1)).map(|row| row.0);
        kinds.chain(self.executables.then_some('e')).collect()
    }

    fn has(&self, kind: Kind) -> bool {
        self.kinds.contains(&kind)
    }

    /// A link needs `l` and its target's type, unless it leads to an executable that is wanted.
    pub(super) fn choose(&self, entry: &Entry) -> io::Result<Choice> {
        if self.executables && is_windows_executable(entry)? {
            let is_disguised = !has_executable_extension(&entry.name.path);
            return Ok(if is_disguised { Choice::Disguised } else { Choice::Take });
        }
        let wanted = self.has(entry.kind) && (!entry.is_link || self.has(Kind::Symlink));
        Ok(if wanted { Choice::Take } else { Choice::Leave })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Choice {
    Take,
    /// A Windows executable that is not named like one.
    Disguised,
    Leave,
}

fn is_windows_executable(entry: &Entry) -> io::Result<bool> {
    const SIGNATURE_POINTER: usize = 0x3c;
    let path = &entry.name.path;
    let is_file = match entry.kind {
        Kind::Symlink => sys::stat(path, true).is_ok_and(|stat| stat.kind == Kind::File),
        kind => kind == Kind::File,
    };
    let start = if is_file { read_start(path, 8192)? } else { Vec::new() };
    let Some(&[low, high, ..]) = start.get(SIGNATURE_POINTER..) else { return Ok(false) };
    let signature = start.get(u16::from_le_bytes([low, high]).into()..).unwrap_or_default();
    Ok(start.starts_with(b"MZ") && signature.starts_with(b"PE\0\0"))
}

fn has_executable_extension(path: &Path) -> bool {
    const EXTENSIONS: [&[u8]; 11] = [
        b".exe", b".dll", b".com", b".sys", b".cpl", b".hxs", b".hxi", b".olb", b".rll", b".mui",
        b".tlb",
    ];
    let ending = names::bytes(path).last_chunk::<4>();
    ending.is_some_and(|ending| EXTENSIONS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

fn read_start(path: &Path, length: u64) -> io::Result<Vec<u8>> {
    let mut start = Vec::with_capacity(length as usize);
    sys::open(path)?.take(length).read_to_end(&mut start)?;
    Ok(start)
}

/// The size of an entry that was walked with its `stat`, or 0 if it has none.
pub(super) fn size_of(entry: &Entry) -> u64 {
    let measure = || sys::open(&entry.name.path)?.seek(SeekFrom::End(0));
    match entry.kind {
        Kind::BlockDevice => measure().unwrap_or(0),
        _ => entry.stat.map_or(0, |stat| stat.size),
    }
}

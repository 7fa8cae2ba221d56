//! Which types of file are read.

use std::io;
use std::path::Path;

use super::entry::Entry;
use crate::core::names;
use crate::sys::Kind;

const DISGUISED: &str = "Is Windows executable but does not have executable extension";

/// Without `-o`, a path that the user names is read whatever it is: a pipe, say.
/// By default, only regular files are read beneath a root.
#[derive(Clone, Debug, Default)]
pub struct FileTypes {
    /// Disks too, as hashdeep does, but nothing whose reading may never end.
    pub reads_disks: bool,
    /// If present, these alone decide.
    pub letters: Option<TypeLetters>,
}

pub(super) enum Choice {
    Take,
    TakeWithRemark(&'static str),
    /// Not read, and the job hears of it.
    Skip,
    /// The user asked for other types.
    Ignore,
}

impl FileTypes {
    /// `-o` without `l` passes over every link, even one that is named or leads nowhere.
    pub fn ignores_links(&self) -> bool {
        self.letters.as_ref().is_some_and(|letters| !letters.has(Kind::Symlink))
    }

    pub(super) fn choose(&self, entry: &Entry) -> io::Result<Choice> {
        Ok(match (&self.letters, entry.kind) {
            (_, Kind::Directory) => {
                return Err(io::Error::new(io::ErrorKind::IsADirectory, "Is a directory"));
            }
            // A link or device within an image leads to nothing that could be read.
            (None, kind) if entry.stored.is_some() && kind != Kind::File => Choice::Skip,
            (Some(_), kind) if entry.stored.is_some() && kind != Kind::File => Choice::Ignore,
            (Some(letters), _) => letters.choose(entry)?,
            (_, Kind::File) => Choice::Take,
            (_, Kind::BlockDevice | Kind::Other) if self.reads_disks => Choice::Take,
            _ if entry.name.is_root() => Choice::Take,
            _ => Choice::Skip,
        })
    }
}

/// The letters of `-o`.
#[derive(Clone, Debug, Default)]
pub struct TypeLetters {
    kinds: Vec<Kind>,
    executables: bool,
}

#[cfg(feature = "cli")]
impl TypeLetters {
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
}

impl TypeLetters {
    fn has(&self, kind: Kind) -> bool {
        self.kinds.contains(&kind)
    }

    /// A link needs `l` and its target's type, unless it leads to an executable that is wanted.
    fn choose(&self, entry: &Entry) -> io::Result<Choice> {
        if self.executables && is_windows_executable(entry)? {
            let is_disguised = !has_executable_extension(&entry.name.path);
            return Ok(if is_disguised { Choice::TakeWithRemark(DISGUISED) } else { Choice::Take });
        }
        let wanted = self.has(entry.kind) && (!entry.is_link || self.has(Kind::Symlink));
        Ok(if wanted { Choice::Take } else { Choice::Ignore })
    }
}

fn is_windows_executable(entry: &Entry) -> io::Result<bool> {
    const HEADERS: u64 = 8192;
    const SIGNATURE_POINTER: usize = 0x3c;
    let start = match entry.local_path() {
        // A pipe has no size, and can be read only once.
        None if entry.size().is_none() => return Ok(false),
        _ if entry.kind == Kind::File => entry.read_start(HEADERS)?,
        Some(link) if entry.kind == Kind::Symlink && link.is_file() => {
            Entry { kind: Kind::File, ..entry.clone() }.read_start(HEADERS)?
        }
        _ => return Ok(false),
    };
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

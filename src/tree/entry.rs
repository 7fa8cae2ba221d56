//! What a tree yields: names, entries and failures.

use std::borrow::Cow;
use std::io::Read;
use std::path::{MAIN_SEPARATOR, Path, is_separator};
use std::sync::{Arc, Mutex};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::source::image::ewf::StoredDigest;
use crate::source::{Origin, ReadOptions, SourceReader, StoredPlace};
use crate::sys::{self, ExtendedAttributes, FileId, Kind, Stat, Timestamp};

/// A path that a walk reached.
#[derive(Clone, Debug)]
pub struct Name {
    /// The root as it was given, then one component for each level below it.
    pub path: Arc<Path>,
    /// Where the part below the root begins.
    pub(super) below_root: usize,
}

impl Name {
    pub fn root(path: &Path) -> Self {
        Self { path: path.into(), below_root: names::bytes(path).len() }
    }

    /// The name of something within this file or folder. `inner` has `/` between its components.
    pub(super) fn joined(&self, inner: &[u8]) -> Self {
        let mut path = names::bytes(&*self.path).to_vec();
        let is_ended = names::without_drive(&path).last().is_none_or(|&it| is_separator(it.into()));
        path.extend((!inner.is_empty() && !is_ended).then_some(MAIN_SEPARATOR as u8));
        let below_root = if self.is_root() { path.len() } else { self.below_root };
        path.extend(
            inner.iter().map(|&byte| if byte == b'/' { MAIN_SEPARATOR as u8 } else { byte }),
        );
        Self { path: names::to_path(&path).into(), below_root }
    }

    /// Another file of the same folder, such as the first segment of the same image.
    pub(super) fn renamed(&self, path: &Path) -> Self {
        if self.is_root() { Self::root(path) } else { Self { path: path.into(), ..*self } }
    }

    /// The part below the root, with `/` between components. Empty for the root itself.
    pub fn relative(&self) -> Cow<'_, [u8]> {
        names::with_slashes(&names::bytes(&*self.path)[self.below_root..])
    }

    pub fn is_root(&self) -> bool {
        self.below_root == names::bytes(&*self.path).len()
    }
}

pub type Walked = Result<Entry, Failure>;

/// A file, a link, a special file, or a folder that was not entered.
#[derive(Clone)]
pub struct Entry {
    pub name: Name,
    /// The target's kind, if a link was followed.
    pub kind: Kind,
    pub is_link: bool,
    /// Set by the selection if it is listed and not to be read.
    pub left_out: Option<LeftOut>,
    /// The walk met no link between the root and it, so none is followed when it is opened.
    pub(super) is_reached_directly: bool,
    /// Roughly where it lies on its medium, to order reads by. Only [`Stat::id`] is certain.
    pub id: FileId,
    /// Present if the selection asks for it, or if finding the entry told it anyway. Most
    /// entries have none, and thousands wait in the engine, so it is boxed.
    pub stat: Option<Box<Stat>>,
    /// `None` if the operating system can open it by its path.
    pub(super) stored: Option<Arc<dyn StoredEntry>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftOut {
    /// It is a folder, a link or a special file.
    ByKind,
    BySize,
}

/// An entry that lies within an image or an archive.
pub(super) trait StoredEntry: Send + Sync {
    fn origin(self: Arc<Self>) -> Origin;

    fn size(&self) -> Option<u64>;

    fn place(&self) -> Option<StoredPlace> {
        None
    }

    fn metadata(&self) -> Option<&StoredMetadata> {
        None
    }

    fn link_target(&self) -> Option<&[u8]> {
        None
    }

    fn attributes(&self) -> io::Result<ExtendedAttributes> {
        Ok(ExtendedAttributes::new())
    }

    fn digests(&self) -> &[StoredDigest] {
        &[]
    }
}

struct ReadOnce {
    size: Option<u64>,
    origin: Mutex<Option<Origin>>,
    digests: Vec<StoredDigest>,
}

impl StoredEntry for ReadOnce {
    fn size(&self) -> Option<u64> {
        self.size
    }

    fn digests(&self) -> &[StoredDigest] {
        &self.digests
    }

    fn origin(self: Arc<Self>) -> Origin {
        let open = Box::new(|| Err(io::Error::other("it has been read already")));
        let origin = self.origin.lock().ok().and_then(|mut origin| origin.take());
        origin.unwrap_or(Origin::Custom { size: self.size, open })
    }
}

/// What a tree records of a file or folder, as far as its format has it.
#[derive(Clone, Debug, Default)]
pub struct StoredMetadata {
    pub modified: Option<Timestamp>,
    pub changed: Option<Timestamp>,
    pub accessed: Option<Timestamp>,
    pub created: Option<Timestamp>,
    /// The permission bits, without the type.
    pub mode: Option<u32>,
    /// The numbers of the user and the group.
    pub owner: Option<(u32, u32)>,
    /// Its inode, or the like of one. It is unique within a volume only.
    pub number: Option<u64>,
    pub deletion: Deletion,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Deletion {
    #[default]
    Live,
    /// Deleted, and its bytes cannot have been overwritten: they lie in its own entry, or on a disc.
    Intact,
    /// Deleted. A file that has left no entry may have overwritten it.
    Deleted,
    /// Deleted, and some of its space now belongs to something else.
    Reused,
    /// Deleted, and some of its space is claimed by another deleted file too.
    Contested,
    /// Deleted, and taken to lie in one piece, as its volume has forgotten where its pieces lay.
    Guessed,
    /// Deleted, and taken to have been written around the files that are in its way.
    GuessedAround,
}

impl StoredMetadata {
    /// What must be said beside the file's digest or status.
    pub fn caveat(&self) -> Option<&'static str> {
        Some(match self.deletion {
            Deletion::Live | Deletion::Intact => return None,
            Deletion::Deleted => "it was deleted, so these may not be its bytes",
            Deletion::Reused => {
                "its space has been reused since it was deleted, so these may not be its bytes"
            }
            Deletion::Contested => {
                "another deleted file had some of its space, so these may not be its bytes"
            }
            Deletion::Guessed => "its pieces were guessed, so these may not be its bytes",
            Deletion::GuessedAround => {
                "its pieces were guessed around space that may have been reused, so these may not be its bytes"
            }
        })
    }
}

impl Entry {
    pub(super) fn new(name: Name, kind: Kind, id: FileId, stat: Option<Box<Stat>>) -> Self {
        let (is_link, is_reached_directly) = (kind == Kind::Symlink, false);
        Self { name, kind, is_link, left_out: None, is_reached_directly, id, stat, stored: None }
    }

    pub(super) fn stored(name: Name, file: impl StoredEntry + 'static) -> Self {
        Self {
            stored: Some(Arc::new(file)),
            ..Self::new(name, Kind::File, FileId::default(), None)
        }
    }

    /// A disk in an image, or a pipe.
    pub(super) fn read_once(
        name: Name,
        size: Option<u64>,
        origin: Origin,
        digests: Vec<StoredDigest>,
    ) -> Self {
        Self::stored(name, ReadOnce { size, origin: Some(origin).into(), digests })
    }

    /// Where it lies, if that is in a stream whose files are best read in their order there.
    pub fn turn(&self) -> Option<StoredPlace> {
        self.stored.as_ref()?.place().filter(|place| place.is_in_turn)
    }

    /// As a walk that follows no link gives it: a link on the way to it is an error.
    pub fn without_links(self) -> Self {
        Self { is_reached_directly: true, ..self }
    }

    /// How the engine gets at its bytes.
    pub fn origin(&self) -> Origin {
        match self.stored.clone() {
            None => {
                let is_direct = self.is_reached_directly && !self.is_link;
                let followed = if is_direct { self.name.below_root as u32 } else { u32::MAX };
                Origin::Path {
                    path: self.name.path.clone(),
                    kind: self.kind,
                    id: self.id,
                    followed,
                }
            }
            Some(file) => file.origin(),
        }
    }

    /// The length of a regular file, if it is known without reading.
    pub fn size(&self) -> Option<u64> {
        match &self.stored {
            Some(file) => file.size(),
            None => self.stat.as_ref().filter(|stat| stat.kind == Kind::File).map(|stat| stat.size),
        }
    }

    /// Its path, if the operating system knows it by one. A member of an image or archive has a
    /// name only.
    pub fn local_path(&self) -> Option<&Path> {
        self.stored.is_none().then_some(&self.name.path)
    }

    /// Whether it is this file of the run's own.
    pub fn is(&self, own: &OwnFile) -> bool {
        self.local_path().is_some_and(|path| own.is(self.id.inode, path))
    }

    /// Up to `length` of its first bytes. This is for lists and headers: the engine reads the rest.
    pub fn read_start(&self, length: u64) -> io::Result<Vec<u8>> {
        let (opened, mut bytes) = (self.origin().open(ReadOptions::default())?, Vec::new());
        let reader = SourceReader { source: opened.source.clone(), offset: 0 };
        let found = reader.take(length).read_to_end(&mut bytes)? as u64;
        if found < length { opened.finish(found).map(|()| bytes) } else { Ok(bytes) }
    }

    /// Where a link leads, with `/` between components.
    pub fn link_target(&self) -> io::Result<Vec<u8>> {
        match &self.stored {
            Some(file) => Ok(file.link_target().ok_or(io::ErrorKind::InvalidInput)?.into()),
            None => Ok(names::with_slashes(names::bytes(&fs::read_link(&self.name.path)?)).into()),
        }
    }

    /// Its times, mode, owner and number. Outside images and archives, this asks the system anew.
    pub fn metadata(&self) -> io::Result<StoredMetadata> {
        let Some(path) = self.local_path() else {
            return Ok(self.stored_metadata().cloned().unwrap_or_default());
        };
        let is_followed = self.kind != Kind::Symlink;
        let stat =
            self.stat.as_deref().copied().map_or_else(|| sys::stat(path, is_followed), Ok)?;
        let found = if is_followed { path.metadata() } else { path.symlink_metadata() }?;
        let (mode, owner) = sys::mode_and_owner(&found).unzip();
        let born = found.created().ok().and_then(|it| it.duration_since(UNIX_EPOCH).ok());
        Ok(StoredMetadata {
            modified: Some(stat.modified),
            changed: Some(stat.changed),
            accessed: Some(stat.accessed),
            created: born.map(|age| Timestamp {
                seconds: age.as_secs() as i64,
                nanoseconds: age.subsec_nanos(),
            }),
            mode,
            owner,
            number: Some(stat.id.inode).filter(|&inode| inode != 0),
            deletion: Deletion::Live,
        })
    }

    /// As [`metadata`](Self::metadata), at no cost. `None` outside images and archives.
    pub fn stored_metadata(&self) -> Option<&StoredMetadata> {
        self.stored.as_ref()?.metadata()
    }

    /// The digests that its evidence has stored of it, under `--image`.
    pub fn stored_digests(&self) -> &[StoredDigest] {
        self.stored.as_ref().map_or(&[], |it| it.digests())
    }

    /// Its extended attributes. An image or archive must have been opened with
    /// [`attributes`](super::InsideOptions::attributes).
    pub fn attributes(&self) -> io::Result<ExtendedAttributes> {
        match &self.stored {
            Some(file) => file.attributes(),
            None => sys::extended_attributes(&self.name.path, self.kind != Kind::Symlink),
        }
    }
}

/// A name that could not be examined, or a folder that could not be listed in full.
#[derive(Debug)]
pub struct Failure {
    pub name: Name,
    pub error: io::Error,
    /// It is a link, and what it leads to is the trouble: absent, or a cycle.
    pub is_link: bool,
}

impl Failure {
    pub fn new(name: Name, error: io::Error) -> Self {
        Self { name, error, is_link: false }
    }
}

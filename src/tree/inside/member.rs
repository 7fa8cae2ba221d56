//! One name in a file system or an archive, as its reader describes it.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use super::compression::{Decoder, StreamCompression};
use crate::source::kit::{ByteRun, ByteRuns};
use crate::source::volume::Unlocked;
use crate::source::volume::lvm::PhysicalVolume;
use crate::source::{Medium, Source};
use crate::sys::{ExtendedAttributes, Kind};
use crate::tree::entry::StoredMetadata;

pub const DELETED_FOLDER: &[u8] = b"$Deleted";

pub struct Member {
    /// With `/` between components. Leading, doubled and trailing slashes and `.` are dropped.
    pub path: Vec<u8>,
    pub metadata: StoredMetadata,
    pub content: MemberContent,
}

#[derive(Clone)]
pub enum MemberContent {
    /// A file of this size that lies on the medium as it is. The runs may reach beyond its size.
    Runs(u64, ByteRuns),
    /// A file whose bytes lie among the metadata. Prefer `Runs` where they lie there unaltered.
    Inline(Box<[u8]>),
    /// A file of this size that must be decoded.
    Encoded(u64, Arc<dyn EncodedFile>),
    /// A second name for the file that was last added under this path.
    HardLink(Box<[u8]>),
    /// A symbolic link or junction, with its target.
    Link(Box<[u8]>),
    Folder,
    /// A device, pipe or socket.
    Special(Kind),
}

impl MemberContent {
    /// A file that `open` decodes, from bytes that begin at about `position`.
    pub fn encoded(
        size: u64,
        position: Option<u64>,
        open: impl Fn(&Medium) -> io::Result<Box<dyn Source>> + Send + Sync + 'static,
    ) -> Self {
        Self::Encoded(size, Arc::new((position.unwrap_or(0), open)))
    }

    /// A file that is its whole medium.
    pub fn whole(length: u64) -> Self {
        Self::Runs(length, ByteRuns::from_elem(ByteRun { offset: Some(0), length }, 1))
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Link(_) => Kind::Symlink,
            Self::Folder => Kind::Directory,
            Self::Special(kind) => *kind,
            _ => Kind::File,
        }
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Runs(size, _) | Self::Encoded(size, _) => *size,
            Self::Inline(bytes) => bytes.len() as u64,
            _ => 0,
        }
    }

    /// How much of it lies on the medium as it is.
    pub fn stored_size(&self) -> u64 {
        let Self::Runs(size, runs) = self else { return 0 };
        let stored = runs.iter().filter(|run| run.offset.is_some());
        stored.fold(0_u64, |sum, run| sum.saturating_add(run.length)).min(*size)
    }

    /// See [`Source::share`].
    pub fn share(&self, medium: &Medium) -> io::Result<Option<Arc<dyn Source>>> {
        match (self, self.position()) {
            (Self::Runs(size, runs), Some(at)) if runs.len() == 1 && runs[0].length >= *size => {
                medium.share(at, *size).and_then(|shared| medium.finish().map(|()| shared))
            }
            _ => Ok(None),
        }
    }

    /// Where its first stored byte lies, if it has one on the medium.
    pub fn position(&self) -> Option<u64> {
        match self {
            Self::Runs(1.., runs) => runs.iter().find_map(|run| run.offset),
            Self::Encoded(_, file) => Some(file.position()),
            _ => None,
        }
    }

    /// About how much memory it takes beyond its own size.
    pub fn memory(&self) -> usize {
        match self {
            Self::Runs(_, runs) if runs.spilled() => size_of_val(&**runs),
            Self::Inline(bytes) | Self::HardLink(bytes) | Self::Link(bytes) => bytes.len(),
            Self::Encoded(_, file) => size_of_val(&**file),
            _ => 0,
        }
    }

    pub fn as_medium(&self, medium: &Medium) -> io::Result<Medium> {
        Ok(Medium::new(self.open(medium)?.into(), self.size()))
    }

    pub fn open(&self, medium: &Medium) -> io::Result<Box<dyn Source>> {
        Ok(match self {
            Self::Runs(size, runs) => Box::new(medium.joined(runs, *size)),
            Self::Inline(bytes) => Box::new(Medium::of_bytes(bytes.to_vec())),
            Self::Encoded(_, file) => file.open(medium)?,
            _ => return Err(io::Error::other("it is not a regular file")),
        })
    }
}

pub trait EncodedFile: Send + Sync {
    /// Roughly where its bytes begin on the medium.
    fn position(&self) -> u64;

    /// The decoded bytes. The file fails if they are more or fewer than its size.
    fn open(&self, medium: &Medium) -> io::Result<Box<dyn Source>>;
}

impl<F: Fn(&Medium) -> io::Result<Box<dyn Source>> + Send + Sync> EncodedFile for (u64, F) {
    fn position(&self) -> u64 {
        self.0
    }

    fn open(&self, medium: &Medium) -> io::Result<Box<dyn Source>> {
        self.1(medium)
    }
}

/// What a reader tells as it lists a medium.
pub trait MemberSink {
    /// Whether deleted files are asked for. They are added under their own paths, marked as deleted.
    fn wants_deleted(&self) -> bool;

    /// Whether extended attributes are asked for. If not, a reader need not read them.
    fn wants_attributes(&self) -> bool;

    /// Whether all times are asked for. If not, a reader may leave out those that cost a read.
    fn wants_times(&self) -> bool;

    /// Fails if a limit is passed, and the reader must then return that error.
    fn add(&mut self, member: Member) -> io::Result<()> {
        self.add_with(member, ExtendedAttributes::new())
    }

    /// As [`add`](Self::add), for a member that has extended attributes.
    fn add_with(&mut self, member: Member, attributes: ExtendedAttributes) -> io::Result<()>;

    /// Names a file or folder that cannot be read, or with an empty path, the medium itself.
    /// The run will be incomplete. Fails as [`add`](Self::add) does.
    fn fail(&mut self, path: &[u8], error: io::Error) -> io::Result<()>;

    /// Tells the user something that loses no file, such as that a journal was not replayed.
    /// Fails as [`add`](Self::add) does.
    fn remark(&mut self, path: &[u8], text: &str) -> io::Result<()>;

    /// Whether a medium begins as any format that is known.
    fn recognises(&self, medium: &Medium) -> bool;

    /// Lists a partition as the folder `path`, whatever file system it holds.
    fn volume(&mut self, path: &[u8], medium: Medium) -> io::Result<()>;

    /// The plain bytes of an encrypted volume, if the user has its key.
    fn unlock(&mut self, medium: &Medium) -> io::Result<Unlocked>;

    /// Keeps this until the rest of the disk is known, when its group's logical volumes are listed.
    fn physical_volume(&mut self, volume: PhysicalVolume) -> io::Result<()>;

    /// Lists the shadow copies of the volume in hand, or names them if they are not asked for.
    fn shadow_copies(&mut self, medium: &Medium) -> io::Result<()>;

    /// Names snapshots of a kind that is not read. They are a gap if snapshots are asked for.
    fn unread_snapshots(&mut self, path: &[u8], count: u64) -> io::Result<()>;

    /// Members that are added from now on lie on another medium, which is returned.
    fn use_medium(&mut self, medium: Medium) -> io::Result<Medium>;

    /// Members that are added from now on lie in the stream that `packed` decodes to, or in a pipe
    /// as it is. The reader goes on with the medium returned, which may be a copy that can seek.
    /// It must add the members in their order there.
    fn unpack(&mut self, packed: &Medium, with: Option<StreamCompression>) -> io::Result<Medium>;

    /// As [`unpack`](Self::unpack), for a stream that the reader decodes in its own way.
    fn decode(&mut self, packed: &Medium, open: OpenDecoder) -> io::Result<Medium>;
}

/// Begins a pass over a packed medium.
pub type OpenDecoder = Box<dyn Fn(&Medium) -> Decoder + Send + Sync>;

/// One component of a path. What would make it several, or none, is spelt as in a URL.
pub fn component(name: &[u8]) -> Cow<'_, [u8]> {
    let is_dots = matches!(name, b"." | b"..");
    if name.is_empty() {
        return b"%00".into();
    } else if !is_dots && memchr::memchr2(b'/', 0, name).is_none() {
        return name.into();
    }
    let spelt = |&byte: &u8| match is_dots || matches!(byte, b'/' | 0) {
        true => format!("%{byte:02X}").into_bytes(),
        false => vec![byte],
    };
    name.iter().flat_map(spelt).collect()
}

/// Joins two paths, of which the first may be the root's.
pub fn child(folder: &[u8], inner: &[u8]) -> Vec<u8> {
    if folder.is_empty() { inner.into() } else { [folder, b"/", inner].concat() }
}

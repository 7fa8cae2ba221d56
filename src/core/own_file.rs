//! The files that a run reads its lists from or writes to, which it must not also hash.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::core::names;
use crate::sys::{self, FileId, Kind};

#[derive(Clone, Debug)]
pub struct OwnFile {
    pub id: FileId,
    /// Its name with links resolved, if it has one. Its other hard links are ordinary files.
    place: Option<PathBuf>,
    /// The last component of `place`.
    name: Option<Box<[u8]>>,
}

impl OwnFile {
    /// `None` unless `path` leads to a regular file.
    pub fn at(path: &Path) -> Option<Self> {
        let stat = sys::stat(path, true).ok().filter(|stat| stat.kind == Kind::File)?;
        let place = path.canonicalize().ok();
        let name = place.as_deref().and_then(Path::file_name).map(|name| names::bytes(name).into());
        Some(Self { id: stat.id, place, name })
    }

    /// A file that is being written in place, and so changes under all of its names.
    pub fn being_written(id: FileId) -> Self {
        Self { id, place: None, name: None }
    }

    /// A folder's `listed` inode is only a hint: overlayfs numbers the files of its layers apart,
    /// and FUSE may list no numbers at all.
    pub fn is(&self, listed: u64, path: &Path) -> bool {
        let is_named_alike = |name: &[u8]| names::bytes(path).ends_with(name);
        if listed != self.id.inode && !self.name.as_deref().is_some_and(is_named_alike) {
            return false;
        }
        match &self.place {
            Some(place) => path.canonicalize().is_ok_and(|found| found == *place),
            None => sys::stat(path, true).is_ok_and(|stat| ids_agree(stat.id, self.id)),
        }
    }
}

/// The first `limit` bytes of a file, or as many as it has.
pub fn read_start(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path)?.take(limit).read_to_end(&mut start).map(|_| start)
}

/// Whether two names lead to one regular file.
pub fn is_one_file(one: &Path, other: &Path) -> bool {
    OwnFile::at(one).zip(OwnFile::at(other)).is_some_and(|(one, other)| {
        ids_agree(one.id, other.id) || (one.place.is_some() && one.place == other.place)
    })
}

/// Some network drives on Windows give every file the number 0, which then proves nothing.
pub fn ids_agree(one: FileId, other: FileId) -> bool {
    one == other && one.inode != 0
}

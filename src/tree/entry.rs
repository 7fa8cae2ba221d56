//! What a tree yields: names, entries and failures.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use crate::core::names;
use crate::source::{Origin, Source};
use crate::sys::{FileId, Kind, Stat};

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

    /// `relative` has `/` between its components.
    pub(super) fn below(root: &Path, relative: &[u8]) -> Self {
        let path = root.join(names::to_path(relative));
        Self { below_root: names::bytes(&path).len() - relative.len(), path: path.into() }
    }

    /// The part below the root, with `/` between components. Empty for the root itself.
    pub fn relative(&self) -> Cow<'_, [u8]> {
        names::with_slashes(&names::bytes(&*self.path)[self.below_root..])
    }

    pub fn is_root(&self) -> bool {
        self.below_root == names::bytes(&*self.path).len()
    }
}

/// A file, a link, a special file, or a folder that was not entered.
#[derive(Clone)]
pub struct Entry {
    pub name: Name,
    /// The target's kind, if a link was followed.
    pub kind: Kind,
    pub is_link: bool,
    /// Roughly where it lies on its medium, to order reads by. Only [`Stat::id`] is certain.
    pub id: FileId,
    /// Present if the selection asks for it, or if finding the entry told it anyway. Most
    /// entries have none, and thousands wait in the engine, so it is boxed.
    pub stat: Option<Box<Stat>>,
    /// `None` if the operating system can open it by its path.
    pub(super) stored: Option<Arc<dyn StoredFile>>,
}

/// The bytes of an entry that lies within an image or an archive.
pub(super) trait StoredFile: Send + Sync {
    fn size(&self) -> Option<u64>;

    fn open(&self) -> io::Result<Box<dyn Source>>;
}

impl Entry {
    pub(super) fn stored(name: Name, file: impl StoredFile + 'static) -> Self {
        let (id, stored) = (FileId::default(), Some(Arc::new(file) as _));
        Self { name, kind: Kind::File, is_link: false, id, stat: None, stored }
    }

    /// How the engine gets at its bytes.
    pub fn origin(&self) -> Origin {
        match self.stored.clone() {
            None => Origin::Path { path: self.name.path.clone(), kind: self.kind, id: self.id },
            Some(file) => Origin::Custom { size: file.size(), open: Box::new(move || file.open()) },
        }
    }

    /// The length of a regular file, if it is known without reading.
    pub fn size(&self) -> Option<u64> {
        match &self.stored {
            Some(file) => file.size(),
            None => self.stat.as_ref().filter(|stat| stat.kind == Kind::File).map(|stat| stat.size),
        }
    }

    /// Where a link leads, with `/` between components.
    pub fn link_target(&self) -> io::Result<Vec<u8>> {
        Ok(names::with_slashes(names::bytes(&fs::read_link(&self.name.path)?)).into())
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

//! Says where an input's bytes are, without opening it.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::open::{OpenFile, PathOpener, stdin};
use super::read::{Opened, ReadOptions, Source};
use super::stored::StoredFile;
use crate::sys::{FileId, Kind};

/// Opens a source. The engine calls it on one of its threads, when it is ready to read.
pub type Opener = Box<dyn FnOnce() -> io::Result<Box<dyn Source>> + Send>;

/// Where one input's bytes are.
pub enum Origin {
    /// A file, device or named pipe.
    Path {
        path: Arc<Path>,
        kind: Kind,
        id: FileId,
        /// Links are followed in this many bytes at the start of the path. The walk saw none in the
        /// rest, so one that is there now leads to something that was never part of the tree.
        followed: u32,
    },
    Stdin,
    /// Any other source, such as a disk image, with its size if that is known before it opens.
    Custom {
        open: Opener,
        size: Option<u64>,
    },
    /// A file within an image or an archive.
    Stored(Arc<dyn StoredFile>),
    /// Nothing to read. The input only keeps its place in the order.
    Nothing,
}

impl Origin {
    /// Opens a [`Path`](Self::Path), and reads nothing.
    pub fn open_file(&self, opener: &mut PathOpener) -> io::Result<OpenFile> {
        match self {
            Self::Path { path, kind, followed, .. } => opener.open(path, *followed as usize, *kind),
            _ => Err(io::ErrorKind::InvalidInput.into()),
        }
    }

    pub fn open(self, access: ReadOptions) -> io::Result<Opened> {
        match self {
            Self::Path { .. } => self.open_file(&mut PathOpener::default())?.into_source(access),
            Self::Stdin => stdin(access),
            Self::Custom { open, size } => {
                let source: Arc<dyn Source> = open()?.into();
                Ok(Opened { least_size: source.size().max(size).unwrap_or(0), source, stat: None })
            }
            Self::Stored(file) => {
                Ok(Opened { source: file.open()?.into(), least_size: file.size(), stat: None })
            }
            Self::Nothing => Err(io::Error::other("there is nothing to read")),
        }
    }
}

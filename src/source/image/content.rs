//! What opening an image gives.

use std::path::PathBuf;

use super::ewf;
use crate::source::{Medium, Opener, Source};
use crate::sys::FileId;

/// An image whose structure has been checked. It keeps no file open until it is read.
pub struct OpenedImage {
    pub content: DiskOrFiles,
    /// The files that are part of it, and must not be hashed as disks of their own.
    pub segments: Vec<FileId>,
    /// A raw backing file that is shorter than the disk. It does not say how long it should be.
    pub short_base: Option<(PathBuf, Medium)>,
}

impl OpenedImage {
    pub fn new(content: DiskOrFiles, segments: Vec<FileId>) -> Self {
        Self { content, segments, short_base: None }
    }
}

pub enum DiskOrFiles {
    /// The file is the disk.
    Raw,
    Disk {
        size: Option<u64>,
        open: Opener,
        /// The first sector and the count of each run that could not be read from the original drive.
        unacquired: Vec<(u64, u64)>,
        /// How many earlier states of the disk the image holds too.
        snapshots: u64,
        /// What the image says of the whole disk.
        digests: Vec<ewf::StoredDigest>,
    },
    /// Logical evidence.
    Files(Box<ewf::Evidence>),
}

impl DiskOrFiles {
    pub fn disk(
        source: impl Source + 'static,
        unacquired: Vec<(u64, u64)>,
        snapshots: u64,
    ) -> Self {
        let size = source.size();
        Self::Disk {
            size,
            open: Box::new(|| Ok(Box::new(source))),
            unacquired,
            snapshots,
            digests: Vec::new(),
        }
    }
}

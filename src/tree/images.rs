//! Puts what a disk image holds in the place of its file, for `--image`.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::entry::{Entry, Failure, Name, StoredEntry};
use super::inside::evidence_entries;
use super::interface::Entries;
use super::segment_sets::SegmentSets;
use super::selection::{ImageUse, Selection};
use crate::source::image::{self, DiskOrFiles};
use crate::source::{Opener, Origin};
use crate::sys::Kind;

/// What stands in the place of an image's file.
pub(super) enum ImageContent {
    /// A disk, or why the image cannot be opened.
    Disk(Result<Entry, Failure>),
    /// Logical evidence, and its files.
    Files(Name, Entries<'static>),
}

impl ImageContent {
    pub fn path(&self) -> &Path {
        match self {
            Self::Disk(Ok(Entry { name, .. }) | Err(Failure { name, .. }))
            | Self::Files(name, _) => &name.path,
        }
    }
}

/// What the image at `entry` holds. `None` for a segment of a set that has been opened already.
pub(super) fn open(
    entry: Entry,
    selection: &Selection,
    sets: &mut SegmentSets,
) -> Option<ImageContent> {
    let as_file = |entry| Some(ImageContent::Disk(Ok(entry)));
    match selection.images {
        // On macOS and the BSDs, character devices are the disks.
        ImageUse::Contents if entry.kind != Kind::CharacterDevice => {}
        ImageUse::LogicalEvidence if is_ewf(&entry) => {}
        _ => return as_file(entry),
    }
    let open = |first: &Path| {
        image::open(first, &selection.image_options).map(|it| (it.content, it.segments))
    };
    let (first, opened) = sets.open(&entry.name.path, open)?;

    // The image is named after its first segment, whichever was met.
    let name = entry.name.renamed(&first);
    let fail = |name, error| Some(ImageContent::Disk(Err(Failure::new(name, error))));
    match opened {
        Ok(DiskOrFiles::Files(evidence)) => {
            let files = evidence_entries(Name::root(&name.path), *evidence);
            Some(ImageContent::Files(name, files))
        }
        Err(error) => fail(name, error),
        Ok(_) if selection.images == ImageUse::LogicalEvidence => {
            fail(name, io::Error::other(HOLDS_A_DISK))
        }
        Ok(DiskOrFiles::Raw) => as_file(Entry { name, ..entry }),
        Ok(DiskOrFiles::Disk { size, open }) => {
            as_file(Entry::stored(name, ImagedDisk { size, open: Mutex::new(Some(open)) }))
        }
    }
}

const HOLDS_A_DISK: &str = "this image holds a disk; --inside reads the files on it";

fn is_ewf(entry: &Entry) -> bool {
    entry.kind == Kind::File && image::recognise(&entry.name.path) == Some("EWF")
}

/// A disk in an image. It opens once, as that may start a process.
struct ImagedDisk {
    size: Option<u64>,
    open: Mutex<Option<Opener>>,
}

impl StoredEntry for ImagedDisk {
    fn size(&self) -> Option<u64> {
        self.size
    }

    fn origin(self: Arc<Self>) -> Origin {
        let open = self.open.lock().ok().and_then(|mut open| open.take());
        let open =
            open.unwrap_or(Box::new(|| Err(io::Error::other("the image has been read already"))));
        Origin::Custom { size: self.size, open }
    }
}

//! Puts what a disk image holds in the place of its file, for `--image`.

use std::io;
use std::iter::once;

use super::entry::{Entry, Failure, Name};
use super::inside::{compressed_disk, evidence_entries};
use super::interface::Entries;
use super::segment_sets::SegmentSets;
use super::selection::{ImageUse, Selection};
use crate::source::Origin;
use crate::source::image::{self, DiskOrFiles};
use crate::sys::Kind;

/// The name of the image at `entry`, and what stands in its place: a disk, or the files of logical
/// evidence. `None` for a segment of a set that has been opened already.
pub(super) fn open(
    entry: Entry,
    selection: &Selection,
    sets: &mut SegmentSets,
) -> Option<(Name, Entries<'static>)> {
    let (name, opened) = match selection.images {
        // On macOS and the BSDs, character devices are the disks.
        ImageUse::Contents if entry.kind != Kind::CharacterDevice => {
            sets.open_image(&entry, &selection.image_options)?
        }
        ImageUse::LogicalEvidence if is_ewf(&entry) => {
            sets.open_image(&entry, &selection.image_options)?
        }
        _ => return Some((entry.name.clone(), Box::new(once(Ok(entry))))),
    };
    let opened = opened.and_then(|content| match content {
        DiskOrFiles::Raw if entry.kind == Kind::File => {
            compressed_disk(&entry, &selection.image_options)
        }
        content => Ok(content),
    });
    let disk = match opened {
        Ok(DiskOrFiles::Files(evidence)) => {
            let files = evidence_entries(Name::root(&name.path), *evidence);
            return Some((name, files));
        }
        Err(error) => Err(error),
        Ok(_) if selection.images == ImageUse::LogicalEvidence => {
            Err(io::Error::other(HOLDS_A_DISK))
        }
        Ok(DiskOrFiles::Raw) => Ok(Entry { name: name.clone(), ..entry }),
        Ok(DiskOrFiles::Disk { size, open, .. }) => {
            Ok(Entry::read_once(name.clone(), size, Origin::Custom { size, open }))
        }
    };
    Some((name.clone(), Box::new(once(disk.map_err(|error| Failure::new(name, error))))))
}

const HOLDS_A_DISK: &str = "this image holds a disk; --inside reads the files on it";

fn is_ewf(entry: &Entry) -> bool {
    entry.kind == Kind::File && image::recognise(&entry.name.path) == Some("EWF")
}

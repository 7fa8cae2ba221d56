//! Puts what a disk image holds in the place of its file, for `--image`.

use std::io;
use std::iter::once;

use super::entry::{Entry, Failure, Name};
use super::inside::{compressed_disk, evidence_entries, is_archive, packed_disk, partitioned_size};
use super::interface::Entries;
use super::segment_sets::SegmentSets;
use super::selection::{ImageUse, Selection};
use crate::core::names;
use crate::core::options::{INSIDE, KEY_FILE, NESTED};
use crate::source::image::{self, DiskOrFiles, ImageOptions};
use crate::source::kit::require;
use crate::source::volume::{self, Unlocked};
use crate::source::{Medium, Origin};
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
            if entry.name.is_root() && is_archive(&name.path) {
                let text = format!(
                    "is an archive, and was hashed as a raw disk; {NESTED} reads the disks in it"
                );
                selection.log.notice(&name, &text);
            }
            compressed_disk(&entry, &selection.image_options)
        }
        DiskOrFiles::Disk { size: Some(size), open, .. } if image::is_split_raw(&name.path) => {
            let joined = Medium::new(open()?.into(), size);
            if let disk @ DiskOrFiles::Disk { .. } = packed_disk(joined.clone())? {
                return Ok(disk);
            }
            require_last_segment(&joined, name.path.metadata()?.len())?;
            // A medium would hide the holes in its files.
            image::open(&name.path, &selection.image_options).map(|image| image.content)
        }
        content => Ok(content),
    });
    let unlocks =
        selection.images == ImageUse::Contents && !selection.image_options.keys.is_empty();
    let opened = match unlocks {
        true => opened.and_then(|content| unlocked(content, &entry, &selection.image_options)),
        false => opened,
    };
    let disk = match opened {
        Ok(DiskOrFiles::Files(evidence)) => {
            let files = evidence_entries(Name::root(&name.path), *evidence);
            return Some((name, files));
        }
        Err(error) => Err(error),
        Ok(_) if selection.images == ImageUse::LogicalEvidence => Err(io::Error::other(format!(
            "this image holds a disk; {INSIDE} reads the files on it"
        ))),
        Ok(DiskOrFiles::Raw) => Ok(Entry { name: name.clone(), ..entry }),
        Ok(DiskOrFiles::Disk { size, open, digests, .. }) => {
            Ok(Entry::read_once(name.clone(), size, Origin::Custom { size, open }, digests))
        }
    };
    Some((name.clone(), Box::new(once(disk.map_err(|error| Failure::new(name, error))))))
}

/// Raw segments do not say how many they are. But if the last is full, the partitions must end in it.
fn require_last_segment(disk: &Medium, segment_size: u64) -> io::Result<()> {
    require(
        !disk.len().is_multiple_of(segment_size) || partitioned_size(disk) <= disk.len(),
        "its partitions reach beyond its last segment; is a later segment missing?",
    )
}

/// The plain bytes of a disk that is one encrypted volume. With keys given, no other will do: the
/// digest of its encrypted partitions would pass for that of their content.
fn unlocked(
    content: DiskOrFiles,
    entry: &Entry,
    options: &ImageOptions,
) -> io::Result<DiskOrFiles> {
    let (source, unacquired) = match content {
        DiskOrFiles::Raw => (entry.origin().open(options.read)?.source, Vec::new()),
        DiskOrFiles::Disk { open, unacquired, .. } => (open()?.into(), unacquired),
        files @ DiskOrFiles::Files(_) => return Ok(files),
    };
    let size = source.size().filter(|_| source.is_seekable());
    let size = size.ok_or_else(|| {
        io::Error::other(format!("{KEY_FILE} cannot unlock a stream; unpack it first"))
    })?;
    let medium = Medium::new(source, size);
    if !volume::is_encrypted(&medium.up_to(0, 512)?) {
        return Err(io::Error::other(format!(
            "it is not a LUKS or BitLocker volume; leave out {KEY_FILE}, or reach its partitions with {INSIDE}"
        )));
    }
    let Unlocked { plain, soundness } =
        volume::unlock(&medium, &options.keys, &names::shown(&*entry.name.path))?;
    soundness?;
    Ok(DiskOrFiles::disk(plain, unacquired, 0))
}

fn is_ewf(entry: &Entry) -> bool {
    entry.kind == Kind::File && image::recognise(&entry.name.path) == Some("EWF")
}

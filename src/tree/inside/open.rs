//! Opens a file or a drive as the tree that it holds.

use std::io;
use std::sync::Arc;

use super::formats::{format_of, require_start};
use super::lister::MemberLister;
use super::member::MemberSink;
use super::tree::CatalogueTree;
use crate::source::image::DiskOrFiles;
use crate::source::{Medium, ReadOptions};
use crate::sys::{self, Kind};
use crate::tree::entry::{Entry, Failure, Name};
use crate::tree::interface::Tree;
use crate::tree::segment_sets::SegmentSets;
use crate::tree::selection::InsideOptions;

pub enum ContainerContents {
    /// It is no image or archive.
    Nothing,
    /// It is a segment of an image that has been opened already.
    Seen,
    Tree(Arc<dyn Tree>),
    Failed(Failure),
}

/// What lies within a file or drive of the operating system's.
pub fn contents(
    entry: &Entry,
    options: &InsideOptions,
    sets: &mut SegmentSets,
) -> ContainerContents {
    // On macOS and the BSDs, character devices are the disks.
    let is_drive = entry.kind == Kind::BlockDevice
        || (entry.kind == Kind::CharacterDevice
            && !cfg!(target_os = "linux")
            && entry.name.is_root());
    if entry.kind != Kind::File && !is_drive {
        return ContainerContents::Nothing;
    }
    let Some((name, opened)) = sets.open_image(entry, &options.image) else {
        return ContainerContents::Seen;
    };
    match opened.and_then(|content| list(entry, name.clone(), content, options)) {
        Ok(tree) => tree.map_or(ContainerContents::Nothing, ContainerContents::Tree),
        Err(error) => ContainerContents::Failed(Failure::new(name, error)),
    }
}

/// Fails for a file that was named as a container, and may be one whose first sector is lost.
pub fn require_plain(entry: &Entry) -> io::Result<()> {
    // If it cannot be opened, hashing it says so.
    let Ok(opened) = entry.origin().open(ReadOptions::default()) else { return Ok(()) };
    require_start(&Medium::new(opened.source, opened.least_size))
}

fn list(
    entry: &Entry,
    name: Name,
    content: DiskOrFiles,
    options: &InsideOptions,
) -> io::Result<Option<Arc<dyn Tree>>> {
    let catalogue = match content {
        DiskOrFiles::Raw => {
            let source = entry.origin().open(options.image.read)?.source;
            let medium = Medium::new(source.clone(), source.size().unwrap_or(0));
            match format_of(&medium)? {
                Some(format) => MemberLister::catalogue(name, medium.len(), options, |it| {
                    it.list(Vec::new(), medium, format)
                }),
                // A drive with nothing known on it must not pass for a file.
                None if entry.kind != Kind::File => {
                    MemberLister::catalogue(name, 0, options, |it| it.volume(b"", medium))
                }
                None => return Ok(None),
            }
        }
        image => {
            let size = match &image {
                DiskOrFiles::Files(evidence) => evidence.size(),
                DiskOrFiles::Disk { size: Some(size), .. } => *size,
                _ => sys::stat(&name.path, true)?.size,
            };
            MemberLister::catalogue(name, size, options, |it| it.image(image))
        }
    };
    Ok(Some(CatalogueTree::of(catalogue?)))
}

//! Disk images as sources: what a disk holds, whatever its container.

mod cache;
mod chain;
mod containers;
mod content;
mod counter;
mod disk;
mod errors;
pub mod ewf;
mod files;
mod handle;
mod layer;
mod place;
mod qcow2;
mod split;
mod tables;
#[cfg(any(test, fuzzing))]
pub mod testing;
mod vdi;
mod vhd;
mod vhdx;
mod vmdk;

use std::io;
use std::path::{Path, PathBuf};

pub use content::{DiskOrFiles, OpenedImage};
pub use handle::Handle;
pub use place::{ImageOptions, Place};

use containers::{DiskContainer, OpenWith};
use errors::{missing_segment, unsupported};
use place::Alone;

use crate::core::options::hint;
use crate::source::kit::refused;
use crate::source::{Medium, ReadOptions};

/// The file that opens the image which `path` is part of. Most often that is `path` itself.
pub fn first_segment(path: &Path) -> io::Result<PathBuf> {
    let (place, file) = (&ImageOptions::default(), Handle::probe(path)?);
    let first = match DiskContainer::of(&file)?.map(|container| container.name) {
        Some(ewf::NAME) => ewf::first_segment(place, path, &file),
        None if ewf::is_damaged_segment(place, path, &file)? => ewf::first_by_name(place, path),
        None => split::first_segment(place, path).or_else(|| vmdk::descriptor_of(path)),
        Some(vmdk::NAME) => vmdk::descriptor_of(path),
        // A later segment of a raw disk may begin with anything, even with another image.
        Some(_) => split::first_segment(place, path).filter(|first| is_raw(first)),
    };
    match first {
        Some(first) if !first.exists() => Err(missing_segment(&first)),
        first => Ok(first.unwrap_or_else(|| path.into())),
    }
}

/// Opens the image whose first segment is at `path`.
pub fn open(path: &Path, place: &dyn Place) -> io::Result<OpenedImage> {
    vhd::refuse_split(place, path)?;
    let file = place.open(path)?;
    match DiskContainer::of(&file)? {
        Some(DiskContainer { open: OpenWith::Whole(open), .. }) => open(place, path, file),
        Some(container) => chain::open(place, path, file, container),
        None if ewf::is_damaged_segment(place, path, &file)? => ewf::open(place, path, file),
        None if split::first_segment(place, path).is_some() => split::open(place, path),
        None => Ok(OpenedImage::new(DiskOrFiles::Raw, Vec::new())),
    }
}

/// Whether a medium is in a disk's container, which takes a small read at each end to tell.
pub fn is_container(medium: &Medium) -> io::Result<bool> {
    Ok(DiskContainer::of(&Handle::nested(medium.clone(), 0))?.is_some())
}

/// Opens an image that has no other file beside it. `None` if it is in no container.
pub fn open_medium(medium: &Medium) -> io::Result<Option<DiskOrFiles>> {
    let content = open(Path::new(""), &Alone(medium.clone()))?.content;
    Ok(Some(content).filter(|content| !matches!(content, DiskOrFiles::Raw)))
}

/// Whether raw bytes under this name may be only a part of a disk.
pub fn is_named_as_part(path: &Path) -> bool {
    split::number(path).is_some() || path.extension().is_some_and(|it| it == "vmdk")
}

/// The name of a raw disk's second segment, if `path` is that of a first.
pub fn second_segment(path: &Path) -> Option<PathBuf> {
    split::number(path).filter(|&own| own < 2).map(|own| split::numbered(path, own + 1))
}

/// The container that a file is, such as "EWF", by its bytes alone.
pub fn recognise(path: &Path) -> Option<&'static str> {
    Some(DiskContainer::of(&Handle::probe(path).ok()?).ok()??.name)
}

/// The first bytes of a regular file or a drive, which tell whether it is a raw disk.
pub fn head_of(path: &Path, length: usize) -> io::Result<Vec<u8>> {
    Handle::probe(path)?.up_to(0, length as u64)
}

/// Whether a file is a segment of a raw disk that was split.
pub fn is_split_raw(path: &Path) -> bool {
    split::first_segment(&ImageOptions::default(), path).is_some() && is_raw(path)
}

/// Whether a name is such as `disk.E01`.
pub fn is_named_as_evidence(path: &Path) -> bool {
    ewf::first_by_name(&ImageOptions::default(), path).is_some()
}

/// Whether a file is a segment of EWF evidence, or is named as the first of one.
pub fn is_evidence(path: &Path) -> io::Result<bool> {
    let is_named_so =
        ewf::first_by_name(&ImageOptions::default(), path).is_some_and(|it| it == path);
    Ok(is_named_so
        || DiskContainer::of(&Handle::probe(path)?)?.is_some_and(|found| found.name == ewf::NAME))
}

/// Opens EWF evidence in order to verify it. Unlike [`open`], this accepts a damaged image.
pub fn open_evidence(first: &Path, read: ReadOptions) -> io::Result<ewf::Evidence> {
    let place = &ImageOptions { read, ..ImageOptions::default() };
    let file = place.open(first)?;
    match DiskContainer::of(&file)? {
        Some(DiskContainer { name: ewf::NAME, .. }) => ewf::Evidence::open(place, first, file),
        Some(DiskContainer { name, open: OpenWith::Nothing, .. }) => Err(unsupported(name)),
        None if ewf::is_damaged_segment(place, first, &file)? => {
            ewf::Evidence::open(place, first, file)
        }
        _ => Err(refused(format!(
            "not an EWF image, so it stores no digest{}",
            hint("; hash it with --image")
        ))),
    }
}

fn is_raw(path: &Path) -> bool {
    matches!(Handle::probe(path).and_then(|file| DiskContainer::of(&file)), Ok(None))
}

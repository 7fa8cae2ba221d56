//! Disk images as sources: what a disk holds, whatever its container.

mod cache;
mod chain;
mod containers;
mod content;
mod counter;
mod errors;
pub mod ewf;
mod files;
mod layer;
mod policy;
mod qcow2;
mod qemu;
mod split;
#[cfg(any(test, fuzzing))]
pub mod testing;
mod vhd;

use std::io;
use std::path::{Path, PathBuf};

pub use content::{DiskOrFiles, OpenedImage};
pub use policy::ImageOptions;

use containers::{DiskContainer, OpenWith};
use errors::{missing_segment, unsupported};
use files::Handle;
use layer::LayerChain;
use policy::AccessPolicy;
use qemu::vmdk;
use split::Split;

use crate::source::kit::refused;
use crate::source::{ReadOptions, Source};

/// The file that opens the image which `path` is part of. Most often that is `path` itself.
pub fn first_segment(path: &Path) -> io::Result<PathBuf> {
    let file = Handle::probe(path)?;
    let first = match DiskContainer::of(&file)?.map(|container| container.name) {
        Some(ewf::NAME) => ewf::first_segment(path, &file),
        None if ewf::is_damaged_segment(path, &file)? => ewf::first_by_name(path),
        None => split::first_segment(path).or_else(|| vmdk::descriptor_of(path)),
        Some(vmdk::NAME) => vmdk::descriptor_of(path),
        // A later segment of a raw disk may begin with anything, even with another image.
        Some(_) => split::first_segment(path).filter(|first| is_raw(first)),
    };
    match first {
        Some(first) if !first.exists() => Err(missing_segment(&first)),
        first => Ok(first.unwrap_or_else(|| path.into())),
    }
}

/// Opens the image whose [`first_segment`] is `path`.
pub fn open(path: &Path, options: &ImageOptions) -> io::Result<OpenedImage> {
    vhd::refuse_split(path)?;
    let file = Handle::open(path, options.read)?;
    match DiskContainer::of(&file)? {
        Some(DiskContainer { open: OpenWith::Whole(open), .. }) => open(path, file),
        Some(container) => {
            let policy = AccessPolicy::new(path, options)?;
            let chain = LayerChain::open(path, file, container, &policy)?;
            Ok(OpenedImage { segments: chain.segments(), content: chain.into_content() })
        }
        None if ewf::is_damaged_segment(path, &file)? => ewf::open(path, file),
        None if split::first_segment(path).is_some() => {
            let split = Split::open(path, options.read)?;
            let segments = split.files.ids().collect();
            Ok(OpenedImage { segments, content: DiskOrFiles::disk(split) })
        }
        None => Ok(OpenedImage { segments: Vec::new(), content: DiskOrFiles::Raw }),
    }
}

/// Opens an image that lies inside an archive or another image, such as a `Medium`. `None` if it
/// is in no container, which takes a small read at each end to tell.
pub fn open_medium(medium: &(impl Source + Clone + 'static)) -> io::Result<Option<DiskOrFiles>> {
    let file = Handle::nested(medium.clone(), medium.size().unwrap_or(0));
    let Some(DiskContainer { name, open, .. }) = DiskContainer::of(&file)? else { return Ok(None) };
    match open {
        OpenWith::Whole(open) => open(Path::new(""), file).map(|image| Some(image.content)),
        OpenWith::Layer(inspect) => LayerChain::nested(&file, name, *inspect).map(Some),
        OpenWith::Nothing => Err(unsupported(name)),
    }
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
    split::first_segment(path).is_some() && is_raw(path)
}

/// Whether a file is a segment of EWF evidence, or is named as the first of one.
pub fn is_evidence(path: &Path) -> io::Result<bool> {
    let is_named_so = ewf::first_by_name(path).is_some_and(|first| first == path);
    Ok(is_named_so
        || DiskContainer::of(&Handle::probe(path)?)?.is_some_and(|found| found.name == ewf::NAME))
}

/// Opens EWF evidence in order to verify it. Unlike [`open`], this accepts a damaged image.
pub fn open_evidence(first: &Path, options: ReadOptions) -> io::Result<ewf::Evidence> {
    let file = Handle::open(first, options)?;
    match DiskContainer::of(&file)? {
        Some(DiskContainer { name: ewf::NAME, .. }) => ewf::Evidence::open(first, file),
        Some(DiskContainer { name, open: OpenWith::Nothing, .. }) => Err(unsupported(name)),
        None if ewf::is_damaged_segment(first, &file)? => ewf::Evidence::open(first, file),
        _ => Err(refused("not an EWF image, so it stores no digest; hash it with --image")),
    }
}

fn is_raw(path: &Path) -> bool {
    matches!(Handle::probe(path).and_then(|file| DiskContainer::of(&file)), Ok(None))
}

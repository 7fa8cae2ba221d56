//! Disk images as sources: what a disk holds, whatever its container.

mod bytes;
mod cache;
mod chain;
mod detect;
pub mod ewf;
mod files;
mod gate;
mod inflate;
mod qcow2;
mod qemu;
mod split;
#[cfg(any(test, fuzzing))]
pub mod testing;

use std::io;
use std::path::{Path, PathBuf};

pub use bytes::is_damage;
pub use detect::recognise;

use crate::core::names;
use crate::source::Source;
use crate::sys::FileId;
use bytes::refused;
use chain::Chain;
use detect::Container;
use files::Handle;
use gate::Gate;
use split::Split;

/// An image that was found in order. It holds no descriptor until it is read.
pub struct Image {
    pub content: Content,
    /// The files that are part of it, and no disk by themselves.
    pub segments: Vec<FileId>,
}

pub enum Content {
    /// The file is the disk.
    Raw,
    Disk {
        size: Option<u64>,
        open: Box<dyn FnOnce() -> io::Result<Box<dyn Source>> + Send>,
    },
    /// Logical evidence.
    Files(Box<ewf::Evidence>),
}

impl Content {
    fn disk(source: impl Source + 'static) -> Self {
        Self::Disk { size: source.size(), open: Box::new(|| Ok(Box::new(source))) }
    }
}

/// The file that opens the image which `path` is part of. Most often that is `path` itself.
pub fn first_segment(path: &Path) -> io::Result<PathBuf> {
    let file = Handle::open(path)?;
    let container = Container::of(&file)?;
    let first = match container {
        Some(Container::Ewf) => ewf::first_segment(path, &file),
        None if ewf::is_remnant(path, &file)? => ewf::first_by_name(path),
        None => split::first_segment(path).or_else(|| qemu::descriptor_of(path)),
        Some(Container::Vmdk) => qemu::descriptor_of(path),
        // A later segment of a raw disk may begin with anything, even with another image.
        Some(_) => split::first_segment(path).filter(|first| is_raw(first)),
    };
    match first {
        Some(first) if !first.exists() => Err(missing_segment(&first)),
        first => Ok(first.unwrap_or_else(|| path.into())),
    }
}

/// Opens the image whose [`first_segment`] is `path`. Files that it names must lie in its own
/// folder or in one of `allowed`, which are canonical.
pub fn open(path: &Path, allowed: &[PathBuf]) -> io::Result<Image> {
    let file = Handle::open(path)?;
    match Container::of(&file)? {
        Some(Container::Ewf) => open_evidence(path),
        Some(container) => {
            let chain = Chain::open(path, file, container, &Gate::new(path, allowed)?)?;
            Ok(Image { segments: chain.segments(), content: chain.into_content() })
        }
        None if ewf::is_remnant(path, &file)? => open_evidence(path),
        None if split::first_segment(path).is_some() => {
            let split = Split::open(path)?;
            Ok(Image { segments: split.files.ids().collect(), content: Content::disk(split) })
        }
        None => Ok(Image { segments: Vec::new(), content: Content::Raw }),
    }
}

/// Whether a file is a segment of EWF evidence, or is named as the first of one.
pub fn is_evidence(path: &Path) -> io::Result<bool> {
    let is_named_so = ewf::first_by_name(path).is_some_and(|first| first == path);
    Ok(is_named_so || Container::of(&Handle::open(path)?)? == Some(Container::Ewf))
}

fn is_raw(path: &Path) -> bool {
    matches!(Handle::open(path).and_then(|file| Container::of(&file)), Ok(None))
}

fn open_evidence(path: &Path) -> io::Result<Image> {
    let evidence = ewf::Evidence::open(path)?;
    evidence.require_sound()?;
    let segments = evidence.segment_ids().collect();
    let content = match evidence.format.is_logical() {
        true => Content::Files(evidence.into()),
        false => Content::disk(evidence.disk()),
    };
    Ok(Image { content, segments })
}

/// The folder that holds `path`, which is `.` for a bare name.
fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn missing_segment(path: &Path) -> io::Error {
    let name = names::shown(path);
    refused(format!("segment {name} is missing; put all of the image's segments in one folder"))
}

fn encrypted() -> io::Error {
    refused("the image is encrypted; decrypt it with the program that made it")
}

fn unsupported(container: Container) -> io::Error {
    let name = container.name();
    refused(format!("{name} images cannot be read; convert this one to raw, qcow2 or EWF"))
}

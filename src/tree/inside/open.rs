//! Opens a file or a drive as the tree that it holds.

use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::compression::{StreamCompression, Unpacked};
use super::formats::{
    HEAD, ReadWith, TreeFormat, begins_program, format_of, is_ova, require_start,
};
use super::limits::Allowance;
use super::lister::{MemberLister, unpacked_size};
use super::member::MemberSink;
use super::named;
use super::pipe::Pipe;
use super::spool::Spool;
use super::tree::CatalogueTree;
use crate::core::options::NESTED;
use crate::source::image::{self, DiskOrFiles, ImageOptions};
use crate::source::kit::{refused, require};
use crate::source::{Medium, Origin, ReadOptions, Source};
use crate::sys::{self, Kind};
use crate::tree::entry::{Entry, Failure, Name};
use crate::tree::interface::Tree;
use crate::tree::segment_sets::SegmentSets;
use crate::tree::selection::InsideOptions;

pub enum ContainerContents {
    /// It is no image or archive.
    Nothing,
    /// It is a pipe that holds no image or archive. This entry still has all its bytes.
    Plain(Entry),
    /// It is a segment of an image that has been opened already.
    Seen,
    Tree(Arc<dyn Tree>),
    Failed(Failure),
}

/// What lies within a file, a drive or a named pipe.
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
    if entry.kind == Kind::Fifo && entry.name.is_root() {
        let failed = |error| ContainerContents::Failed(Failure::new(entry.name.clone(), error));
        return of_pipe(entry, options).unwrap_or_else(failed);
    } else if entry.kind != Kind::File && !is_drive {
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

/// Fails for a file that was given as a container, and may be one that is empty or damaged.
pub fn require_plain(entry: &Entry, options: &InsideOptions) -> io::Result<()> {
    // If it cannot be opened, hashing it says so. A pipe was looked at as it was opened.
    let Some(Ok(opened)) = entry.local_path().map(|_| entry.origin().open(ReadOptions::default()))
    else {
        return Ok(());
    };
    let medium = Medium::new(opened.source, opened.least_size);
    require_start(&medium)?;
    // By now, a first sector of zeros is that of a blank disk.
    let hides_nothing = || {
        medium.up_to(0, 512).is_ok_and(|it| it == [0; 512])
            || empty_tar(entry, options).is_ok_and(|it| it.is_some())
    };
    require(
        !named::is_named_as_container(&entry.name.path) || hides_nothing(),
        "it is named as an image or archive, but is damaged or of an unknown kind",
    )
}

pub fn is_program(entry: &Entry) -> bool {
    entry.kind == Kind::File && entry.read_start(4).is_ok_and(|it| begins_program(&it))
}

/// A tar without members is only zeros, so its name must say what it is. This is for a root alone:
/// met in a walk, such a file stays a file.
pub fn empty_tar(entry: &Entry, options: &InsideOptions) -> io::Result<Option<Arc<dyn Tree>>> {
    /// From an end marker to the largest record.
    const SIZES: RangeInclusive<usize> = 1024..=1 << 20;
    const ENDINGS: [&str; 6] = ["tar", "tgz", "tbz", "tbz2", "txz", "tzst"];
    let name = entry.name.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_named = name.split('.').skip(1).any(|ending| ENDINGS.contains(&ending));
    if entry.kind != Kind::File || !is_named {
        return Ok(None);
    }
    let medium = Medium::of(entry.origin().open(options.image.read)?.source);
    let mut bytes = medium.up_to(0, SIZES.end() + 1)?;
    if let Some(compression) = StreamCompression::of(&bytes) {
        bytes.clear();
        compression.decoder(&medium).take(*SIZES.end() as u64 + 1).read_to_end(&mut bytes)?;
    }
    if !SIZES.contains(&bytes.len())
        || !bytes.len().is_multiple_of(512)
        || bytes.iter().any(|&it| it != 0)
    {
        return Ok(None);
    }
    let catalogue = MemberLister::catalogue(entry.name.clone(), 0, options, |_| Ok(()))?;
    Ok(Some(CatalogueTree::of(catalogue)))
}

fn list(
    entry: &Entry,
    name: Name,
    content: DiskOrFiles,
    options: &InsideOptions,
) -> io::Result<Option<Arc<dyn Tree>>> {
    let catalogue = match content {
        DiskOrFiles::Raw => {
            let medium = Medium::of(entry.origin().open(options.image.read)?.source);
            match format_to_enter(&medium, options)? {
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

/// Without `--nested`, a compressed file that holds no container is a plain file. It is decoded all
/// the same, since damage can hide that it is an archive.
fn format_to_enter(
    medium: &Medium,
    options: &InsideOptions,
) -> io::Result<Option<&'static TreeFormat>> {
    match format_of(medium)? {
        Some(TreeFormat { read: ReadWith::SingleFile, .. }) if !options.nested => {
            unpacked_size(medium, Allowance::for_container(medium.len()).bytes, options)
                .map(|_| None)
        }
        format => Ok(format),
    }
}

/// A tar is hashed as it comes, if that is all that the job needs. Other containers are copied.
fn of_pipe(entry: &Entry, options: &InsideOptions) -> io::Result<ContainerContents> {
    let (name, pipe) =
        (entry.name.clone(), Pipe::new(entry.origin().open(options.image.read)?.source)?);
    let plain = |source: Box<dyn Source>| {
        let origin = Origin::Custom { size: None, open: Box::new(|| Ok(source)) };
        Ok(ContainerContents::Plain(Entry::read_once(entry.name.clone(), None, origin, Vec::new())))
    };
    let (start, is_one_pass) =
        (pipe.start(), options.one_pass.as_ref().is_some_and(|it| it.is_enough));
    require(start.len() > 0, "nothing came through it; did its writer fail?")?;
    let is_image = is_image(&start);
    let catalogue = match format_of(&start)? {
        None if !is_image => return require_start(&start).and_then(|()| plain(Box::new(pipe))),
        Some(tar @ TreeFormat { name: "tar", .. }) if is_one_pass => {
            MemberLister::catalogue(name, 0, options, |it| it.list_pipe(pipe, tar))
        }
        _ => {
            let copy = Spool::default().keep_whole(pipe.medium().reader())?;
            pipe.finish()?;
            if !is_image && format_to_enter(&copy, options)?.is_none() {
                return plain(Box::new(copy));
            }
            MemberLister::catalogue(name, copy.len(), options, |it| it.container(copy))
        }
    };
    Ok(ContainerContents::Tree(CatalogueTree::of(catalogue?)))
}

fn is_image(medium: &Medium) -> bool {
    image::is_container(medium).unwrap_or(true)
}

/// For `--image`: the disk in a file that is compressed as a whole, such as `disk.img.xz`.
pub fn compressed_disk(entry: &Entry, options: &ImageOptions) -> io::Result<DiskOrFiles> {
    let path = &entry.name.path;
    if let (Some(ending), true) = (path.extension(), named::plain(path) != &**path)
        && let Some(second) = image::second_segment(&path.with_extension(""))
        && second.with_added_extension(ending).exists()
    {
        return Err(refused("it is one compressed segment of a disk; unpack them all"));
    }
    packed_disk(Medium::of(entry.origin().open(options.read)?.source))
}

/// The same, for any medium. It is [`DiskOrFiles::Raw`] unless it is compressed.
pub fn packed_disk(packed: Medium) -> io::Result<DiskOrFiles> {
    let head = packed.up_to(0, 512)?;
    if is_ova(&head) {
        return Err(refused(format!("this is an OVA; {NESTED} reads the files on its disks")));
    }
    let Some(compression) = StreamCompression::of(&head) else {
        return Ok(DiskOrFiles::Raw);
    };
    let unpacked = move || {
        let threads = InsideOptions::default().threads();
        Unpacked::new(&packed, move |it| compression.parallel_decoder(it, threads)).into_medium()
    };
    let stream = unpacked();
    if is_image(&Medium::of_bytes(stream.up_to(0, HEAD)?)) {
        let copy = Spool::default().keep_whole(stream.reader())?;
        stream.finish()?;
        return Ok(image::open_medium(&copy)?.unwrap_or(DiskOrFiles::Raw));
    }
    // Many may wait for the engine, so this pass is given up.
    Ok(DiskOrFiles::Disk {
        size: None,
        open: Box::new(move || Ok(Box::new(RawDisk(unpacked())))),
        unacquired: Vec::new(),
        snapshots: 0,
        digests: Vec::new(),
    })
}

/// A stream that began as no image. Some images show only in their last bytes what they are.
struct RawDisk(Medium);

impl Source for RawDisk {
    fn size(&self) -> Option<u64> {
        None
    }

    fn is_seekable(&self) -> bool {
        false
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        const FOOTER: usize = 512;
        let length = self.0.read_at(offset, buffer)?;
        let last = (offset + length as u64).saturating_sub(FOOTER as u64);
        if length < buffer.len() && is_image(&Medium::of_bytes(self.0.up_to(last, FOOTER)?)) {
            return Err(refused("it ends as a disk image does, such as a fixed VHD; unpack it"));
        }
        Ok(length)
    }

    fn finish(&self) -> io::Result<()> {
        self.0.finish()
    }
}

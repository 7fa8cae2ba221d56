//! Opens a virtual disk and the backing files beneath it.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::containers::{DiskContainer, OpenWith};
use super::content::{DiskOrFiles, OpenedImage};
use super::disk::LayeredDisk;
use super::errors::{in_file, unsupported};
use super::handle::Handle;
use super::layer::{Backing, Declared, Extent, Layer, Run};
use super::place::{NamedFile, Place};
use crate::core::own_file::ids_agree;
use crate::source::kit::{damaged, refused, require};
use crate::source::{Medium, Source};

/// Far more snapshots than any hypervisor advises.
const MOST_LAYERS: usize = 200;

pub fn open(
    place: &dyn Place,
    path: &Path,
    file: Handle,
    container: &DiskContainer,
) -> io::Result<OpenedImage> {
    let mut chain = Chain { place, top: path, disk: LayeredDisk::default(), snapshots: 0 };
    let mut image = NamedFile { named: path.into(), real: path.into(), file };
    let mut backing = chain.push(&image, Some(container), &[])?;
    // A backing file is a disk in its own right, and no segment.
    let segments = chain.disk.files.ids().collect();
    let mut is_raw = false;
    while let Some(Backing { names, declared, ids }) = backing {
        let open = |name: &Vec<u8>| image.open_other(place, path, "backing file", name);
        let opened = open(&names[0]);
        image = opened.or_else(|error| names[1..].iter().flat_map(open).next().ok_or(error))?;
        backing = (chain.check_backing(&image.file, declared))
            .inspect(|container| is_raw = container.is_none())
            .and_then(|container| chain.push(&image, container, &ids))
            .map_err(in_file("backing file", &image.named))?;
    }
    let is_short = is_raw && chain.disk.size().is_some_and(|size| image.file.size < size);
    Ok(OpenedImage {
        short_base: is_short.then(|| medium_of(&image).map(|it| (image.named, it))).transpose()?,
        segments,
        content: DiskOrFiles::disk(chain.disk, Vec::new(), chain.snapshots),
    })
}

fn medium_of(image: &NamedFile) -> io::Result<Medium> {
    let mut disk = LayeredDisk::default();
    let file = disk.files.add(&image.real, &image.file);
    disk.push(file, vec![Extent::new(image.file.size, Run::Stored(0))])?;
    Ok(Medium::new(Arc::new(disk), image.file.size))
}

struct Chain<'a> {
    place: &'a dyn Place,
    top: &'a Path,
    disk: LayeredDisk,
    snapshots: u64,
}

impl Chain<'_> {
    /// Checks that a backing file may join the chain, and gives its container.
    fn check_backing(
        &self,
        file: &Handle,
        format: Declared,
    ) -> io::Result<Option<&'static DiskContainer>> {
        let is_new = !self.disk.files.ids().any(|id| ids_agree(id, file.id()));
        require(is_new, "the chain of backing files loops")?;
        if self.disk.depth() == MOST_LAYERS {
            let problem = format!("the chain has more than {MOST_LAYERS} images; merge some");
            return Err(refused(problem));
        }
        let container = match format {
            Declared::Raw => None,
            _ => DiskContainer::of(file)?,
        };
        if let Declared::Container(name) = format
            && container.is_none_or(|found| found.name != name)
        {
            let problem = format!("it should be a {name} image, but is damaged or replaced");
            return Err(damaged(problem));
        }
        Ok(container)
    }

    /// Adds a layer, which must have one of `ids` if there are any.
    fn push(
        &mut self,
        image: &NamedFile,
        container: Option<&DiskContainer>,
        ids: &[u128],
    ) -> io::Result<Option<Backing>> {
        let file = self.disk.files.add(&image.real, &image.file);
        let mut open_named = |role: &str, name: &[u8]| {
            let other = image.open_other(self.place, self.top, role, name)?;
            Ok((self.disk.files.add(&other.real, &other.file), other))
        };
        let Layer { extents, id, backing, snapshots } = match container {
            None => Extent::new(image.file.size, Run::Stored(0)).into(),
            Some(DiskContainer { name, open, .. }) => match open {
                OpenWith::Layer(read) => read(&image.file, &mut open_named)?,
                OpenWith::Whole(_) => {
                    return Err(refused(format!("{name} evidence cannot back another image")));
                }
                OpenWith::Nothing => return Err(unsupported(name)),
            },
        };
        require(
            ids.is_empty() || id.is_some_and(|id| ids.contains(&id)),
            "it is not the parent that the image was made from, or has been written to since",
        )?;
        self.snapshots += snapshots;
        self.disk.push(file, extents).map(|()| backing)
    }
}

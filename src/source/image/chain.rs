//! Opens a virtual disk and the backing files beneath it.

use std::io;
use std::path::Path;

use super::containers::{DiskContainer, InspectLayer, OpenWith};
use super::content::DiskOrFiles;
use super::errors::{in_file, not_in_place, unsupported};
use super::files::Handle;
use super::layer::{Backing, Declared, Layer, LayerChain, LayerFormat};
use super::policy::{AccessPolicy, AllowedFile};
use super::{qcow2, qemu};
use crate::core::own_file::ids_agree;
use crate::source::kit::{damaged, refused};
use crate::sys::FileId;

/// Far more snapshots than any hypervisor advises, and few enough to recurse over.
const MOST_LAYERS: usize = 200;

impl LayerChain {
    pub fn open(
        path: &Path,
        file: Handle,
        container: &DiskContainer,
        policy: &AccessPolicy,
    ) -> io::Result<Self> {
        let mut chain = Self::default();
        let mut image = AllowedFile { named: path.into(), real: path.into(), file };
        let mut backing = chain.push(&image, Some(container), policy)?;
        while let Some(Backing { name, declared }) = backing {
            image = policy.open_named("backing file", &image.named, &name)?;
            backing = (chain.check_backing(&image.file, declared))
                .and_then(|container| chain.push(&image, container, policy))
                .map_err(in_file("backing file", &image.named))?;
        }
        Ok(chain)
    }

    /// The disk in a nested image, which can name no other file and cannot be given to QEMU.
    pub fn nested(file: &Handle, name: &str, inspect: InspectLayer) -> io::Result<DiskOrFiles> {
        let needs = |what: &str| not_in_place(&format!("this {name} image needs {what}"));
        let (format, None) = inspect(file, &mut |role, _| Err(needs(&format!("its {role}"))))?
        else {
            return Err(needs("its backing file"));
        };
        let mut chain = Self::default();
        chain.layers.push(Layer { file: chain.files.add(Path::new(""), file), format });
        qcow2::Qcow2Disk::over(chain).map(DiskOrFiles::disk).map_err(|_| needs("qemu-nbd"))
    }

    /// Checks that a backing file may join the chain, and gives its container.
    fn check_backing(
        &self,
        file: &Handle,
        format: Declared,
    ) -> io::Result<Option<&'static DiskContainer>> {
        if self.files.ids().any(|id| ids_agree(id, file.id())) {
            return Err(damaged("the chain of backing files loops"));
        }
        if self.layers.len() == MOST_LAYERS {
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

    fn push(
        &mut self,
        image: &AllowedFile,
        container: Option<&DiskContainer>,
        policy: &AccessPolicy,
    ) -> io::Result<Option<Backing>> {
        let file = self.files.add(&image.real, &image.file);
        let mut open_named = |role: &str, name: &[u8]| {
            let other = policy.open_named(role, &image.named, name)?;
            Ok((self.files.add(&other.real, &other.file), other))
        };
        let (format, backing) = match container {
            None => (LayerFormat::Raw { size: image.file.size }, None),
            Some(DiskContainer { name, open, .. }) => match open {
                OpenWith::Layer(inspect) => inspect(&image.file, &mut open_named)?,
                OpenWith::Whole(_) => {
                    return Err(refused(format!("{name} evidence cannot back another image")));
                }
                OpenWith::Nothing => return Err(unsupported(name)),
            },
        };
        self.layers.push(Layer { file, format });
        Ok(backing)
    }

    /// The top image's own files. A backing file is a disk in its own right.
    pub fn segments(&self) -> Vec<FileId> {
        let own = self.layers.get(1).map_or(usize::MAX, |backing| backing.file);
        self.files.ids().take(own).collect()
    }

    pub fn into_content(self) -> DiskOrFiles {
        match qcow2::Qcow2Disk::over(self) {
            Ok(disk) => DiskOrFiles::disk(disk),
            Err(chain) => DiskOrFiles::Disk {
                size: None,
                open: Box::new(|| qemu::serve(*chain)),
                unacquired: Vec::new(),
            },
        }
    }
}

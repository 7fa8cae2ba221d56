//! A virtual disk with the backing files beneath it.

use std::io;
use std::path::{Path, PathBuf};

use super::bytes::{damaged, in_file, refused};
use super::detect::Container;
use super::files::{Files, Handle};
use super::gate::{Admitted, Gate};
use super::{Content, qcow2, qemu, unsupported};
use crate::sys::FileId;

/// Far more snapshots than any hypervisor advises, and few enough to recurse over.
const MOST_LAYERS: usize = 200;

/// One image of a chain. Its files are indices into [`Chain::files`].
pub struct Layer {
    pub file: usize,
    pub format: Format,
}

#[cfg_attr(not(unix), expect(dead_code, reason = "only qemu-nbd is told"))]
pub enum Format {
    Raw {
        size: u64,
    },
    Qcow2 {
        header: qcow2::Header,
        data_file: Option<usize>,
    },
    /// With a descriptor, if the data are in other files.
    Vmdk(Option<qemu::Descriptor>),
    Vhdx,
    Vhd,
    Vdi,
}

/// What an image says of the one beneath it.
pub struct Backing {
    pub name: Vec<u8>,
    pub declared: Declared,
}

/// The format that an image gives for its backing file.
#[derive(Clone, Copy)]
pub enum Declared {
    Nothing,
    /// A raw disk may begin with anything, so it must not be probed.
    Raw,
    Container(Container),
}

#[derive(Default)]
pub struct Chain {
    pub files: Files,
    /// The top one first.
    pub layers: Vec<Layer>,
}

impl Chain {
    pub fn open(path: &Path, file: Handle, container: Container, gate: &Gate) -> io::Result<Self> {
        let mut chain = Self::default();
        let mut image = Admitted { named: PathBuf::from(path), real: path.into(), file };
        let mut backing = chain.push(&image, Some(container), gate)?;
        while let Some(Backing { name, declared }) = backing {
            image = gate.admit("backing file", &image.named, &name)?;
            backing = (chain.push_backing(&image, declared, gate))
                .map_err(in_file("backing file", &image.named))?;
        }
        Ok(chain)
    }

    fn push_backing(
        &mut self,
        image: &Admitted,
        declared: Declared,
        gate: &Gate,
    ) -> io::Result<Option<Backing>> {
        if self.files.ids().any(|id| id == image.file.id()) {
            return Err(damaged("the chain of backing files loops"));
        }
        if self.layers.len() == MOST_LAYERS {
            return Err(refused(format!(
                "the chain has more than {MOST_LAYERS} images; merge some"
            )));
        }
        let container = match declared {
            Declared::Nothing => Container::of(&image.file)?,
            Declared::Raw => None,
            Declared::Container(due) if Container::of(&image.file)? == Some(due) => Some(due),
            Declared::Container(due) => {
                let name = due.name();
                return Err(damaged(format!(
                    "it should be a {name} image, but is damaged or replaced"
                )));
            }
        };
        self.push(image, container, gate)
    }

    fn push(
        &mut self,
        image: &Admitted,
        container: Option<Container>,
        gate: &Gate,
    ) -> io::Result<Option<Backing>> {
        let file = self.files.add(&image.real, &image.file);
        let mut admit = |role: &str, name: &[u8]| {
            let other = gate.admit(role, &image.named, name)?;
            Ok((self.files.add(&other.real, &other.file), other))
        };
        let (format, backing) = match container {
            None => (Format::Raw { size: image.file.size }, None),
            Some(Container::Qcow2) => qcow2::inspect(&image.file, &mut admit)?,
            Some(Container::Vmdk) => qemu::inspect_vmdk(&image.file, &mut admit)?,
            Some(Container::Vhd) => (qemu::inspect_vhd(&image.file)?, None),
            Some(Container::Vdi) => (qemu::inspect_vdi(&image.file)?, None),
            // QEMU itself refuses one that has a parent or was cut short.
            Some(Container::Vhdx) => (Format::Vhdx, None),
            Some(Container::Ewf) => return Err(refused("EWF evidence cannot back another image")),
            Some(container) => return Err(unsupported(container)),
        };
        self.layers.push(Layer { file, format });
        Ok(backing)
    }

    /// The top image's own files. A backing file is a disk in its own right.
    pub fn segments(&self) -> Vec<FileId> {
        let own = self.layers.get(1).map_or(usize::MAX, |backing| backing.file);
        self.files.ids().take(own).collect()
    }

    pub fn into_content(self) -> Content {
        match qcow2::Disk::over(self) {
            Ok(disk) => Content::disk(disk),
            Err(chain) => Content::Disk { size: None, open: Box::new(|| qemu::serve(*chain)) },
        }
    }
}

/// Takes a role and a name from an image, and gives the file with its index if it may be opened.
pub type Admit<'a> = dyn FnMut(&str, &[u8]) -> io::Result<(usize, Admitted)> + 'a;

//! What is known of a virtual disk once its headers are read: its layers and their files.

use std::io;

use super::files::ImageFiles;
use super::policy::AllowedFile;
use super::{qcow2, qemu};

/// One image of a chain. Its files are indices into [`LayerChain::files`].
pub struct Layer {
    pub file: usize,
    pub format: LayerFormat,
}

#[cfg_attr(not(unix), expect(dead_code, reason = "only qemu-nbd is told"))]
pub enum LayerFormat {
    /// The first `size` bytes of the file, as in a fixed VHD.
    Raw {
        size: u64,
    },
    Qcow2 {
        header: qcow2::Qcow2Header,
        data_file: Option<usize>,
    },
    /// With a descriptor, if the data are in other files.
    Vmdk(Option<qemu::VmdkDescriptor>),
    Vhdx,
    Vhd,
    Vdi,
}

/// The backing file that an image names.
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
    /// By its name in the table of containers.
    Container(&'static str),
}

#[derive(Default)]
pub struct LayerChain {
    pub files: ImageFiles,
    /// The top one first.
    pub layers: Vec<Layer>,
}

/// Opens a file that an image names, if that is allowed, and adds it to the chain.
/// It takes the file's role (such as "extent") and its name, and returns its index too.
pub type OpenNamed<'a> = dyn FnMut(&str, &[u8]) -> io::Result<(usize, AllowedFile)> + 'a;

/// An image's own format, and the backing file that it names.
pub type Inspected = (LayerFormat, Option<Backing>);

//! Tells a container from its first and last bytes. Names play no part.

use std::io;
use std::path::Path;

use super::ewf;
use super::files::Handle;

/// Enough of a file's start to hold any container's signature.
const HEAD: u64 = 1024;
/// Enough to hold the deepest file-system signature, which is Btrfs's.
const DEEP_HEAD: u64 = 0x1_0048;
const FOOTER: u64 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Ewf,
    Qcow2,
    Vmdk,
    Vhdx,
    Vhd,
    Vdi,
    /// Known, so never mistaken for a raw disk, but not readable.
    Unsupported(&'static str),
}

const CONTAINERS: &[(usize, &[u8], Container)] = &[
    (0, b"QFI\xfb\0\0\0\x01", Container::Unsupported("qcow version 1")),
    (0, b"QFI\xfb", Container::Qcow2),
    (0, b"KDMV", Container::Vmdk),
    (0, b"COWD", Container::Vmdk),
    (0, b"# Disk DescriptorFile", Container::Vmdk),
    (0, b"vhdxfile", Container::Vhdx),
    (0, b"conectix", Container::Vhd),
    (64, b"\x7f\x10\xda\xbe", Container::Vdi),
    (0, b"QED\0", Container::Unsupported("QED")),
    (0, b"WithoutFreeSpace", Container::Unsupported("Parallels")),
    (0, b"WithouFreSpacExt", Container::Unsupported("Parallels")),
    (0, b"AFF10\r\n\0", Container::Unsupported("AFF")),
    (0, b"ADSEGMENTEDFILE\0", Container::Unsupported("AD1")),
    (0, b"ADCRYPT\0", Container::Unsupported("encrypted FTK Imager")),
];

const FILE_SYSTEMS: &[(usize, &[u8])] = &[
    (512, b"EFI PART"),
    (4096, b"EFI PART"),
    (3, b"NTFS    "),
    (3, b"EXFAT   "),
    (3, b"-FVE-FS-"),
    (3, b"ReFS\0\0\0\0"),
    (54, b"FAT12   "),
    (54, b"FAT16   "),
    (82, b"FAT32   "),
    (0, b"XFSB\0\0"),
    (0, b"LUKS\xba\xbe"),
    (32, b"NXSB"),
    (1024, b"H+\0\x04"),
    (1024, b"HX\0\x05"),
    (0x8001, b"CD001"),
    (0x8001, b"BEA01"),
    (0x1_0040, b"_BHRfS_M"),
];

impl Container {
    /// The container that `file` is, or `None` if it is only its own bytes.
    pub fn of(file: &Handle) -> io::Result<Option<Self>> {
        let head = file.up_to(0, HEAD)?;
        if ewf::has_signature(&head) {
            return Ok(Some(Self::Ewf));
        }
        if let Some(row) = CONTAINERS.iter().find(|row| holds(&head, row.0, row.1)) {
            return Ok(Some(row.2));
        }
        let tail = file.up_to(file.size.saturating_sub(FOOTER), FOOTER)?;
        Ok(if holds(&tail, 0, b"conectix") {
            Some(Self::Vhd)
        } else if holds(&tail, 0, b"koly\0\0\0\x04") {
            Some(Self::Unsupported("Apple DMG"))
        } else {
            None
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ewf => "EWF",
            Self::Qcow2 => "qcow2",
            Self::Vmdk => "VMDK",
            Self::Vhdx => "VHDX",
            Self::Vhd => "VHD",
            Self::Vdi => "VDI",
            Self::Unsupported(name) => name,
        }
    }
}

/// The kind of disk image that a file is, such as "EWF" or "raw", if it is one.
pub fn recognise(path: &Path) -> Option<&'static str> {
    let file = Handle::open(path).ok()?;
    if let Some(container) = Container::of(&file).ok()? {
        return Some(container.name());
    }
    let head = file.up_to(0, DEEP_HEAD).ok()?;
    let has_signature = FILE_SYSTEMS.iter().any(|&(at, signature)| holds(&head, at, signature));
    (has_signature || has_partition_table(&head) || has_ext_superblock(&head)).then_some("raw")
}

/// The boot signature is only two bytes, so the four entries must make sense too.
fn has_partition_table(head: &[u8]) -> bool {
    let entries = || head[446..510].chunks(16);
    holds(head, 510, b"\x55\xaa")
        && entries().all(|entry| matches!(entry[0], 0 | 0x80))
        && entries().any(|entry| entry[4] != 0 && entry[12..] != [0; 4])
}

/// Likewise two bytes, so the block size and revision must make sense too.
fn has_ext_superblock(head: &[u8]) -> bool {
    matches!(head.get(1048..1052), Some([0..=6, 0, 0, 0]))
        && holds(head, 1080, b"\x53\xef")
        && matches!(head.get(1100..1104), Some([0 | 1, 0, 0, 0]))
}

fn holds(bytes: &[u8], at: usize, signature: &[u8]) -> bool {
    bytes.get(at..).is_some_and(|rest| rest.starts_with(signature))
}

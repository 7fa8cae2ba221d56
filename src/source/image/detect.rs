//! Tells whether a file is a disk image, raw or in a container, from its bytes alone.

use std::path::Path;

use super::bytes::holds;
use super::containers::DiskContainer;
use super::files::Handle;

/// Enough to hold the deepest file-system signature, which is Btrfs's.
const DEEP_HEAD: u64 = 0x1_0048;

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

/// The kind of disk image that a file is, such as "EWF" or "raw", if it is one.
pub fn recognise(path: &Path) -> Option<&'static str> {
    let file = Handle::probe(path).ok()?;
    if let Some(container) = DiskContainer::of(&file).ok()? {
        return Some(container.name);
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

/// ext's signature is also two bytes, so the block size and revision must make sense too.
fn has_ext_superblock(head: &[u8]) -> bool {
    matches!(head.get(1048..1052), Some([0..=6, 0, 0, 0]))
        && holds(head, 1080, b"\x53\xef")
        && matches!(head.get(1100..1104), Some([0 | 1, 0, 0, 0]))
}

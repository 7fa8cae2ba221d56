//! The table of partition tables, file systems and archives. To add one, write its reader and give
//! it a line here.

mod allocation;
mod apple;
mod compression;
mod ext;
mod fat;
mod iso;
mod nodes;
mod ntfs;
mod partitions;
mod recovery;
mod tar;
mod unix;
mod unread;
mod xfs;
mod zip;

use std::io::{self, Read};
use std::path::Path;

use self::ReadWith::Reader;
use self::compression::StreamCompression;
use super::member::MemberSink;
use crate::source::kit::has;
use crate::source::{Medium, image};

/// A format is recognised by this many bytes at the start of its medium, or as many as there are.
pub const HEAD: usize = 68 << 10;

/// Is given the head, and the medium for anything that lies further on. It must be sure enough for
/// `--nested`, which asks it of every file.
type MagicTest = fn(&[u8], &Medium) -> bool;

pub struct TreeFormat {
    pub name: &'static str,
    pub role: Role,
    pub is_in: MagicTest,
    pub read: ReadWith,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Archive,
    Volume,
    Table,
}

pub enum ReadWith {
    /// Lists the medium. An error ends the listing, but what was added before it is still read.
    Reader(fn(&Medium, &mut dyn MemberSink) -> io::Result<()>),
    /// It is named and not read, for this reason.
    Nothing(&'static str),
}

const UNSUPPORTED: ReadWith = ReadWith::Nothing("which deepsum does not read; mount or unpack it");
const ENCRYPTED: ReadWith = ReadWith::Nothing("which is encrypted; unlock it with its own tools");
const COMPRESSED: ReadWith = ReadWith::Nothing("which is read only if it is a tar; unpack it");

/// The first that fits wins. File systems precede partition tables, since a boot sector ends as an
/// MBR does, and a hybrid CD has both.
#[rustfmt::skip]
pub const TREE_FORMATS: &[TreeFormat] = &[
    // These come first, since what they hold may have a magic number where a volume would.
    archive("tar", tar::is_in, Reader(tar::read)),
    archive("zip", zip::is_in, Reader(zip::read)),
    archive("a compressed image or archive", is_compressed_container, COMPRESSED),

    // Volumes that are not read.
    volume("BitLocker", unread::is_bitlocker, ENCRYPTED),
    volume("LUKS", |head, _| has(head, 0, b"LUKS\xba\xbe"), ENCRYPTED),
    volume("ReFS", |head, _| has(head, 3, b"ReFS\0\0\0\0"), UNSUPPORTED),
    volume("Btrfs", |head, _| has(head, 0x1_0040, b"_BHRfS_M"), UNSUPPORTED),
    volume("LVM", |head, _| has(head, 512, b"LABELONE"), UNSUPPORTED),
    volume("Core Storage or FileVault 2", unread::is_core_storage, UNSUPPORTED),
    volume("part of a Linux RAID", unread::is_linux_raid, UNSUPPORTED),
    volume("SquashFS", |head, _| has(head, 0, b"hsqs"), UNSUPPORTED),
    volume("F2FS", |head, _| has(head, 1024, b"\x10\x20\xf5\xf2"), UNSUPPORTED),

    // Windows file systems.
    volume("NTFS", ntfs::is_in, Reader(ntfs::read)),
    volume("exFAT", fat::exfat::is_in, Reader(fat::exfat::read)),
    volume("FAT", fat::classic::is_in, Reader(fat::classic::read)),

    // Linux file systems.
    volume("XFS", xfs::is_in, Reader(xfs::read)),
    volume("ext", ext::is_in, Reader(ext::read)),

    // Apple file systems.
    volume("APFS", apple::apfs::is_in, Reader(apple::apfs::read)),
    volume("HFS+", apple::hfs::is_in, Reader(apple::hfs::read)),

    // Optical discs.
    volume("ISO 9660", iso::is_in, Reader(iso::read)),
    volume("UDF", iso::udf::is_in, UNSUPPORTED),

    // A hybrid CD may be this too, and is better read as a CD.
    volume("the HFS of old Macs", apple::hfs::is_classic, UNSUPPORTED),

    // Partition tables.
    table("GPT", partitions::gpt::is_in, Reader(partitions::gpt::read)),
    table("Apple partition map", partitions::apple::is_in, Reader(partitions::apple::read)),
    table("MBR", partitions::mbr::is_in, Reader(partitions::mbr::read)),

    // Its magic number is short and lies far in, so what is surer comes first.
    volume("UFS", unread::is_ufs, UNSUPPORTED),

    // Other archives.
    archive("7-Zip", |head, _| has(head, 0, b"7z\xbc\xaf\x27\x1c"), UNSUPPORTED),
    archive("RAR", |head, _| has(head, 0, b"Rar!\x1a\x07"), UNSUPPORTED),
    archive("cpio", unread::is_cpio, UNSUPPORTED),
    archive("a Windows cabinet", |head, _| has(head, 0, b"MSCF\0\0\0\0"), UNSUPPORTED),
    archive("WIM", |head, _| has(head, 0, b"MSWIM\0\0\0"), UNSUPPORTED),
    archive("xar", |head, _| has(head, 0, b"xar!\0"), UNSUPPORTED),
    archive("zip", zip::is_at_end, Reader(zip::read)),
];

/// The kind of disk image that a file is, such as "EWF" or "raw", if it is one.
pub fn disk_kind(path: &Path) -> Option<&'static str> {
    image::recognise(path).or_else(|| {
        let head = image::head_of(path, HEAD).ok()?;
        let start = Medium::of_bytes(head.clone());
        let is_disk =
            |format: &TreeFormat| format.role != Role::Archive && (format.is_in)(&head, &start);
        TREE_FORMATS.iter().any(is_disk).then_some("raw")
    })
}

/// Whether these are the first bytes of a disk image, or of any format in the table.
pub fn begins_container(head: &[u8]) -> bool {
    let start = Medium::of_bytes(head.into());
    TREE_FORMATS.iter().any(|format| (format.is_in)(head, &start))
        || !matches!(image::open_medium(&start), Ok(None))
}

/// One layer is decoded and no more, since a stream may decode to itself.
fn is_compressed_container(head: &[u8], medium: &Medium) -> bool {
    StreamCompression::of(head).is_some_and(|compression| {
        let mut inner = Vec::new();
        // What precedes any damage is enough to go by.
        _ = compression.decoder(medium).take(HEAD as u64).read_to_end(&mut inner);
        StreamCompression::of(&inner).is_none() && begins_container(&inner)
    })
}

const fn archive(name: &'static str, is_in: MagicTest, read: ReadWith) -> TreeFormat {
    TreeFormat { name, role: Role::Archive, is_in, read }
}

const fn volume(name: &'static str, is_in: MagicTest, read: ReadWith) -> TreeFormat {
    TreeFormat { name, role: Role::Volume, is_in, read }
}

const fn table(name: &'static str, is_in: MagicTest, read: ReadWith) -> TreeFormat {
    TreeFormat { name, role: Role::Table, is_in, read }
}

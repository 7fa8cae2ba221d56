//! The table of partition tables, file systems and archives. To add one, write its reader and give
//! it a line here.

mod allocation;
mod apple;
mod compression;
mod ext;
mod fat;
mod iso;
mod ntfs;
mod partitions;
mod recovery;
mod tar;
mod unix;
mod unread;
mod xfs;
mod zip;

use std::io::{self, Read};

use self::compression::StreamCompression;
use super::fields::has;
use super::member::MemberSink;
use crate::source::{Medium, image};

/// A format is recognised by this many bytes at the start of its medium, or as many as there are.
pub const HEAD: usize = 68 << 10;

pub struct TreeFormat {
    pub name: &'static str,
    /// Is given the head, and the medium for anything that lies further on. It must be sure enough
    /// for `--nested`, which asks it of every file.
    pub is_in: fn(&[u8], &Medium) -> bool,
    pub read: ReadWith,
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
    format("tar", tar::is_in, ReadWith::Reader(tar::read)),
    format("zip", zip::is_in, ReadWith::Reader(zip::read)),
    format("a compressed image or archive", is_compressed_container, COMPRESSED),

    // Volumes that are not read.
    format("BitLocker", unread::is_bitlocker, ENCRYPTED),
    format("LUKS", |head, _| has(head, 0, b"LUKS\xba\xbe"), ENCRYPTED),
    format("ReFS", |head, _| has(head, 3, b"ReFS\0\0\0\0"), UNSUPPORTED),
    format("Btrfs", |head, _| has(head, 0x1_0040, b"_BHRfS_M"), UNSUPPORTED),
    format("LVM", |head, _| has(head, 512, b"LABELONE"), UNSUPPORTED),
    format("Core Storage or FileVault 2", unread::is_core_storage, UNSUPPORTED),
    format("part of a Linux RAID", unread::is_linux_raid, UNSUPPORTED),
    format("SquashFS", |head, _| has(head, 0, b"hsqs"), UNSUPPORTED),
    format("F2FS", |head, _| has(head, 1024, b"\x10\x20\xf5\xf2"), UNSUPPORTED),

    // Windows file systems.
    format("NTFS", ntfs::is_in, ReadWith::Reader(ntfs::read)),
    format("exFAT", fat::exfat::is_in, ReadWith::Reader(fat::exfat::read)),
    format("FAT", fat::classic::is_in, ReadWith::Reader(fat::classic::read)),

    // Linux file systems.
    format("XFS", xfs::is_in, ReadWith::Reader(xfs::read)),
    format("ext", ext::is_in, ReadWith::Reader(ext::read)),

    // Apple file systems.
    format("APFS", apple::apfs::is_in, ReadWith::Reader(apple::apfs::read)),
    format("HFS+", apple::hfs::is_in, ReadWith::Reader(apple::hfs::read)),

    // Optical discs.
    format("ISO 9660", iso::is_in, ReadWith::Reader(iso::read)),
    format("UDF", iso::udf::is_in, UNSUPPORTED),

    // A hybrid CD may be this too, and is better read as a CD.
    format("the HFS of old Macs", apple::hfs::is_classic, UNSUPPORTED),

    // Partition tables.
    format("GPT", partitions::gpt::is_in, ReadWith::Reader(partitions::gpt::read)),
    format("Apple partition map", partitions::apple::is_in, ReadWith::Reader(partitions::apple::read)),
    format("MBR", partitions::mbr::is_in, ReadWith::Reader(partitions::mbr::read)),

    // Its magic number is short and lies far in, so what is surer comes first.
    format("UFS", unread::is_ufs, UNSUPPORTED),

    // Other archives.
    format("7-Zip", |head, _| has(head, 0, b"7z\xbc\xaf\x27\x1c"), UNSUPPORTED),
    format("RAR", |head, _| has(head, 0, b"Rar!\x1a\x07"), UNSUPPORTED),
    format("cpio", unread::is_cpio, UNSUPPORTED),
    format("a Windows cabinet", |head, _| has(head, 0, b"MSCF\0\0\0\0"), UNSUPPORTED),
    format("WIM", |head, _| has(head, 0, b"MSWIM\0\0\0"), UNSUPPORTED),
    format("xar", |head, _| has(head, 0, b"xar!\0"), UNSUPPORTED),
    format("zip", zip::is_at_end, ReadWith::Reader(zip::read)),
];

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

const fn format(
    name: &'static str,
    is_in: fn(&[u8], &Medium) -> bool,
    read: ReadWith,
) -> TreeFormat {
    TreeFormat { name, is_in, read }
}

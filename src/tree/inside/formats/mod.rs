//! The table of partition tables, file systems and archives. To add one, write its reader and give
//! it a line here.

mod allocation;
mod apple;
mod ar;
mod btrfs;
mod checked;
mod cpio;
mod ext;
mod fat;
mod iso;
pub mod layers;
mod nodes;
mod ntfs;
mod partitions;
mod program;
mod recovery;
mod remains;
mod replay;
mod seven_zip;
mod tar;
mod unix;
mod unread;
mod xfs;
mod zip;

use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use self::ReadWith::Reader;
pub use self::program::begins_program;
pub use self::remains::require_start;
use super::compression::StreamCompression;
use super::member::MemberSink;
use crate::source::kit::{damaged, has, until_nul};
use crate::source::volume::{bitlocker, luks, lvm, raid};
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
    /// It is unpacked to a temporary file, which is then listed.
    Unpacking,
    /// It holds one file, which is no container. Only `--nested` enters it.
    SingleFile,
    /// It is named and not read, for this reason.
    Nothing(&'static str),
}

const FAT: &str = "FAT";
const PROGRAM: &str = "a program that carries an archive";

const UNSUPPORTED: ReadWith = ReadWith::Nothing("which deepsum does not read; mount or unpack it");

/// The first that fits wins, unless a partition table has taken the place of a volume. File systems
/// precede the tables, since a boot sector ends as an MBR does, and a hybrid CD has both.
#[rustfmt::skip]
pub const TREE_FORMATS: &[TreeFormat] = &[
    // These come first, since what they hold may have a magic number where a volume would.
    archive("tar", tar::is_in, Reader(tar::read)),
    archive("zip", zip::is_in, Reader(zip::read)),
    archive("7-Zip", seven_zip::is_in, Reader(seven_zip::read)),
    archive("ar", ar::is_in, Reader(ar::read)),
    archive("cpio", cpio::is_in, Reader(cpio::read)),
    archive("a compressed image or archive", is_compressed_container, ReadWith::Unpacking),

    // Layers beneath a file system.
    volume("part of a Linux RAID", |head, _| raid::is_in(head), Reader(layers::read_mirror)),
    volume("BitLocker", |head, _| bitlocker::is_in(head), Reader(layers::read_encrypted)),
    volume("LUKS", |head, _| luks::is_in(head), Reader(layers::read_encrypted)),
    volume("LVM", |head, _| lvm::is_in(head), Reader(layers::read_physical_volume)),

    // Volumes that are not read.
    volume("ReFS", |head, _| has(head, 3, b"ReFS\0\0\0\0"), UNSUPPORTED),
    volume("Core Storage or FileVault 2", unread::is_core_storage, UNSUPPORTED),
    volume("SquashFS", |head, _| has(head, 0, b"hsqs"), UNSUPPORTED),
    volume("F2FS", |head, _| has(head, 1024, b"\x10\x20\xf5\xf2"), UNSUPPORTED),
    volume("EROFS", |head, _| has(head, 1024, b"\xe2\xe1\xf5\xe0"), UNSUPPORTED),
    volume("cramfs", |head, _| has(head, 16, b"Compressed ROMFS"), UNSUPPORTED),
    volume("romfs", |head, _| has(head, 0, b"-rom1fs-"), UNSUPPORTED),
    volume("UBI", |head, _| has(head, 0, b"UBI#\x01"), UNSUPPORTED),
    volume("UBIFS", |head, _| has(head, 0, b"\x31\x18\x10\x06") && has(head, 20, b"\x06"), UNSUPPORTED),
    volume("JFS", |head, _| has(head, 0x8000, b"JFS1\x01") || has(head, 0x8000, b"JFS1\x02"), UNSUPPORTED),
    volume("ReiserFS", |head, _| has(head, 0x1_0034, b"ReIsEr"), UNSUPPORTED),
    volume("bcachefs", |head, _| has(head, 4096 + 24, b"\xc6\x85\x73\xf6"), UNSUPPORTED),
    volume("ZFS", unread::is_zfs, UNSUPPORTED),
    volume("a CD in sectors of 2,352 bytes", unread::is_raw_cd, UNSUPPORTED),

    // Windows file systems.
    volume("NTFS", ntfs::is_in, Reader(ntfs::read)),
    volume("exFAT", fat::exfat::is_in, Reader(fat::exfat::read)),
    volume(FAT, |head, it| fat::classic::is_in(head, it) && !bitlocker::is_in(head), Reader(fat::classic::read)),

    // Linux file systems.
    volume("Btrfs", btrfs::is_in, Reader(btrfs::read)),
    volume("XFS", xfs::is_in, Reader(xfs::read)),
    volume("ext", ext::is_in, Reader(ext::read)),

    // Apple file systems.
    volume("APFS", apple::apfs::is_in, Reader(apple::apfs::read)),
    volume("HFS+", apple::hfs::is_in, Reader(apple::hfs::read)),

    // Optical discs.
    volume(iso::NAME, iso::is_in, Reader(iso::read)),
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
    archive("RAR", |head, _| has(head, 0, b"Rar!\x1a\x07"), UNSUPPORTED),
    archive("a Windows cabinet", |head, _| has(head, 0, b"MSCF\0\0\0\0"), UNSUPPORTED),
    archive("WIM", |head, _| has(head, 0, b"MSWIM\0\0\0"), UNSUPPORTED),
    archive("xar", |head, _| has(head, 0, b"xar!\0"), UNSUPPORTED),
    archive("an RPM package", |head, _| has(head, 0, b"\xed\xab\xee\xdb"), UNSUPPORTED),
    archive("an Android backup", |head, _| has(head, 0, b"ANDROID BACKUP\n"), UNSUPPORTED),
    archive("an Android boot image", |head, _| has(head, 0, b"ANDROID!"), UNSUPPORTED),
    archive("an Apple archive", |head, _| has(head, 0, b"pbzx\0") || has(head, 0, b"pbze\0"), UNSUPPORTED),
    archive("an InstallShield cabinet", |head, _| has(head, 0, b"ISc("), UNSUPPORTED),
    archive("an NSIS installer", |head, _| has(head, 4, b"\xef\xbe\xad\xdeNullsoftInst"), UNSUPPORTED),
    archive("an Inno Setup installer", |head, _| has(head, 0, b"zlb\x1a") || has(head, 0, b"idska32\x1a"), UNSUPPORTED),
    archive("StuffIt", |head, _| has(head, 0, b"StuffIt (c)") || has(head, 10, b"rLau"), UNSUPPORTED),
    archive("ACE", |head, _| has(head, 7, b"**ACE**"), UNSUPPORTED),
    archive("ARJ", unread::is_arj, UNSUPPORTED),
    archive("LHA", unread::is_lha, UNSUPPORTED),
    archive("ZPAQ", |head, _| has(head, 0, b"7kSt\xa0\x31\x83\xd3"), UNSUPPORTED),
    archive("lzop", |head, _| has(head, 0, b"\x89LZO\0\r\n"), UNSUPPORTED),
    archive("the output of compress", |head, _| has(head, 0, b"\x1f\x9d\x90"), UNSUPPORTED),
    archive("zip", zip::is_at_end, Reader(zip::read)),
    archive(PROGRAM, |head, it| program::payload(head, it, is_payload).is_some(), Reader(read_payload)),
    archive("a compressed file", |head, _| StreamCompression::of(head).is_some(), ReadWith::SingleFile),
];

/// What is left when the first sectors are lost. These are tried last, and never of a partition
/// that is meant to hold no files.
const REMAINS: &[TreeFormat] = &[
    archive("tar", tar::has_lost_its_start, Reader(tar::read)),
    volume("LUKS", |head, _| luks::has_second_header(head), Reader(layers::read_encrypted)),
    volume(
        "part of a Linux RAID",
        |_, medium| raid::member_by_its_end(medium).is_some(),
        ReadWith::Nothing("whose file system is unknown, encrypted or damaged"),
    ),
    volume("a disk or volume", remains::is_in, ReadWith::Nothing("whose first sectors are lost")),
];

/// The format of a medium, if it has one in the table.
pub fn format_of(medium: &Medium) -> io::Result<Option<&'static TreeFormat>> {
    let head = medium.up_to(0, HEAD)?;
    let fits = |format: &&TreeFormat| (format.is_in)(&head, medium);
    Ok(match TREE_FORMATS.iter().find(fits) {
        Some(volume) if volume.role == Role::Volume && is_repartitioned(volume, &head, medium) => {
            TREE_FORMATS.iter().filter(|it| it.role == Role::Table).find(fits)
        }
        found => found.or_else(|| REMAINS.iter().find(fits)),
    })
}

/// Whether a medium begins as any format of the table.
pub fn is_known(medium: &Medium) -> bool {
    medium.up_to(0, HEAD).is_ok_and(|head| TREE_FORMATS.iter().any(|it| (it.is_in)(&head, medium)))
}

/// A table of partitions has too short a magic number to be looked for within programs.
fn is_payload(medium: &Medium) -> bool {
    let mut formats = TREE_FORMATS.iter().filter(|it| it.name != PROGRAM && it.role != Role::Table);
    medium.up_to(0, HEAD).is_ok_and(|head| formats.any(|it| (it.is_in)(&head, medium)))
}

fn read_payload(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let payload = program::payload(&medium.up_to(0, HEAD)?, medium, is_payload);
    let Range { start, end } = payload.ok_or_else(|| damaged("it cannot be read again"))?;
    sink.remark(b"", &format!("its first {start} bytes are a program, and belong to no member"))?;
    sink.volume(b"", medium.part(start, end - start))
}

/// Partitioning a disk leaves the marks of the volume that filled it before. The table is the later
/// of the two if a partition holds a volume, or if it lies in a FAT volume's own boot sector.
fn is_repartitioned(volume: &TreeFormat, head: &[u8], medium: &Medium) -> bool {
    // A GPT without its first sector is the remains of an earlier use, too.
    let table =
        partitions::mbr::is_in(head, medium).then(|| partitions::table(head, medium, &is_known));
    let Some(Ok(table)) = table else { return false };
    if volume.name == iso::NAME && iso::owns_table(head, medium, &table.partitions) {
        return false;
    }
    table
        .partitions
        .iter()
        .filter(|it| it.offset > 0)
        .any(|it| is_known(&it.on(medium)) || volume.name == FAT && it.range().end <= medium.len())
}

/// The other formats that claim a medium which is read as `chosen`.
pub fn rivals(chosen: &TreeFormat, medium: &Medium) -> io::Result<Vec<&'static str>> {
    // A disc's reader accounts for its other sides, and an archive may hold any bytes.
    if chosen.role == Role::Archive || chosen.name == iso::NAME {
        return Ok(Vec::new());
    }
    let head = medium.up_to(0, HEAD)?;
    let others = TREE_FORMATS.iter().filter(|it| match it.role {
        Role::Archive => false,
        Role::Volume => it.name != chosen.name,
        Role::Table => chosen.role != Role::Table,
    });
    Ok(others.filter(|it| (it.is_in)(&head, medium)).map(|it| it.name).collect())
}

/// Where the last partition of a disk ends, or 0 if it has no table.
pub fn partitioned_size(disk: &Medium) -> u64 {
    let is_partitioned = matches!(format_of(disk), Ok(Some(it)) if it.role == Role::Table);
    let table = disk.up_to(0, HEAD).and_then(|head| partitions::table(&head, disk, &is_known));
    let partitions = table.ok().filter(|_| is_partitioned).unwrap_or_default().partitions;
    partitions.iter().map(|it| it.range().end).max().unwrap_or(0)
}

/// The kind of disk image that a file is, such as "EWF" or "raw", if it is one.
pub fn disk_kind(path: &Path) -> Option<&'static str> {
    image::recognise(path).or_else(|| {
        let mut head = image::head_of(path, HEAD).ok()?;
        if let Some(compression) = StreamCompression::of(&head) {
            // bzip2 gives nothing before the end of its first block.
            let packed = Medium::of_bytes(image::head_of(path, 1 << 20).ok()?);
            head = decoded_head(compression, &packed);
        }
        let start = Medium::of_bytes(head.clone());
        if is_ova(&head) {
            return Some("OVA");
        } else if image::is_container(&start).ok()? {
            return Some("compressed");
        }
        let is_disk =
            |format: &TreeFormat| format.role != Role::Archive && (format.is_in)(&head, &start);
        TREE_FORMATS.iter().any(is_disk).then_some("raw")
    })
}

/// A virtual machine's tar begins with its description.
pub fn is_ova(head: &[u8]) -> bool {
    let name = until_nul(&head[..head.len().min(100)]);
    name.ends_with(b".ovf") && tar::is_in(head, &Medium::of_bytes(head.into()))
}

/// Whether a file begins as an archive does, compressed or not.
pub fn is_archive(path: &Path) -> bool {
    // bzip2 gives nothing before the end of its first block.
    let Ok(start) = image::head_of(path, 1 << 20).map(Medium::of_bytes) else { return false };
    let format = format_of(&start).ok().flatten();
    format.is_some_and(|it| it.role == Role::Archive && !matches!(it.read, ReadWith::SingleFile))
}

/// Whether these are the first bytes of a disk image, or of any format in the table.
pub fn begins_container(head: &[u8]) -> bool {
    let start = Medium::of_bytes(head.into());
    TREE_FORMATS.iter().chain(REMAINS).any(|format| (format.is_in)(head, &start))
        || !matches!(image::open_medium(&start), Ok(None))
}

/// Whether a file of this size is worth reading on, as only its later bytes may show a container: it
/// is a program with more than its code, has lost its start, or begins as the blocks of a DMG do.
pub fn may_end_as_container(head: &[u8], size: u64) -> bool {
    let has_lost_its_start = head.starts_with(&[0; 512]) && !recovery::is_blank(head);
    let is_block = matches!(head, [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] | [b'b', b'v', b'x', ..]);
    size > head.len() as u64
        && (has_lost_its_start || is_block || program::overlay(head, size).is_some())
}

/// One layer is decoded and no more, since a stream may decode to itself.
fn is_compressed_container(head: &[u8], medium: &Medium) -> bool {
    StreamCompression::of(head).is_some_and(|compression| {
        let inner = decoded_head(compression, medium);
        StreamCompression::of(&inner).is_none() && begins_container(&inner)
    })
}

/// What precedes any damage is enough to go by.
fn decoded_head(compression: StreamCompression, packed: &Medium) -> Vec<u8> {
    let mut head = Vec::new();
    _ = compression.decoder(packed).take(HEAD as u64).read_to_end(&mut head);
    head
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

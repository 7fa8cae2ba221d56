//! The GUID partition table, from chapter 5 of the UEFI specification.

use std::io;
use std::ops::Range;

use super::layout::{self, MOST_PARTITIONS, Partition, Table};
use super::mbr;
use crate::source::Medium;
use crate::source::kit::{Be, Le, checksum, damaged};
use crate::tree::inside::member::MemberSink;

const SIGNATURE: &[u8] = b"EFI PART";
const SECTOR_SIZES: [u64; 4] = [512, 4096, 1024, 2048];

const TYPES_WITHOUT_FILES: [(u128, &str); 7] = [
    (0xe3c9e316_0b5c_4db8_817d_f92df00215ae, "a Microsoft reserved partition"),
    (0x5808c8aa_7e8f_42e0_85d2_e1e90434cfb3, "the database of a Windows dynamic disk"),
    (0x21686148_6449_6e6f_744e_656564454649, "a BIOS boot partition"),
    (0x9e1a2d38_c612_4316_aa26_8b49521e5a8b, "a PReP boot partition"),
    (0x83bd6b9d_7f41_11dc_be0b_001560b84f0f, "a FreeBSD boot partition"),
    (0x0657fd6d_a4ab_43c4_84e5_0933c84b4f4f, "swap space"),
    (0x516e7cb5_6ecf_11d6_8ff8_00022d09712b, "swap space"),
];

/// A disk that was later given a plain MBR may keep its old GPT, which then does not count.
pub fn is_in(head: &[u8], medium: &Medium) -> bool {
    if mbr::is_in(head, medium) {
        return mbr::protected_end(head).is_some();
    }
    let is_wiped = head.len() > 1024 && head[..1024].iter().all(|&byte| byte == 0);
    // A header gives its own sector, so the end of a disk does not pass for a disk.
    let is_header =
        |bytes: &[u8], place| bytes.starts_with(SIGNATURE) && Le(bytes).u64(24) == place;
    SECTOR_SIZES.into_iter().any(|sector| {
        let last = (medium.len() / sector).saturating_sub(1);
        head.get(sector as usize..).is_some_and(|it| is_header(it, 1))
            || is_wiped && medium.up_to(last * sector, 32).is_ok_and(|it| is_header(&it, last))
    })
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    layout::list_disk(medium, table(medium)?, sink)
}

pub fn table(medium: &Medium) -> io::Result<Table> {
    if let Some(partitions) =
        SECTOR_SIZES.into_iter().find_map(|sector| partitions(medium, 1, sector))
    {
        return Ok(Table { partitions, ..Table::default() });
    }
    // The backup is in the disk's last sector, but an image may be longer than its disk.
    let head = medium.up_to(0, 8192)?;
    let backup = SECTOR_SIZES.into_iter().find_map(|sector| {
        let stated = Le(&head).u64(sector as usize + 32);
        let places =
            [(medium.len() / sector).checked_sub(1), Some(stated), mbr::protected_end(&head)];
        places.into_iter().find_map(|place| partitions(medium, place?, sector))
    });
    let partitions = backup.ok_or_else(|| damaged("the table and its backup are both damaged"))?;
    Ok(Table { partitions, is_backup: true, ..Table::default() })
}

/// The bytes that the backup takes on a disk with sectors of 512 bytes: entries, and then a header.
pub fn backup_range(head: &[u8]) -> Option<Range<u64>> {
    let header = Le(head.get(512..).filter(|it| it.starts_with(SIGNATURE))?);
    let start = header.u64(32).checked_mul(512)?;
    let entries = (header.wide32(80) * header.wide32(84)).min(1 << 20).next_multiple_of(512);
    Some(start.saturating_sub(entries)..start.saturating_add(512))
}

/// The partitions of the header in sector `place`, if it and its entries match their checksums.
fn partitions(medium: &Medium, place: u64, sector: u64) -> Option<Vec<Partition>> {
    let mut bytes = medium.bytes(place.checked_mul(sector)?, sector).ok()?;
    let stored = Le(&bytes).u32(16);
    bytes[16..20].fill(0);
    let header = Le(&bytes);
    let is_sound = bytes.starts_with(SIGNATURE)
        && header.u64(24) == place
        && checksum::agrees(crc32fast::hash(bytes.get(..header.u32(12).max(92) as usize)?), stored);
    let (count, size) = (header.u32(80) as usize, header.u32(84) as usize);
    if !is_sound || count > MOST_PARTITIONS || !(128..=4096).contains(&size) {
        return None;
    }
    let entries = medium.bytes(header.u64(72).checked_mul(sector)?, (count * size) as u64).ok()?;
    let used = entries.chunks(size).zip(1..).filter(|(entry, _)| type_of(entry) != 0);
    let partitions = used.map(|(entry, number)| {
        let (first, last) = (Le(entry).u64(32), Le(entry).u64(40));
        let length = last.saturating_add(1).saturating_sub(first).saturating_mul(sector);
        let purpose = TYPES_WITHOUT_FILES.iter().find(|it| it.0 == type_of(entry)).map(|it| it.1);
        Partition { number, offset: first.saturating_mul(sector), length, purpose }
    });
    checksum::agrees(crc32fast::hash(&entries), header.u32(88)).then(|| partitions.collect())
}

/// The first three groups of a GUID are stored little-endian.
fn type_of(entry: &[u8]) -> u128 {
    u128::from(Le(entry).u32(0)) << 96
        | u128::from(Le(entry).u16(4)) << 80
        | u128::from(Le(entry).u16(6)) << 64
        | u128::from(Be(entry).u64(8))
}

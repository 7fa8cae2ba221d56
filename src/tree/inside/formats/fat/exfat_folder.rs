//! The entries of an exFAT folder. A file has a set of them: its times, its clusters and its name.

use super::entry::{ENTRY_SIZE, FOLDER_ATTRIBUTE, FatEntry, FatFolder, FolderFormat, fat_time};
use crate::source::kit::{Le, checksum, utf16_le};
use crate::sys::Timestamp;
use crate::tree::entry::{Deletion, StoredMetadata};
use crate::tree::inside::member::component;

/// A folder has no entry for itself, so any bytes may be its start.
pub const FOLDER_FORMAT: FolderFormat = FolderFormat { parse, is_start: |_, _| true, is_part };

pub const BITMAP: u8 = 0x81;
pub const UP_CASE_TABLE: u8 = 0x82;
const LABEL: u8 = 0x83;
const FILE: u8 = 0x85;
const STREAM: u8 = 0xc0;
const NAME: u8 = 0xc1;

/// The bits of an entry's type. Deleting clears the first.
const IN_USE: u8 = 0x80;
const SECONDARY: u8 = 0x40;
const BENIGN: u8 = 0x20;

const NO_FAT_CHAIN: u8 = 2;

fn parse(bytes: &[u8]) -> FatFolder {
    let (mut folder, mut rest) = (FatFolder::default(), bytes.as_chunks::<ENTRY_SIZE>().0);
    while let [first @ [kind @ 1..=0xff, ..], after @ ..] = rest {
        let is_its_own = |entry: &&[u8; ENTRY_SIZE]| {
            entry[0] & (IN_USE | SECONDARY) == kind & IN_USE | SECONDARY
        };
        let stated = if kind | IN_USE == FILE || kind & (SECONDARY | BENIGN) == BENIGN {
            first[1]
        } else {
            0
        };
        let set;
        (set, rest) =
            rest.split_at(1 + after.iter().take(stated.into()).take_while(is_its_own).count());
        let entry = if kind | IN_USE == FILE { file(set) } else { None };
        match entry {
            // A deleted set may be partly overwritten, and then describes nothing.
            Some(entry) if entry.is_live() || entry.damage.is_none() => folder.entries.push(entry),
            _ if matches!(*kind, BITMAP | UP_CASE_TABLE | LABEL) || kind & BENIGN != 0 => {}
            _ => folder.is_damaged |= kind & IN_USE != 0,
        }
    }
    folder
}

fn file(set: &[[u8; ENTRY_SIZE]]) -> Option<FatEntry> {
    let [first, stream, others @ ..] = set else { return None };
    let is_name = |entry: &&[u8; ENTRY_SIZE]| entry[0] | IN_USE == NAME;
    let units =
        Vec::from_iter(others.iter().take_while(is_name).flat_map(|entry| &entry[2..]).copied());
    let units = units.get(..2 * usize::from(stream[3])).filter(|_| stream[0] | IN_USE == STREAM)?;
    // Deleting usually leaves the checksum as it was.
    let is_intact = |bit| checksum::agrees(checksum(set, bit), Le(first).u16(2));
    let damage = if ![IN_USE, 0].into_iter().any(is_intact) {
        Some("its entry in its folder fails its checksum")
    } else if others.iter().any(|entry| !is_name(&entry) && entry[0] & BENIGN == 0) {
        Some("its entry in its folder has a part of an unknown kind")
    } else {
        None
    };
    let time = |at, hundredths, zone: u8| {
        let time = fat_time(Le(first).u32(at), hundredths)?;
        // Seven bits with a sign, if the eighth is set.
        let quarter_hours = if zone & 0x80 != 0 { (zone << 1) as i8 >> 1 } else { 0 };
        Some(Timestamp { seconds: time.seconds - 900 * i64::from(quarter_hours), ..time })
    };
    let metadata = StoredMetadata {
        created: time(8, first[20], first[22]),
        modified: time(12, first[21], first[23]),
        accessed: time(16, 0, first[24]),
        deletion: if first[0] == FILE { Deletion::Live } else { Deletion::Deleted },
        ..Default::default()
    };
    Some(FatEntry {
        name: component(&utf16_le(units)).into(),
        metadata,
        is_folder: first[4] & FOLDER_ATTRIBUTE != 0,
        first_cluster: Le(stream).u32(20).into(),
        size: Some(Le(stream).u64(24)),
        valid_size: Le(stream).u64(8),
        is_contiguous: stream[1] & NO_FAT_CHAIN != 0,
        damage,
    })
}

/// With `type_bit` set in the type of each entry.
fn checksum(set: &[[u8; ENTRY_SIZE]], type_bit: u8) -> u16 {
    let bytes = set.as_flattened().iter().enumerate().filter(|(at, _)| !matches!(at, 2 | 3));
    bytes.fold(0, |sum: u16, (at, &byte)| {
        sum.rotate_right(1)
            .wrapping_add((if at % ENTRY_SIZE == 0 { byte | type_bit } else { byte }).into())
    })
}

fn is_part(sector: &[u8], _cluster: u64) -> bool {
    matches!(sector[0] | IN_USE, FILE | STREAM | NAME)
        && parse(sector).entries.iter().any(|it| it.damage.is_none())
}

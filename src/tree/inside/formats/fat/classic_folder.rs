//! The entries of a FAT folder: a short one for each file, after the pieces of its long name.

use super::entry::{ENTRY_SIZE, FOLDER_ATTRIBUTE, FatEntry, FatFolder, FolderFormat, fat_time};
use crate::source::kit::{Le, code_page_437, utf16};
use crate::tree::entry::{Deletion, StoredMetadata};
use crate::tree::inside::member::component;

pub const fn folder_format<const IS_FAT32: bool>() -> FolderFormat {
    FolderFormat { parse: parse::<IS_FAT32>, is_start, is_part }
}

/// Takes the place of an entry's first byte.
const DELETED: u8 = 0xe5;
/// Stands first in a short name that does begin with that byte.
const NOT_DELETED: u8 = 0x05;
const LABEL_ATTRIBUTE: u8 = 0x08;
const LAST_PIECE: u8 = 0x40;
const MOST_PIECES: usize = 20;

type RawEntry = [u8; ENTRY_SIZE];

fn in_use(bytes: &[u8]) -> &[RawEntry] {
    let entries = bytes.as_chunks().0;
    &entries[..entries.iter().position(|entry| entry[0] == 0).unwrap_or(entries.len())]
}

fn is_piece(entry: &RawEntry) -> bool {
    entry[11] & 0x3f == 0x0f
}

fn is_dots(entry: &RawEntry) -> bool {
    matches!(&entry[..11], b".          " | b"..         ")
}

fn is_short_entry(entry: &RawEntry) -> bool {
    let is_text = |(at, &byte): (usize, &u8)| byte >= b' ' || (at, byte) == (0, NOT_DELETED);
    entry[11] & 0x80 == 0 && entry[..11].iter().enumerate().all(is_text)
}

fn parse<const IS_FAT32: bool>(bytes: &[u8]) -> FatFolder {
    let (mut folder, entries) = (FatFolder::default(), in_use(bytes));
    for (at, entry) in entries.iter().enumerate() {
        let is_label = entry[11] & !0x27 == LABEL_ATTRIBUTE && Le(entry).u32(28) == 0;
        if is_piece(entry) && Le(entry).u16(26) == 0 || is_dots(entry) || is_label {
            continue;
        } else if is_short_entry(entry) && entry[11] & LABEL_ATTRIBUTE == 0 {
            folder.entries.push(file(entry, &entries[..at], IS_FAT32));
        } else {
            folder.is_damaged |= entry[0] != DELETED;
        }
    }
    folder
}

fn file(entry: &RawEntry, before: &[RawEntry], is_fat32: bool) -> FatEntry {
    // Before FAT32, OS/2 and Windows NT kept something else there.
    let high = if is_fat32 { Le(entry).u16(20) & 0xfff } else { 0 };
    let (fields, is_folder) = (Le(entry), entry[11] & FOLDER_ATTRIBUTE != 0);
    let metadata = StoredMetadata {
        created: fat_time(fields.u32(14), entry[13]),
        accessed: fat_time(u32::from(fields.u16(18)) << 16, 0),
        modified: fat_time(fields.u32(22), 0),
        deletion: if entry[0] == DELETED { Deletion::Deleted } else { Deletion::Live },
        ..Default::default()
    };
    FatEntry {
        name: component(&long_name(entry, before).unwrap_or_else(|| short_name(entry))).into(),
        metadata,
        is_folder,
        first_cluster: u64::from(high) << 16 | u64::from(fields.u16(26)),
        size: (!is_folder).then_some(fields.u32(28).into()),
        valid_size: u64::MAX,
        ..Default::default()
    }
}

fn short_name(entry: &RawEntry) -> Vec<u8> {
    let mut base = entry[..8].to_vec();
    base[0] = match base[0] {
        DELETED => b'_',
        NOT_DELETED => DELETED,
        byte => byte,
    };
    let part = |bytes: &[u8], lower_case: u8| {
        let text = code_page_437(bytes.trim_ascii_end());
        if entry[12] & lower_case != 0 { text.to_lowercase() } else { text }
    };
    let (base, extension) = (part(&base, 0x08), part(&entry[8..11], 0x10));
    if extension.is_empty() { base.into() } else { format!("{base}.{extension}").into() }
}

/// The pieces lie in reverse, and each has the checksum of the short name that it belongs to.
fn long_name(entry: &RawEntry, before: &[RawEntry]) -> Option<Vec<u8>> {
    let (is_deleted, stored) = (entry[0] == DELETED, before.last()?[13]);
    let mut units = Vec::new();
    for (piece, number) in before.iter().rev().take(MOST_PIECES).zip(1..) {
        let is_next =
            if is_deleted { piece[0] == DELETED } else { piece[0] & !LAST_PIECE == number };
        if !is_piece(piece) || !is_next || piece[13] != stored {
            // Deleting takes the mark from the last piece.
            is_deleted.then_some(())?;
            break;
        }
        units.extend([1, 3, 5, 7, 9, 14, 16, 18, 20, 22, 24, 28, 30].map(|at| Le(piece).u16(at)));
        if units.contains(&0) || !is_deleted && piece[0] & LAST_PIECE != 0 {
            break;
        }
    }
    let name = utf16(units.into_iter().take_while(|&unit| unit != 0));
    let fits = |first: u8| {
        entry[1..11].iter().fold(first, |sum, &byte| sum.rotate_right(1).wrapping_add(byte))
            == stored
    };
    // A deleted short name has lost its first letter, which was made from the long name's.
    let is_its_own = match *name.iter().find(|byte| !b". ".contains(byte))? {
        _ if !is_deleted => fits(entry[0]),
        letter @ ..0x80 => fits(letter.to_ascii_uppercase()) || fits(b'_'),
        _ => true,
    };
    is_its_own.then_some(name)
}

/// A folder begins with an entry for itself. Some writers give that a long name.
fn is_start(bytes: &[u8], cluster: u64) -> bool {
    let own = in_use(bytes).iter().find(|entry| !is_piece(entry));
    own.is_some_and(|entry| {
        entry[1..11] == [b' '; 10]
            && entry[11] & FOLDER_ATTRIBUTE != 0
            && Le(entry).u16(26) == cluster as u16
    })
}

/// File contents must not pass for entries, so this asks more of them than [`parse`] does.
fn is_part(sector: &[u8], cluster: u64) -> bool {
    let is_strict = |entry: &RawEntry| {
        let is_allowed =
            |byte: &u8| !byte.is_ascii_lowercase() && !br#""*+,./:;<=>?[\]|"#.contains(byte);
        is_short_entry(entry)
            && entry[..11].iter().all(is_allowed)
            && entry[11] & !0x37 == 0
            && entry[12] & !0x18 == 0
            && entry[13] < 200
            && fat_time(Le(entry).u32(22), 0).is_some()
    };
    let is_strict_piece = |entry: &RawEntry| entry[11..13] == [0x0f, 0] && Le(entry).u16(26) == 0;
    let entries = in_use(sector);
    is_start(sector, cluster)
        || entries.iter().any(is_strict)
            && entries.iter().all(|entry| is_strict(entry) || is_strict_piece(entry))
            && sector[entries.len() * ENTRY_SIZE..].iter().all(|&byte| byte == 0)
}

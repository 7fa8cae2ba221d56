//! What a folder says of its files, in FAT and exFAT alike.

use crate::source::kit::dos_time;
use crate::sys::Timestamp;
use crate::tree::entry::{Deletion, StoredMetadata};

pub const ENTRY_SIZE: usize = 32;
pub const FOLDER_ATTRIBUTE: u8 = 0x10;

#[derive(Default)]
pub struct FatEntry {
    pub name: Vec<u8>,
    pub metadata: StoredMetadata,
    pub is_folder: bool,
    pub first_cluster: u64,
    /// `None` for a folder that is as long as its chain.
    pub size: Option<u64>,
    /// The bytes from here on are zeros, whatever their clusters hold.
    pub valid_size: u64,
    /// Its clusters follow one another, and the table does not chain them.
    pub is_contiguous: bool,
    /// Why the rest of this cannot be trusted.
    pub damage: Option<&'static str>,
}

impl FatEntry {
    pub fn is_live(&self) -> bool {
        self.metadata.deletion == Deletion::Live
    }
}

#[derive(Default)]
pub struct FatFolder {
    pub entries: Vec<FatEntry>,
    /// Whether it holds something that is no entry.
    pub is_damaged: bool,
}

pub struct FolderFormat {
    pub parse: fn(&[u8]) -> FatFolder,
    /// Whether these are the first bytes of the folder at this cluster.
    pub is_start: fn(&[u8], u64) -> bool,
    /// Whether the first sector of this cluster can only be a part of a folder.
    pub is_part: fn(&[u8], u64) -> bool,
}

/// From a date above a time of day, and the hundredths of a second to add.
pub fn fat_time(both: u32, hundredths: u8) -> Option<Timestamp> {
    let seconds = dos_time((both >> 16) as u16, both as u16)?.seconds + i64::from(hundredths / 100);
    Some(Timestamp { seconds, nanoseconds: u32::from(hundredths % 100) * 10_000_000 })
}

//! The block of metadata, of which a volume has three copies, and the entries that it holds.

use std::io;
use std::ops::Range;

use crate::source::Medium;
use crate::source::kit::{Le, checksum, damaged};

pub const SIGNATURE: &[u8] = b"-FVE-FS-";
/// The space of each copy.
pub const ROOM: u64 = 64 << 10;
const BLOCK_HEADER: usize = 64;
/// Before the entries, here and in the file of a startup key.
pub const ENTRIES_HEADER: usize = 48;
const MOVED_START: u16 = 0x0f;

// A volume's state. In any other, Windows was at work on some of its sectors.
const DECRYPTED: u16 = 1;
const PAUSED: u16 = 3;
const ENCRYPTED: u16 = 4;

pub struct Metadata {
    block: Vec<u8>,
    pub copies: [u64; 3],
    state: u16,
    /// Windows encrypts a volume from its start, and decrypts it from its end. It has come this far.
    pub encrypted_size: u64,
    pub method: u16,
    /// Where the volume's own first sectors lie.
    pub moved_start: Range<u64>,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// What it is for, and what form its value has.
    pub role: u16,
    pub form: u16,
    pub value: &'a [u8],
}

/// The entries that follow one another from offset `at` on.
pub fn entries(bytes: &[u8], at: usize) -> impl Iterator<Item = Entry<'_>> + Clone {
    let mut rest = bytes.get(at..).unwrap_or_default();
    std::iter::from_fn(move || {
        let entry = rest.split_off(..usize::from(Le(rest).u16(0)))?;
        Some(Entry { role: Le(entry).u16(2), form: Le(entry).u16(4), value: entry.get(8..)? })
    })
}

impl Metadata {
    pub fn read(medium: &Medium, copies: [u64; 3]) -> io::Result<Self> {
        let block = copies.into_iter().find_map(|at| intact_copy(medium, at));
        let block = block
            .ok_or_else(|| damaged("it is encrypted, and every copy of its metadata is damaged"))?;
        let fields = Le(&block);
        let moved =
            entries(&block, BLOCK_HEADER + ENTRIES_HEADER).find(|it| it.role == MOVED_START);
        let moved =
            moved.map(|it| Le(it.value)).ok_or_else(|| damaged("its metadata are malformed"))?;
        let moved_start = moved.u64(0)..moved.u64(0).saturating_add(moved.u64(8));
        let (state, method) = (fields.u16(12), fields.u16(BLOCK_HEADER + 36));
        let encrypted_size = if state == DECRYPTED { 0 } else { fields.u64(16) };
        Ok(Self { block, copies, state, encrypted_size, method, moved_start })
    }

    pub fn is_all_encrypted(&self) -> bool {
        self.state == ENCRYPTED
    }

    pub fn is_at_rest(&self) -> bool {
        matches!(self.state, DECRYPTED | PAUSED | ENCRYPTED)
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> + Clone {
        entries(&self.block, BLOCK_HEADER + ENTRIES_HEADER)
    }
}

/// The block, as far as its entries reach.
fn intact_copy(medium: &Medium, at: u64) -> Option<Vec<u8>> {
    let room = medium.bytes(at, ROOM).ok()?;
    let block = room.get(..16 * usize::from(Le(&room).u16(8)))?;
    let is_intact = block.starts_with(SIGNATURE)
        && Le(block).u16(10) == 2
        && checksum::agrees(crc32fast::hash(block), Le(&room).u32(block.len() + 4));
    let end = BLOCK_HEADER.saturating_add(Le(block).u32(BLOCK_HEADER) as usize);
    is_intact.then(|| block[..end.min(block.len())].into())
}

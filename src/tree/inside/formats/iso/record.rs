//! One directory record, and the two forms of a time.

use std::io;

use crate::source::kit::{Be, Le, civil_time, refused, require, utf16_be};
use crate::sys::Timestamp;

pub const SECTOR: u64 = 2048;

pub const FOLDER: u8 = 0x2;
/// The record is the resource fork of the file of the same name.
pub const ASSOCIATED: u8 = 0x4;
/// The next record has more of this file.
pub const CONTINUES: u8 = 0x80;

const NAME_AT: usize = 33;

/// Where the blocks of a tree lie on the medium.
#[derive(Clone, Copy)]
pub struct Addressing {
    pub base: u64,
    pub block_size: u64,
}

impl Addressing {
    pub fn offset(self, block: u64) -> u64 {
        self.base + block * self.block_size
    }
}

pub struct IsoRecord<'a> {
    pub bytes: &'a [u8],
    pub identifier: &'a [u8],
    pub system_use: &'a [u8],
}

impl<'a> IsoRecord<'a> {
    /// The record at the start of `bytes`.
    pub fn parse(bytes: &'a [u8]) -> io::Result<Self> {
        let byte = |at| usize::from(Le(bytes).u8(at));
        let (length, name_end) = (byte(0), NAME_AT + byte(NAME_AT - 1));
        let fits = NAME_AT < name_end && name_end <= length && length <= bytes.len();
        // A name that ends in zeros runs into a sector that is lost.
        let is_sound = fits && (name_end == NAME_AT + 1 || bytes[name_end - 2..name_end] != [0; 2]);
        require(is_sound, "an entry of the folder is damaged")?;
        let system_use = bytes.get(name_end.next_multiple_of(2)..length).unwrap_or_default();
        Ok(Self { bytes: &bytes[..length], identifier: &bytes[NAME_AT..name_end], system_use })
    }

    pub fn has(&self, flag: u8) -> bool {
        self.bytes[25] & flag != 0
    }

    /// The offset and length of its data, which follows any extended attribute record.
    pub fn extent(&self, addressing: Addressing) -> io::Result<(u64, u64)> {
        if self.bytes[26] != 0 && self.bytes[27] != 0 {
            return Err(refused("it is interleaved, which is not supported"));
        }
        let length = both_orders(self.bytes, 10)?;
        let block = if length == 0 { 0 } else { both_orders(self.bytes, 2)? };
        Ok((addressing.offset(block + self.attribute_blocks()), length))
    }

    pub fn attribute_blocks(&self) -> u64 {
        self.bytes[1].into()
    }

    pub fn recorded(&self) -> Option<Timestamp> {
        time(&self.bytes[18..25])
    }

    /// Without the version `;1`, or the dot that stands for no extension.
    pub fn name(&self, is_joliet: bool) -> Vec<u8> {
        let name = if is_joliet { utf16_be(self.identifier) } else { self.identifier.to_vec() };
        if self.has(FOLDER) {
            return name;
        }
        let strip = |name: &[u8], end: &[u8]| {
            name.strip_suffix(end).filter(|it| !it.is_empty()).unwrap_or(name).to_vec()
        };
        strip(&strip(&name, b";1"), b".")
    }
}

/// A number that is stored in both byte orders. Some writers leave the second as zero.
fn both_orders(bytes: &[u8], at: usize) -> io::Result<u64> {
    let (number, copy) = (Le(bytes).u32(at), Be(bytes).u32(at + 4));
    require(copy == number || copy == 0, "the two copies of its place or size differ")
        .map(|()| number.into())
}

/// Seven bytes of numbers, or sixteen digits and a byte. The last is the zone in quarter hours.
pub fn time(bytes: &[u8]) -> Option<Timestamp> {
    let (&zone, fields) = bytes.split_last()?;
    let (year, [rest @ .., hundredths]) = match *fields {
        [year, month, day, hour, minute, second] => {
            (1900 + i16::from(year), [month, day, hour, minute, second, 0].map(|it| it as i8))
        }
        _ => {
            let digits = str::from_utf8(fields).ok()?;
            let pair =
                |at: usize| digits.get(at..at + 2).and_then(|it| it.parse().ok()).unwrap_or(-1);
            (digits.get(..4)?.parse().ok()?, [4, 6, 8, 10, 12, 14].map(pair))
        }
    };
    let seconds = civil_time(year, rest)?.seconds - i64::from(zone as i8) * 900;
    Some(Timestamp { seconds, nanoseconds: u32::try_from(hundredths).ok()? * 10_000_000 })
}

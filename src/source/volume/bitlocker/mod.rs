//! BitLocker, from Windows 7 on, and BitLocker To Go.

mod metadata;
mod protectors;
mod used_space;

use std::io;
use std::ops::Range;

use self::metadata::{Metadata, SIGNATURE};
use super::cipher::{Aes, LARGEST_SECTOR, Mode, SectorCipher, Unlocked};
use super::keys::Keys;
use crate::source::Medium;
use crate::source::kit::{Le, damaged, has, refused, require};

/// One of these precedes the offsets of the metadata.
const WHOLLY_ENCRYPTED: &[u8] = b"\x3b\xd6\x67\x49\x29\x2e\xd8\x4a\x83\x99\xf6\xa3\x39\xe3\xd0\x01";
const USED_SPACE_ONLY: &[u8] = b"\x3b\x4d\xa8\x92\x80\xdd\x0e\x4d\x9e\x4e\xb1\xe3\x28\x4e\xae\xd8";
const GUID_AT: usize = 160;
/// A removable drive begins as a FAT volume, which holds only a program that unlocks it.
const GUID_AT_TO_GO: usize = 424;

fn has_guid(head: &[u8], at: usize) -> bool {
    has(head, at, WHOLLY_ENCRYPTED) || has(head, at, USED_SPACE_ONLY)
}

pub fn is_in(head: &[u8]) -> bool {
    has(head, 3, SIGNATURE) || has_guid(head, GUID_AT_TO_GO)
}

pub fn unlock(medium: &Medium, keys: &Keys, name: &str) -> io::Result<Unlocked> {
    let boot = medium.bytes(0, 512)?;
    let at = [GUID_AT, GUID_AT_TO_GO].into_iter().find(|&at| has_guid(&boot, at));
    let at = at.ok_or_else(|| {
        refused("it is encrypted by Windows Vista, or damaged; unlock it in Windows")
    })?;
    let offset = |number: usize| Le(&boot).u64(at + 16 + 8 * number);
    let sector_size = usize::from(Le(&boot).u16(11));
    let is_sound = sector_size.is_power_of_two() && (512..=LARGEST_SECTOR).contains(&sector_size);
    require(is_sound, "its boot sector gives an absurd sector size")?;
    let metadata = Metadata::read(medium, [0, 1, 2].map(offset))?;
    let soundness = require(metadata.encrypted_size <= medium.len(), "it is cut short").and(require(
        metadata.is_at_rest(),
        "Windows was encrypting or decrypting it, so some sectors may be wrong; unlock a copy in Windows",
    ));
    let mut clear = match has(&boot, at, USED_SPACE_ONLY) {
        true => used_space::unencrypted(medium, [3, 4].map(offset))?,
        false => Vec::new(),
    };
    if !metadata.is_all_encrypted() {
        clear.push(metadata.encrypted_size..u64::MAX);
    }
    let plain = if metadata.is_all_encrypted() || metadata.encrypted_size > 0 {
        let key = protectors::volume_key(&metadata, keys, name)?;
        sector_cipher(metadata.method, &key, sector_size)?.over(medium)
    } else {
        medium.clone()
    };
    let plain = plain
        .overlaid(clear.into_iter().map(|it| (it.start, medium.part(it.start, it.end - it.start))));

    // The volume's first sectors were moved aside for ours. Windows shows zeros in their new place,
    // and in that of the metadata.
    let Range { start, end } = metadata.moved_start;
    let zeros = |at, length| (at, medium.zeros(length));
    let hidden = metadata.copies.map(|at| zeros(at, metadata::ROOM));
    let parts = [(0, plain.part(start, end - start)), zeros(start, end - start)];
    Ok(Unlocked { plain: plain.overlaid(parts.into_iter().chain(hidden)), soundness })
}

fn sector_cipher(method: u16, key: &[u8], sector_size: usize) -> io::Result<SectorCipher> {
    let length = if method.is_multiple_of(2) { 16 } else { 32 };
    let part = |at: usize, length: usize| {
        key.get(at..at + length).ok_or_else(|| damaged("its key is too short"))
    };
    let aes = |at| Aes::new(part(at, length)?);
    let mode = match method {
        0x8000 | 0x8001 => Mode::Elephant(aes(32)?),
        0x8002 | 0x8003 => Mode::Cbc,
        0x8004 | 0x8005 => {
            return Ok(SectorCipher { sector_size, ..SectorCipher::xts(part(0, 2 * length)?)? });
        }
        _ => return Err(refused(format!("it is encrypted by the unknown method {method:#x}"))),
    };
    // In these modes a sector's number is its offset.
    Ok(SectorCipher {
        sector_size,
        step: sector_size as u64,
        ..SectorCipher::new(mode, aes(0)?, Some(aes(0)?))
    })
}

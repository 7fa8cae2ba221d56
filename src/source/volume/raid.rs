//! A member of a Linux RAID (md). One of a mirror holds the whole volume.

use std::io;

use crate::source::kit::{Le, checksum, damaged, has, refused, require};
use crate::source::{Medium, Source};

/// With the major version, which is 1.
const MAGIC: &[u8] = b"\xfc\x4e\x2b\xa9\x01\0\0\0";
const SECTOR: u64 = 512;
const SUPERBLOCK: u64 = 4096;
const ROLES_AT: usize = 256;
/// From this role on, a member is a journal, faulty or a spare.
const FIRST_IDLE_ROLE: u16 = 0xff00;
/// The member is being rebuilt, or the array is changing its shape.
const UNFINISHED: u32 = 2 | 4;

/// The superblock of version 1.1 or 1.2, near the start.
fn at_start(head: &[u8]) -> Option<u64> {
    [0, SUPERBLOCK].into_iter().find(|&at| has(head, at as usize, MAGIC))
}

pub fn is_in(head: &[u8]) -> bool {
    at_start(head).is_some()
}

/// The volume, of which this member has a whole copy.
pub fn mirrored(medium: &Medium) -> io::Result<Medium> {
    let at = at_start(&medium.up_to(0, 2 * SUPERBLOCK as usize)?).unwrap_or(0);
    let block = medium.bytes(at, SUPERBLOCK)?;
    let fields = Le(&block);
    let used = block.get(..ROLES_AT + 2 * fields.u16(220) as usize);
    let used = used.filter(|used| checksum::agrees(sum(used), fields.u32(216)));
    let used = used.ok_or_else(|| damaged("its superblock is damaged"))?;
    require_whole_copy(used)?;
    let [offset, size] = [128, 80].map(|at| fields.u64(at).saturating_mul(SECTOR));
    require(offset > at, "its superblock is damaged")?;
    // A volume that is cut short is named so by its own reader.
    Ok(medium.part(offset, size))
}

/// Versions 0.90 and 1.0 lie at the end, so a mirror's volume begins where the member does. So does
/// that of a stripe's first member or of a spare, which must not pass for it. `None` if the medium is
/// no such member, and an error if it has no whole copy.
pub fn member_by_its_end(medium: &Medium) -> Option<io::Result<()>> {
    const OLD_MAGIC: &[u8] = b"\xfc\x4e\x2b\xa9\0\0\0\0\x5a\0\0\0";
    const OLD_STATE_AT: usize = 3984;
    /// Of the bits for faulty, active and in step, only the last two are set.
    const WORKING: u32 = 0b110;
    if !medium.is_seekable() || !medium.len().is_multiple_of(SECTOR) {
        return None;
    }
    let before_end = |unit: u64, back| {
        let at = (medium.len() / unit * unit).checked_sub(back)?;
        Some((at, medium.bytes(at, SUPERBLOCK).ok()?))
    };
    if let Some((at, block)) = before_end(SUPERBLOCK, 2 * SUPERBLOCK)
        && has(&block, 0, MAGIC)
        && Le(&block).u64(144) == at / SECTOR
    {
        return Some(require_whole_copy(&block));
    }
    let (_, block) = before_end(64 << 10, 64 << 10).filter(|it| has(&it.1, 0, OLD_MAGIC))?;
    Some(require_mirror(Le(&block).u32(28), Le(&block).u32(OLD_STATE_AT) & 7 == WORKING))
}

/// For a superblock of version 1.
fn require_whole_copy(superblock: &[u8]) -> io::Result<()> {
    let fields = Le(superblock);
    let role = superblock[ROLES_AT..].chunks(2).nth(fields.u32(160) as usize);
    let has_role = role.is_some_and(|role| Le(role).u16(0) < FIRST_IDLE_ROLE);
    require_mirror(fields.u32(72), has_role && fields.u32(8) & UNFINISHED == 0)
}

fn require_mirror(level: u32, is_working: bool) -> io::Result<()> {
    match level as i32 {
        1 if is_working => Ok(()),
        1 => Err(refused(
            "this member of a RAID is a spare, is faulty or was being rebuilt; read another",
        )),
        level => Err(refused(format!(
            "this is one member of a RAID of level {level}; assemble it with mdadm"
        ))),
    }
}

/// The sum of its words but the checksum's own, with the carries added.
fn sum(superblock: &[u8]) -> u32 {
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let sum = superblock.chunks(4).map(word).sum::<u64>() - Le(superblock).wide32(216);
    ((sum & 0xffff_ffff) + (sum >> 32)) as u32
}

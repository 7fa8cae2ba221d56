//! APFS containers and their volumes, from the Apple File System Reference.
//!
//! Space is not counted. Every node is reached from the checkpoint and held to its checksum, so no
//! record can be lost unnoticed.

mod objects;
mod records;

use std::io;

use itertools::Itertools;

use self::objects::ApfsObjects;
use self::records::ApfsRecords;
use super::folders;
use crate::source::Medium;
use crate::source::kit::{Le, damaged, has, refused};
use crate::tree::inside::formats::recovery::account_for_size;
use crate::tree::inside::member::MemberSink;

const CONTAINER: u16 = 1;
const CHECKPOINT_MAP: u16 = 0xc;
const VOLUME: u16 = 0xd;
const MOST_VOLUMES: usize = 100;
const VERSION_2: u64 = 2;
const FUSION: u64 = 0x100;
const SCATTERED_CHECKPOINTS: u32 = 1 << 31;

const UNENCRYPTED: u64 = 1;
/// Either kind of insensitivity, to case or to normalisation.
const HASHED_NAMES: u64 = 1 | 8;
const INCOMPLETE_RESTORE: u64 = 0x10;
const SEALED: u64 = 0x20;
const PHYSICAL: u32 = 1 << 30;

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    let block_size = Le(head).u32(36);
    has(head, 32, b"NXSB") && block_size.is_power_of_two() && (4096..=65536).contains(&block_size)
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let objects = ApfsObjects { medium, block_size: Le(&medium.bytes(0, 40)?).u32(36).into() };
    let superblock = latest_superblock(&objects, sink)?;
    let superblock = Le(&superblock);
    match superblock.u64(64) {
        VERSION_2 => {}
        features if features & FUSION != 0 => return Err(refused("it is half of a Fusion drive")),
        features => {
            return Err(refused(format!("deepsum does not read its features, {features:#x}")));
        }
    }
    account_for_size(medium, superblock.u64(40).saturating_mul(objects.block_size), sink)?;
    let transaction = superblock.u64(16);
    let map = objects.map(superblock.u64(160), transaction)?;
    let slots = (1..=MOST_VOLUMES).map(|number| (number, superblock.u64(176 + 8 * number)));
    let volumes = slots.filter(|&(_, id)| id != 0).unique_by(|&(_, id)| id).collect_vec();
    for &(number, id) in &volumes {
        let top = if volumes.len() > 1 { format!("v{number}") } else { String::new() };
        let volume = objects.find(id, Some(&map), &[VOLUME]);
        let listed =
            volume.and_then(|it| read_volume(&objects, Le(&it), transaction, top.as_bytes(), sink));
        listed.or_else(|error| sink.fail(top.as_bytes(), error))?;
    }
    Ok(())
}

/// Block 0 holds only a copy, which may be old. It says where the checkpoints are.
fn latest_superblock(objects: &ApfsObjects, sink: &mut dyn MemberSink) -> io::Result<Vec<u8>> {
    let (medium, size) = (objects.medium, objects.block_size);
    let copy = medium.bytes(0, size)?;
    let (count, first) = (Le(&copy).u32(104), Le(&copy).u64(112));
    if count & SCATTERED_CHECKPOINTS != 0 {
        return Err(refused("its checkpoints are in pieces, which deepsum does not read"));
    }
    let (mut found, mut newest) = (Vec::new(), 0);
    let end = first.saturating_add(count.into()).min(medium.len() / size);
    for block in (first..end).chain([0]) {
        let head = medium.bytes(block * size, 40).unwrap_or_default();
        if is_in(&head, medium) {
            found.push((Le(&head).u64(16), block));
        }
        // A checkpoint's maps show that it was made, even if its superblock is lost.
        if is_in(&head, medium) || objects.read(block, &[CHECKPOINT_MAP]).is_ok() {
            newest = newest.max(Le(&head).u64(16));
        }
    }
    found.sort_unstable();
    let sound = found.iter().rev().find_map(|&(_, block)| objects.read(block, &[CONTAINER]).ok());
    let sound = sound.ok_or_else(|| damaged("no superblock matches its checksum"))?;
    if newest != Le(&sound).u64(16) {
        sink.fail(b"", damaged("its last checkpoint is damaged, so an earlier one was read"))?;
    }
    Ok(sound)
}

fn read_volume(
    objects: &ApfsObjects,
    volume: Le,
    transaction: u64,
    top: &[u8],
    sink: &mut dyn MemberSink,
) -> io::Result<()> {
    let (features, snapshots) = (volume.u64(56), volume.u64(216));
    if volume.u64(264) & UNENCRYPTED == 0 {
        return Err(refused("this APFS volume is encrypted; unlock it with its own tools"));
    } else if features & SEALED != 0 {
        return Err(refused("this is a sealed system volume, which deepsum does not read"));
    } else if features & INCOMPLETE_RESTORE != 0 || volume.u64(160) != 0 {
        return Err(refused("this APFS volume is in the middle of being restored"));
    }
    sink.unread_snapshots(top, snapshots)?;
    let map = objects.map(volume.u64(128), transaction)?;
    let map = (volume.u32(116) & PHYSICAL == 0).then_some(&map);
    let mut records = ApfsRecords::new(objects.block_size, features & HASHED_NAMES != 0);
    match objects.scan(volume.u64(136), map, |key, value| records.take(key, value)) {
        Err(problem) => sink.fail(top, problem)?,
        Ok(()) => records.is_whole = true,
    }
    let (names, unnamed) = records.finish();
    if unnamed > 0 {
        sink.fail(top, damaged(format!("files and folders that no folder names: {unnamed}")))?;
    }
    folders::list(top, names, &|id| records.describe(id), objects.medium, sink)
}

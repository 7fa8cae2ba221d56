//! Looks in the folders' indexes for the names of files whose own records are damaged.

use std::collections::BTreeMap;
use std::io;

use super::file::{NtfsFile, NtfsName};
use super::mft::Mft;
use super::record::{BITMAP, FileReference, INDEX_ALLOCATION, INDEX_ROOT, fix_up};
use crate::source::kit::Le;
use crate::tree::inside::formats::allocation::Allocation;

const NAME_INDEX: &[u8] = b"$I30";

/// Gives `files`, which are by record number, the names that can still be found.
pub fn find_names(mft: &Mft, files: &mut BTreeMap<u64, NtfsFile>) -> io::Result<()> {
    // Sound indexes do not overlap, so together they are no larger than the volume.
    let mut unread = mft.volume.len();
    mft.scan(0..mft.len(), |_, record| {
        if let Some(record) = record.ok().filter(|record| record.is_live() && record.is_folder()) {
            // An index that cannot be read costs only a name: the record is reported by number.
            search_folder(mft, &mft.file(&record), &mut unread, files);
        }
        Ok(())
    })
}

fn search_folder(
    mft: &Mft,
    folder: &NtfsFile,
    unread: &mut u64,
    files: &mut BTreeMap<u64, NtfsFile>,
) -> Option<()> {
    let mut open = |kind| {
        let stream = folder.stream(kind, NAME_INDEX)?;
        *unread = unread.checked_sub(stream.size)?;
        Some(stream.open(&mft.volume))
    };
    let root = open(INDEX_ROOT)?.up_to(0, mft.geometry.record_size as usize).ok()?;
    search_node(root.get(16..)?, files);
    let (blocks, block_size) = (open(INDEX_ALLOCATION)?, Le(&root).wide32(8).max(512));
    let in_use = Allocation::from_bitmap(open(BITMAP)?.reader(), 0).ok()?;
    for number in (0..blocks.len() / block_size).filter(|&number| in_use.contains(number)) {
        let mut block = blocks.bytes(number * block_size, block_size).ok()?;
        if fix_up(&mut block, b"INDX").is_ok() {
            search_node(&block[24..], files);
        }
    }
    Some(())
}

fn search_node(node: &[u8], files: &mut BTreeMap<u64, NtfsFile>) -> Option<()> {
    const LAST_ENTRY: u16 = 2;
    const FOLDER: u32 = 0x1000_0000;
    let mut entry = node.get(Le(node).u32(0) as usize..Le(node).u32(4) as usize)?;
    while Le(entry).u16(12) & LAST_ENTRY == 0 {
        let (reference, key) = (FileReference::at(entry, 0), entry.get(16..)?);
        if let Some(file) = files.get_mut(&reference.number) {
            (file.sequence, file.is_folder) = (reference.sequence, Le(key).u32(56) & FOLDER != 0);
            file.names.extend(NtfsName::parse(key).ok().filter(|name| !name.is_alias));
        }
        entry = entry.get(usize::from(Le(entry).u16(8)).max(16)..)?;
    }
    Some(())
}

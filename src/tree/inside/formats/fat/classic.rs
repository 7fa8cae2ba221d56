//! FAT12, FAT16 and FAT32, as Microsoft's FAT specification describes them.

use std::io;

use super::classic_folder::folder_format;
use super::heap::{ClusterHeap, FatGeometry};
use super::walk::{FatWalk, read_folder, read_root};
use crate::source::Medium;
use crate::source::kit::{ByteRun, Le, damaged, has};
use crate::tree::inside::formats::recovery::account_for_size;
use crate::tree::inside::member::MemberSink;

/// FAT has no signature, so it is known by a boot sector whose numbers make sense. Its label is
/// optional, but tells one whose numbers are damaged.
pub fn is_in(head: &[u8], _: &Medium) -> bool {
    let has_label =
        has(head, 54, b"FAT12   ") || has(head, 54, b"FAT16   ") || has(head, 82, b"FAT32   ");
    matches!(head, [0xeb | 0xe9, ..]) && head.len() >= 512 && (has_label || layout(head).is_some())
}

/// With the place of the root folder in FAT12 and FAT16.
fn layout(boot: &[u8]) -> Option<(FatGeometry, ByteRun)> {
    let boot = Le(boot);
    let short_or_long = |short, long| {
        if boot.u16(short) > 0 { boot.u16(short).into() } else { boot.wide32(long) }
    };
    let (sector_size, tables, is_fat32) =
        (u64::from(boot.u16(11)), u64::from(boot.u8(16)), boot.u16(22) == 0);
    let [cluster_size, reserved, table_size, volume_size] =
        [boot.u8(13).into(), boot.u16(14).into(), short_or_long(22, 36), short_or_long(19, 32)]
            .map(|it: u64| it * sector_size);
    let is_sound = matches!(sector_size, 512 | 1024 | 2048 | 4096)
        && cluster_size.is_power_of_two()
        && reserved > 0
        && table_size > 0
        && (1..=4).contains(&tables)
        && matches!(boot.u8(21), 0xf0 | 0xf8..)
        && (is_fat32 || boot.u16(17) > 0);
    is_sound.then_some(())?;
    let (root_offset, root_size) = (reserved + tables * table_size, 32 * u64::from(boot.u16(17)));
    let heap_offset = root_offset + root_size.next_multiple_of(sector_size);
    let cluster_count = volume_size.checked_sub(heap_offset)? / cluster_size;
    let link_bits = match cluster_count {
        _ if is_fat32 => 28,
        ..4085 => 12,
        _ => 16,
    };
    // FAT32 may keep only one of its tables up to date.
    let active = if is_fat32 && boot.u8(40) & 0x80 != 0 { u64::from(boot.u8(40) & 15) } else { 0 };
    let table_offset = reserved + active.min(tables - 1) * table_size;
    let cluster_count = cluster_count.min((1 << link_bits) - 11);
    let geometry = FatGeometry {
        volume_size,
        table_offset,
        table_size,
        link_bits,
        heap_offset,
        cluster_size,
        cluster_count,
    };
    Some((geometry, ByteRun { offset: Some(root_offset), length: root_size }))
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let boot = medium.bytes(0, 512)?;
    let (geometry, fixed_root) =
        layout(&boot).ok_or_else(|| damaged("its boot sector is damaged"))?;
    account_for_size(medium, geometry.volume_size, sink)?;
    let (link_bits, mut heap) = (geometry.link_bits, ClusterHeap::new(medium, geometry));
    // A driver marks the boot sector, or clears the top bit of the table's second entry.
    let is_marked = boot[if link_bits == 28 { 65 } else { 37 }] == 1;
    if is_marked || (link_bits > 12 && heap.link(1)? >> (link_bits - 1) == 0) {
        sink.remark(b"", "it was not unmounted cleanly")?;
    }
    let root = match link_bits {
        28 => read_root(&mut heap, Le(&boot).wide32(44), sink)?,
        _ => read_folder(&heap, &[fixed_root])?,
    };
    let in_use = heap.chained()?;
    let format = if link_bits == 28 { folder_format::<true>() } else { folder_format::<false>() };
    FatWalk::new(heap, in_use, format, sink).list(&root)
}

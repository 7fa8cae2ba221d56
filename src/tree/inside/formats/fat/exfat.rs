//! exFAT, as Microsoft's exFAT specification describes it.

use std::io;

use super::entry::ENTRY_SIZE;
use super::exfat_folder::{BITMAP, FOLDER_FORMAT, UP_CASE_TABLE};
use super::heap::{ClusterHeap, FIRST_CLUSTER, FatGeometry};
use super::walk::{FatWalk, read_root};
use crate::source::Medium;
use crate::source::kit::{ByteRuns, Le, checksum, damaged, has};
use crate::tree::inside::formats::allocation::Allocation;
use crate::tree::inside::formats::recovery::{account_for_size, bitmap_or_empty};
use crate::tree::inside::member::MemberSink;

/// The last of them holds the checksum of the others. A copy of all of them follows.
const BOOT_SECTORS: u64 = 12;
const SECOND_TABLE_FLAG: u8 = 1;
const DIRTY_FLAG: u8 = 2;

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    has(head, 3, b"EXFAT   ") && (has(head, 0, b"\xeb") || has(head, 510, b"\x55\xaa"))
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let boot = boot_sector(medium, sink)?;
    if boot[105] != 1 {
        return Err(io::Error::other(format!("version {} is not supported", boot[105])));
    }
    let geometry = geometry(&boot).ok_or_else(|| damaged("its boot sector is damaged"))?;
    account_for_size(medium, geometry.volume_size, sink)?;
    if boot[106] & DIRTY_FLAG != 0 {
        sink.remark(b"", "it was not unmounted cleanly")?;
    }
    let mut heap = ClusterHeap::new(medium, geometry);
    let root = read_root(&mut heap, Le(&boot).wide32(96), sink)?;
    let in_use = clusters_in_use(&mut heap, &root, boot[106] & SECOND_TABLE_FLAG);
    let in_use = bitmap_or_empty("clusters", in_use, sink)?;
    FatWalk::new(heap, in_use, FOLDER_FORMAT, sink).list(&root)
}

/// The copy is used where only that passes its checksum.
fn boot_sector(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<Vec<u8>> {
    let checked = |copy: u64| {
        [512, 1024, 2048, 4096].into_iter().find_map(|size| {
            let region = medium.bytes(copy * BOOT_SECTORS * size, BOOT_SECTORS * size).ok()?;
            let (summed, stored) = region.split_at(region.len() - size as usize);
            // The flags and the share in use change without it.
            let bytes = summed.iter().enumerate().filter(|(at, _)| !matches!(at, 106 | 107 | 112));
            let sum =
                bytes.fold(0_u32, |sum, (_, &byte)| sum.rotate_right(1).wrapping_add(byte.into()));
            (is_in(&region, medium) && checksum::agrees(sum, Le(stored).u32(0))).then_some(region)
        })
    };
    if let Some(boot) = checked(0) {
        return Ok(boot);
    }
    sink.fail(b"", damaged("its boot sectors fail their checksum"))?;
    checked(1).map_or_else(|| medium.bytes(0, 512), Ok)
}

fn geometry(boot: &[u8]) -> Option<FatGeometry> {
    let (fields, sector_shift, cluster_shift) =
        (Le(boot), boot[108], boot[108].checked_add(boot[109])?);
    ((9..=12).contains(&sector_shift) && cluster_shift <= 25).then_some(())?;
    let [first_table, table_size, heap_offset] =
        [80, 84, 88].map(|at| fields.wide32(at) << sector_shift);
    let is_second = boot[110] == 2 && boot[106] & SECOND_TABLE_FLAG != 0;
    Some(FatGeometry {
        volume_size: fields.u64(72).checked_mul(1 << sector_shift)?,
        table_offset: first_table + if is_second { table_size } else { 0 },
        table_size,
        link_bits: 32,
        heap_offset,
        cluster_size: 1 << cluster_shift,
        cluster_count: fields.u32(92).min(0xffff_fff5).into(),
    })
}

/// Also claims the clusters of the volume's own files.
fn clusters_in_use(
    heap: &mut ClusterHeap,
    root: &[u8],
    active_table: u8,
) -> io::Result<Allocation> {
    let mut bitmap = None;
    let entries = root.chunks_exact(ENTRY_SIZE).take_while(|entry| entry[0] != 0);
    for entry in entries.filter(|entry| matches!(entry[0], BITMAP | UP_CASE_TABLE)) {
        let (mut runs, size) = (ByteRuns::new(), Le(entry).u64(24));
        heap.follow(Le(entry).u32(20).into(), Some(size), false, &mut runs, ClusterHeap::claim)?;
        if entry[0] == BITMAP && (bitmap.is_none() || entry[1] & 1 == active_table) {
            bitmap = Some(heap.volume.joined(&runs, size.min(heap.present.end.div_ceil(8))));
        }
    }
    Allocation::from_bitmap(
        bitmap.ok_or_else(|| damaged("the bitmap is missing"))?.reader(),
        FIRST_CLUSTER,
    )
}

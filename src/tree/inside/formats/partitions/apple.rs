//! The Apple partition map, from chapter 3 of Inside Macintosh: Devices.

use std::io;

use super::layout::{self, MOST_PARTITIONS, Partition, Table};
use crate::source::Medium;
use crate::source::kit::{Be, damaged, has};
use crate::tree::inside::member::MemberSink;

const ENTRY: &[u8] = b"PM\0\0";

/// The map counts in blocks of this size, and has an entry in each from the second on.
fn block_size(head: &[u8]) -> Option<u64> {
    let has_entry = |&size: &u16| has(head, size.into(), ENTRY);
    [512, Be(head).u16(2)].into_iter().find(has_entry).map(u64::from)
}

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    head.starts_with(b"ER") && block_size(head).is_some()
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let block = block_size(&medium.up_to(0, 68 << 10)?).unwrap_or(512);
    let count = Be(&medium.bytes(block, 8)?).u32(4) as usize;
    if count > MOST_PARTITIONS {
        return Err(damaged(format!("it claims more than {MOST_PARTITIONS} partitions")));
    }
    let mut table = Table::default();
    for number in 1..=count {
        let entry = medium.bytes(number as u64 * block, 80).ok().filter(|it| it.starts_with(ENTRY));
        let Some(entry) = entry else {
            table.broken.push((number, damaged("its entry in the map is damaged")));
            continue;
        };
        let is = |kinds: &[&str]| kinds.iter().any(|kind| entry[48..].starts_with(kind.as_bytes()));
        if !is(&["Apple_partition_map", "Apple_Free", "Apple_Void"]) {
            let is_driver = is(&["Apple_Driver", "Apple_FWDriver", "Apple_Patches"]);
            let [offset, length] = [8, 12].map(|at| Be(&entry).wide32(at) * block);
            let purpose = is_driver.then_some("a driver partition");
            table.partitions.push(Partition { number, offset, length, purpose });
        }
    }
    layout::list_disk(medium, table, sink)
}

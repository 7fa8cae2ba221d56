//! The master boot record, and the chains of records in its extended partitions.

use std::collections::HashSet;
use std::io;

use super::layout::{self, MOST_PARTITIONS, Partition, Table};
use crate::source::Medium;
use crate::source::kit::{Le, damaged, require};
use crate::tree::inside::member::MemberSink;

const RECORD: usize = 512;
const PROTECTIVE: u8 = 0xee;
const FIRST_LOGICAL: usize = 5;

/// One of the four entries of a record. It counts in sectors.
struct MbrSlot {
    number: usize,
    kind: u8,
    start: u64,
    count: u64,
}

impl MbrSlot {
    fn is_extended(&self) -> bool {
        matches!(self.kind, 0x05 | 0x0f | 0x85)
    }

    fn partition(&self, number: usize, base: u64, sector: u64) -> Partition {
        let purpose = match self.kind {
            0x82 => Some("swap space"),
            0x41 => Some("a PReP boot partition"),
            0x84 => Some("hibernation space"),
            _ => None,
        };
        let (offset, length) = ((base + self.start) * sector, self.count * sector);
        Partition { number, offset, length, purpose }
    }
}

/// The entries in use, if this is a boot record.
fn slots(record: &[u8]) -> Option<Vec<MbrSlot>> {
    let table = record.get(446..RECORD)?.strip_suffix(b"\x55\xaa")?;
    let slots = table.chunks(16).zip(1..).map(|(entry, number)| {
        let (start, count) = (Le(entry).u32(8).into(), Le(entry).u32(12).into());
        MbrSlot { number, kind: entry[4], start, count }
    });
    Some(slots.filter(|slot| slot.count > 0).collect())
}

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    let has_boot_flags = || (0..4).all(|slot| head[446 + 16 * slot] & 0x7f == 0);
    let is_used = |slots: Vec<MbrSlot>| slots.iter().any(|slot| slot.kind != 0 && slot.start > 0);
    head.len() > RECORD && slots(head).is_some_and(is_used) && has_boot_flags()
}

/// The last sector of the entry that stands for a GUID partition table, if there is one.
pub fn protected_end(head: &[u8]) -> Option<u64> {
    let slot = slots(head)?.into_iter().find(|slot| slot.kind == PROTECTIVE)?;
    Some(slot.start + slot.count - 1)
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    layout::list_disk(medium, table(medium, &|volume| sink.recognises(volume))?, sink)
}

pub fn table(medium: &Medium, recognises: &dyn Fn(&Medium) -> bool) -> io::Result<Table> {
    let primary = slots(&medium.bytes(0, RECORD as u64)?).unwrap_or_default();
    // The table does not give the size of a sector, so see which size leads to more volumes.
    let volumes_found = |sector: u64| {
        let found = primary.iter().filter(|slot| {
            let volume = medium.part(slot.start * sector, slot.count * sector);
            match slot.is_extended() {
                true => volume.up_to(0, RECORD).is_ok_and(|record| is_in_chain(&record)),
                false => recognises(&volume),
            }
        });
        found.count()
    };
    // Of sizes that do equally well, the last is taken.
    let sector =
        [1024, 2048, 4096, 512].into_iter().max_by_key(|&it| volumes_found(it)).unwrap_or(512);

    let (mut table, mut logical) = (Table::default(), Vec::new());
    for slot in &primary {
        if !slot.is_extended() {
            table.partitions.push(slot.partition(slot.number, 0, sector));
        } else if let Err(error) = follow_chain(medium, slot.start, sector, &mut logical) {
            table.broken.push((slot.number, error));
        }
    }
    table.partitions.append(&mut logical);
    Ok(table)
}

fn is_in_chain(record: &[u8]) -> bool {
    slots(record).is_some_and(|slots| !slots.is_empty())
}

/// A record places its partition from itself, and the next record from the first.
fn follow_chain(
    medium: &Medium,
    first: u64,
    sector: u64,
    logical: &mut Vec<Partition>,
) -> io::Result<()> {
    let (mut next, mut seen) = (Some(first), HashSet::new());
    while let Some(at) = next {
        require(seen.insert(at), "its chain of logical partitions runs in a loop")?;
        if seen.len() > MOST_PARTITIONS {
            return Err(damaged(format!("it has more than {MOST_PARTITIONS} logical partitions")));
        }
        let slots = slots(&medium.bytes(at * sector, RECORD as u64)?).ok_or_else(|| {
            damaged(format!("its chain of logical partitions is broken at sector {at}"))
        })?;
        for slot in slots.iter().filter(|slot| !slot.is_extended()) {
            logical.push(slot.partition(FIRST_LOGICAL + logical.len(), at, sector));
        }
        next = slots.iter().find(|slot| slot.is_extended()).map(|slot| first + slot.start);
    }
    Ok(())
}

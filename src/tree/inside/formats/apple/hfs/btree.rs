//! Reads every record of one of a volume's B-trees.

use std::collections::HashSet;
use std::io;

use crate::source::Medium;
use crate::source::image::damaged;
use crate::tree::inside::fields::{Be, slice};
use crate::tree::inside::member::MemberSink;

const LEAF: u8 = 0xff;
const INDEX: u8 = 0;
const HEADER: u8 = 1;

/// Gives `take` each key and its data. If the tree is not whole, the sink is told.
pub fn scan(
    name: &str,
    file: &Medium,
    sink: &mut dyn MemberSink,
    mut take: impl FnMut(&[u8], &[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut fail = |problem: String| sink.fail(b"", damaged(format!("its {name} tree {problem}")));
    if file.len() == 0 {
        return Ok(());
    }
    let header = file.bytes(0, 64).unwrap_or_default();
    let (root, stated, size) = (Be(&header).u32(16), Be(&header).u32(20), Be(&header).u16(32));
    if Be(&header).u8(8) != HEADER || size < 512 || !size.is_power_of_two() {
        return fail("has a damaged header".into());
    }
    let (mut waiting, mut seen) = (Vec::from_iter((root != 0).then_some(root)), HashSet::new());
    let (mut found, mut bad_nodes) = (0_u64, 0_u64);
    while let Some(number) = waiting.pop() {
        let mut visit = || {
            if !seen.insert(number) {
                return Err(damaged("a node is used twice"));
            }
            let node = file.bytes(u64::from(number) * u64::from(size), size.into())?;
            let records = records(&node)?;
            match node[8] {
                INDEX => waiting.extend(records.iter().rev().map(|(_, data)| Be(data).u32(0))),
                LEAF => {
                    records.iter().try_for_each(|(key, data)| take(key, data))?;
                    found += records.len() as u64;
                }
                _ => return Err(damaged("a node is of the wrong kind")),
            }
            Ok(())
        };
        bad_nodes += u64::from(visit().is_err());
        // A sound tree names each node once, so there cannot be more to visit than the file has.
        if (seen.len() + waiting.len()) as u64 + bad_nodes > 2 * file.len() / u64::from(size) {
            break;
        }
    }
    if bad_nodes > 0 || !waiting.is_empty() || found != u64::from(stated) {
        fail(format!("is damaged: {found} of its {stated} records were read"))?;
    }
    Ok(())
}

/// The offsets of a node's records are at its end, last first.
fn records(node: &[u8]) -> io::Result<Vec<(&[u8], &[u8])>> {
    let offset = |index: usize| usize::from(Be(node).u16(node.len().wrapping_sub(2 * index + 2)));
    let record = |index: usize| {
        let record = slice(node, offset(index), offset(index + 1).saturating_sub(offset(index)))?;
        let key = slice(record, 2, Be(record).u16(0).into())?;
        Ok((key, record.get(2 + key.len().next_multiple_of(2)..).unwrap_or_default()))
    };
    (0..Be(node).u16(10).into()).map(record).collect()
}

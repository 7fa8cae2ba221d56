//! Reads every record of one of a volume's B-trees.

use std::io;

use crate::source::Medium;
use crate::source::kit::{Be, damaged, require, slice};
use crate::tree::inside::formats::nodes::each_node;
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
    let (size, mut found) = (u64::from(size), 0);
    let visit = |number| {
        let node = file.bytes(number * size, size)?;
        require(matches!(node[8], INDEX | LEAF), "a node is of the wrong kind")?;
        let records = records(&node)?;
        if node[8] == INDEX {
            return Ok(records.iter().map(|(_, data)| Be(data).wide32(0)).collect());
        }
        records.iter().try_for_each(|(key, data)| take(key, data))?;
        found += records.len() as u64;
        Ok(Vec::new())
    };
    let is_sound = root == 0 || each_node(root.into(), file.len() / size, visit).is_ok();
    if !is_sound || found != u64::from(stated) {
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

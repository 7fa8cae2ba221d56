//! The checksummed blocks of a container, and the B-trees and object maps that they make up.

use std::collections::HashMap;
use std::io;

use crate::source::Medium;
use crate::source::kit::{Le, checksum, damaged, slice};
use crate::tree::inside::formats::nodes::each_node;

const TREE_ROOT: u16 = 2;
const TREE_NODE: u16 = 3;
const OBJECT_MAP: u16 = 0xb;
const NODE_HEADER: usize = 56;
const ROOT_FOOTER: usize = 40;
const FIXED_SIZES: u16 = 4;
const MAPPING_DELETED: u32 = 1;

pub struct ApfsObjects<'a> {
    pub medium: &'a Medium,
    pub block_size: u64,
}

/// The block of each virtual object.
pub type ObjectMap = HashMap<u64, u64>;

/// Fletcher's checksum of 32-bit words. Blocks have 64 KiB at most, so the sums cannot overflow.
fn checksum(bytes: &[u8]) -> u64 {
    const MODULUS: u64 = u32::MAX as u64;
    let (mut sum, mut sum_of_sums) = (0, 0);
    for &word in bytes.as_chunks().0 {
        sum += u64::from(u32::from_le_bytes(word));
        sum_of_sums += sum;
    }
    let low = MODULUS - (sum + sum_of_sums) % MODULUS;
    (MODULUS - (sum + low) % MODULUS) << 32 | low
}

impl ApfsObjects<'_> {
    /// The object in a block, which must be of one of these types.
    pub fn read(&self, block: u64, types: &[u16]) -> io::Result<Vec<u8>> {
        let object = self.medium.bytes(block.saturating_mul(self.block_size), self.block_size)?;
        if !types.contains(&Le(&object).u16(24))
            || !checksum::agrees(checksum(&object[8..]), Le(&object).u64(0))
        {
            return Err(damaged(format!("the object in block {block} fails its checksum")));
        }
        Ok(object)
    }

    /// An object by its number in `map`, or with no map, by its block.
    pub fn find(&self, id: u64, map: Option<&ObjectMap>, types: &[u16]) -> io::Result<Vec<u8>> {
        let block = map.map_or(Some(id), |map| map.get(&id).copied());
        let object =
            self.read(block.ok_or_else(|| damaged(format!("object {id} is lost")))?, types)?;
        if Le(&object).u64(8) != id {
            return Err(damaged(format!("object {id} has been overwritten")));
        }
        Ok(object)
    }

    /// The map as of a transaction. It must be whole, or an older version of an object might be
    /// taken for the one that is lost.
    pub fn map(&self, block: u64, transaction: u64) -> io::Result<ObjectMap> {
        let root = Le(&self.find(block, None, &[OBJECT_MAP])?).u64(48);
        let mut map = ObjectMap::new();
        // The versions of an object come oldest first.
        self.scan(root, None, |key, value| {
            let (id, flags) = (Le(key).u64(0), Le(value).u32(0));
            match Le(key).u64(8) <= transaction {
                true if flags & MAPPING_DELETED != 0 => map.remove(&id),
                true => map.insert(id, Le(value).u64(8)),
                false => None,
            };
            Ok(())
        })?;
        Ok(map)
    }

    /// Gives `take` every key and value that can be read, in order. Returns the first problem.
    pub fn scan(
        &self,
        root: u64,
        map: Option<&ObjectMap>,
        mut take: impl FnMut(&[u8], &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        each_node(root, self.medium.len() / self.block_size, |id| {
            let node = self.find(id, map, &[TREE_ROOT, TREE_NODE])?;
            let mut entries = entries(&node)?.into_iter();
            if Le(&node).u16(34) == 0 {
                entries.try_for_each(|(key, value)| take(key, value))?;
            }
            Ok(entries.map(|(_, value)| Le(value).u64(0)).collect())
        })
    }
}

/// Keys are placed from the end of the table of contents, and values back from the end of the node.
fn entries(node: &[u8]) -> io::Result<Vec<(&[u8], &[u8])>> {
    let field = |bytes: &[u8], at| usize::from(Le(bytes).u16(at));
    let is_fixed = Le(node).u16(32) & FIXED_SIZES != 0;
    let (table, width) = (NODE_HEADER + field(node, 40), if is_fixed { 4 } else { 8 });
    let keys = table + field(node, 42);
    let values = node.len() - if Le(node).u16(24) == TREE_ROOT { ROOT_FOOTER } else { 0 };
    let table = slice(node, table, (Le(node).u32(36) as usize).saturating_mul(width))?;
    let mut room = node.len();
    let entry = |place: &[u8]| {
        // Of the trees that are read, only object maps have fixed sizes.
        let [key, key_size, value, value_size] = match is_fixed {
            true => {
                [field(place, 0), 16, field(place, 2), if field(node, 34) == 0 { 16 } else { 8 }]
            }
            false => [0, 2, 4, 6].map(|at| field(place, at)),
        };
        room = room
            .checked_sub(key_size + value_size)
            .ok_or_else(|| damaged("a node's entries overlap"))?;
        Ok((
            slice(node, keys + key, key_size)?,
            slice(node, values.wrapping_sub(value), value_size)?,
        ))
    };
    table.chunks(width).map(entry).collect()
}

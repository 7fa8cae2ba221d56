//! Looks items up in the B-trees, all of which have one format.

use std::io;
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::volume::{BtrfsVolume, CHECKSUM_ROOM, KEY};
use crate::source::kit::{Le, damaged, require, slice};
use crate::tree::inside::formats::nodes::each_node;
use crate::tree::inside::formats::unix::StructureReader;

const HEADER: usize = 101;
/// In a leaf, a key has the offset and length of its item. Above, it has an address and a generation.
const ITEM: usize = KEY + 8;
const POINTER: usize = KEY + 16;
const CACHE_SIZE: u64 = 16 << 20;
/// A look-up while a file is read reaches only that file's items, or a few checksums.
const MOST_NODES: u64 = 1 << 24;

/// An object, a kind of item, and a number whose meaning depends on that.
pub type Key = (u64, u8, u64);

/// A node, and the transaction that must have written it.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub address: u64,
    pub generation: u64,
}

pub struct Trees {
    pub volume: BtrfsVolume,
    /// Nodes that have passed their checksum.
    cache: Mutex<HashMap<u64, Arc<[u8]>>>,
}

pub fn key_at(bytes: &[u8], at: usize) -> Key {
    (Le(bytes).u64(at), Le(bytes).u8(at + 8), Le(bytes).u64(at + 9))
}

pub fn all_of(object: u64, kind: u8) -> RangeInclusive<Key> {
    (object, kind, 0)..=(object, kind, u64::MAX)
}

pub const EVERYTHING: RangeInclusive<Key> = (0, 0, 0)..=(u64::MAX, u8::MAX, u64::MAX);

impl Trees {
    pub fn new(volume: BtrfsVolume) -> Self {
        Self { volume, cache: Mutex::default() }
    }

    fn node(&self, address: u64, budget: Option<&StructureReader>) -> io::Result<Arc<[u8]>> {
        let (volume, cache) =
            (&self.volume, || self.cache.lock().unwrap_or_else(PoisonError::into_inner));
        let kept = cache().get(&address).cloned();
        // Going through a node again is cheap, but not free.
        let cost = if kept.is_some() { volume.node_size / 64 } else { volume.node_size };
        budget.map_or(Ok(()), |reader| reader.spend(cost))?;
        if let Some(node) = kept {
            return Ok(node);
        }
        let mut node = vec![0; volume.node_size as usize];
        volume.read(address, &mut node, |node| {
            let is_sound =
                volume.is_intact(&node[CHECKSUM_ROOM..], node) && Le(node).u64(48) == address;
            require(is_sound, "a node of a tree fails its checksum")
        })?;
        let (node, mut cache) = (Arc::<[u8]>::from(node), cache());
        if cache.len() as u64 * volume.node_size >= CACHE_SIZE {
            cache.clear();
        }
        cache.insert(address, node.clone());
        Ok(node)
    }

    /// Shows `each` the items with these keys, in order. Goes on past damage, and then returns it.
    pub fn scan(
        &self,
        root: Pointer,
        keys: RangeInclusive<Key>,
        budget: Option<&StructureReader>,
        mut each: impl FnMut(Key, &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        self.scan_from_before(root, keys.clone(), budget, |key, item| {
            if keys.contains(&key) { each(key, item) } else { Ok(()) }
        })
    }

    /// As [`scan`](Self::scan), but begins with the last item that is not after the first key.
    pub fn scan_from_before(
        &self,
        root: Pointer,
        keys: RangeInclusive<Key>,
        budget: Option<&StructureReader>,
        mut each: impl FnMut(Key, &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut generations = HashMap::from_iter([(root.address, root.generation)]);
        each_node(root.address, MOST_NODES, |address| {
            let node = self.node(address, budget)?;
            let is_current = generations.remove(&address) == Some(Le(&node).u64(80));
            require(is_current, "a node of a tree has been overwritten, or was never written")?;
            let (count, body) = (Le(&node).u32(96) as usize, &node[HEADER..]);
            if node[HEADER - 1] > 0 {
                let pointers =
                    slice(body, 0, count.saturating_mul(POINTER))?.as_chunks::<POINTER>().0;
                let children = pointers[reach(pointers, &keys)]
                    .iter()
                    .map(|it| (Le(it).u64(KEY), Le(it).u64(KEY + 8)));
                generations.extend(children.clone());
                return Ok(children.map(|(address, _)| address).collect());
            }
            let items = slice(body, 0, count.saturating_mul(ITEM))?.as_chunks::<ITEM>().0;
            let mut room = body.len();
            for item in &items[reach(items, &keys)] {
                let bytes =
                    slice(body, Le(item).u32(KEY) as usize, Le(item).u32(KEY + 4) as usize)?;
                room = room
                    .checked_sub(bytes.len())
                    .ok_or_else(|| damaged("a node's items overlap"))?;
                each(key_at(item, 0), bytes)?;
            }
            Ok(Vec::new())
        })
    }
}

/// The entries that may hold these keys.
fn reach<const N: usize>(entries: &[[u8; N]], keys: &RangeInclusive<Key>) -> Range<usize> {
    let [first, end] =
        [keys.start(), keys.end()].map(|key| entries.partition_point(|it| key_at(it, 0) <= *key));
    first.saturating_sub(1).min(end)..end
}

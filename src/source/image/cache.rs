//! Lets a compressed chunk be read in parts and inflated once.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex};

/// What the chunks that wait for their other readers may take, unless that is too few of them.
const BUDGET: usize = 2 << 20;
const FEWEST: usize = 2;
const MOST: usize = 128;

struct CachedChunk {
    key: u64,
    /// Bytes that nobody has asked for yet. The slot goes when there are none.
    unread: usize,
    /// Empty until its first reader has filled it.
    chunk: Arc<Mutex<Vec<u8>>>,
}

pub struct ChunkCache {
    chunk_size: usize,
    slots: Mutex<VecDeque<CachedChunk>>,
}

impl ChunkCache {
    pub fn new(chunk_size: usize) -> Self {
        Self { chunk_size, slots: Mutex::default() }
    }

    /// Fills `part` from `start` bytes into the chunk called `key`, which `produce` can write.
    /// A whole chunk goes straight into `part`, and only readers of the same chunk wait for each other.
    pub fn read(
        &self,
        key: u64,
        start: usize,
        part: &mut [u8],
        produce: impl FnOnce(&mut [u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        if part.len() == self.chunk_size {
            return produce(part);
        }
        let shared = self.claim(key, part.len());
        let mut chunk = shared.lock().unwrap();
        if chunk.is_empty() {
            let mut fresh = vec![0; self.chunk_size];
            produce(&mut fresh)?;
            *chunk = fresh;
        }
        part.copy_from_slice(&chunk[start..start + part.len()]);
        Ok(())
    }

    fn claim(&self, key: u64, length: usize) -> Arc<Mutex<Vec<u8>>> {
        let mut slots = self.slots.lock().unwrap();
        let found = slots.iter().rposition(|slot| slot.key == key).and_then(|at| slots.remove(at));
        let fresh = || CachedChunk { key, unread: self.chunk_size, chunk: Arc::default() };
        let mut slot = found.unwrap_or_else(fresh);
        let chunk = slot.chunk.clone();
        slot.unread = slot.unread.saturating_sub(length);
        if slot.unread > 0 {
            if slots.len() == (BUDGET / self.chunk_size).clamp(FEWEST, MOST) {
                slots.pop_front();
            }
            slots.push_back(slot);
        }
        chunk
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chunk_read_in_parts_is_produced_once_and_then_dropped() {
        let (cache, mut produced) = (ChunkCache::new(8), 0);
        for start in [4, 0, 6, 2] {
            let mut part = [0; 2];
            let produce = |chunk: &mut [u8]| {
                produced += 1;
                chunk.copy_from_slice(b"01234567");
                Ok(())
            };
            cache.read(9, start, &mut part, produce).unwrap();
            assert_eq!(part, b"01234567"[start..start + 2]);
        }
        assert_eq!(produced, 1);
        assert!(cache.slots.lock().unwrap().is_empty());
    }

    #[test]
    fn a_failure_is_not_remembered_as_data() {
        let cache = ChunkCache::new(8);
        for _ in 0..2 {
            assert!(cache.read(0, 0, &mut [0], |_| Err(io::Error::other("bad"))).is_err());
        }
    }
}

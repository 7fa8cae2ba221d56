//! Lets a compressed chunk be read in parts and inflated once.
//!
//! All images share one budget, so memory does not grow with the number that are open. It is cut
//! into shards, each with its own lock, so that workers seldom meet.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

/// A worker has up to 32 files open, and each may begin and end inside a chunk of 32 or 64 KiB.
const SHARDS_PER_CORE: usize = 2;
const SHARD_BUDGET: usize = 2 << 20;
const MOST_SHARDS: usize = 64;
/// A smaller chunk counts as this large, which keeps a shard short enough to search.
const LEAST_COST: usize = 16 << 10;

/// Chunks that were read in part, the one unused for longest first.
type Shard = Mutex<VecDeque<Chunk>>;

static SHARDS: LazyLock<Vec<Shard>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from).max(2);
    (0..MOST_SHARDS.min(cores * SHARDS_PER_CORE)).map(|_| Shard::default()).collect()
});

struct Chunk {
    /// The cache that it belongs to, and its key there.
    id: (u64, u64),
    /// Empty until its first reader has filled it.
    bytes: Arc<Mutex<Vec<u8>>>,
    cost: usize,
    /// The parts that nobody has asked for yet, in order. The chunk goes when there are none.
    unread: Vec<Range<usize>>,
}

impl Chunk {
    fn mark_read(&mut self, part: Range<usize>) {
        let first = self.unread.partition_point(|gap| gap.end <= part.start);
        let end = self.unread.partition_point(|gap| gap.start < part.end);
        if first < end {
            let rest = [self.unread[first].start..part.start, part.end..self.unread[end - 1].end];
            self.unread.splice(first..end, rest.into_iter().filter(|gap| !gap.is_empty()));
        }
    }
}

/// One image's share of the chunks that are kept.
pub struct ChunkCache {
    owner: u64,
    chunk_size: usize,
    shards: &'static [Shard],
}

impl ChunkCache {
    pub fn new(chunk_size: usize) -> Self {
        static OWNERS: AtomicU64 = AtomicU64::new(0);
        // A shard keeps one chunk however large it is, so those beyond its budget get only four.
        let shards = if chunk_size > SHARD_BUDGET { &SHARDS[..4] } else { &SHARDS };
        Self { owner: OWNERS.fetch_add(1, Ordering::Relaxed), chunk_size, shards }
    }

    /// Notes that `part` of a chunk is being read. `None` if it is the whole, and is not kept.
    fn claim(&self, key: u64, part: Range<usize>) -> Option<Arc<Mutex<Vec<u8>>>> {
        let (id, size) = ((self.owner, key), self.chunk_size);
        let place = self.owner.wrapping_add(key) % self.shards.len() as u64;
        let mut shard = self.shards[place as usize].lock().unwrap();
        let mut chunk = match shard.iter().rposition(|chunk| chunk.id == id) {
            Some(at) => shard.remove(at)?,
            None if part.len() == size => return None,
            None => {
                let cost = size.max(LEAST_COST);
                let mut used = cost + shard.iter().map(|chunk| chunk.cost).sum::<usize>();
                while used > SHARD_BUDGET
                    && let Some(oldest) = shard.pop_front()
                {
                    used -= oldest.cost;
                }
                Chunk { id, bytes: Arc::default(), cost, unread: Vec::from_iter(Some(0..size)) }
            }
        };
        let bytes = chunk.bytes.clone();
        chunk.mark_read(part);
        shard.extend(Some(chunk).filter(|chunk| !chunk.unread.is_empty()));
        Some(bytes)
    }

    /// Fills `part` from `start` bytes into the chunk numbered `key`, which `produce` can write.
    /// A whole chunk goes straight into `part`, and only readers of the same chunk wait for each other.
    pub fn read(
        &self,
        key: u64,
        start: usize,
        part: &mut [u8],
        produce: impl FnOnce(&mut [u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let wanted = start..start + part.len();
        let Some(shared) = self.claim(key, wanted.clone()) else { return produce(part) };
        let mut chunk = shared.lock().unwrap();
        if chunk.is_empty() {
            let mut fresh = vec![0; self.chunk_size];
            produce(&mut fresh)?;
            *chunk = fresh;
        }
        part.copy_from_slice(&chunk[wanted]);
        Ok(())
    }
}

impl Drop for ChunkCache {
    fn drop(&mut self) {
        for mut shard in self.shards.iter().flat_map(Mutex::lock) {
            shard.retain(|chunk| chunk.id.0 != self.owner);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With one shard, which is its own.
    fn cache(chunk_size: usize) -> ChunkCache {
        ChunkCache { owner: 0, chunk_size, shards: Vec::leak(vec![Shard::default()]) }
    }

    #[test]
    fn a_chunk_is_kept_until_each_of_its_bytes_has_been_asked_for() {
        const CHUNK: &[u8] = b"0123456789abcdef";
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (cache, mut produced, mut is_read) = (cache(16), 0, [false; 16]);
            while is_read.contains(&false) {
                let start = rng.usize(..16);
                let mut part = vec![0; rng.usize(1..=16 - start)];
                let produce = |chunk: &mut [u8]| {
                    produced += 1;
                    chunk.copy_from_slice(CHUNK);
                    Ok(())
                };
                cache.read(9, start, &mut part, produce).unwrap();
                assert_eq!(part, CHUNK[start..][..part.len()]);
                is_read[start..][..part.len()].fill(true);
            }
            assert_eq!((produced, cache.shards[0].lock().unwrap().len()), (1, 0));
        }
    }

    #[test]
    fn chunks_that_nobody_finishes_make_room_and_go_with_their_image() {
        let (cache, mut produced) = (cache(SHARD_BUDGET / 10), 0);
        let shard = &cache.shards[0];
        for key in (1..=100).flat_map(|key| [0, key]) {
            let produce = |_: &mut [u8]| {
                produced += 1;
                Ok(())
            };
            cache.read(key, 0, &mut [0], produce).unwrap();
        }
        assert_eq!((produced, shard.lock().unwrap().len()), (101, 10));
        drop(cache);
        assert!(shard.lock().unwrap().is_empty());
    }

    #[test]
    fn other_chunks_can_be_read_while_one_is_produced() {
        let cache = cache(8);
        let produce = |_: &mut [u8]| cache.read(1, 0, &mut [0], |_| Ok(()));
        assert!(cache.read(0, 0, &mut [0], produce).is_ok());
    }

    #[test]
    fn a_failure_is_not_remembered_as_data() {
        let cache = ChunkCache::new(8);
        for _ in 0..2 {
            assert!(cache.read(0, 0, &mut [0], |_| Err(io::Error::other("bad"))).is_err());
        }
    }
}

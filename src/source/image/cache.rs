//! Lets a compressed chunk be read in parts and inflated once.
//!
//! All images share one budget, so memory does not grow with the number that are open.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

/// A worker has up to 32 files open, and each may begin and end inside a chunk of 32 or 64 KiB.
const BUDGET_PER_CORE: usize = 4 << 20;
const LARGEST_BUDGET: usize = 128 << 20;
/// This many chunks are kept however large they are.
const FEWEST: usize = 4;
/// What a chunk costs besides its bytes.
const OVERHEAD: usize = 256;

static SHARED: LazyLock<Arc<Mutex<WaitingChunks>>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    WaitingChunks::within((cores.max(2) * BUDGET_PER_CORE).min(LARGEST_BUDGET))
});

/// The cache that a chunk belongs to, and its key there.
type ChunkId = (u64, u64);
/// Empty until its first reader has filled it.
type ChunkBytes = Arc<Mutex<Vec<u8>>>;

struct CachedChunk {
    bytes: ChunkBytes,
    cost: usize,
    /// The parts that nobody has asked for yet, in order. The chunk goes when there are none.
    unread: Vec<Range<usize>>,
    last_use: u64,
}

impl CachedChunk {
    fn mark_read(&mut self, part: Range<usize>) {
        let first = self.unread.partition_point(|gap| gap.end <= part.start);
        let end = self.unread.partition_point(|gap| gap.start < part.end);
        if first < end {
            let rest = [self.unread[first].start..part.start, part.end..self.unread[end - 1].end];
            self.unread.splice(first..end, rest.into_iter().filter(|gap| !gap.is_empty()));
        }
    }
}

/// Chunks that were read in part. The one unused for longest makes room for a new one.
#[derive(Default)]
struct WaitingChunks {
    chunks: BTreeMap<ChunkId, CachedChunk>,
    by_last_use: BTreeMap<u64, ChunkId>,
    clock: u64,
    cost: usize,
    budget: usize,
}

impl WaitingChunks {
    fn within(budget: usize) -> Arc<Mutex<Self>> {
        Arc::new(Mutex::new(Self { budget, ..Self::default() }))
    }

    fn remove(&mut self, id: ChunkId) -> Option<CachedChunk> {
        let chunk = self.chunks.remove(&id)?;
        self.by_last_use.remove(&chunk.last_use);
        self.cost -= chunk.cost;
        Some(chunk)
    }

    /// Notes that `part` of a chunk is being read. `None` if it is the whole, and is not kept.
    fn claim(&mut self, id: ChunkId, size: usize, part: Range<usize>) -> Option<ChunkBytes> {
        let fresh = || CachedChunk {
            bytes: Arc::default(),
            cost: size + OVERHEAD,
            unread: Vec::from_iter(Some(0..size)),
            last_use: 0,
        };
        let mut chunk = self.remove(id).or_else(|| (part.len() < size).then(fresh))?;
        let bytes = chunk.bytes.clone();
        chunk.mark_read(part);
        if !chunk.unread.is_empty() {
            self.clock += 1;
            (chunk.last_use, self.cost) = (self.clock, self.cost + chunk.cost);
            self.by_last_use.insert(self.clock, id);
            self.chunks.insert(id, chunk);
        }
        while self.cost > self.budget
            && self.chunks.len() > FEWEST
            && let Some((_, oldest)) = self.by_last_use.pop_first()
        {
            self.remove(oldest);
        }
        Some(bytes)
    }
}

/// One image's share of the waiting chunks.
pub struct ChunkCache {
    owner: u64,
    chunk_size: usize,
    waiting: Arc<Mutex<WaitingChunks>>,
}

impl ChunkCache {
    pub fn new(chunk_size: usize) -> Self {
        static OWNERS: AtomicU64 = AtomicU64::new(0);
        Self { owner: OWNERS.fetch_add(1, Ordering::Relaxed), chunk_size, waiting: SHARED.clone() }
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
        let (id, wanted) = ((self.owner, key), start..start + part.len());
        let claimed = self.waiting.lock().unwrap().claim(id, self.chunk_size, wanted.clone());
        let Some(shared) = claimed else { return produce(part) };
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
        let Ok(mut waiting) = self.waiting.lock() else { return };
        let own = (self.owner, 0)..=(self.owner, u64::MAX);
        while let Some((&id, _)) = waiting.chunks.range(own.clone()).next() {
            waiting.remove(id);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache(chunk_size: usize, budget: usize) -> ChunkCache {
        ChunkCache { owner: 0, chunk_size, waiting: WaitingChunks::within(budget) }
    }

    #[test]
    fn a_chunk_is_kept_until_each_of_its_bytes_has_been_asked_for() {
        const CHUNK: &[u8] = b"0123456789abcdef";
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (cache, mut produced, mut is_read) = (cache(16, 0), 0, [false; 16]);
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
            assert_eq!((produced, cache.waiting.lock().unwrap().cost), (1, 0));
        }
    }

    #[test]
    fn chunks_that_nobody_finishes_make_room_and_go_with_their_image() {
        let (cache, mut produced) = (cache(1000, 10 * (1000 + OVERHEAD)), 0);
        let waiting = cache.waiting.clone();
        for key in (1..=100).flat_map(|key| [0, key]) {
            let produce = |_: &mut [u8]| {
                produced += 1;
                Ok(())
            };
            cache.read(key, 0, &mut [0], produce).unwrap();
        }
        assert_eq!((produced, waiting.lock().unwrap().chunks.len()), (101, 10));
        drop(cache);
        assert_eq!(waiting.lock().unwrap().cost, 0);
    }

    #[test]
    fn other_chunks_can_be_read_while_one_is_produced() {
        let cache = cache(8, 0);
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

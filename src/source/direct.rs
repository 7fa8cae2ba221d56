//! Read-ahead for files that bypass the page cache, and so get none from the system.
//!
//! A file's next chunks are read by a pool of threads, into blocks that all files share. Whatever
//! no chunk holds, because blocks ran out or its read failed, the caller reads as it would any
//! file. So errors and short reads are judged in one place.

use std::collections::VecDeque;
use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};

use crate::sys::{self, AlignedBlock, SECTOR};

const CHUNK_SIZE: usize = 256 << 10;
/// How many reads are in flight at most.
const THREADS: usize = 16;
/// How many chunks one file may have: one to hash and one under way, or more if files are few.
const DEPTH: std::ops::RangeInclusive<usize> = 2..=32;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The threads and blocks of one run. The threads end when it and all its files are dropped.
pub struct DirectPool {
    blocks: Arc<FreeBlocks>,
    requests: Sender<ChunkRequest>,
    files: AtomicUsize,
}

/// It does not keep the file open, so the chunks of one that has failed are not read.
type ChunkRequest = (Weak<File>, Arc<DirectChunk>, LentBlock);

struct FreeBlocks {
    list: Mutex<Vec<AlignedBlock>>,
    total: usize,
    has_spare: Condvar,
}

impl FreeBlocks {
    /// A new file starts only while more than this are free, so that open files come first.
    fn reserve(&self) -> usize {
        self.total / 8
    }
}

struct DirectChunk {
    offset: u64,
    /// How many of the file's stated bytes it is to hold.
    length: usize,
    /// The block, and whether the read gave exactly those bytes.
    read: OnceLock<(LentBlock, bool)>,
}

impl DirectChunk {
    fn end(&self) -> u64 {
        self.offset + self.length as u64
    }
}

/// A block that is in use, and goes back to the others when it is dropped.
pub struct LentBlock(Option<AlignedBlock>, Arc<FreeBlocks>);

impl Drop for LentBlock {
    fn drop(&mut self) {
        let mut free = lock(&self.1.list);
        free.extend(self.0.take());
        // One more than the reserve is likely to be taken again by the file that gave it back.
        if free.len() > self.1.reserve() + 1 {
            self.1.has_spare.notify_one();
        }
    }
}

impl DirectPool {
    /// `None` if `memory` is too little to be of use, or no thread can start.
    pub fn start(memory: usize) -> Option<Arc<Self>> {
        const STACK: usize = 128 << 10;
        let total = Some(memory / CHUNK_SIZE).filter(|&total| total >= *DEPTH.start())?;
        let list = AlignedBlock::allocate(total, CHUNK_SIZE).ok()?.into();
        let (requests, queue) = crossbeam_channel::unbounded();
        let spawn = |_: &usize| {
            let queue = queue.clone();
            std::thread::Builder::new().stack_size(STACK).spawn(move || read_chunks(&queue)).is_ok()
        };
        let blocks = Arc::new(FreeBlocks { list, total, has_spare: Condvar::new() });
        let threads = (0..THREADS.min(total)).take_while(spawn).count();
        (threads > 0).then(|| Arc::new(Self { blocks, requests, files: 0.into() }))
    }

    /// Waits until another file can start, but no longer than `timeout`. Gives its first block.
    pub fn await_room(&self, timeout: Duration) -> Option<LentBlock> {
        let FreeBlocks { list, has_spare, .. } = &*self.blocks;
        let is_short = |free: &mut Vec<AlignedBlock>| free.len() <= self.blocks.reserve();
        let (mut free, _) = has_spare.wait_timeout_while(lock(list), timeout, is_short).ok()?;
        if is_short(&mut free) { None } else { Some(LentBlock(free.pop(), self.blocks.clone())) }
    }
}

fn read_chunks(queue: &Receiver<ChunkRequest>) {
    for (file, chunk, mut block) in queue {
        let sectors = &mut block.0.as_deref_mut().unwrap_or_default()
            [..chunk.length.next_multiple_of(SECTOR)];
        let read = file.upgrade().and_then(|file| sys::read_at(&file, chunk.offset, sectors).ok());
        _ = chunk.read.set((block, read == Some(chunk.length)));
    }
}

/// The read-ahead of one file, each of whose bytes is asked for once, and roughly in order.
pub struct DirectAhead {
    pool: Arc<DirectPool>,
    file: Weak<File>,
    size: u64,
    window: Mutex<ChunkWindow>,
}

#[derive(Default)]
struct ChunkWindow {
    /// In order, each with how many of its bytes have not been asked for.
    chunks: VecDeque<(Arc<DirectChunk>, usize)>,
    /// Where the next chunk begins.
    next: u64,
}

/// What became of a read.
pub enum AheadRead {
    Copied(usize),
    /// The caller must read, and no more than this many bytes.
    Missed(usize),
}

impl DirectAhead {
    /// Begins to read the first `size` bytes of `file`.
    pub fn start(pool: &Arc<DirectPool>, first: LentBlock, file: &Arc<File>, size: u64) -> Self {
        pool.files.fetch_add(1, Relaxed);
        let (pool, file) = (pool.clone(), Arc::downgrade(file));
        let ahead = Self { pool, file, size, window: Mutex::default() };
        let mut window = lock(&ahead.window);
        ahead.request(&mut window, first);
        ahead.top_up(&mut window);
        drop(window);
        ahead
    }

    fn request(&self, window: &mut ChunkWindow, block: LentBlock) {
        let offset = window.next;
        let length = (self.size - offset).min(CHUNK_SIZE as u64) as usize;
        let chunk = Arc::new(DirectChunk { offset, length, read: OnceLock::new() });
        window.next = chunk.end();
        if self.pool.requests.send((self.file.clone(), chunk.clone(), block)).is_ok() {
            window.chunks.push_back((chunk, length));
        }
    }

    fn top_up(&self, window: &mut ChunkWindow) {
        let share = self.pool.blocks.total / self.pool.files.load(Relaxed);
        while window.next < self.size
            && window.chunks.len() < share.clamp(*DEPTH.start(), *DEPTH.end())
        {
            let Some(block) = lock(&self.pool.blocks.list).pop() else { return };
            self.request(window, LentBlock(Some(block), self.pool.blocks.clone()));
        }
    }

    /// Copies what one chunk holds from `offset` on, after waiting for it.
    pub fn read(&self, offset: u64, buffer: &mut [u8]) -> AheadRead {
        let mut window = lock(&self.window);
        let place = window.chunks.partition_point(|(chunk, _)| chunk.end() <= offset);
        let (chunk, length) = match window.chunks.get_mut(place) {
            Some((chunk, unread)) if chunk.offset <= offset => {
                let length = buffer.len().min((chunk.end() - offset) as usize);
                *unread = unread.saturating_sub(length);
                let (chunk, is_spent) = (chunk.clone(), *unread == 0);
                if is_spent {
                    window.chunks.remove(place);
                }
                (chunk, length)
            }
            Some((later, _)) => {
                return AheadRead::Missed((later.offset - offset).min(buffer.len() as u64) as usize);
            }
            None => {
                let end = (offset + buffer.len() as u64).next_multiple_of(SECTOR as u64);
                window.next = window.next.max(end);
                self.top_up(&mut window);
                return AheadRead::Missed(buffer.len());
            }
        };
        drop(window);
        let start = (offset - chunk.offset) as usize;
        let answer = match chunk.read.wait() {
            (block, true) => {
                let bytes = block.0.as_deref().unwrap_or_default();
                buffer[..length].copy_from_slice(&bytes[start..][..length]);
                AheadRead::Copied(length)
            }
            (_, false) => AheadRead::Missed(length),
        };
        drop(chunk);
        self.top_up(&mut lock(&self.window));
        answer
    }
}

impl Drop for DirectAhead {
    fn drop(&mut self) {
        self.pool.files.fetch_sub(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::source::{OpenFile, Opened, ReadOptions};

    fn open(pool: &Arc<DirectPool>, file: &File) -> Opened {
        let file =
            OpenFile { file: file.try_clone().unwrap(), stat: sys::stat_open(file).unwrap() };
        let room = pool.await_room(Duration::from_secs(60)).expect("a block was never given back");
        file.into_direct_source(ReadOptions::default(), pool, room).unwrap()
    }

    #[test]
    fn any_order_of_reads_gives_the_files_bytes() {
        let mut rng = fastrand::Rng::with_seed(2);
        let pools = [2, 3, 40].map(|blocks| DirectPool::start(blocks * CHUNK_SIZE).unwrap());
        for pool in pools.iter().cycle().take(60) {
            let size = rng.usize(1..6) * CHUNK_SIZE - rng.choice([0, 1, SECTOR, 99_999]).unwrap();
            let (mut content, mut file) = (vec![0; size], tempfile::tempfile().unwrap());
            rng.fill(&mut content);
            file.write_all(&content).unwrap();
            let (opened, step) = (open(pool, &file), rng.usize(20_000..2 * CHUNK_SIZE));
            let mut offsets: Vec<_> = (0..=size).step_by(step).collect();
            offsets.chunks_mut(rng.usize(1..9)).for_each(|near| rng.shuffle(near));
            for offset in offsets {
                let mut buffer = vec![0; step];
                let length = opened.source.read_at(offset as u64, &mut buffer).unwrap();
                assert!(buffer[..length] == content[offset..size.min(offset + step)]);
            }
            opened.finish(size as u64).unwrap();
        }
    }

    #[test]
    fn a_file_that_changes_fails_and_gives_its_blocks_back() {
        let pool = DirectPool::start(2 * CHUNK_SIZE).unwrap();
        for length in [0, 100, 3 * CHUNK_SIZE, 9 * CHUNK_SIZE].repeat(3) {
            let file = tempfile::tempfile().unwrap();
            file.set_len(4 * CHUNK_SIZE as u64).unwrap();
            let opened = open(&pool, &file);
            file.set_len(length as u64).unwrap();
            let read = opened.source.read_at(0, &mut vec![0; 10 * CHUNK_SIZE]).unwrap();
            assert!(opened.finish(read as u64).unwrap_err().to_string().contains("changed while"));
        }
    }
}

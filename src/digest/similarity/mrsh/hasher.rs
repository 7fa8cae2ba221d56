//! Computes a digest a batch at a time: first all the cuts, then several chunks' hashes at once.

use std::array::from_fn;

use super::FULL_FILTER;
use crate::digest::similarity::bloom;
use crate::digest::similarity::cpu::Cpu;
use crate::digest::similarity::rolling::{self, BATCH, RollingWindow, WIDTH};

const BLOCK_SIZE: u32 = 160;

/// The bytes after a cut that the rolling hash never sees, unless the input ends among them.
const SKIP: usize = BLOCK_SIZE as usize / 4;

const FNV_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x0100_0000_01b3;

/// Enough independent chunks to hide the latency of a multiplication.
const LANES: usize = 4;

pub struct MrshHasher {
    cpu: Cpu,
    length: u64,
    window: RollingWindow,
    /// How much of the latest skip is still to come.
    to_skip: usize,
    /// What it has passed over so far.
    skipped: Vec<u8>,
    /// The hash of the open chunk.
    open: u64,
    chain: MrshFilters,
}

impl MrshHasher {
    pub fn new(cpu: Cpu) -> Self {
        Self {
            cpu,
            length: 0,
            window: RollingWindow::default(),
            to_skip: 0,
            skipped: Vec::new(),
            open: FNV_BASIS,
            chain: MrshFilters { full: Vec::new(), last: [0; bloom::BYTES], chunks: 0 },
        }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        let mut marks = [0; BATCH];
        for batch in bytes.chunks(BATCH) {
            let mut chunks = self.cpu.run(
                #[inline(always)]
                || self.cut(batch, &mut marks[..batch.len()]),
            );
            chunks[0].hash = self.open;
            hash_side_by_side(&mut chunks);
            self.open = chunks.pop().map_or(FNV_BASIS, |open| open.hash);
            chunks.iter().for_each(|chunk| self.chain.add(chunk.hash));
        }
    }

    /// The chunks of a batch. The first may have begun earlier, and the last is open.
    #[inline(always)]
    fn cut<'a>(&mut self, bytes: &'a [u8], marks: &mut [u8]) -> Vec<MrshChunk<'a>> {
        let mark = |window: &RollingWindow| u8::from(is_cut(window));
        rolling::mark(&self.window, bytes, marks, mark);
        let mut chunks = Vec::with_capacity(bytes.len() / BLOCK_SIZE as usize + 1);
        let mut start = 0;
        loop {
            let rest = &bytes[start..];
            let Some(rolled) = rest.get(self.to_skip..) else {
                self.to_skip -= rest.len();
                self.skipped.extend(rest);
                break;
            };
            let marks = &mut marks[start + self.to_skip..];
            // The first windows after a skip still hold bytes from before it.
            rolling::mark(&self.window, &rolled[..rolled.len().min(WIDTH - 1)], marks, mark);
            self.skipped.clear();
            let Some(cut) = memchr::memchr(1, marks) else {
                self.window = rolling::advanced(&self.window, rolled);
                self.to_skip = 0;
                break;
            };
            self.window = rolling::advanced(&self.window, &rolled[..=cut]);
            let length = std::mem::replace(&mut self.to_skip, SKIP) + cut + 1;
            chunks.push(MrshChunk { rest: &rest[..length], hash: FNV_BASIS });
            start += length;
        }
        chunks.push(MrshChunk { rest: &bytes[start..], hash: FNV_BASIS });
        chunks
    }

    pub fn finish(mut self) -> String {
        if !self.skipped.is_empty() {
            self.roll_unfinished_skip();
        }
        if self.length > 0 {
            self.chain.add(self.open);
        }
        let MrshFilters { full: mut filters, last, chunks } = self.chain;
        filters.push(last);
        let mut text = format!("{}:{}:{chunks}:", self.length, filters.len());
        data_encoding::HEXUPPER.encode_append(filters.as_flattened(), &mut text);
        text
    }

    /// A skip that the input cuts short does not happen, so its bytes may hold cuts after all.
    fn roll_unfinished_skip(&mut self) {
        self.open = FNV_BASIS;
        for &byte in &self.skipped {
            self.open = fnv(self.open, byte);
            self.window = rolling::advanced(&self.window, &[byte]);
            if is_cut(&self.window) {
                self.chain.add(std::mem::replace(&mut self.open, FNV_BASIS));
            }
        }
    }
}

/// Whether the rolling hash is one short of a multiple of [`BLOCK_SIZE`], which is 32 times 5.
#[inline(always)]
fn is_cut(window: &RollingWindow) -> bool {
    let (high, low) = rolling::halves(window);
    // A number and the sum of its bytes leave the same remainder by 5.
    let byte_sum = (high >> 8) + (high & 0xff) + (low >> 8) + (low & 0xff);
    (low % 32 == 31) & (byte_sum + 1).is_multiple_of(5)
}

/// One step of FNV-1a.
#[inline(always)]
fn fnv(hash: u64, byte: u8) -> u64 {
    (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME)
}

struct MrshChunk<'a> {
    /// What has yet to enter the hash.
    rest: &'a [u8],
    hash: u64,
}

/// Hashes each chunk to its end. A lane whose chunk ends takes the next one.
fn hash_side_by_side(chunks: &mut [MrshChunk]) {
    if let Some((first, waiting)) = chunks.split_first_chunk_mut::<LANES>() {
        let (mut lanes, mut waiting) = (first.each_mut(), waiting.iter_mut());
        loop {
            let shortest = (0..LANES).min_by_key(|&lane| lanes[lane].rest.len()).unwrap_or(0);
            let step = lanes[shortest].rest.len();
            advance(&mut lanes, step);
            let Some(next) = waiting.next() else { break };
            lanes[shortest] = next;
        }
    }
    for chunk in chunks {
        chunk.hash = chunk.rest.iter().fold(chunk.hash, |hash, &byte| fnv(hash, byte));
    }
}

/// Hashes `step` more bytes of each chunk. The lanes are spelt out so that they stay in registers.
fn advance([a, b, c, d]: &mut [&mut MrshChunk; LANES], step: usize) {
    let (p, q, r, s) = (&a.rest[..step], &b.rest[..step], &c.rest[..step], &d.rest[..step]);
    let mut hashes = [a.hash, b.hash, c.hash, d.hash];
    for place in 0..step {
        let [w, x, y, z] = hashes;
        hashes = [fnv(w, p[place]), fnv(x, q[place]), fnv(y, r[place]), fnv(z, s[place])];
    }
    [a.hash, b.hash, c.hash, d.hash] = hashes;
    for chunk in [a, b, c, d] {
        chunk.rest = &chunk.rest[step..];
    }
}

struct MrshFilters {
    full: Vec<[u8; bloom::BYTES]>,
    last: [u8; bloom::BYTES],
    /// How many chunks have changed the last filter.
    chunks: u32,
}

impl MrshFilters {
    fn add(&mut self, hash: u64) {
        if self.chunks == FULL_FILTER {
            self.full.push(std::mem::replace(&mut self.last, [0; bloom::BYTES]));
            self.chunks = 0;
        }
        let positions = from_fn(|probe| (hash >> (11 * probe)) as u32);
        self.chunks += u32::from(bloom::insert(&mut self.last, positions));
    }
}

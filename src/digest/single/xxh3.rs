//! XXH3 of long inputs with AVX2, from the xxHash specification.
//!
//! The crate's streaming hasher may keep its sums in memory, at a third of this speed. It still
//! hashes inputs of up to one block, which have rules of their own.

use std::arch::x86_64::*;
use std::sync::LazyLock;

use twox_hash::{XxHash3_64, XxHash3_128};

use crate::digest::DigestBytes;
use crate::digest::stream::{NewHasher, StreamHasher};

const STRIPE: usize = 64;
const BLOCK: usize = 16 * STRIPE;
const PRIMES_32: [u64; 3] = [0x9e37_79b1, 0x85eb_ca77, 0xc2b2_ae3d];
const PRIMES_64: [u64; 5] = [
    0x9e37_79b1_85eb_ca87,
    0xc2b2_ae3d_27d4_eb4f,
    0x1656_67b1_9e37_79f9,
    0x85eb_ca77_c2b2_ae63,
    0x27d4_eb2f_1656_67c5,
];

static SECRET: LazyLock<[u8; 192]> = LazyLock::new(|| {
    XxHash3_64::new().into_secret()[..].try_into().expect("the default secret has 192 bytes")
});

/// `LENGTH` is the digest's, in bytes: 8 or 16.
pub fn start<const LENGTH: usize>() -> Option<NewHasher> {
    is_x86_feature_detected!("avx2").then_some(|| {
        let ([a, b, c], [p, q, r, s, t]) = (PRIMES_32, PRIMES_64);
        let sums = [c, p, q, r, s, b, t, a];
        Box::new(LongXxh3::<LENGTH> { sums, recent: [0; _], waiting: 0, length: 0 })
    })
}

struct LongXxh3<const LENGTH: usize> {
    sums: [u64; 8],
    /// The last stripe that was summed, and then the `waiting` bytes. The last block is summed
    /// differently, so a whole one waits until more follows.
    recent: [u8; STRIPE + BLOCK],
    waiting: usize,
    length: u64,
}

impl<const LENGTH: usize> StreamHasher for LongXxh3<LENGTH> {
    fn update(&mut self, mut bytes: &[u8]) {
        self.length += bytes.len() as u64;
        if self.waiting > 0 {
            let head;
            (head, bytes) = bytes.split_at(bytes.len().min(BLOCK - self.waiting));
            self.recent[STRIPE + self.waiting..][..head.len()].copy_from_slice(head);
            self.waiting += head.len();
            if bytes.is_empty() {
                return;
            }
            // SAFETY: `start` made `self`, after it detected the instructions.
            unsafe { add_blocks(&mut self.sums, &self.recent[STRIPE..]) };
            self.recent.copy_within(BLOCK.., 0);
        }
        let whole = bytes.len().saturating_sub(1) / BLOCK * BLOCK;
        // SAFETY: as above.
        unsafe { add_blocks(&mut self.sums, &bytes[..whole]) };
        let before = whole.min(STRIPE);
        let kept = &bytes[whole - before..];
        self.recent[STRIPE - before..][..kept.len()].copy_from_slice(kept);
        self.waiting = bytes.len() - whole;
    }

    fn finish(self: Box<Self>) -> DigestBytes {
        let recent = &self.recent[..STRIPE + self.waiting];
        let digest = match (self.length <= BLOCK as u64, LENGTH) {
            (true, 8) => XxHash3_64::oneshot(&recent[STRIPE..]).into(),
            (true, _) => XxHash3_128::oneshot(&recent[STRIPE..]),
            (false, _) => {
                // SAFETY: `start` made `self`, after it detected the instructions.
                let sums = unsafe { add_last_block(self.sums, recent) };
                let low = merge(sums, 11, self.length.wrapping_mul(PRIMES_64[0]));
                let high = merge(sums, 117, !self.length.wrapping_mul(PRIMES_64[1]));
                u128::from(high) << 64 | u128::from(low)
            }
        };
        DigestBytes::from_slice(&digest.to_be_bytes()[16 - LENGTH..])
    }
}

#[target_feature(enable = "avx2")]
fn add_blocks(words: &mut [u64; 8], blocks: &[u8]) {
    let (mut sums, secret) = (load(words.map(u64::to_le_bytes).as_flattened()), &*SECRET);
    let prime = _mm256_set1_epi64x(PRIMES_32[0] as i64);
    for block in blocks.as_chunks::<BLOCK>().0 {
        unroll!(AT in 0..16 { add_stripe(&mut sums, &block[STRIPE * AT..], &secret[8 * AT..]) });
        for (sum, key) in sums.iter_mut().zip(load(&secret[128..])) {
            let mixed =
                _mm256_xor_si256(_mm256_xor_si256(*sum, key), _mm256_srli_epi64::<47>(*sum));
            let high = _mm256_mul_epu32(_mm256_srli_epi64::<32>(mixed), prime);
            *sum = _mm256_add_epi64(_mm256_mul_epu32(mixed, prime), _mm256_slli_epi64::<32>(high));
        }
    }
    *words = words_of(sums);
}

/// The last stripe ends with the input, so it may overlap the one before.
#[target_feature(enable = "avx2")]
fn add_last_block(words: [u64; 8], recent: &[u8]) -> [u64; 8] {
    let (mut sums, secret) = (load(words.map(u64::to_le_bytes).as_flattened()), &*SECRET);
    for (at, stripe) in recent[STRIPE..recent.len() - 1].chunks_exact(STRIPE).enumerate() {
        add_stripe(&mut sums, stripe, &secret[8 * at..]);
    }
    add_stripe(&mut sums, &recent[recent.len() - STRIPE..], &secret[121..]);
    words_of(sums)
}

#[target_feature(enable = "avx2")]
#[inline]
fn add_stripe(sums: &mut [__m256i; 2], stripe: &[u8], secret: &[u8]) {
    let (words, keys) = (load(stripe), load(secret));
    for half in 0..2 {
        let keyed = _mm256_xor_si256(words[half], keys[half]);
        let product = _mm256_mul_epu32(keyed, _mm256_srli_epi64::<32>(keyed));
        let neighbours = _mm256_shuffle_epi32::<0b01_00_11_10>(words[half]);
        sums[half] = _mm256_add_epi64(sums[half], _mm256_add_epi64(product, neighbours));
    }
}

/// Folds the sums into one word, with the secret from `offset` on.
fn merge(sums: [u64; 8], offset: usize, start: u64) -> u64 {
    let keyed = |at: usize| sums[at] ^ u64::from_le_bytes(SECRET[offset..].as_chunks().0[at]);
    let products = [0, 2, 4, 6].map(|at| u128::from(keyed(at)) * u128::from(keyed(at + 1)));
    let sum = products.iter().fold(start, |sum, it| sum.wrapping_add((it ^ it >> 64) as u64));
    let mixed = (sum ^ sum >> 37).wrapping_mul(0x1656_6791_9e37_79f9);
    mixed ^ mixed >> 32
}

/// The first stripe of `bytes`.
#[inline(always)]
fn load(bytes: &[u8]) -> [__m256i; 2] {
    // SAFETY: the slice is as long as two vectors, which may hold any value.
    unsafe { bytes[..STRIPE].as_ptr().cast::<[__m256i; 2]>().read_unaligned() }
}

#[inline(always)]
fn words_of(sums: [__m256i; 2]) -> [u64; 8] {
    // SAFETY: both types are 64 bytes that may hold any value.
    unsafe { std::mem::transmute(sums) }
}

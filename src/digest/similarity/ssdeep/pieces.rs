//! The hashes of the open pieces: FNV, of which only six bits reach a digest.
//!
//! One step is `hash * 19 ^ byte` modulo 64, and each waits for the one before. But with only 64
//! values, what a stretch of bytes does to *any* hash fits a small table. Tables for several
//! stretches are computed side by side and then applied to every open piece.

use crate::digest::similarity::cpu::Cpu;

/// The low six bits of the FNV prime, and of ssdeep's starting value.
const PRIME: u8 = 0x13;
pub const INITIAL: u8 = 0x27;

/// Enough independent chains to hide the latency of a multiplication.
const STRETCHES: usize = 4;

/// With fewer bytes than this, tables cost more than they save.
const WORTH_TABLES: usize = 64;

/// Stretches are read a word at a time.
type Word = [u8; 4];

/// What a stretch makes of the hashes 0 to 15. Vectors multiply 16-bit lanes, not bytes.
type ShuffleTable = [u16; 16];
const UNCHANGED: ShuffleTable = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// Feeds `bytes` to every hash. The top two bits of each are left meaningless.
#[inline(always)]
pub fn advance(cpu: Cpu, hashes: &mut [u8; 64], mut bytes: &[u8]) {
    if bytes.len() >= WORTH_TABLES {
        let words: &[Word] = bytes.as_chunks().0;
        let length = words.len() / STRETCHES;
        let stretch = |index: usize| &words[index * length..][..length];
        let stretches = [stretch(0), stretch(1), stretch(2), stretch(3)];
        let mut effect = Effect { table: UNCHANGED, sign: 1 };
        for (table, stretch) in tables(cpu, stretches).iter().zip(stretches) {
            effect.follow_with(&Effect { table: *table, sign: sign(stretch) });
        }
        for hash in hashes.iter_mut() {
            *hash = effect.on((*hash).into()) as u8;
        }
        bytes = &bytes[STRETCHES * length * size_of::<Word>()..];
    }
    let mut stepped = *hashes;
    for &byte in bytes {
        for hash in &mut stepped {
            *hash = hash.wrapping_mul(PRIME) ^ byte;
        }
    }
    *hashes = stepped;
}

/// What some bytes do to a hash.
///
/// Sixteen entries are enough. Hashes that differ by a multiple of 16 keep that difference, up to
/// its sign: every multiplication flips the sign, and so does every byte whose bit 4 is set.
struct Effect {
    table: ShuffleTable,
    /// 1 or -1.
    sign: u16,
}

impl Effect {
    #[inline(always)]
    fn on(&self, hash: u16) -> u16 {
        self.table[usize::from(hash % 16)].wrapping_add((hash & 0x30).wrapping_mul(self.sign))
    }

    #[inline(always)]
    fn follow_with(&mut self, next: &Self) {
        for hash in &mut self.table {
            *hash = next.on(*hash);
        }
        self.sign = self.sign.wrapping_mul(next.sign);
    }
}

/// Whole words make an even number of multiplications, so only the bytes count.
#[inline(always)]
fn sign(stretch: &[Word]) -> u16 {
    let folded = stretch.iter().fold(0, |folded, word| folded ^ u32::from_le_bytes(*word));
    if (folded & 0x1010_1010).count_ones().is_multiple_of(2) { 1 } else { u16::MAX }
}

/// The stretches are of one length.
#[inline(always)]
fn tables(cpu: Cpu, stretches: [&[Word]; STRETCHES]) -> [ShuffleTable; STRETCHES] {
    if cpu.has_avx2() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the CPU has AVX2, which is all that the function needs.
        return unsafe { avx2_tables(stretches) };
    }
    let [a, b, c, d] = stretches;
    let mut tables = [UNCHANGED; STRETCHES];
    let bytes = |stretch| <[Word]>::as_flattened(stretch).iter();
    for (((&a, &b), &c), &d) in bytes(a).zip(bytes(b)).zip(bytes(c)).zip(bytes(d)) {
        for (stretch, byte) in [a, b, c, d].into_iter().enumerate() {
            for hash in &mut tables[stretch] {
                *hash = hash.wrapping_mul(PRIME.into()) ^ u16::from(byte);
            }
        }
    }
    tables
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn avx2_tables([a, b, c, d]: [&[Word]; STRETCHES]) -> [ShuffleTable; STRETCHES] {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    let prime = _mm256_set1_epi16(PRIME.into());
    // Each lane's high byte takes a copy as well. No carry runs downwards, so that does no harm.
    let step = |table, word, place| {
        let byte = _mm256_shuffle_epi8(word, _mm256_set1_epi8(place));
        _mm256_xor_si256(_mm256_mullo_epi16(table, prime), byte)
    };
    let through = |table, word: &Word| {
        let word = _mm256_set1_epi32(i32::from_le_bytes(*word));
        step(step(step(step(table, word, 0), word, 1), word, 2), word, 3)
    };
    // SAFETY: both types are 32 bytes of integers, and any bits are valid in either.
    let mut tables = [unsafe { transmute::<ShuffleTable, __m256i>(UNCHANGED) }; STRETCHES];
    for (((a, b), c), d) in a.iter().zip(b).zip(c).zip(d) {
        let [p, q, r, s] = tables;
        tables = [through(p, a), through(q, b), through(r, c), through(s, d)];
    }
    // SAFETY: as above.
    unsafe { transmute::<[__m256i; STRETCHES], [ShuffleTable; STRETCHES]>(tables) }
}

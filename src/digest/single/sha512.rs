//! SHA-512 (FIPS 180-4, section 6.4) with AVX2 and BMI.
//!
//! The steps keep the integer units full. Meanwhile the vector units expand the message schedules
//! of the next four blocks, one block to a lane.

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem;

use crate::digest::constants::SHA512_STEPS;

type Sha512Block = [u8; 128];
type FourBlocks = [Sha512Block; 4];

#[target_feature(enable = "avx2,bmi1,bmi2")]
pub fn compress(state: &mut [u64; 8], blocks: &[Sha512Block]) {
    let (batches, rest) = blocks.as_chunks();
    compress_batches(state, batches);
    sha2::block_api::compress512(state, rest);
}

/// One step of four message schedules.
#[derive(Clone, Copy)]
struct ScheduleRow {
    word: __m256i,
    constant: __m256i,
    /// The word plus the constant.
    sum: __m256i,
}

impl ScheduleRow {
    #[target_feature(enable = "avx2")]
    #[inline]
    fn set(&mut self, word: __m256i) {
        (self.word, self.sum) = (word, _mm256_add_epi64(word, self.constant));
    }
}

#[target_feature(enable = "avx2,bmi1,bmi2")]
fn compress_batches(state: &mut [u64; 8], batches: &[FourBlocks]) {
    let Some(first) = batches.first() else { return };
    let blank = SHA512_STEPS.map(|constant| {
        let constant = _mm256_set1_epi64x(constant as i64);
        ScheduleRow { word: constant, constant, sum: constant }
    });
    let mut schedules = [blank; 2];
    let [mut current, mut next] = schedules.each_mut();
    load(first, current);
    (16..80).for_each(|step| expand(current, step));

    for (index, batch) in batches.iter().enumerate() {
        // The last batch expands itself again, which is simpler than a second loop and costs no time.
        load(batches.get(index + 1).unwrap_or(batch), next);
        for lane in 0..4 {
            let quarter =
                next[16 * lane..].first_chunk_mut().expect("the last 32 rows start at 48");
            compress_block(state, current, lane, quarter);
        }
        mem::swap(&mut current, &mut next);
    }
}

/// Compresses one lane of `current`, and expands the second half of `next` from its first.
#[target_feature(enable = "avx2,bmi1,bmi2")]
#[inline(never)]
fn compress_block(
    state: &mut [u64; 8],
    current: &[ScheduleRow; 80],
    lane: usize,
    next: &mut [ScheduleRow; 32],
) {
    let sums = current
        .as_ptr()
        .cast::<u64>()
        .wrapping_add(mem::offset_of!(ScheduleRow, sum) / 8 + lane % 4);
    let mut working = *state;
    let mut b_xor_c = working[1] ^ working[2];
    unroll!(GROUP in 0..16 {
        expand(next, 16 + GROUP);
        unroll!(STEP in 0..5 {
            // SAFETY: `sums` points into the first of 80 rows.
            unsafe { step::<{ 5 * GROUP + STEP }>(&mut working, &mut b_xor_c, sums) };
        });
    });
    unroll!(WORD in 0..8 { state[WORD] = state[WORD].wrapping_add(working[WORD]) });
}

/// Starts four schedules.
#[target_feature(enable = "avx2")]
#[inline]
fn load(batch: &FourBlocks, rows: &mut [ScheduleRow; 80]) {
    for (step, row) in rows[..16].iter_mut().enumerate() {
        let word = |lane: usize| i64::from_ne_bytes(batch[lane].as_chunks().0[step]);
        let words = _mm256_setr_epi64x(word(0), word(1), word(2), word(3));
        let swap_bytes = _mm_set_epi64x(0x0809_0a0b_0c0d_0e0f, 0x0001_0203_0405_0607);
        row.set(_mm256_shuffle_epi8(words, _mm256_broadcastsi128_si256(swap_bytes)));
    }
}

/// Adds one word to each of four schedules.
#[target_feature(enable = "avx2")]
#[inline]
fn expand(rows: &mut [ScheduleRow], step: usize) {
    let back = |distance: usize| rows[step - distance].word;
    let older = _mm256_add_epi64(back(16), small_sigma(back(15), [1, 8, 7]));
    let newer = _mm256_add_epi64(back(7), small_sigma(back(2), [19, 61, 6]));
    rows[step].set(_mm256_add_epi64(older, newer));
}

#[target_feature(enable = "avx2")]
#[inline]
fn small_sigma(word: __m256i, [first, second, shift]: [i64; 3]) -> __m256i {
    let right = |bits| _mm256_srlv_epi64(word, _mm256_set1_epi64x(bits));
    let left = |bits| _mm256_sllv_epi64(word, _mm256_set1_epi64x(bits));
    let rotate = |bits| _mm256_or_si256(right(bits), left(64 - bits));
    _mm256_xor_si256(_mm256_xor_si256(rotate(first), rotate(second)), right(shift))
}

/// One step. The order of its instructions was the fastest of many timed on Zen 3, where the
/// obvious order takes a fifth longer.
///
/// # Safety
/// `sums` must be readable `STEP` rows further on.
#[target_feature(enable = "bmi1,bmi2")]
#[inline]
unsafe fn step<const STEP: usize>(working: &mut [u64; 8], b_xor_c: &mut u64, sums: *const u64) {
    let [a, b, c, mut d, e, f, g, mut h] = *working;
    let a_xor_b;
    // SAFETY: the caller vouches for the one word that it reads, and it changes only its operands.
    unsafe {
        asm!(
            "andn {spare}, {e}, {g}",
            "rorx {sigma}, {e}, 14",
            "rorx {other}, {e}, 18",
            "add {h}, [{sums} + {offset}]",
            "xor {sigma}, {other}",
            "rorx {other}, {e}, 41",
            "add {h}, {spare}", // h += !e & g
            "rorx {spare}, {a}, 34",
            "xor {sigma}, {other}",
            "mov {other}, {f}",
            "and {other}, {e}",
            "add {h}, {other}", // h += e & f
            "mov {other}, {a}",
            "add {h}, {sigma}", // h += Σ1(e)
            "rorx {sigma}, {a}, 28",
            "xor {sigma}, {spare}",
            "rorx {spare}, {a}, 39",
            "xor {other}, {b}",
            "xor {sigma}, {spare}", // Σ0(a)
            "and {majority}, {other}",
            "add {d}, {h}",
            "xor {majority}, {b}", // Maj(a, b, c) = b ^ ((a ^ b) & (b ^ c))
            "add {majority}, {sigma}",
            "add {h}, {majority}",
            sums = in(reg) sums,
            offset = const STEP * size_of::<ScheduleRow>(),
            a = in(reg) a,
            b = in(reg) b,
            d = inout(reg) d,
            e = in(reg) e,
            f = in(reg) f,
            g = in(reg) g,
            h = inout(reg) h,
            majority = inout(reg) *b_xor_c => _,
            sigma = out(reg) _,
            spare = out(reg) _,
            other = out(reg) a_xor_b,
            options(readonly, nostack),
        );
    }
    (*working, *b_xor_c) = ([h, a, b, c, d, e, f, g], a_xor_b);
}

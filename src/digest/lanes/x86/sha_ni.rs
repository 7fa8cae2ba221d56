//! The SHA instructions of x86. Each waits several cycles for the one before, so streams interleave.

use std::arch::asm;
use std::arch::x86_64::*;
use std::array;

use crate::digest::constants::SHA256_STEPS;
use crate::digest::lanes::{Block, Blocks, Function, Kernel, KernelLane, stream_in};

pub fn kernels() -> &'static [Kernel] {
    static KERNELS: &[Kernel] = &[
        Kernel { function: Function::Sha1, width: 1, speed: 1600, code: sha1::<1> },
        Kernel { function: Function::Sha1, width: 2, speed: 3000, code: sha1::<2> },
        Kernel { function: Function::Sha256, width: 1, speed: 1600, code: sha256::<1> },
        Kernel { function: Function::Sha256, width: 2, speed: 3100, code: sha256::<2> },
        Kernel { function: Function::Sha256, width: 3, speed: 3700, code: sha256::<3> },
    ];
    let detected = is_x86_feature_detected!("sha") && is_x86_feature_detected!("sse4.1");
    if detected { KERNELS } else { &[] }
}

#[target_feature(enable = "sha,sse4.1")]
fn sha1<const N: usize>(lanes: &mut [KernelLane], Blocks { count, .. }: Blocks) {
    let blocks: [&[Block]; N] = array::from_fn(|lane| stream_in(lanes, lane).first(count));
    let mut state: [_; N] = array::from_fn(|lane| {
        let [a, b, c, d, e] = stream_in(lanes, lane).state.words();
        [join([d, c, b, a]), join([0, 0, 0, e])]
    });
    let reverse = _mm_set_epi64x(0x0001_0203_0405_0607, 0x0809_0a0b_0c0d_0e0f);
    let mut window = [[_mm_setzero_si128(); 4]; N];
    for index in 0..count {
        let earlier = state;
        unroll!(STAGE in 0..4 {
            unroll!(PART in 0..5 {
                const QUAD: usize = 5 * STAGE + PART;
                for lane in 0..N {
                    let words = match QUAD {
                        0..4 => load(blocks[lane], index, QUAD, reverse),
                        _ => sha1_schedule(window[lane]),
                    };
                    slide(&mut window[lane], words);
                    // After the first four steps, E derives from the A of four steps ago.
                    let [abcd, e] = state[lane];
                    let sum = if QUAD == 0 { _mm_add_epi32(e, words) } else { _mm_sha1nexte_epu32(e, words) };
                    state[lane] = [_mm_sha1rnds4_epu32::<{ STAGE as i32 }>(abcd, sum), abcd];
                }
            });
        });
        for lane in 0..N {
            let ([abcd, e], earlier) = (&mut state[lane], earlier[lane]);
            *abcd = _mm_add_epi32(*abcd, earlier[0]);
            *e = _mm_sha1nexte_epu32(*e, earlier[1]);
        }
    }
    for (lane, [abcd, e]) in lanes.iter_mut().zip(state) {
        let ([d, c, b, a], [.., e]) = (split(abcd), split(e));
        lane.state.set([a, b, c, d, e]);
    }
}

#[target_feature(enable = "sha,sse4.1")]
#[inline]
fn sha1_schedule([oldest, older, newer, newest]: [__m128i; 4]) -> __m128i {
    _mm_sha1msg2_epu32(_mm_xor_si128(_mm_sha1msg1_epu32(oldest, older), newer), newest)
}

#[target_feature(enable = "sha,sse4.1")]
fn sha256<const N: usize>(lanes: &mut [KernelLane], Blocks { count, .. }: Blocks) {
    let blocks: [&[Block]; N] = array::from_fn(|lane| stream_in(lanes, lane).first(count));
    let mut state: [_; N] = array::from_fn(|lane| {
        let [a, b, c, d, e, f, g, h] = stream_in(lanes, lane).state.words();
        [join([f, e, b, a]), join([h, g, d, c])]
    });
    let swap_bytes = _mm_set_epi64x(0x0c0d_0e0f_0809_0a0b, 0x0405_0607_0001_0203);
    let mut window = [[_mm_setzero_si128(); 4]; N];
    let mut newest = [_mm_setzero_si128(); N];
    for index in 0..count {
        // Kept in memory: a copy in registers slows the steps by a seventh on Zen 3.
        let mut earlier = state;
        std::hint::black_box(&mut earlier);
        unroll!(QUAD in 0..16 {
            unroll!(LANE in 0..4 {
                if LANE < N {
                    let words = match QUAD {
                        0 => load(blocks[LANE], index, 0, swap_bytes),
                        _ => newest[LANE],
                    };
                    let window = &mut window[LANE];
                    window[QUAD % 4] = words;
                    // The schedule runs four words ahead, so that the steps never wait for it.
                    newest[LANE] = match QUAD {
                        0..3 => load(blocks[LANE], index, QUAD + 1, swap_bytes),
                        3..15 if N <= 2 => sha256_schedule::<QUAD>(window),
                        3..15 => sha256_schedule_in_memory::<QUAD>(window, words),
                        _ => words,
                    };
                    sha256_four_steps::<QUAD>(&mut state[LANE], words);
                }
            });
        });
        for lane in 0..N {
            let ([abef, cdgh], earlier) = (&mut state[lane], earlier[lane]);
            *abef = _mm_add_epi32(*abef, earlier[0]);
            *cdgh = _mm_add_epi32(*cdgh, earlier[1]);
        }
    }
    for (lane, [abef, cdgh]) in lanes.iter_mut().zip(state) {
        let ([f, e, b, a], [h, g, d, c]) = (split(abef), split(cdgh));
        lane.state.set([a, b, c, d, e, f, g, h]);
    }
}

// These three are assembly because assembly stays in the order written. Given intrinsics, the
// compiler saves registers by finishing one stream before the next, which undoes the interleaving.

#[target_feature(enable = "sha,sse4.1")]
#[inline]
fn sha256_four_steps<const QUAD: usize>([abef, cdgh]: &mut [__m128i; 2], words: __m128i) {
    // SAFETY: both types are 256 bytes that may hold any value.
    static CONSTANTS: [__m128i; 16] = unsafe { std::mem::transmute(SHA256_STEPS) };
    // SAFETY: it reads four of the constants, and changes only its operands.
    unsafe {
        asm!(
            "movdqa xmm0, {words}",
            "paddd xmm0, [{constants} + {offset}]",
            "sha256rnds2 {cdgh}, {abef}",
            "pshufd xmm0, xmm0, 0x0e",
            "sha256rnds2 {abef}, {cdgh}",
            constants = in(reg) &CONSTANTS,
            offset = const 16 * QUAD,
            words = in(xmm_reg) words,
            abef = inout(xmm_reg) *abef,
            cdgh = inout(xmm_reg) *cdgh,
            out("xmm0") _,
            options(readonly, nostack, preserves_flags),
        );
    }
}

/// The four words that follow those of `QUAD`, from a ring of the last sixteen.
#[target_feature(enable = "sha,sse4.1")]
#[inline]
fn sha256_schedule<const QUAD: usize>(window: &[__m128i; 4]) -> __m128i {
    let mut next = window[(QUAD + 1) % 4];
    // SAFETY: it changes only its operands.
    unsafe {
        asm!(
            "sha256msg1 {next}, {older}",
            "movdqa xmm0, {newest}",
            "palignr xmm0, {newer}, 4",
            "paddd {next}, xmm0",
            "sha256msg2 {next}, {newest}",
            next = inout(xmm_reg) next,
            older = in(xmm_reg) window[(QUAD + 2) % 4],
            newer = in(xmm_reg) window[(QUAD + 3) % 4],
            newest = in(xmm_reg) window[QUAD % 4],
            out("xmm0") _,
            options(nomem, nostack, preserves_flags),
        );
    }
    next
}

/// The same, for when there are too many streams to keep their rings in registers.
#[target_feature(enable = "sha,sse4.1")]
#[inline]
fn sha256_schedule_in_memory<const QUAD: usize>(window: &[__m128i; 4], newest: __m128i) -> __m128i {
    let next;
    // SAFETY: it reads within the aligned `window`, and changes only its operands.
    unsafe {
        asm!(
            "movdqa {next}, [{window} + {oldest}]",
            "sha256msg1 {next}, [{window} + {older}]",
            "movdqa xmm0, {newest}",
            "palignr xmm0, [{window} + {newer}], 4",
            "paddd {next}, xmm0",
            "sha256msg2 {next}, {newest}",
            next = out(xmm_reg) next,
            window = in(reg) window,
            oldest = const (QUAD + 1) % 4 * 16,
            older = const (QUAD + 2) % 4 * 16,
            newer = const (QUAD + 3) % 4 * 16,
            newest = in(xmm_reg) newest,
            out("xmm0") _,
            options(readonly, nostack, preserves_flags),
        );
    }
    next
}

/// Keeps the last sixteen words of the message schedule.
#[inline(always)]
fn slide(window: &mut [__m128i; 4], words: __m128i) {
    *window = [window[1], window[2], window[3], words];
}

/// A quarter of a block, with its bytes put in `order`.
#[target_feature(enable = "sse4.1")]
#[inline]
fn load(blocks: &[Block], index: usize, quarter: usize, order: __m128i) -> __m128i {
    let bytes: &[u8; 16] = &blocks[index].as_chunks().0[quarter];
    // SAFETY: the array is as long as a vector.
    _mm_shuffle_epi8(unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) }, order)
}

#[inline(always)]
fn join(words: [u32; 4]) -> __m128i {
    // SAFETY: both types are sixteen bytes that may hold any value.
    unsafe { std::mem::transmute(words) }
}

#[inline(always)]
fn split(vector: __m128i) -> [u32; 4] {
    // SAFETY: both types are sixteen bytes that may hold any value.
    unsafe { std::mem::transmute(vector) }
}

//! The SHA instructions of ARMv8. Each waits several cycles for the one before, so streams interleave.

use std::arch::aarch64::*;
use std::arch::is_aarch64_feature_detected;
use std::array;

use crate::digest::constants::{SHA1_STAGES, SHA256_STEPS};
use crate::digest::lanes::{Block, Blocks, Function, Kernel, KernelLane, stream_in};

pub fn kernels() -> &'static [Kernel] {
    // The speeds are estimates from the instructions' published latencies.
    static KERNELS: &[Kernel] = &[
        Kernel { function: Function::Sha1, width: 1, speed: 1500, code: sha1::<1> },
        Kernel { function: Function::Sha1, width: 2, speed: 2200, code: sha1::<2> },
        Kernel { function: Function::Sha256, width: 1, speed: 1500, code: sha256::<1> },
        Kernel { function: Function::Sha256, width: 2, speed: 2000, code: sha256::<2> },
    ];
    // This one feature covers SHA-1 and SHA-256.
    if is_aarch64_feature_detected!("sha2") { KERNELS } else { &[] }
}

#[target_feature(enable = "sha2")]
fn sha1<const N: usize>(lanes: &mut [KernelLane], Blocks { count, .. }: Blocks) {
    let blocks: [&[Block]; N] = array::from_fn(|lane| stream_in(lanes, lane).first(count));
    let mut state: [_; N] = array::from_fn(|lane| {
        let [a, b, c, d, e] = stream_in(lanes, lane).state.words();
        (join([a, b, c, d]), e)
    });
    let mut window = [[vdupq_n_u32(0); 4]; N];
    for index in 0..count {
        let earlier = state;
        unroll!(STAGE in 0..4 {
            unroll!(PART in 0..5 {
                const QUAD: usize = 5 * STAGE + PART;
                for lane in 0..N {
                    let [oldest, older, newer, newest] = window[lane];
                    let words = match QUAD {
                        0..4 => load(blocks[lane], index, QUAD),
                        _ => vsha1su1q_u32(vsha1su0q_u32(oldest, older, newer), newest),
                    };
                    window[lane] = [older, newer, newest, words];
                    let sums = vaddq_u32(words, vdupq_n_u32(SHA1_STAGES[STAGE]));
                    let (abcd, e) = state[lane];
                    let next = match STAGE {
                        0 => vsha1cq_u32(abcd, e, sums),
                        2 => vsha1mq_u32(abcd, e, sums),
                        _ => vsha1pq_u32(abcd, e, sums),
                    };
                    state[lane] = (next, vsha1h_u32(vgetq_lane_u32::<0>(abcd)));
                }
            });
        });
        for lane in 0..N {
            let ((abcd, e), earlier) = (&mut state[lane], earlier[lane]);
            (*abcd, *e) = (vaddq_u32(*abcd, earlier.0), e.wrapping_add(earlier.1));
        }
    }
    for (lane, (abcd, e)) in lanes.iter_mut().zip(state) {
        let [a, b, c, d] = split(abcd);
        lane.state.set([a, b, c, d, e]);
    }
}

#[target_feature(enable = "sha2")]
fn sha256<const N: usize>(lanes: &mut [KernelLane], Blocks { count, .. }: Blocks) {
    let blocks: [&[Block]; N] = array::from_fn(|lane| stream_in(lanes, lane).first(count));
    let mut state: [_; N] = array::from_fn(|lane| {
        let [a, b, c, d, e, f, g, h] = stream_in(lanes, lane).state.words();
        [join([a, b, c, d]), join([e, f, g, h])]
    });
    let mut window = [[vdupq_n_u32(0); 4]; N];
    for index in 0..count {
        let earlier = state;
        unroll!(QUAD in 0..16 {
            let constants = join(SHA256_STEPS.as_chunks().0[QUAD]);
            for lane in 0..N {
                let [oldest, older, newer, newest] = window[lane];
                let words = match QUAD {
                    0..4 => load(blocks[lane], index, QUAD),
                    _ => vsha256su1q_u32(vsha256su0q_u32(oldest, older), newer, newest),
                };
                window[lane] = [older, newer, newest, words];
                let sums = vaddq_u32(words, constants);
                let [abcd, efgh] = state[lane];
                state[lane] = [vsha256hq_u32(abcd, efgh, sums), vsha256h2q_u32(efgh, abcd, sums)];
            }
        });
        for lane in 0..N {
            let ([abcd, efgh], earlier) = (&mut state[lane], earlier[lane]);
            (*abcd, *efgh) = (vaddq_u32(*abcd, earlier[0]), vaddq_u32(*efgh, earlier[1]));
        }
    }
    for (lane, [abcd, efgh]) in lanes.iter_mut().zip(state) {
        let ([a, b, c, d], [e, f, g, h]) = (split(abcd), split(efgh));
        lane.state.set([a, b, c, d, e, f, g, h]);
    }
}

/// A quarter of a block, as big-endian words.
#[target_feature(enable = "neon")]
#[inline]
fn load(blocks: &[Block], index: usize, quarter: usize) -> uint32x4_t {
    let bytes: &[u8; 16] = &blocks[index].as_chunks().0[quarter];
    // SAFETY: the array is as long as a vector.
    vreinterpretq_u32_u8(vrev32q_u8(unsafe { vld1q_u8(bytes.as_ptr()) }))
}

#[inline(always)]
fn join(words: [u32; 4]) -> uint32x4_t {
    // SAFETY: both types are sixteen bytes that may hold any value.
    unsafe { std::mem::transmute(words) }
}

#[inline(always)]
fn split(vector: uint32x4_t) -> [u32; 4] {
    // SAFETY: both types are sixteen bytes that may hold any value.
    unsafe { std::mem::transmute(vector) }
}

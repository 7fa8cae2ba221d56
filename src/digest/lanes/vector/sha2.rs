//! SHA-256 and SHA-512 (FIPS 180-4, sections 6.2 and 6.4), which differ in their word, their
//! rotations and their number of steps.

use super::{Function, Rounds, Vector, add_earlier};
use crate::digest::constants::{SHA256_STEPS, SHA512_STEPS};

pub struct Sha256;
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only x86 has its kernels"))]
pub struct Sha512;

impl Rounds<8, 16> for Sha256 {
    const FUNCTION: Function = Function::Sha256;
    const WORD_BYTES: usize = 4;

    #[inline(always)]
    fn compress<V: Vector, const G: usize>(state: &mut [[V; 8]; G], block: &mut [[V; 16]; G]) {
        compress(state, block, SHA256_STEPS.as_chunks().0);
    }
}

impl Rounds<8, 16> for Sha512 {
    const FUNCTION: Function = Function::Sha512;
    const WORD_BYTES: usize = 8;

    #[inline(always)]
    fn compress<V: Vector, const G: usize>(state: &mut [[V; 8]; G], block: &mut [[V; 16]; G]) {
        compress(state, block, SHA512_STEPS.as_chunks().0);
    }
}

#[inline(always)]
fn compress<V: Vector, const G: usize>(
    state: &mut [[V; 8]; G],
    block: &mut [[V; 16]; G],
    constants: &[[impl Copy + Into<u64>; 16]],
) {
    let earlier = *state;
    unroll!(STEP in 0..16 {
        for group in 0..G {
            block[group][STEP] = block[group][STEP].swap_bytes();
            step(&mut state[group], block[group][STEP], constants[0][STEP].into());
        }
    });
    // Left as a loop, so that the code fits the cache of decoded instructions.
    for constants in &constants[1..] {
        unroll!(STEP in 0..16 {
            for group in 0..G {
                step(&mut state[group], next_word(STEP, &mut block[group]), constants[STEP].into());
            }
        });
    }
    add_earlier(state, &earlier);
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn step<V: Vector>(state: &mut [V; 8], word: V, constant: u64) {
    let [of_a, of_e] = match V::WORD_BYTES {
        4 => [[2, 13, 22], [6, 11, 25]],
        _ => [[28, 34, 39], [14, 18, 41]],
    };
    let [a, b, c, d, e, f, g, h] = *state;
    let early = h.add(word).add_word(constant).pin();
    let first = early.add(e.choose(f, g)).add(big_sigma(e, of_e)).pin();
    let second = c.majority(a, b).add(big_sigma(a, of_a));
    *state = [first.add(second), a, b, c, d.add(first), e, f, g];
}

/// The message schedule, of which `window` keeps the last sixteen words.
#[cfg_attr(not(debug_assertions), inline(always))]
fn next_word<V: Vector>(place: usize, window: &mut [V; 16]) -> V {
    let [of_older, of_newer] = match V::WORD_BYTES {
        4 => [[7, 18, 3], [17, 19, 10]],
        _ => [[1, 8, 7], [19, 61, 6]],
    };
    let older = window[place].add(small_sigma(window[(place + 1) % 16], of_older));
    let newer = window[(place + 9) % 16].add(small_sigma(window[(place + 14) % 16], of_newer));
    window[place] = older.add(newer);
    window[place]
}

#[inline(always)]
fn big_sigma<V: Vector>(word: V, [first, second, third]: [u32; 3]) -> V {
    word.rotate_right(first).xor3(word.rotate_right(second), word.rotate_right(third))
}

#[inline(always)]
fn small_sigma<V: Vector>(word: V, [first, second, shift]: [u32; 3]) -> V {
    word.rotate_right(first).xor3(word.rotate_right(second), word.shift_right(shift))
}

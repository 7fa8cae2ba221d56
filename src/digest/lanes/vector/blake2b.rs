//! BLAKE2b (RFC 7693).
//!
//! After the eight chaining words, the state has the count of bytes so far and the length of the
//! message. Each lane finds its own last block from these, so lanes may end at different times.

use super::{Function, Rounds, Vector};
use crate::digest::constants::SHA512_START;

/// The order in which each round takes the words of the block.
const SCHEDULE: [[usize; 16]; 10] = [
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
    [14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3],
    [11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4],
    [7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8],
    [9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13],
    [2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9],
    [12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11],
    [13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10],
    [6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5],
    [10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0],
];

pub struct Blake2b;

impl Blake2b {
    const COUNT: usize = 8;
    /// The word of the state that must hold the message's length before its last block.
    pub const LENGTH: usize = 9;

    /// For a digest of 64 bytes without a key, and a length that is never reached.
    pub const START: [u64; 10] = {
        let [a, b, c, d, e, f, g, h] = SHA512_START;
        [a ^ 0x0101_0040, b, c, d, e, f, g, h, 0, i64::MAX as u64]
    };
}

impl Rounds<10, 16> for Blake2b {
    const FUNCTION: Function = Function::Blake2b;
    const WORD_BYTES: usize = 8;

    #[inline(always)]
    fn compress<V: Vector, const G: usize>(state: &mut [[V; 10]; G], block: &mut [[V; 16]; G]) {
        let mut working = [[state[0][0]; 16]; G];
        for group in 0..G {
            let (state, working) = (&mut state[group], &mut working[group]);
            let (count, length) = (state[Self::COUNT].add_word(128), state[Self::LENGTH]);
            // All ones unless the count is still below the length.
            let is_last = count.sub(length).shift_right(63).add_word(u64::MAX);
            state[Self::COUNT] = is_last.choose(length, count);
            unroll!(WORD in 0..8 {
                (working[WORD], working[8 + WORD]) = (state[WORD], count.splat(SHA512_START[WORD]));
            });
            working[12] = working[12].xor(state[Self::COUNT]);
            working[14] = working[14].xor(is_last);
        }
        unroll!(ROUND in 0..12 {
            unroll!(HALF in 0..4 {
                for group in 0..G {
                    mix_four(ROUND, HALF, &mut working[group], &block[group]);
                }
            });
        });
        for group in 0..G {
            let (state, working) = (&mut state[group], &working[group]);
            unroll!(WORD in 0..8 { state[WORD] = working[WORD].xor3(working[8 + WORD], state[WORD]) });
        }
    }
}

/// Half of the function G, on the four columns (`half` 0 and 1) or the four diagonals (2 and 3).
#[cfg_attr(not(debug_assertions), inline(always))]
fn mix_four<V: Vector>(round: usize, half: usize, working: &mut [V; 16], block: &[V; 16]) {
    let (slant, [first, second]) = (half / 2, [[32, 24], [16, 63]][half % 2]);
    unroll!(A in 0..4 {
        let (b, c, d) = (4 + (A + slant) % 4, 8 + (A + 2 * slant) % 4, 12 + (A + 3 * slant) % 4);
        let word = block[SCHEDULE[round % 10][8 * slant + 2 * A + half % 2]];
        working[A] = working[A].add(word).pin().add(working[b]);
        working[d] = working[d].xor(working[A]).rotate_right(first);
        working[c] = working[c].add(working[d]);
        working[b] = working[b].xor(working[c]).rotate_right(second);
    });
}

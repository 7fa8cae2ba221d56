//! RIPEMD-160 (Dobbertin, Bosselaers and Preneel). Its two lines of steps advance in turn.

use super::{Function, Rounds, Vector};

/// By line and round.
const CONSTANTS: [[u64; 5]; 2] = [
    [0, 0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xa953fd4e],
    [0x50a28be6, 0x5c4dd124, 0x6d703ef3, 0x7a6d76e9, 0],
];

/// By round and word of the block.
const ROTATIONS: [[u32; 16]; 5] = [
    [11, 14, 15, 12, 5, 8, 7, 9, 11, 13, 14, 15, 6, 7, 9, 8],
    [12, 13, 11, 15, 6, 9, 9, 7, 12, 15, 11, 13, 7, 8, 7, 7],
    [13, 15, 14, 11, 7, 7, 6, 8, 13, 14, 13, 12, 5, 5, 6, 9],
    [14, 11, 12, 14, 8, 6, 5, 5, 15, 12, 15, 14, 9, 9, 8, 6],
    [15, 12, 13, 13, 9, 5, 8, 6, 14, 11, 12, 11, 8, 6, 5, 5],
];

/// The word that each step of each line takes. Every round permutes the order of the one before.
const WORDS: [[usize; 2]; 80] = {
    let permutation = [7, 4, 13, 1, 10, 6, 15, 3, 12, 0, 9, 5, 2, 14, 11, 8];
    let (mut words, mut step) = ([[0; 2]; 80], 0);
    while step < 80 {
        words[step] = match step {
            0..16 => [step, (9 * step + 5) % 16],
            _ => [permutation[words[step - 16][0]], permutation[words[step - 16][1]]],
        };
        step += 1;
    }
    words
};

pub struct Ripemd160;

impl Rounds<5, 16> for Ripemd160 {
    const FUNCTION: Function = Function::Ripemd160;
    const WORD_BYTES: usize = 4;

    #[inline(always)]
    fn compress<V: Vector, const G: usize>(state: &mut [[V; 5]; G], block: &mut [[V; 16]; G]) {
        let (earlier, mut left, mut right) = (*state, *state, *state);
        unroll!(ROUND in 0..5 {
            unroll!(STEP in 0..16 {
                step(0, 16 * ROUND + STEP, &mut left, block);
                step(1, 16 * ROUND + STEP, &mut right, block);
            });
        });
        for group in 0..G {
            unroll!(WORD in 0..5 {
                let lines = left[group][(WORD + 2) % 5].add(right[group][(WORD + 3) % 5]);
                state[group][WORD] = earlier[group][(WORD + 1) % 5].add(lines);
            });
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn step<V: Vector, const G: usize>(
    line: usize,
    step: usize,
    state: &mut [[V; 5]; G],
    block: &[[V; 16]; G],
) {
    let (round, word) = (step / 16, WORDS[step][line]);
    let mixing = [round, 4 - round][line];
    // `x ^ (y | !z)` is `-1 - (x ^ (z & !y))`, and the constant takes the -1.
    let constant = CONSTANTS[line][round] - u64::from(matches!(mixing, 2 | 4));
    for group in 0..G {
        let [a, b, c, d, e] = state[group];
        let early = a.add(block[group][word]).add_word(constant).pin();
        let sum = match mixing {
            0 => early.add(b.xor3(c, d)),
            1 => early.add(b.choose(c, d)),
            2 => early.sub(d.xor_and_not(c, b)),
            3 => early.add(d.choose(b, c)),
            _ => early.sub(b.xor_and_not(d, c)),
        };
        let next = sum.rotate_left(ROTATIONS[round][word]).add(e).pin();
        state[group] = [e, next, b, c.rotate_left(10), d];
    }
}

//! The sponge of SHA-3 (FIPS 202). Word `x + 5 * y` is the specification's lane (x, y).

use super::{Function, Rounds, Vector};
use crate::digest::constants::{KECCAK_ROTATIONS, KECCAK_ROUNDS};

pub struct Keccak;

impl Rounds<25, 18> for Keccak {
    const FUNCTION: Function = Function::Keccak;
    const WORD_BYTES: usize = 8;

    #[inline(always)]
    fn compress<V: Vector, const G: usize>(state: &mut [[V; 25]; G], block: &mut [[V; 18]; G]) {
        for (state, block) in state.iter_mut().zip(block) {
            // The words past a shorter block are zero.
            for word in 0..18 {
                state[word] = state[word].xor(block[word]);
            }
            for &[first, second] in KECCAK_ROUNDS.as_chunks().0 {
                *state = round(&round(state, first), second);
            }
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn round<V: Vector>(from: &[V; 25], constant: u64) -> [V; 25] {
    let (mut parity, mut mixed, mut to) = ([from[0]; 5], *from, *from);
    unroll!(X in 0..5 {
        parity[X] = from[X + 20].xor3(from[X + 15], from[X + 10].xor3(from[X + 5], from[X]));
    });
    // A column at a time and in place, so that a round needs no more than 32 registers.
    unroll!(X in 0..5 {
        let (left, right) = (parity[(X + 4) % 5], parity[(X + 1) % 5].rotate_left(1));
        unroll!(Y in 0..5 { mixed[X + 5 * Y] = from[X + 5 * Y].xor3(left, right) });
    });
    unroll!(Y in 0..5 {
        let mut row = parity;
        unroll!(X in 0..5 {
            const SOURCE: usize = (X + 3 * Y) % 5 + 5 * X;
            row[X] = mixed[SOURCE].rotate_left(KECCAK_ROTATIONS[SOURCE]);
        });
        unroll!(X in 0..5 { to[X + 5 * Y] = row[X].xor_and_not(row[(X + 2) % 5], row[(X + 1) % 5]) });
    });
    to[0] = to[0].xor(to[0].splat(constant));
    to
}

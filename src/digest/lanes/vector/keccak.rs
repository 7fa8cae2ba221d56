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
    let (mut parity, mut rotated, mut to) = ([from[0]; 5], [from[0]; 5], *from);
    unroll!(X in 0..5 {
        parity[X] = from[X + 20].xor3(from[X + 15], from[X + 10].xor3(from[X + 5], from[X]));
        rotated[X] = parity[X].rotate_left(1);
    });
    unroll!(Y in 0..5 {
        let mut row = parity;
        unroll!(X in 0..5 {
            const SOURCE: usize = (X + 3 * Y) % 5 + 5 * X;
            let mixed = from[SOURCE].xor3(parity[(SOURCE + 4) % 5], rotated[(SOURCE + 1) % 5]);
            row[X] = mixed.rotate_left(KECCAK_ROTATIONS[SOURCE]);
        });
        unroll!(X in 0..5 { to[X + 5 * Y] = row[X].xor_and_not(row[(X + 2) % 5], row[(X + 1) % 5]) });
    });
    to[0] = to[0].xor(to[0].splat(constant));
    to
}

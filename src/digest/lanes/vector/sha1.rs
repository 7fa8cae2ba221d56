//! SHA-1 (FIPS 180-4, section 6.1).

use super::{Function, Rounds, Vector, add_earlier};
use crate::digest::constants::SHA1_STAGES;

pub struct Sha1;

impl Rounds<5, 16> for Sha1 {
    const FUNCTION: Function = Function::Sha1;
    const WORD_BYTES: usize = 4;

    #[inline(always)]
    fn compress<V: Vector, const G: usize>(state: &mut [[V; 5]; G], block: &mut [[V; 16]; G]) {
        let earlier = *state;
        unroll!(PASS in 0..5 {
            unroll!(STEP in 0..16 { step(16 * PASS + STEP, state, block) });
        });
        add_earlier(state, &earlier);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn step<V: Vector, const G: usize>(step: usize, state: &mut [[V; 5]; G], block: &mut [[V; 16]; G]) {
    for group in 0..G {
        let word = next_word(step, &mut block[group]);
        let [a, b, c, d, e] = &mut state[group];
        let mixed = match step / 20 {
            0 => b.choose(*c, *d),
            2 => b.majority(*c, *d),
            _ => b.xor3(*c, *d),
        };
        let early = e.add(word).add_word(SHA1_STAGES[step / 20].into()).pin();
        let sum = early.add(mixed).pin().add(a.rotate_left(5));
        [*a, *b, *c, *d, *e] = [sum, *a, b.rotate_left(30), *c, *d];
    }
}

/// The message schedule, of which `window` keeps the last sixteen words.
#[inline(always)]
fn next_word<V: Vector>(step: usize, window: &mut [V; 16]) -> V {
    let oldest = window[step % 16];
    window[step % 16] = if step < 16 {
        oldest.swap_bytes()
    } else {
        let older = oldest.xor3(window[(step - 14) % 16], window[(step - 8) % 16]);
        older.xor(window[(step - 3) % 16]).rotate_left(1)
    };
    window[step % 16]
}

//! MD5 (RFC 1321).

use super::{Function, Rounds, Vector, add_earlier};
use crate::digest::constants::{MD5_STEPS, md5_rotation, md5_word};

pub struct Md5;

impl Rounds<4, 16> for Md5 {
    const FUNCTION: Function = Function::Md5;
    const WORD_BYTES: usize = 4;

    #[inline(always)]
    fn compress<V: Vector, const G: usize>(state: &mut [[V; 4]; G], block: &mut [[V; 16]; G]) {
        let earlier = *state;
        unroll!(ROUND in 0..4 {
            unroll!(STEP in 0..16 { step(16 * ROUND + STEP, state, block) });
        });
        add_earlier(state, &earlier);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn step<V: Vector, const G: usize>(step: usize, state: &mut [[V; 4]; G], block: &[[V; 16]; G]) {
    // The last round adds `c ^ (b | !d)`, which is `-1 - (c ^ (d & !b))`. The constant takes the -1.
    let constant = MD5_STEPS[step] - u32::from(step >= 48);
    for group in 0..G {
        let [a, b, c, d] = &mut state[group];
        let early = a.add(block[group][md5_word(step)]).add_word(constant.into()).pin();
        let sum = match step / 16 {
            0 => early.add(b.choose(*c, *d)),
            1 => early.add(d.choose(*b, *c)),
            2 => early.add(b.xor3(*c, *d)),
            _ => early.sub(c.xor_and_not(*d, *b)),
        };
        [*a, *b, *c, *d] = [*d, sum.rotate_left(md5_rotation(step)).add(*b).pin(), *b, *c];
    }
}

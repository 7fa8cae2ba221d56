//! SHA-3 (FIPS 202) with BMI, whose `andn` and `rorx` spare most of a round's copies.

use crate::digest::constants::{KECCAK_ROTATIONS, KECCAK_ROUNDS};

/// Lane `x + 5 * y` of the specification.
type KeccakState = [u64; 25];

/// `rate` is the length of a block, in bytes.
#[target_feature(enable = "bmi1,bmi2")]
pub fn absorb(state: &mut KeccakState, blocks: &[u8], rate: usize) {
    for block in blocks.chunks_exact(rate) {
        for (lane, bytes) in state.iter_mut().zip(block.as_chunks().0) {
            *lane ^= u64::from_le_bytes(*bytes);
        }
        permute(state);
    }
}

#[target_feature(enable = "bmi1,bmi2")]
#[inline(never)]
fn permute(state: &mut KeccakState) {
    let mut other = [0; 25];
    let mut parity = [0; 5];
    unroll!(Y in 0..5 { unroll!(X in 0..5 { parity[X] ^= state[X + 5 * Y] }); });
    for &[first, second] in KECCAK_ROUNDS.as_chunks().0 {
        parity = round(state, &mut other, parity, first);
        parity = round(&mut other, state, parity, second);
    }
}

/// Works a row at a time from one state in memory to another, since 25 lanes fit no set of registers.
/// Takes the parities of the columns of `from`, and returns those of `to`.
#[inline(always)]
fn round(
    from: &mut KeccakState,
    to: &mut KeccakState,
    mut parity: [u64; 5],
    constant: u64,
) -> [u64; 5] {
    let mut theta = [0; 5];
    unroll!(X in 0..5 { theta[X] = parity[(X + 4) % 5] ^ parity[(X + 1) % 5].rotate_left(1) });
    keep_in_memory(from);
    unroll!(Y in 0..5 {
        let mut row = [0; 5];
        unroll!(X in 0..5 {
            const SOURCE: usize = (X + 3 * Y) % 5 + 5 * X;
            row[X] = (from[SOURCE] ^ theta[SOURCE % 5]).rotate_left(KECCAK_ROTATIONS[SOURCE]);
        });
        unroll!(X in 0..5 {
            let iota = if X + Y == 0 { constant } else { 0 };
            to[X + 5 * Y] = row[X] ^ (!row[(X + 1) % 5] & row[(X + 2) % 5]) ^ iota;
        });
        if Y < 4 {
            keep_in_memory(to);
        }
    });
    unroll!(X in 0..5 { parity[X] = to[X + 20] ^ to[X] ^ to[X + 5] ^ to[X + 10] ^ to[X + 15] });
    parity
}

/// Stops the optimizer from holding lanes in registers, which it would only spill at a worse moment.
#[inline(always)]
fn keep_in_memory(state: &mut KeccakState) {
    // SAFETY: the assembly is a comment.
    unsafe { std::arch::asm!("/* {} */", in(reg) state, options(nostack, preserves_flags)) };
}

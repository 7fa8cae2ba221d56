//! SHA-3 (FIPS 202) with BMI, whose `andn` and `rorx` spare most of a round's copies.

use super::start::{NewHasher, has_bmi};
use crate::digest::DigestBytes;
use crate::digest::buffer::BlockBuffer;
use crate::digest::stream::StreamHasher;

/// Lane `x + 5 * y` of the specification.
type KeccakState = [u64; 25];

/// `RATE` is the length of a block, in bytes. It sets the digest's.
pub fn start<const RATE: usize>() -> Option<NewHasher> {
    has_bmi().then_some(|| Box::new(Sha3::<RATE> { state: [0; 25], buffer: BlockBuffer::new() }))
}

struct Sha3<const RATE: usize> {
    state: KeccakState,
    buffer: BlockBuffer<RATE>,
}

impl<const RATE: usize> StreamHasher for Sha3<RATE> {
    fn update(&mut self, bytes: &[u8]) {
        // SAFETY: `start` made `self`, after it detected the instructions.
        let mut absorb = |blocks: &[[u8; RATE]]| unsafe { absorb(&mut self.state, blocks) };
        let blocks = self.buffer.cut(bytes, &mut absorb);
        absorb(blocks);
    }

    fn finish(mut self: Box<Self>) -> DigestBytes {
        let mut last = self.buffer.remainder_then(0x06);
        last[RATE - 1] |= 0x80;
        // SAFETY: `start` made `self`, after it detected the instructions.
        unsafe { absorb(&mut self.state, &[last]) };
        let length = (size_of::<KeccakState>() - RATE) / 2;
        DigestBytes::from_slice(&self.state.map(u64::to_le_bytes).as_flattened()[..length])
    }
}

#[target_feature(enable = "bmi1,bmi2")]
fn absorb<const RATE: usize>(state: &mut KeccakState, blocks: &[[u8; RATE]]) {
    for block in blocks {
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
    for &[first, second] in ROUND_CONSTANTS.as_chunks().0 {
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
            row[X] = (from[SOURCE] ^ theta[SOURCE % 5]).rotate_left(ROTATIONS[SOURCE]);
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

/// Algorithm 2 of the specification.
const ROTATIONS: [u32; 25] = {
    let (mut rotations, mut x, mut y, mut step) = ([0; 25], 1, 0, 1);
    while step <= 24 {
        rotations[x + 5 * y] = step * (step + 1) / 2 % 64;
        (x, y, step) = (y, (2 * x + 3 * y) % 5, step + 1);
    }
    rotations
};

/// Algorithms 5 and 6: each round takes seven bits from a shift register.
static ROUND_CONSTANTS: [u64; 24] = {
    let (mut constants, mut register, mut bit) = ([0; 24], 1_u8, 0);
    while bit < 7 * 24 {
        constants[bit / 7] |= (register as u64 & 1) << ((1 << (bit % 7)) - 1);
        register = (register << 1) ^ ((register >> 7) * 0x71);
        bit += 1;
    }
    constants
};

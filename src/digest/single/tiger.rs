//! Tiger (Anderson and Biham) with BMI, arranged for the shortest chain of dependent instructions.

use std::arch::asm;
use std::sync::OnceLock;

use crate::digest::DigestBytes;
use crate::digest::buffer::BlockBuffer;
use crate::digest::stream::{NewHasher, StreamHasher};

type TigerState = [u64; 3];
type TigerBlock = [u8; 64];
type Boxes = [[u64; 256]; 4];

const START: TigerState = [0x0123_4567_89ab_cdef, 0xfedc_ba98_7654_3210, 0xf096_a5b4_c3b2_e187];

pub fn has_bmi() -> bool {
    is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2")
}

pub fn start() -> Option<NewHasher> {
    has_bmi().then_some(|| Box::new(Tiger { state: START, buffer: BlockBuffer::new(64) }))
}

struct Tiger {
    state: TigerState,
    buffer: BlockBuffer,
}

impl StreamHasher for Tiger {
    fn update(&mut self, bytes: &[u8]) {
        // SAFETY: `start` made `self`, after it detected the instructions.
        let mut compress =
            |blocks: &[u8]| unsafe { compress(&mut self.state, blocks.as_chunks().0) };
        let blocks = self.buffer.cut(bytes, &mut compress);
        compress(blocks);
    }

    fn finish(mut self: Box<Self>) -> DigestBytes {
        let padding = self.buffer.padding(0x01, &(self.buffer.bits() as u64).to_le_bytes());
        // SAFETY: `start` made `self`, after it detected the instructions.
        unsafe { compress(&mut self.state, padding.as_chunks().0) };
        DigestBytes::from_slice(self.state.map(u64::to_le_bytes).as_flattened())
    }
}

/// The S-boxes are defined as the identity, shuffled by Tiger's own output as they take shape.
#[target_feature(enable = "bmi1,bmi2")]
fn make_boxes() -> Boxes {
    const SEED: TigerBlock = *b"Tiger - A Fast New Hash Function, by Ross Anderson and Eli Biham";
    const PASSES: usize = 5;
    let mut boxes = [std::array::from_fn(|index| u64::from_ne_bytes([index as u8; 8])); 4];
    let mut state = START;
    for step in 0..PASSES * 1024 {
        if step % 3 == 0 {
            compress_with(&boxes, &mut state, &[SEED]);
        }
        let (entries, index) = (&mut boxes[step % 4], step / 4 % 256);
        for (column, partner) in
            state[step % 3].to_le_bytes().map(usize::from).into_iter().enumerate()
        {
            let difference = (entries[index] ^ entries[partner]) & (0xff << (8 * column));
            entries[index] ^= difference;
            entries[partner] ^= difference;
        }
    }
    boxes
}

#[target_feature(enable = "bmi1,bmi2")]
fn compress(state: &mut TigerState, blocks: &[TigerBlock]) {
    static BOXES: OnceLock<Box<Boxes>> = OnceLock::new();
    compress_with(BOXES.get_or_init(|| Box::new(make_boxes())), state, blocks);
}

#[target_feature(enable = "bmi1,bmi2")]
#[inline(never)]
fn compress_with(boxes: &Boxes, state: &mut TigerState, blocks: &[TigerBlock]) {
    let mut sums = *state;
    for block in blocks {
        let mut words = std::array::from_fn(|index| u64::from_le_bytes(block.as_chunks().0[index]));
        let mut working = sums;
        unroll!(PASS in [0 1 2] {
            unroll!(STEP in 0..8 { round::<{ 5 + 2 * PASS as u64 }, STEP>(boxes, &mut working, &words) });
            if PASS < 2 {
                schedule(&mut words);
            }
        });
        let [a, b, c] = working;
        sums = [a ^ sums[0], b.wrapping_sub(sums[1]), c.wrapping_add(sums[2])];
    }
    *state = sums;
}

/// The next round waits only for `a`, so its bytes take one instruction each and its entries join as a tree.
#[target_feature(enable = "bmi1,bmi2")]
#[inline]
fn round<const MULTIPLIER: u64, const STEP: usize>(
    boxes: &Boxes,
    working: &mut TigerState,
    words: &[u64; 8],
) {
    let [a, b, c] = *working;
    let c = c ^ words[STEP];
    let even = [c as u8, byte(c, 2), byte(c, 4), byte(c, 6)];
    let odd =
        [c >> 56, pin(c.rotate_right(40)), u64::from(c as u32 >> 24), c >> 8].map(|low| low as u8);
    let look_up = |bytes: [u8; 4]| {
        let entry = |table: usize| boxes[table][usize::from(bytes[table])];
        pin(entry(0) ^ entry(1)) ^ pin(entry(2) ^ entry(3))
    };
    let a = a.wrapping_sub(look_up(even));
    *working = [b.wrapping_add(look_up(odd)).wrapping_mul(MULTIPLIER), c, a];
}

/// The compiler would turn the intrinsic into a shift and a mask.
#[target_feature(enable = "bmi1")]
#[inline]
fn byte(word: u64, place: u64) -> u8 {
    let eight_bits_there = 0x800 + 8 * place;
    let byte: u64;
    // SAFETY: it only sets its output, to a field of eight bits.
    unsafe {
        asm!("bextr {}, {}, {}", lateout(reg) byte, in(reg) word, in(reg) eight_bits_there, options(pure, nomem, nostack));
        std::hint::assert_unchecked(byte < 256);
    }
    byte as u8
}

/// Keeps the optimizer from regrouping an expression across this value.
#[inline(always)]
fn pin(mut value: u64) -> u64 {
    // SAFETY: the assembly is a comment.
    unsafe { asm!("/* {} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags)) };
    value
}

#[inline(always)]
fn schedule(x: &mut [u64; 8]) {
    x[0] = x[0].wrapping_sub(x[7] ^ 0xa5a5_a5a5_a5a5_a5a5);
    x[1] ^= x[0];
    x[2] = x[2].wrapping_add(x[1]);
    x[3] = x[3].wrapping_sub(x[2] ^ (!x[1] << 19));
    x[4] ^= x[3];
    x[5] = x[5].wrapping_add(x[4]);
    x[6] = x[6].wrapping_sub(x[5] ^ (!x[4] >> 23));
    x[7] ^= x[6];
    x[0] = x[0].wrapping_add(x[7]);
    x[1] = x[1].wrapping_sub(x[0] ^ (!x[7] << 19));
    x[2] ^= x[1];
    x[3] = x[3].wrapping_add(x[2]);
    x[4] = x[4].wrapping_sub(x[3] ^ (!x[2] >> 23));
    x[5] ^= x[4];
    x[6] = x[6].wrapping_add(x[5]);
    x[7] = x[7].wrapping_sub(x[6] ^ 0x0123_4567_89ab_cdef);
}

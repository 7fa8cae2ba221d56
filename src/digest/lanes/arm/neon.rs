//! Four lanes of 32 bits to a vector, or two of 64, and registers enough for several vectors at once.

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};

use crate::digest::lanes::Kernel;
use crate::digest::lanes::vector::*;

pub fn kernels() -> &'static [Kernel] {
    const WITH_SHA3: usize = 1;
    // The speeds are estimates from counts of instructions and their published latencies. Without
    // instructions of their own, two lanes of 64 bits would only match the ordinary registers.
    static KERNELS: &[Kernel] = &[
        vector_kernel!("neon,sha3"; Neon<8>, Keccak, 1, 950),
        vector_kernel!("neon"; Neon<4>, Md5, 1, 1100),
        vector_kernel!("neon"; Neon<4>, Md5, 2, 2000),
        vector_kernel!("neon"; Neon<4>, Md5, 4, 3000),
        vector_kernel!("neon"; Neon<4>, Sha1, 2, 1400),
        vector_kernel!("neon"; Neon<4>, Sha256, 2, 700),
        vector_kernel!("neon"; Neon<4>, Ripemd160, 2, 1300),
    ];
    match (is_aarch64_feature_detected!("neon"), is_aarch64_feature_detected!("sha3")) {
        (true, true) => KERNELS,
        (true, false) => &KERNELS[WITH_SHA3..],
        (false, _) => &[],
    }
}

#[derive(Clone, Copy)]
struct Neon<const WORD_BYTES: usize>(uint64x2_t);

/// Calls the first intrinsic on vectors of 32-bit words, and the second on those of 64.
macro_rules! on_words {
    ($narrow:ident | $wide:ident($($vector:expr),*)) => {
        match Self::WORD_BYTES {
            4 => vreinterpretq_u64_u32($narrow($(vreinterpretq_u32_u64($vector)),*)),
            _ => $wide($($vector),*),
        }
    };
}

impl<const WORD_BYTES: usize> Neon<WORD_BYTES> {
    vector_methods! {
        // To the right, if `bits` is negative.
        fn shift_left(self, bits: i32) {
            let narrow = vshlq_u32(vreinterpretq_u32_u64(self.0), vdupq_n_s32(bits));
            let wide = vshlq_u64(self.0, vdupq_n_s64(bits.into()));
            if WORD_BYTES == 4 { vreinterpretq_u64_u32(narrow) } else { wide }
        }
    }
}

impl<const WORD_BYTES: usize> Vector for Neon<WORD_BYTES> {
    const WORD_BYTES: usize = WORD_BYTES;
    const LANES: usize = 16 / WORD_BYTES;

    #[inline(always)]
    unsafe fn zero() -> Self {
        // SAFETY: the caller vouches for NEON.
        Self(unsafe { vdupq_n_u64(0) })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn load(streams: &Pointers, offset: usize, words: &mut [Self]) {
        // SAFETY: the caller vouches for NEON and the bytes, which are four quarters of sixteen.
        unsafe {
            unroll!(QUARTER in 0..4 {
                let mut rows = [vdupq_n_u32(0); 4];
                for row in 0..Self::LANES {
                    rows[row] = vreinterpretq_u32_u8(vld1q_u8(streams[row].add(offset + 16 * QUARTER)));
                }
                let words = &mut words[Self::LANES * QUARTER..];
                if WORD_BYTES == 4 {
                    let columns = transpose(rows);
                    unroll!(WORD in 0..4 { words[WORD] = Self(vreinterpretq_u64_u32(columns[WORD])) });
                } else {
                    let (a, b) = (vreinterpretq_u64_u32(rows[0]), vreinterpretq_u64_u32(rows[1]));
                    (words[0], words[1]) = (Self(vzip1q_u64(a, b)), Self(vzip2q_u64(a, b)));
                }
            });
        }
    }

    #[inline(always)]
    fn store(self, bytes: &mut VectorBytes) {
        // SAFETY: `self` proves NEON, and the array is longer than a vector.
        unsafe { vst1q_u8(bytes.as_mut_ptr(), vreinterpretq_u8_u64(self.0)) }
    }

    #[inline(always)]
    fn shift_right(self, bits: u32) -> Self {
        self.shift_left(-(bits as i32))
    }

    vector_methods! {
        fn splat(self, word: u64) {
            if WORD_BYTES == 4 { vreinterpretq_u64_u32(vdupq_n_u32(word as u32)) } else { vdupq_n_u64(word) }
        }
        fn add(self, other: Self) { on_words!(vaddq_u32 | vaddq_u64(self.0, other.0)) }
        fn sub(self, other: Self) { on_words!(vsubq_u32 | vsubq_u64(self.0, other.0)) }
        fn xor(self, other: Self) { veorq_u64(self.0, other.0) }
        fn rotate_left(self, bits: u32) {
            let (left, right) = (self.shift_left(bits as i32), self.shift_right(8 * WORD_BYTES as u32 - bits));
            on_words!(vorrq_u32 | vorrq_u64(left.0, right.0))
        }
        fn swap_bytes(self) {
            vreinterpretq_u64_u8(by_word!(vrev32q_u8 | vrev64q_u8(vreinterpretq_u8_u64(self.0))))
        }
        fn choose(self, ones: Self, zeros: Self) { vbslq_u64(self.0, ones.0, zeros.0) }
        fn xor_and_not(self, first: Self, second: Self) { veorq_u64(vbicq_u64(first.0, second.0), self.0) }
        fn pin(self) { pin(self.0) }
    }
}

#[target_feature(enable = "neon")]
#[inline]
fn transpose([a, b, c, d]: [uint32x4_t; 4]) -> [uint32x4_t; 4] {
    let (ac_low, ac_high) = (vzip1q_u32(a, c), vzip2q_u32(a, c));
    let (bd_low, bd_high) = (vzip1q_u32(b, d), vzip2q_u32(b, d));
    [
        vzip1q_u32(ac_low, bd_low),
        vzip2q_u32(ac_low, bd_low),
        vzip1q_u32(ac_high, bd_high),
        vzip2q_u32(ac_high, bd_high),
    ]
}

#[target_feature(enable = "neon")]
#[inline]
fn pin(mut vector: uint64x2_t) -> uint64x2_t {
    // SAFETY: the assembly is a comment.
    unsafe {
        asm!("/* {:v} */", inout(vreg) vector, options(pure, nomem, nostack, preserves_flags))
    };
    vector
}

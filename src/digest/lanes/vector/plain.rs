//! An ordinary register, as a vector of one lane.

use super::{Pointers, Vector, VectorBytes};
use crate::digest::lanes::StateWord;

macro_rules! plain_vectors {
    ($($word:ty),*) => {$(
        impl Vector for $word {
            const WORD_BYTES: usize = size_of::<Self>();
            const LANES: usize = 1;

            #[inline(always)]
            unsafe fn zero() -> Self { 0 }

            #[inline(always)]
            unsafe fn load(streams: &Pointers, offset: usize, words: &mut [Self]) {
                // SAFETY: the caller vouches for these bytes.
                let bytes = unsafe { std::slice::from_raw_parts(streams[0].add(offset), 64) };
                for index in 0..64 / Self::WORD_BYTES {
                    words[index] = Self::read(bytes, index);
                }
            }

            #[inline(always)]
            fn store(self, bytes: &mut VectorBytes) { self.write(bytes, 0) }
            #[inline(always)]
            fn splat(self, word: u64) -> Self { word as Self }
            #[inline(always)]
            fn add(self, other: Self) -> Self { self.wrapping_add(other) }
            #[inline(always)]
            fn sub(self, other: Self) -> Self { self.wrapping_sub(other) }
            #[inline(always)]
            fn xor(self, other: Self) -> Self { self ^ other }
            #[inline(always)]
            fn xor_and_not(self, first: Self, second: Self) -> Self { self ^ (first & !second) }
            #[inline(always)]
            fn rotate_left(self, bits: u32) -> Self { self.rotate_left(bits) }
            #[inline(always)]
            fn shift_right(self, bits: u32) -> Self { self >> bits }
            #[inline(always)]
            fn swap_bytes(self) -> Self { self.swap_bytes() }
            #[inline(always)]
            fn choose(self, ones: Self, zeros: Self) -> Self { (self & (ones ^ zeros)) ^ zeros }

            #[inline(always)]
            fn pin(self) -> Self {
                #[allow(unused_mut, reason = "other architectures have no assembly here")]
                let mut word = self;
                #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
                #[allow(asm_sub_register, reason = "the register is never named")]
                // SAFETY: the assembly is a comment.
                unsafe {
                    std::arch::asm!("/* {} */", inout(reg) word, options(nomem, nostack, preserves_flags))
                };
                word
            }
        }
    )*};
}
plain_vectors!(u32, u64);

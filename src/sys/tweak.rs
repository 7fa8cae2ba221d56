//! The tweak of XTS (IEEE 1619), in a vector register where every CPU of the platform has one.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[derive(Clone, Copy)]
pub struct Tweak(#[cfg(target_arch = "x86_64")] __m128i, #[cfg(not(target_arch = "x86_64"))] u128);

/// The low terms of the field's polynomial.
const POLYNOMIAL: u8 = 0x87;

#[cfg(target_arch = "x86_64")]
impl Tweak {
    #[inline(always)]
    pub fn new(bytes: [u8; 16]) -> Self {
        // SAFETY: x86-64 has SSE2, and the array is as long as a vector.
        Self(unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) })
    }

    /// That of the next block.
    #[inline(always)]
    pub fn doubled(self) -> Self {
        // SAFETY: x86-64 has SSE2.
        unsafe {
            // The top bit of each half is carried into the other half.
            let tops = _mm_srai_epi32::<31>(_mm_shuffle_epi32::<0x13>(self.0));
            let carries = _mm_and_si128(tops, _mm_set_epi64x(1, POLYNOMIAL.into()));
            Self(_mm_xor_si128(_mm_add_epi64(self.0, self.0), carries))
        }
    }

    #[inline(always)]
    pub fn mask(self, block: &mut [u8; 16]) {
        let plain = Self::new(*block).0;
        // SAFETY: x86-64 has SSE2, and the array is as long as a vector.
        unsafe { _mm_storeu_si128(block.as_mut_ptr().cast(), _mm_xor_si128(plain, self.0)) }
    }
}

#[cfg(not(target_arch = "x86_64"))]
impl Tweak {
    #[inline(always)]
    pub fn new(bytes: [u8; 16]) -> Self {
        Self(u128::from_le_bytes(bytes))
    }

    #[inline(always)]
    pub fn doubled(self) -> Self {
        Self((self.0 << 1) ^ ((self.0 >> 127) * u128::from(POLYNOMIAL)))
    }

    #[inline(always)]
    pub fn mask(self, block: &mut [u8; 16]) {
        *block = (u128::from_le_bytes(*block) ^ self.0).to_le_bytes();
    }
}

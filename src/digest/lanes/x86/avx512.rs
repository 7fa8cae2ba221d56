//! Sixteen lanes of 32 bits to a vector, or eight of 64. A rotation or three-way logic is one
//! instruction.

use std::arch::asm;
use std::arch::x86_64::*;

use crate::digest::lanes::Kernel;
use crate::digest::lanes::vector::*;

pub fn kernels() -> &'static [Kernel] {
    // The speeds are Zen 5's. For MD5 and SHA-256 they are raised to the scale of the other
    // backends' figures, which are Zen 3's.
    static KERNELS: &[Kernel] = &[
        vector_kernel!("avx512f,avx512bw"; Avx512<4>, Md5, 1, 8200),
        vector_kernel!("avx512f,avx512bw"; Avx512<4>, Md5, 2, 15000),
        vector_kernel!("avx512f,avx512bw"; Avx512<4>, Sha1, 1, 10400),
        vector_kernel!("avx512f,avx512bw"; Avx512<4>, Sha256, 1, 6000),
        vector_kernel!("avx512f,avx512bw"; Avx512<4>, Sha256, 2, 7600),
        vector_kernel!("avx512f,avx512bw"; Avx512<8>, Sha512, 1, 4400),
        vector_kernel!("avx512f,avx512bw"; Avx512<8>, Sha512, 2, 5500),
        vector_kernel!("avx512f,avx512bw"; Avx512<8>, Keccak, 1, 3900),
        vector_kernel!("avx512f,avx512bw"; Avx512<4>, Ripemd160, 1, 5000),
        vector_kernel!("avx512f,avx512bw"; Avx512<4>, Ripemd160, 2, 8900),
        vector_kernel!("avx512f,avx512bw"; Avx512<8>, Blake2b, 1, 5500),
    ];
    let detected = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw");
    if detected { KERNELS } else { &[] }
}

/// The truth tables of the three operands of `vpternlogd`. A function of them is its own table.
const A: i32 = 0xf0;
const B: i32 = 0xcc;
const C: i32 = 0xaa;

#[derive(Clone, Copy)]
struct Avx512<const WORD_BYTES: usize>(__m512i);

impl<const WORD_BYTES: usize> Vector for Avx512<WORD_BYTES> {
    const WORD_BYTES: usize = WORD_BYTES;
    const LANES: usize = 64 / WORD_BYTES;

    #[inline(always)]
    unsafe fn zero() -> Self {
        // SAFETY: the caller vouches for AVX-512.
        Self(unsafe { _mm512_setzero_si512() })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn load(streams: &Pointers, offset: usize, words: &mut [Self]) {
        // The words in a quarter of a vector.
        let quarter = Self::LANES / 4;
        // SAFETY: the caller vouches for AVX-512 and the bytes, which are as long as a vector.
        unsafe {
            // Vector `[word][SET]` has that word of each quarter, from a quarter of the streams.
            let mut mixed = [[_mm512_setzero_si512(); 4]; 4];
            unroll!(SET in 0..4 {
                let mut rows = [_mm512_setzero_si512(); 4];
                for row in 0..quarter {
                    rows[row] = _mm512_loadu_si512(streams[quarter * SET + row].add(offset).cast());
                }
                let [a, b, c, d] = rows;
                let columns = match WORD_BYTES {
                    4 => transpose_words(rows),
                    _ => [_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b), c, d],
                };
                unroll!(WORD in 0..4 { mixed[WORD][SET] = columns[WORD] });
            });
            unroll!(WORD in 0..4 {
                if WORD < quarter {
                    let columns = transpose_quarters(mixed[WORD]);
                    unroll!(PART in 0..4 { words[quarter * PART + WORD] = Self(columns[PART]) });
                }
            });
            // The hardware does not follow so many streams. A prefetch may point anywhere.
            for stream in &streams[..Self::LANES] {
                _mm_prefetch::<_MM_HINT_T0>(stream.wrapping_add(offset + 128).cast());
            }
        }
    }

    #[inline(always)]
    fn store(self, bytes: &mut VectorBytes) {
        // SAFETY: `self` proves AVX-512, and the array is as long as a vector.
        unsafe { _mm512_storeu_si512(bytes.as_mut_ptr().cast(), self.0) }
    }

    vector_methods! {
        fn splat(self, word: u64) { by_word!(_mm512_set1_epi32 | _mm512_set1_epi64(word as _)) }
        fn add(self, other: Self) { by_word!(_mm512_add_epi32 | _mm512_add_epi64(self.0, other.0)) }
        fn sub(self, other: Self) { by_word!(_mm512_sub_epi32 | _mm512_sub_epi64(self.0, other.0)) }
        fn xor(self, other: Self) { _mm512_xor_si512(self.0, other.0) }
        fn shift_right(self, bits: u32) {
            by_word!(_mm512_srlv_epi32 | _mm512_srlv_epi64(self.0, self.splat(bits.into()).0))
        }
        fn rotate_left(self, bits: u32) {
            by_word!(_mm512_rolv_epi32 | _mm512_rolv_epi64(self.0, self.splat(bits.into()).0))
        }
        fn swap_bytes(self) {
            let (high, low) = reversing_order(WORD_BYTES);
            _mm512_shuffle_epi8(self.0, _mm512_set4_epi64(high, low, high, low))
        }
        fn choose(self, ones: Self, zeros: Self) {
            _mm512_ternarylogic_epi32::<{ A & B | !A & C }>(self.0, ones.0, zeros.0)
        }
        fn xor3(self, second: Self, third: Self) {
            _mm512_ternarylogic_epi32::<{ A ^ B ^ C }>(third.0, second.0, self.0)
        }
        fn majority(self, second: Self, third: Self) {
            _mm512_ternarylogic_epi32::<{ A & B | A & C | B & C }>(self.0, second.0, third.0)
        }
        fn xor_and_not(self, first: Self, second: Self) {
            _mm512_ternarylogic_epi32::<{ A & !B ^ C }>(first.0, second.0, self.0)
        }
        fn pin(self) { pin(self.0) }
    }
}

/// Transposes the four words in each quarter of four vectors.
#[target_feature(enable = "avx512f")]
#[inline]
fn transpose_words([a, b, c, d]: [__m512i; 4]) -> [__m512i; 4] {
    let (ab_low, ab_high) = (_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b));
    let (cd_low, cd_high) = (_mm512_unpacklo_epi32(c, d), _mm512_unpackhi_epi32(c, d));
    [
        _mm512_unpacklo_epi64(ab_low, cd_low),
        _mm512_unpackhi_epi64(ab_low, cd_low),
        _mm512_unpacklo_epi64(ab_high, cd_high),
        _mm512_unpackhi_epi64(ab_high, cd_high),
    ]
}

/// Transposes the quarters of four vectors.
#[target_feature(enable = "avx512f")]
#[inline]
fn transpose_quarters([a, b, c, d]: [__m512i; 4]) -> [__m512i; 4] {
    const EVEN: i32 = 0b10_00_10_00;
    const ODD: i32 = 0b11_01_11_01;
    let (ab_even, ab_odd) = (_mm512_shuffle_i32x4::<EVEN>(a, b), _mm512_shuffle_i32x4::<ODD>(a, b));
    let (cd_even, cd_odd) = (_mm512_shuffle_i32x4::<EVEN>(c, d), _mm512_shuffle_i32x4::<ODD>(c, d));
    [
        _mm512_shuffle_i32x4::<EVEN>(ab_even, cd_even),
        _mm512_shuffle_i32x4::<EVEN>(ab_odd, cd_odd),
        _mm512_shuffle_i32x4::<ODD>(ab_even, cd_even),
        _mm512_shuffle_i32x4::<ODD>(ab_odd, cd_odd),
    ]
}

#[target_feature(enable = "avx512f")]
#[inline]
fn pin(mut vector: __m512i) -> __m512i {
    // SAFETY: the assembly is a comment.
    unsafe {
        asm!("/* {} */", inout(zmm_reg) vector, options(pure, nomem, nostack, preserves_flags))
    };
    vector
}

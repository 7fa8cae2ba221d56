//! Eight lanes of 32 bits to a vector, or four of 64.

use std::arch::asm;
use std::arch::x86_64::*;
use std::sync::LazyLock;

use crate::digest::lanes::vector::*;
use crate::digest::lanes::{Blocks, Function, Kernel, KernelLane};
use crate::digest::single;

pub fn kernels() -> &'static [Kernel] {
    const WITH_BMI: usize = 2;
    static KERNELS: &[Kernel] = &[
        Kernel { function: Function::Sha512, width: 1, speed: 900, code: one_sha512 },
        Kernel { function: Function::Keccak, width: 1, speed: 550, code: one_keccak },
        vector_kernel!("avx2"; Avx2<4>, Md5, 1, 3900),
        vector_kernel!("avx2"; Avx2<4>, Md5, 2, 6700),
        vector_kernel!("avx2"; Avx2<4>, Md5, 3, 8000),
        vector_kernel!("avx2"; Avx2<4>, Sha1, 1, 3600),
        vector_kernel!("avx2"; Avx2<4>, Sha256, 1, 1700),
        vector_kernel!("avx2"; Avx2<8>, Sha512, 1, 1250),
        vector_kernel!("avx2"; Avx2<8>, Keccak, 1, 1350),
        // With two vectors, these outgrow Zen 3's cache of decoded instructions and lose 40%.
        vector_kernel!("avx2"; Avx2<4>, Ripemd160, 1, 2700),
        vector_kernel!("avx2"; Avx2<8>, Blake2b, 1, 2700),
    ];
    static AT_HALF_WIDTH: LazyLock<Option<Vec<Kernel>>> = LazyLock::new(|| {
        let halved = |it: &Kernel| Kernel { speed: it.speed / it.width.min(2), ..*it };
        has_half_width_units().then(|| KERNELS.iter().map(halved).collect())
    });
    let kernels = AT_HALF_WIDTH.as_deref().unwrap_or(KERNELS);
    match (is_x86_feature_detected!("avx2"), single::tiger::has_bmi()) {
        (true, true) => kernels,
        (true, false) => &kernels[WITH_BMI..],
        (false, _) => &[],
    }
}

/// Zen 1 does each vector in two halves, so SHA-1 and SHA-512 are faster without them there.
fn has_half_width_units() -> bool {
    // AMD's family 17h, before the models of Zen 2.
    let signature = __cpuid(1).eax;
    signature >> 20 & 0xff == 0x17 - 0xf && signature >> 16 & 0xf < 3
}

#[target_feature(enable = "avx2,bmi1,bmi2")]
fn one_sha512(lanes: &mut [KernelLane], blocks: Blocks) {
    let mut words = lanes[0].state.words();
    single::sha512::compress(&mut words, lanes[0].first(blocks.count));
    lanes[0].state.set(words);
}

#[target_feature(enable = "bmi1,bmi2")]
fn one_keccak(lanes: &mut [KernelLane], blocks: Blocks) {
    let mut words = lanes[0].state.words();
    single::sha3::absorb(&mut words, &lanes[0].blocks[..blocks.bytes()], blocks.size);
    lanes[0].state.set(words);
}

#[derive(Clone, Copy)]
struct Avx2<const WORD_BYTES: usize>(__m256i);

impl<const WORD_BYTES: usize> Vector for Avx2<WORD_BYTES> {
    const WORD_BYTES: usize = WORD_BYTES;
    const LANES: usize = 32 / WORD_BYTES;

    #[inline(always)]
    unsafe fn zero() -> Self {
        // SAFETY: the caller vouches for AVX2.
        Self(unsafe { _mm256_setzero_si256() })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn load(streams: &Pointers, offset: usize, words: &mut [Self]) {
        // The words in half a vector.
        let half = Self::LANES / 2;
        // SAFETY: the caller vouches for AVX2 and the bytes, which are four quarters of sixteen.
        unsafe {
            unroll!(QUARTER in 0..4 {
                // Loading halves from two streams does the part of the transposition that crosses
                // the middle of the vector, which would be slow as a shuffle.
                let mut rows = [_mm256_setzero_si256(); 4];
                for row in 0..half {
                    let low = streams[row].add(offset).cast::<__m128i>().add(QUARTER);
                    let high = streams[row + half].add(offset).cast::<__m128i>().add(QUARTER);
                    rows[row] = _mm256_loadu2_m128i(high, low);
                }
                let [a, b, c, d] = rows;
                let columns = match WORD_BYTES {
                    4 => transpose(rows),
                    _ => [_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b), c, d],
                };
                for word in 0..half {
                    words[half * QUARTER + word] = Self(columns[word]);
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
        // SAFETY: `self` proves AVX2, and the array is longer than a vector.
        unsafe { _mm256_storeu_si256(bytes.as_mut_ptr().cast(), self.0) }
    }

    vector_methods! {
        fn splat(self, word: u64) { by_word!(_mm256_set1_epi32 | _mm256_set1_epi64x(word as _)) }
        fn add(self, other: Self) { by_word!(_mm256_add_epi32 | _mm256_add_epi64(self.0, other.0)) }
        fn sub(self, other: Self) { by_word!(_mm256_sub_epi32 | _mm256_sub_epi64(self.0, other.0)) }
        fn xor(self, other: Self) { _mm256_xor_si256(self.0, other.0) }
        fn shift_right(self, bits: u32) {
            by_word!(_mm256_srlv_epi32 | _mm256_srlv_epi64(self.0, self.splat(bits.into()).0))
        }
        fn rotate_left(self, bits: u32) {
            let count = self.splat(bits.into()).0;
            let left = by_word!(_mm256_sllv_epi32 | _mm256_sllv_epi64(self.0, count));
            _mm256_or_si256(left, self.shift_right(8 * WORD_BYTES as u32 - bits).0)
        }
        fn swap_bytes(self) {
            let (high, low) = reversing_order(WORD_BYTES);
            _mm256_shuffle_epi8(self.0, _mm256_set_epi64x(high, low, high, low))
        }
        fn choose(self, ones: Self, zeros: Self) {
            _mm256_xor_si256(_mm256_and_si256(self.0, ones.xor(zeros).0), zeros.0)
        }
        fn xor_and_not(self, first: Self, second: Self) {
            _mm256_xor_si256(_mm256_andnot_si256(second.0, first.0), self.0)
        }
        fn pin(self) { pin(self.0) }
    }
}

/// Transposes the four words in each half of four vectors.
#[target_feature(enable = "avx2")]
#[inline]
fn transpose([a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
    let (ab_low, ab_high) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
    let (cd_low, cd_high) = (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
    [
        _mm256_unpacklo_epi64(ab_low, cd_low),
        _mm256_unpackhi_epi64(ab_low, cd_low),
        _mm256_unpacklo_epi64(ab_high, cd_high),
        _mm256_unpackhi_epi64(ab_high, cd_high),
    ]
}

/// It is not `pure`, so the steps also stay in the order written, which needs the fewest registers.
#[target_feature(enable = "avx2")]
#[inline]
fn pin(mut vector: __m256i) -> __m256i {
    // SAFETY: the assembly is a comment.
    unsafe { asm!("/* {} */", inout(ymm_reg) vector, options(nomem, nostack, preserves_flags)) };
    vector
}

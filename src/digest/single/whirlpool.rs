//! Whirlpool (Barreto and Rijmen) with AVX2.
//!
//! Its S-box is built from three boxes of four bits, and such a box is one byte shuffle, so no
//! table in memory is indexed by data. Vector `j` holds columns `j` and `j + 4` of the key in its
//! low half and the same columns of the state in its high half. Shifting a column is then one
//! shuffle, and mixing the rows is XOR between vectors.

use std::arch::x86_64::*;

use crate::digest::DigestBytes;
use crate::digest::buffer::BlockBuffer;
use crate::digest::stream::{NewHasher, StreamHasher};

/// Eight rows of eight bytes.
type Matrix = [u8; 64];

pub fn start() -> Option<NewHasher> {
    is_x86_feature_detected!("avx2")
        .then_some(|| Box::new(Whirlpool { state: [0; 64], buffer: BlockBuffer::new(64) }))
}

struct Whirlpool {
    state: Matrix,
    buffer: BlockBuffer,
}

impl StreamHasher for Whirlpool {
    fn update(&mut self, bytes: &[u8]) {
        // SAFETY: `start` made `self`, after it detected the instructions.
        let mut compress =
            |blocks: &[u8]| unsafe { compress(&mut self.state, blocks.as_chunks().0) };
        let blocks = self.buffer.cut(bytes, &mut compress);
        compress(blocks);
    }

    fn finish(mut self: Box<Self>) -> DigestBytes {
        let length = [[0; 16], self.buffer.bits().to_be_bytes()];
        let padding = self.buffer.padding(0x80, length.as_flattened());
        // SAFETY: `start` made `self`, after it detected the instructions.
        unsafe { compress(&mut self.state, padding.as_chunks().0) };
        DigestBytes::from_slice(&self.state)
    }
}

/// An array from a constant expression in its index.
macro_rules! table {
    ($length:literal, |$index:ident| $entry:expr) => {{
        let mut table = [0; $length];
        let mut $index = 0;
        while $index < $length {
            table[$index] = $entry;
            $index += 1;
        }
        table
    }};
}

/// The specification's mini-boxes.
const E: [u8; 16] = [1, 11, 9, 12, 13, 6, 15, 3, 14, 8, 7, 4, 10, 2, 5, 0];
const E_INVERSE: [u8; 16] = [15, 0, 13, 7, 11, 14, 5, 10, 9, 2, 12, 1, 3, 4, 8, 6];
const R: [u8; 16] = [7, 12, 11, 13, 14, 4, 9, 15, 6, 3, 8, 10, 2, 5, 1, 0];

const fn s_box(byte: usize) -> u8 {
    let (high, low) = (E[byte >> 4], E_INVERSE[byte & 15]);
    let mixed = R[(high ^ low) as usize];
    E[(high ^ mixed) as usize] << 4 | E_INVERSE[(low ^ mixed) as usize]
}

/// Multiplies by `2^power` in the field of x^8 + x^4 + x^3 + x^2 + 1.
const fn double(byte: u8, power: usize) -> u8 {
    if power == 0 { byte } else { double((byte << 1) ^ ((byte >> 7) * 0x1d), power - 1) }
}

/// Where byte `place` of half vector `vector` stands in a matrix.
const fn row_and_column(vector: usize, place: usize) -> (usize, usize) {
    (place % 8, vector + place / 8 * 4)
}

/// For each round and vector. The first row of the key takes the next eight outputs of the S-box.
static ROUND_CONSTANTS: [u8; 640] = table!(640, |byte| {
    let (row, column) = row_and_column(byte / 16 % 4, byte % 16);
    if row == 0 { s_box(byte / 64 * 8 + column) } else { 0 }
});

#[target_feature(enable = "avx2")]
fn compress(state: &mut Matrix, blocks: &[Matrix]) {
    let mut hash = columns(state);
    for block in blocks {
        let message = columns(block);
        let mut both = [_mm256_setzero_si256(); 4];
        unroll!(J in 0..4 { both[J] = _mm256_set_m128i(_mm_xor_si128(hash[J], message[J]), hash[J]) });
        for constants in ROUND_CONSTANTS.as_chunks::<64>().0 {
            both = round(both, constants.as_chunks().0);
        }
        unroll!(J in 0..4 {
            let encrypted = _mm256_extracti128_si256::<1>(both[J]);
            hash[J] = _mm_xor_si128(_mm_xor_si128(hash[J], message[J]), encrypted);
        });
    }
    // SAFETY: both types are 64 bytes that may hold any value.
    let bytes: [u8; 64] = unsafe { std::mem::transmute(hash) };
    for (index, byte) in bytes.into_iter().enumerate() {
        let (row, column) = row_and_column(index / 16, index % 16);
        state[8 * row + column] = byte;
    }
}

#[target_feature(enable = "avx2")]
#[inline]
fn round(both: [__m256i; 4], constants: &[[u8; 16]]) -> [__m256i; 4] {
    // Column `j` adds to column `j + distance` its multiple by `[1, 1, 4, 1, 8, 5, 2, 9][distance]`.
    // Terms for the other quarter of a half gather in `crossed`, to change places all at once.
    let (mut straight, mut crossed) = ([_mm256_setzero_si256(); 4], [_mm256_setzero_si256(); 4]);
    unroll!(J in 0..4 {
        const SHIFT: [u8; 16] = table!(16, |place| {
            let (row, column) = row_and_column(J, place);
            (place - row + (8 + row - column) % 8) as u8
        });
        let [x1, x2, x4, x8] = substitute(_mm256_shuffle_epi8(both[J], twice(SHIFT)));
        let terms = [x1, x1, x4, x1, x8, _mm256_xor_si256(x4, x1), x2, _mm256_xor_si256(x8, x1)];
        unroll!(DISTANCE in 0..8 {
            let sums = if (J + DISTANCE) % 8 < 4 { &mut straight } else { &mut crossed };
            sums[(J + DISTANCE) % 4] = _mm256_xor_si256(sums[(J + DISTANCE) % 4], terms[DISTANCE]);
        });
    });
    unroll!(J in 0..4 {
        let mixed = _mm256_xor_si256(straight[J], _mm256_shuffle_epi32::<0b01_00_11_10>(crossed[J]));
        // The key takes the constant, and the state takes the new key.
        let key = _mm256_inserti128_si256::<1>(_mm256_setzero_si256(), _mm256_castsi256_si128(mixed));
        straight[J] = _mm256_xor_si256(_mm256_xor_si256(mixed, twice(constants[J])), key);
    });
    straight
}

/// The S-box of each byte, times 1, 2, 4 and 8.
#[target_feature(enable = "avx2")]
#[inline]
fn substitute(bytes: __m256i) -> [__m256i; 4] {
    let look_up = |table, nibbles| _mm256_shuffle_epi8(twice(table), nibbles);
    let nibble = _mm256_set1_epi8(15);
    let high = look_up(E, _mm256_and_si256(_mm256_srli_epi16::<4>(bytes), nibble));
    let low = look_up(E_INVERSE, _mm256_and_si256(bytes, nibble));
    let mixed = look_up(R, _mm256_xor_si256(high, low));
    let (high, low) = (_mm256_xor_si256(high, mixed), _mm256_xor_si256(low, mixed));
    let mut multiples = [bytes; 4];
    unroll!(POWER in 0..4 {
        // Multiplication is linear, so the last two boxes can do it.
        const HIGH: [u8; 16] = table!(16, |nibble| double(E[nibble] << 4, POWER));
        const LOW: [u8; 16] = table!(16, |nibble| double(E_INVERSE[nibble], POWER));
        multiples[POWER] = _mm256_xor_si256(look_up(HIGH, high), look_up(LOW, low));
    });
    multiples
}

/// Transposes a matrix into four half vectors.
#[target_feature(enable = "avx2")]
#[inline]
fn columns(matrix: &Matrix) -> [__m128i; 4] {
    let by_column = half([0, 8, 4, 12, 1, 9, 5, 13, 2, 10, 6, 14, 3, 11, 7, 15]);
    let two_rows = |pair: usize| _mm_shuffle_epi8(half(matrix.as_chunks().0[pair]), by_column);
    let (a, b, c, d) = (two_rows(0), two_rows(1), two_rows(2), two_rows(3));
    let (ab_low, ab_high) = (_mm_unpacklo_epi16(a, b), _mm_unpackhi_epi16(a, b));
    let (cd_low, cd_high) = (_mm_unpacklo_epi16(c, d), _mm_unpackhi_epi16(c, d));
    [
        _mm_unpacklo_epi32(ab_low, cd_low),
        _mm_unpackhi_epi32(ab_low, cd_low),
        _mm_unpacklo_epi32(ab_high, cd_high),
        _mm_unpackhi_epi32(ab_high, cd_high),
    ]
}

#[target_feature(enable = "avx2")]
#[inline]
fn twice(bytes: [u8; 16]) -> __m256i {
    _mm256_broadcastsi128_si256(half(bytes))
}

#[inline(always)]
fn half(bytes: [u8; 16]) -> __m128i {
    // SAFETY: both types are sixteen bytes that may hold any value.
    unsafe { std::mem::transmute(bytes) }
}

//! The rounds of each function, written once for any vector of 32-bit or 64-bit lanes.
//!
//! Everything here is inlined into a backend's entry point, which enables its instructions. Debug
//! builds inline less, because there each inlined call would take stack space of its own.

mod blake2b;
mod keccak;
mod md5;
mod plain;
mod ripemd160;
mod sha1;
mod sha2;

#[allow(unused_imports, reason = "not every architecture has a kernel for each")]
pub use self::{
    blake2b::Blake2b,
    keccak::Keccak,
    md5::Md5,
    ripemd160::Ripemd160,
    sha1::Sha1,
    sha2::{Sha256, Sha512},
};
use super::{Blocks, Function, KernelLane, stream_in};

/// Where the bytes of each lane begin. The widest vector has sixteen.
pub type Pointers = [*const u8; 16];
/// Room for the widest vector.
pub type VectorBytes = [u8; 64];

/// One word of each of several streams. A constant for 32-bit words is the low half of a `u64`.
///
/// The constructors require a CPU with the vector's instructions, so a value proves that they exist.
pub trait Vector: Copy {
    /// 4 or 8.
    const WORD_BYTES: usize;
    const LANES: usize;

    /// # Safety
    /// The CPU must have this vector's instructions.
    unsafe fn zero() -> Self;

    /// Fills the start of `words` with the 64 bytes at `offset` in each stream, read little-endian.
    ///
    /// # Safety
    /// The CPU must have this vector's instructions, and the first [`LANES`](Self::LANES) of
    /// `streams` must each have those bytes.
    unsafe fn load(streams: &Pointers, offset: usize, words: &mut [Self]);

    /// Writes the lanes in turn, little-endian.
    fn store(self, bytes: &mut VectorBytes);

    /// `word` in every lane. `self` only proves the instructions.
    fn splat(self, word: u64) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn rotate_left(self, bits: u32) -> Self;
    fn shift_right(self, bits: u32) -> Self;
    fn swap_bytes(self) -> Self;

    /// Takes bits from `ones` where `self` has ones, and from `zeros` elsewhere.
    fn choose(self, ones: Self, zeros: Self) -> Self;

    /// `self ^ (first & !second)`.
    fn xor_and_not(self, first: Self, second: Self) -> Self;

    /// Keeps the optimizer from regrouping an expression across this value. It would add constants
    /// last, which lengthens the chain from step to step.
    fn pin(self) -> Self;

    #[inline(always)]
    fn add_word(self, word: u64) -> Self {
        self.add(self.splat(word))
    }

    #[inline(always)]
    fn rotate_right(self, bits: u32) -> Self {
        self.rotate_left(8 * Self::WORD_BYTES as u32 - bits)
    }

    /// `self` should be the operand that is computed last.
    #[inline(always)]
    fn xor3(self, second: Self, third: Self) -> Self {
        self.xor(second.xor(third))
    }

    #[inline(always)]
    fn majority(self, second: Self, third: Self) -> Self {
        second.xor(third).choose(self, second)
    }
}

/// A compression function with a state of `STATE` words and a block of at most `BLOCK`.
pub trait Rounds<const STATE: usize, const BLOCK: usize> {
    const FUNCTION: Function;
    const WORD_BYTES: usize;

    /// Works on `G` independent vectors, whose steps hide each other's latency.
    fn compress<V: Vector, const G: usize>(
        state: &mut [[V; STATE]; G],
        block: &mut [[V; BLOCK]; G],
    );
}

/// The last step of MD5, SHA-1 and SHA-2.
#[inline(always)]
fn add_earlier<V: Vector, const STATE: usize, const G: usize>(
    state: &mut [[V; STATE]; G],
    earlier: &[[V; STATE]; G],
) {
    for group in 0..G {
        for word in 0..STATE {
            state[group][word] = state[group][word].add(earlier[group][word]);
        }
    }
}

/// The table entry for `$rounds` over `$groups` vectors, with `$features` enabled.
macro_rules! vector_kernel {
    ($($features:literal)?; $vector:ty, $rounds:ty, $groups:literal, $speed:literal) => {{
        use $crate::digest::lanes::vector::{Rounds, Vector, compress};
        use $crate::digest::lanes::{Blocks, Kernel, KernelLane};

        $(#[target_feature(enable = $features)])?
        fn code(lanes: &mut [KernelLane], blocks: Blocks) {
            // SAFETY: this function has the vector's instructions enabled.
            unsafe { compress::<$rounds, $vector, $groups, _, _>(lanes, blocks) }
        }
        let width = $groups * <$vector>::LANES;
        Kernel { function: <$rounds>::FUNCTION, width, speed: $speed, code }
    }};
}

/// Defines methods of a [`Vector`] by their intrinsics.
macro_rules! vector_methods {
    ($(fn $name:ident($self:ident $(, $argument:ident: $type:ty)*) $body:block)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn $name($self $(, $argument: $type)*) -> Self {
            // SAFETY: `self` proves that the CPU has the instructions, and they touch no memory.
            Self(unsafe { $body })
        }
    )*};
}

/// Calls the first intrinsic if the words have 32 bits, and the second if they have 64.
macro_rules! by_word {
    ($narrow:ident | $wide:ident $arguments:tt) => {
        if Self::WORD_BYTES == 4 { $narrow $arguments } else { $wide $arguments }
    };
}

/// For a byte shuffle that reverses each word of `word_bytes` in sixteen bytes: the high half of
/// its order, and the low.
#[cfg(target_arch = "x86_64")]
pub const fn reversing_order(word_bytes: usize) -> (i64, i64) {
    match word_bytes {
        4 => (0x0c0d_0e0f_0809_0a0b, 0x0405_0607_0001_0203),
        _ => (0x0809_0a0b_0c0d_0e0f, 0x0001_0203_0405_0607),
    }
}

/// Compresses the first `blocks` of each lane.
///
/// # Safety
/// The CPU must have the instructions of `V`.
#[inline(always)]
pub unsafe fn compress<R, V, const G: usize, const STATE: usize, const BLOCK: usize>(
    lanes: &mut [KernelLane],
    blocks: Blocks,
) where
    R: Rounds<STATE, BLOCK>,
    V: Vector,
{
    const { assert!(R::WORD_BYTES == V::WORD_BYTES) };
    let is_sponge = matches!(R::FUNCTION, Function::Keccak);
    let size = if is_sponge { blocks.size } else { BLOCK * V::WORD_BYTES };
    let length = size.checked_mul(blocks.count).expect("the blocks are in memory");
    let [mut streams, mut states] = [[[std::ptr::null(); _]; G]; 2];
    for lane in 0..G * V::LANES {
        let (stream, group, place) = (stream_in(lanes, lane), lane / V::LANES, lane % V::LANES);
        streams[group][place] = stream.blocks[..length].as_ptr();
        states[group][place] = stream.state.0.as_ptr();
    }

    // SAFETY: the caller vouches for the instructions.
    let zero = unsafe { V::zero() };
    let mut state = [[zero; STATE]; G];
    for group in 0..G {
        let mut words = [zero; 25];
        // SAFETY: as above. A state has 200 bytes, and `load` checks that it takes at most 25 words.
        unsafe { load(&states[group], 0, (STATE * V::WORD_BYTES).max(64), &mut words) };
        state[group].copy_from_slice(&words[..STATE]);
    }

    let mut block = [[zero; BLOCK]; G];
    for index in 0..blocks.count {
        for group in 0..G {
            // SAFETY: as above, and each stream was sliced to hold every block.
            unsafe { load(&streams[group], index * size, size, &mut block[group]) };
        }
        // Left to itself, the compiler copies the words into registers and spills them again.
        R::compress(&mut state, std::hint::black_box(&mut block));
    }

    let mut stored = [[[0; _]; STATE]; G];
    for group in 0..G {
        for word in 0..STATE {
            state[group][word].store(&mut stored[group][word]);
        }
    }
    for (lane, stream) in lanes.iter_mut().enumerate() {
        let words = stream.state.0.chunks_exact_mut(V::WORD_BYTES);
        for (word, vector) in words.zip(&stored[lane / V::LANES]) {
            word.copy_from_slice(&vector[lane % V::LANES * V::WORD_BYTES..][..V::WORD_BYTES]);
        }
    }
}

/// As [`Vector::load`], for any `length` from 64 bytes up. The last load overlaps the one before.
///
/// # Safety
/// As for [`Vector::load`], with `length` bytes.
#[inline(always)]
unsafe fn load<V: Vector>(streams: &Pointers, offset: usize, length: usize, words: &mut [V]) {
    assert!((64..=words.len() * V::WORD_BYTES).contains(&length));
    for part in 0..length.div_ceil(64) {
        let start = (64 * part).min(length - 64);
        let words = &mut words[start / V::WORD_BYTES..][..64 / V::WORD_BYTES];
        // SAFETY: these 64 bytes end within `length`.
        unsafe { V::load(streams, offset + start, words) };
    }
}

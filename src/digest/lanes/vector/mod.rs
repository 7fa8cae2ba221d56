//! The rounds of each function, written once for any vector of 32-bit lanes.
//!
//! Everything here is inlined into a backend's entry point, which enables its instructions. Debug
//! builds inline less, because there each inlined call would take stack space of its own.

mod md5;
mod sha1;
mod sha256;

pub use self::{md5::Md5, sha1::Sha1, sha256::Sha256};
use super::{Block, Function, KernelLane, stream_in};

/// The lanes of the widest vector.
pub const MOST_LANES: usize = 16;

/// One word of each of several streams.
///
/// The constructors require a CPU with the vector's instructions, so a value proves that they exist.
pub trait Vector: Copy {
    const LANES: usize;

    /// The first [`LANES`](Self::LANES) of `words`.
    ///
    /// # Safety
    /// The CPU must have this vector's instructions.
    unsafe fn from_words(words: &[u32; MOST_LANES]) -> Self;

    /// Block `index` of each stream, as sixteen little-endian words.
    ///
    /// # Safety
    /// The CPU must have this vector's instructions, and the first [`LANES`](Self::LANES) of
    /// `streams` must each point to more than `index` blocks.
    unsafe fn load(streams: &[*const Block; MOST_LANES], index: usize, words: &mut [Self; 16]);

    fn to_words(self, words: &mut [u32; MOST_LANES]);
    fn add(self, other: Self) -> Self;
    fn add_word(self, word: u32) -> Self;
    fn xor(self, other: Self) -> Self;
    fn rotate_left(self, bits: u32) -> Self;
    fn shift_right(self, bits: u32) -> Self;
    fn swap_bytes(self) -> Self;

    /// Takes bits from `ones` where `self` has ones, and from `zeros` elsewhere.
    fn choose(self, ones: Self, zeros: Self) -> Self;

    /// `self + (c ^ (b | !d)) + 1`: MD5's last mixing function, which is cheaper to subtract inverted.
    fn add_md5_i(self, b: Self, c: Self, d: Self) -> Self;

    /// Keeps the optimizer from regrouping an expression across this value. It would add constants
    /// last, which lengthens the chain from step to step.
    fn pin(self) -> Self;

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

/// A compression function over `G` independent vectors, whose steps hide each other's latency.
pub trait Rounds {
    const FUNCTION: Function;
    /// How many words of the state it uses.
    const WORDS: usize;

    /// Runs every step, without the final addition of the earlier state.
    fn rounds<V: Vector, const G: usize>(state: &mut [[V; 8]; G], block: &mut [[V; 16]; G]);
}

/// The table entry for `$rounds` over `$groups` vectors, with `$features` enabled.
macro_rules! vector_kernel {
    ($features:literal, $vector:ty, $rounds:ty, $groups:literal, $speed:literal) => {{
        use $crate::digest::lanes::vector::{Rounds, Vector, compress};
        use $crate::digest::lanes::{Kernel, KernelLane};

        #[target_feature(enable = $features)]
        fn code(lanes: &mut [KernelLane], count: usize) {
            // SAFETY: this function has the vector's instructions enabled.
            unsafe { compress::<$rounds, $vector, $groups>(lanes, count) }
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

/// Compresses the first `count` blocks of each lane.
///
/// # Safety
/// The CPU must have the instructions of `V`.
#[inline(always)]
pub unsafe fn compress<R: Rounds, V: Vector, const G: usize>(
    lanes: &mut [KernelLane],
    count: usize,
) {
    let mut streams = [[std::ptr::null(); MOST_LANES]; G];
    let mut words = [[[0; MOST_LANES]; 8]; G];
    for lane in 0..G * V::LANES {
        let (stream, group, place) = (stream_in(lanes, lane), lane / V::LANES, lane % V::LANES);
        streams[group][place] = stream.blocks[..count].as_ptr();
        for (vector, &word) in words[group].iter_mut().zip(&stream.state[..R::WORDS]) {
            vector[place] = word;
        }
    }

    // SAFETY: the caller vouches for the instructions.
    let zero = unsafe { V::from_words(&[0; MOST_LANES]) };
    let mut state = [[zero; 8]; G];
    for group in 0..G {
        for word in 0..R::WORDS {
            // SAFETY: as above.
            state[group][word] = unsafe { V::from_words(&words[group][word]) };
        }
    }

    let mut block = [[zero; 16]; G];
    for index in 0..count {
        for group in 0..G {
            // SAFETY: as above, and each stream was sliced to `count` blocks.
            unsafe { V::load(&streams[group], index, &mut block[group]) };
        }
        let earlier = state;
        // Left to itself, the compiler copies the words into registers and spills them again.
        R::rounds(&mut state, std::hint::black_box(&mut block));
        for group in 0..G {
            for word in 0..R::WORDS {
                state[group][word] = state[group][word].add(earlier[group][word]);
            }
        }
    }

    for group in 0..G {
        for word in 0..R::WORDS {
            state[group][word].to_words(&mut words[group][word]);
        }
    }
    for (lane, stream) in lanes.iter_mut().enumerate() {
        for (word, vector) in stream.state[..R::WORDS].iter_mut().zip(&words[lane / V::LANES]) {
            *word = vector[lane % V::LANES];
        }
    }
}

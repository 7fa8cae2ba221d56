//! What a stream carries from block to block.

/// The words of any function, little-endian and from the start. Keccak fills it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[repr(align(8))]
pub struct LaneState(pub [u8; 200]);

/// A `u32` or a `u64`.
pub trait StateWord: Copy {
    fn read(bytes: &[u8], index: usize) -> Self;
    fn write(self, bytes: &mut [u8], index: usize);
}

macro_rules! state_words {
    ($($word:ty),*) => {$(
        impl StateWord for $word {
            #[inline(always)]
            fn read(bytes: &[u8], index: usize) -> Self {
                Self::from_le_bytes(bytes.as_chunks().0[index])
            }

            #[inline(always)]
            fn write(self, bytes: &mut [u8], index: usize) {
                bytes.as_chunks_mut().0[index] = self.to_le_bytes();
            }
        }
    )*};
}
state_words!(u32, u64);

impl LaneState {
    pub fn new<W: StateWord, const N: usize>(words: [W; N]) -> Self {
        let mut state = Self([0; _]);
        state.set(words);
        state
    }

    /// The first `N` words.
    #[inline(always)]
    pub fn words<W: StateWord, const N: usize>(&self) -> [W; N] {
        std::array::from_fn(|index| W::read(&self.0, index))
    }

    #[inline(always)]
    pub fn set<W: StateWord, const N: usize>(&mut self, words: [W; N]) {
        for (index, word) in words.into_iter().enumerate() {
            word.write(&mut self.0, index);
        }
    }
}

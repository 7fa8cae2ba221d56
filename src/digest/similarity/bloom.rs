//! The 256-byte Bloom filters of sdhash and mrsh-v2.

pub const BYTES: usize = 256;

/// How many bits stand for one feature.
pub const PROBES: usize = 5;

/// Sets the bit at each position, taken modulo the filter's size. Returns whether any was clear.
#[inline(always)]
pub fn insert<const N: usize>(filter: &mut [u8; N], positions: [u32; PROBES]) -> bool {
    let mut is_new = false;
    for position in positions {
        let (byte, bit) = (&mut filter[position as usize / 8 % N], 1 << (position % 8));
        is_new |= *byte & bit == 0;
        *byte |= bit;
    }
    is_new
}

/// A finished filter, ready to compare.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BloomFilter {
    words: [u64; BYTES / 8],
    /// How many features went in.
    pub features: u32,
    /// How many bits are set.
    pub ones: u32,
}

impl BloomFilter {
    pub fn new(bytes: &[u8; BYTES], features: u32) -> Self {
        let words = std::array::from_fn(|word| u64::from_le_bytes(bytes.as_chunks().0[word]));
        Self { words, features, ones: words.iter().map(|word| word.count_ones()).sum() }
    }

    /// Cuts `bytes` into filters, all of which hold `full` features but the last.
    pub fn chain(bytes: &[u8], full: u32, last: u32) -> Vec<Self> {
        let filters = bytes.as_chunks().0;
        let features = |number| if number == filters.len() { last } else { full };
        filters.iter().zip(1..).map(|(bytes, number)| Self::new(bytes, features(number))).collect()
    }

    /// How many bits are set in both filters, within a range of their bytes.
    #[inline(always)]
    pub fn common(&self, other: &Self, bytes: std::ops::Range<usize>) -> u32 {
        let words = bytes.start / 8..bytes.end / 8;
        words.map(|word| (self.words[word] & other.words[word]).count_ones()).sum()
    }
}

//! mrsh-v2 (Breitinger and Baier 2012), with the parameters of its authors' program.
//!
//! The input is cut into chunks by a rolling hash, and each chunk sets five bits in a chain of
//! Bloom filters. A digest is `SIZE:FILTERS:CHUNKS IN THE LAST FILTER:HEX`.

mod hasher;

use std::sync::LazyLock;

pub use hasher::MrshHasher;

use super::bloom::{self, BloomFilter};
use super::cpu::Cpu;
use super::parse::{FULL_SCORE, Malformed, decimal};

const FULL_FILTER: u32 = 160;

/// A filter with fewer chunks takes no part in a score.
const SPARSEST_FILTER: u32 = 8;

/// How far from chance towards a perfect overlap two filters must be to score at all.
const CUTOFF: f64 = 0.3;

/// By the number of chunks in a filter, the chance that a given bit is still clear.
static CLEAR: LazyLock<[f64; 2 * FULL_FILTER as usize + 1]> = LazyLock::new(|| {
    // 1 - 1/2048, rounded as the reference program has it.
    std::array::from_fn(|chunks| 0.999_511_72_f64.powf((bloom::PROBES * chunks) as f64))
});

/// A row's name, which may hold colons or be left out, and its digest.
pub fn split_row(row: &[u8]) -> (&[u8], &[u8]) {
    match memchr::memrchr_iter(b':', row).nth(3) {
        Some(colon) => (&row[..colon], &row[colon + 1..]),
        None => (b"", row),
    }
}

pub fn has_row_shape(row: &[u8]) -> bool {
    // Longer than any exact digest, which might follow a name like this.
    let begins_in_hex =
        |hex: &[u8]| hex.get(..130).is_some_and(|start| start.iter().all(u8::is_ascii_hexdigit));
    fields(split_row(row).1).is_some_and(|(_, _, hex)| begins_in_hex(hex))
}

/// The number of filters, the chunks in the last one, and the filters in hex.
fn fields(digest: &[u8]) -> Option<(usize, u32, &[u8])> {
    let mut fields = digest.splitn(4, |&byte| byte == b':');
    // The reference program prints a size of 2 GiB or more as a negative number.
    let _size: i128 = decimal(fields.next()?)?;
    Some((decimal(fields.next()?)?, decimal(fields.next()?)?, fields.next()?))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MrshDigest(Vec<BloomFilter>);

impl MrshDigest {
    pub fn parse(text: &[u8]) -> Result<Self, Malformed> {
        let (count, last, hex) =
            fields(text).filter(|&(count, last, _)| count > 0 && last <= FULL_FILTER).ok_or(
                Malformed("an mrsh-v2 digest is SIZE:FILTERS:CHUNKS:HEX, with CHUNKS up to 160"),
            )?;
        let bytes = (const_hex::decode(hex).ok())
            .filter(|bytes| hex.len() == 2 * bytes.len())
            .filter(|bytes| count.checked_mul(bloom::BYTES) == Some(bytes.len()))
            .ok_or(Malformed("an mrsh-v2 digest has 512 hex digits for each of its filters"))?;
        Ok(Self(BloomFilter::chain(&bytes, FULL_FILTER, last)))
    }

    /// From 0 to 100: how much of the shorter digest is found in the longer. If they have as many
    /// filters, `other` counts as the shorter.
    pub fn score(&self, other: &Self) -> u32 {
        let (part, whole) =
            if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        let (part, whole) = (part.comparable(), whole.comparable());
        let best_scores = part.iter().map(|filter| {
            u64::from(Cpu::detect().run(
                #[inline(always)]
                || best_score(filter, whole),
            ))
        });
        best_scores.sum::<u64>().checked_div(part.len() as u64).unwrap_or(0) as u32
    }

    pub fn is_too_sparse(&self) -> bool {
        self.comparable().is_empty()
    }

    fn comparable(&self) -> &[BloomFilter] {
        match self.0.split_last() {
            Some((last, full)) if last.features < SPARSEST_FILTER => full,
            _ => &self.0,
        }
    }
}

#[inline(always)]
fn best_score(filter: &BloomFilter, others: &[BloomFilter]) -> u32 {
    let (clear, mut best) = (&*CLEAR, 0);
    for other in others {
        let (a, b) = (filter.features as usize, other.features as usize);
        let both_set = 1.0 - clear[a] - clear[b] + clear[a + b];
        let by_chance = f64::from((8.0 * bloom::BYTES as f64 * both_set) as i32);
        let at_most = filter.ones.min(other.ones);
        let cutoff = (CUTOFF * (f64::from(at_most) - by_chance) + by_chance) as u32;
        let common = filter.common(other, 0..bloom::BYTES);
        if common > cutoff {
            best = best.max(FULL_SCORE * (common - cutoff) / (at_most - cutoff));
            if best == FULL_SCORE {
                break;
            }
        }
    }
    best
}

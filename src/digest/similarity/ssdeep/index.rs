//! Finds the digests that share a 7-gram at one block size with another. All others score 0,
//! unless they are equal, so the index loses no pair.

use std::cell::RefCell;

use super::{GRAM, Scorer, SsdeepDigest, SsdeepSignature};

/// A key is a level and a gram.
const KEY_BITS: u32 = 5 + 6 * GRAM as u32;

#[derive(Debug)]
pub struct SsdeepIndex {
    digests: Vec<SsdeepDigest>,
    /// A key's top bits choose its bucket and the rest fit a [`Posting`], so a hit is never false.
    bucket_shift: u32,
    /// Where each bucket's postings begin, and then where the last one's end.
    starts: Vec<usize>,
    /// Within a bucket, later digests come first.
    postings: Vec<Posting>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Posting {
    low_key: u32,
    digest: u32,
}

thread_local! {
    /// For each digest, a bit for each of the query's signatures that it shares a gram with.
    /// All zeros between searches, so that a search costs nothing for digests it never meets.
    static SHARED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// The signature's keys, scattered by an odd multiplier, which keeps distinct keys distinct.
fn keys(signature: &SsdeepSignature) -> impl Iterator<Item = u64> {
    let level = u64::from(signature.level) << (6 * GRAM);
    let scatter = |key: u64| key.wrapping_mul(0x4f1b_bcdc_bfa5) % (1 << KEY_BITS);
    signature.grams().map(move |gram| scatter(level | gram))
}

impl SsdeepIndex {
    pub fn new(digests: Vec<SsdeepDigest>) -> Self {
        // A digest has some 60 keys, which makes a bucket about one cache line.
        let bucket_bits = (digests.len() * 8).next_power_of_two().ilog2().max(KEY_BITS - u32::BITS);
        let bucket_shift = KEY_BITS - bucket_bits;
        let mut starts = vec![0; (1 << bucket_bits) + 1];
        for signature in digests.iter().flat_map(|digest| &digest.0) {
            keys(signature).for_each(|key| starts[(key >> bucket_shift) as usize] += 1);
        }
        let mut total = 0;
        for count in &mut starts {
            total += *count;
            *count = total;
        }
        // Each bucket fills from its end, which leaves `starts` at its start.
        let mut postings = vec![Posting::default(); total];
        for (digest, number) in digests.iter().zip(0..) {
            digest.0.iter().flat_map(keys).for_each(|key| {
                let start = &mut starts[(key >> bucket_shift) as usize];
                *start -= 1;
                postings[*start] = Posting { low_key: key as u32, digest: number };
            });
        }
        Self { digests, bucket_shift, starts, postings }
    }

    /// Gives `found` each digest from number `first` on that shares a gram, with the better score
    /// of its signatures.
    pub fn search(&self, query: &SsdeepDigest, first: u32, mut found: impl FnMut(u32, u32)) {
        SHARED.with_borrow_mut(|shared| {
            shared.resize(shared.len().max(self.digests.len()), 0);
            let candidates = self.mark_candidates(query, first, shared);
            let scorers = query.0.each_ref().map(Scorer::new);
            for candidate in candidates {
                let sides = std::mem::take(&mut shared[candidate as usize]);
                let scores = (0..2).filter(|side| sides >> side & 1 == 1).filter_map(|side| {
                    let theirs = self.digests[candidate as usize].at_level(query.0[side].level)?;
                    Some(scorers[side].score(theirs))
                });
                found(candidate, scores.max().unwrap_or(0));
            }
        });
    }

    fn mark_candidates(&self, query: &SsdeepDigest, first: u32, shared: &mut [u8]) -> Vec<u32> {
        let mut candidates = Vec::new();
        for (side, signature) in query.0.iter().enumerate() {
            // Finding all the buckets before reading any lets their cache misses overlap.
            let buckets: Vec<_> =
                keys(signature).map(|key| (key as u32, self.bucket(key))).collect();
            for (low_key, bucket) in buckets {
                let wanted = bucket.iter().take_while(|posting| posting.digest >= first);
                for posting in wanted.filter(|posting| posting.low_key == low_key) {
                    let sides = &mut shared[posting.digest as usize];
                    if *sides == 0 {
                        candidates.push(posting.digest);
                    }
                    *sides |= 1 << side;
                }
            }
        }
        candidates
    }

    fn bucket(&self, key: u64) -> &[Posting] {
        let bucket = (key >> self.bucket_shift) as usize;
        &self.postings[self.starts[bucket]..self.starts[bucket + 1]]
    }
}

//! Picks the features of a stream.
//!
//! Each 64-byte window has a rank, by how rare its entropy is. Each run of 64 ranks votes for the
//! rarest window in it, and a window with enough votes is a feature.

use super::tables::{ENTROPY_STEPS, RANKS};

pub const WINDOW: usize = 64;

/// A feature has more votes than this.
const POPULARITY: u8 = 16;

/// The rank of a window that is too plain or too common to be a feature.
const UNRANKED: u16 = 0;

#[derive(Default)]
pub struct FeatureSelector {
    /// The stream from the first window that has yet to vote.
    bytes: Vec<u8>,
    /// For the windows that start in `bytes`, as far as they are known.
    ranks: Vec<u16>,
    votes: Vec<u8>,
    /// The histogram and entropy of the next window to be ranked.
    histogram: Histogram,
    entropy: i32,
    /// How many of `bytes` have entered the histogram.
    counted: usize,
    /// The window that had the latest vote, as a place in `bytes`.
    leader: usize,
}

impl FeatureSelector {
    #[inline(always)]
    pub fn update(&mut self, bytes: &[u8], found: impl FnMut(&[u8])) {
        self.bytes.extend_from_slice(bytes);
        self.rank();
        self.vote(found);
    }

    pub fn finish(mut self, found: impl FnMut(&[u8])) {
        self.ranks.resize(self.bytes.len(), UNRANKED);
        self.vote(found);
    }

    /// Ranks each window that has a byte after it. sdhash never ranks the last one.
    #[inline(always)]
    fn rank(&mut self) {
        let mut entropy = self.entropy;
        for &byte in self.bytes.iter().take(WINDOW).skip(self.counted) {
            entropy += self.histogram.add(byte);
        }
        let ranked = self.ranks.len();
        self.ranks.resize(self.bytes.len().saturating_sub(WINDOW), UNRANKED);
        let spans = self.bytes[ranked..].array_windows::<{ WINDOW + 1 }>();
        for (rank, &[leaving, .., entering]) in self.ranks[ranked..].iter_mut().zip(spans) {
            *rank = RANKS[entropy as usize >> 10];
            entropy -= self.histogram.remove(leaving);
            entropy += self.histogram.add(entering);
        }
        (self.entropy, self.counted) = (entropy, self.bytes.len());
    }

    /// Takes the vote of each run whose ranks, and the one after them, are known.
    #[inline(always)]
    fn vote(&mut self, mut found: impl FnMut(&[u8])) {
        self.votes.resize(self.ranks.len(), 0);
        let runs = self.ranks.len().saturating_sub(WINDOW);
        let (ranks, votes, mut leader) = (&self.ranks[..], &mut self.votes[..], self.leader);
        for (start, run) in ranks.array_windows::<WINDOW>().take(runs).enumerate() {
            let (leading, next) = (ranks[leader], ranks[start + WINDOW]);
            // As in sdhash, a standing leader is judged against the rank just past the run.
            if leader <= start || next < leading {
                leader = start + rarest(run);
            } else if next == leading {
                leader = start + WINDOW;
            }
            votes[leader] += u8::from(ranks[leader] != UNRANKED);
            if votes[start] > POPULARITY {
                found(&self.bytes[start..][..WINDOW]);
            }
        }
        self.bytes.drain(..runs);
        self.ranks.drain(..runs);
        self.votes.drain(..runs);
        self.counted -= runs;
        self.leader = leader.saturating_sub(runs);
    }
}

/// How often each byte value occurs in a window.
struct Histogram([u8; 256]);

impl Default for Histogram {
    fn default() -> Self {
        Self([0; 256])
    }
}

impl Histogram {
    /// Returns the entropy gained.
    #[inline(always)]
    fn add(&mut self, byte: u8) -> i32 {
        let count = &mut self.0[usize::from(byte)];
        *count += 1;
        ENTROPY_STEPS[usize::from(*count - 1) % WINDOW]
    }

    /// Returns the entropy lost.
    #[inline(always)]
    fn remove(&mut self, byte: u8) -> i32 {
        let count = &mut self.0[usize::from(byte)];
        *count -= 1;
        ENTROPY_STEPS[usize::from(*count) % WINDOW]
    }
}

/// The place of the lowest rank, moved to the last of the equal ranks that directly follow it.
/// A run that begins with an unranked window chooses that window, and so casts no vote.
#[inline(always)]
fn rarest(run: &[u16; WINDOW]) -> usize {
    if run[0] == UNRANKED {
        return 0;
    }
    // Ranks have ten bits, which leaves six for the place. Unranked wraps round to the highest.
    let keys = run.iter().zip(0..).map(|(rank, place)| rank.wrapping_sub(1) << 6 | place);
    let first = usize::from(keys.fold(u16::MAX, u16::min)) % WINDOW;
    first + run[first + 1..].iter().take_while(|&&rank| rank == run[first]).count()
}

//! One digest of one stream, or of many at once, one to a lane.

use super::blkhash::{self, BlockHasher};
use super::chain::LaneHasher;
use super::exact::{self, ExactHasher};
use super::similarity::SimilarityHasher;
use super::{Kernels, Leaves, feed_zeros};
use crate::core::record::{Algorithm, Digests};

/// The running state of one algorithm over one stream.
#[allow(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub enum Hasher {
    Exact(ExactHasher),
    Blk(Box<BlockHasher>),
    Similarity(SimilarityHasher),
}

impl Hasher {
    pub fn new(algorithm: Algorithm, kernels: Kernels) -> Self {
        match algorithm {
            Algorithm::Exact(exact) => Self::Exact(ExactHasher::new(exact, kernels)),
            Algorithm::ShortBlake2b(length) => {
                Self::Exact(ExactHasher::Lanes(LaneHasher::short_blake2b(length, kernels)))
            }
            Algorithm::Blk(blk) => Self::Blk(Box::new(BlockHasher::new(blk, kernels))),
            Algorithm::Similarity(kind) => {
                Self::Similarity(SimilarityHasher::on(kernels.cpu(), kind))
            }
        }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Exact(hasher) => hasher.update(bytes),
            Self::Blk(hasher) => blkhash::update_many(&mut [(hasher, bytes)]),
            Self::Similarity(hasher) => hasher.update(bytes),
        }
    }

    /// As [`update`](Self::update) with `count` zeros.
    pub fn update_zeros(&mut self, count: u64) {
        match self {
            Self::Blk(hasher) => hasher.update_zeros(count),
            _ => feed_zeros(count, |zeros| self.update(zeros)),
        }
    }

    /// As [`update`](Self::update) with the bytes that a [`Splitter`](super::Splitter) of the same
    /// algorithm made `leaves` from. The bytes so far must be a whole number of segments.
    pub fn absorb(&mut self, leaves: &Leaves) {
        match (self, leaves) {
            (Self::Exact(ExactHasher::Blake3(tree)), Leaves::Blake3(halves)) => tree.absorb(halves),
            (Self::Blk(hasher), Leaves::Blk(digests)) => hasher.absorb(digests),
            _ => unreachable!("the leaves are another algorithm's"),
        }
    }

    /// Adds the digest to `digests` as its next column.
    pub fn finish_into(self, digests: &mut Digests) {
        match self {
            Self::Exact(hasher) => digests.push(Some(&hasher.finish())),
            Self::Blk(hasher) => digests.push(Some(&hasher.finish())),
            Self::Similarity(hasher) => digests.push(hasher.finish().as_deref()),
        }
    }
}

/// Updates each hasher with its bytes. All must have the same algorithm and kernels; there may be
/// any number, with any lengths.
pub fn update_many(streams: &mut [(&mut Hasher, &[u8])]) {
    let mut block_streams = Vec::new();
    exact::update_many(streams.iter_mut().filter_map(|(hasher, bytes)| {
        match hasher {
            Hasher::Exact(hasher) => return Some((hasher, *bytes)),
            Hasher::Blk(hasher) => block_streams.push((&mut **hasher, *bytes)),
            Hasher::Similarity(hasher) => hasher.update(bytes),
        }
        None
    }));
    blkhash::update_many(&mut block_streams);
}

/// Hashes whole messages, adding each one's digest to its row as the next column.
pub fn digest_many(
    algorithm: Algorithm,
    kernels: Kernels,
    messages: &[&[u8]],
    rows: &mut [Digests],
) {
    if let Algorithm::Exact(exact) = algorithm {
        return exact::digest_many(exact, kernels, messages, |row, digest| {
            rows[row].push(Some(digest));
        });
    }
    // These states are large, so only as many exist at once as there are lanes.
    let lanes = kernels.lanes(algorithm);
    for (messages, rows) in messages.chunks(lanes).zip(rows.chunks_mut(lanes)) {
        let mut hashers: Vec<_> =
            messages.iter().map(|_| Hasher::new(algorithm, kernels)).collect();
        update_many(&mut hashers.iter_mut().zip(messages.iter().copied()).collect::<Vec<_>>());
        hashers.into_iter().zip(rows).for_each(|(hasher, row)| hasher.finish_into(row));
    }
}

/// The exact digest of bytes that are in memory.
pub fn digest_of(algorithm: Algorithm, bytes: &[u8]) -> Vec<u8> {
    let (mut hasher, mut digests) = (Hasher::new(algorithm, Kernels::detect()), Digests::default());
    hasher.update(bytes);
    hasher.finish_into(&mut digests);
    digests.get(0).unwrap_or_default().into()
}

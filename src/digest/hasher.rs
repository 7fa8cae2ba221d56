//! One digest of one stream.

use super::blkhash::{self, BlockHasher};
use super::exact::ExactHasher;
use super::split::Subtree;
use super::{Kernels, Leaves, feed_zeros};
use crate::core::record::{Algorithm, Digests};
use crate::digest::similarity;

/// The running state of one algorithm over one stream.
pub struct Hasher(pub(super) HasherState);

pub(super) enum HasherState {
    Exact(ExactHasher),
    Blk(Box<BlockHasher>),
    Similarity(Box<similarity::SimilarityHasher>),
}

impl Hasher {
    pub fn new(algorithm: Algorithm, kernels: Kernels) -> Self {
        Self(match algorithm {
            Algorithm::Exact(exact) => HasherState::Exact(ExactHasher::new(exact, kernels)),
            Algorithm::Blk(blk) => HasherState::Blk(Box::new(BlockHasher::new(blk, kernels))),
            Algorithm::Similarity(kind) => {
                HasherState::Similarity(Box::new(kernels.similarity(kind)))
            }
        })
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match &mut self.0 {
            HasherState::Exact(hasher) => hasher.update(bytes),
            HasherState::Blk(hasher) => blkhash::update_many(&mut [(hasher, bytes)]),
            HasherState::Similarity(hasher) => hasher.update(bytes),
        }
    }

    /// As [`update`](Self::update) with `count` zeros.
    pub fn update_zeros(&mut self, count: u64) {
        match &mut self.0 {
            HasherState::Blk(hasher) => hasher.update_zeros(count),
            _ => feed_zeros(count, |zeros| self.update(zeros)),
        }
    }

    /// As [`update`](Self::update) with the bytes that a [`Splitter`](super::Splitter) of the same
    /// algorithm made `leaves` from. The bytes so far must be a whole number of segments.
    pub fn absorb(&mut self, leaves: &Leaves) {
        match (&mut self.0, &leaves.0) {
            (HasherState::Exact(ExactHasher::Blake3(tree)), Subtree::Blake3(halves)) => {
                tree.absorb(halves);
            }
            (HasherState::Blk(hasher), Subtree::Blk(digests)) => hasher.absorb(digests),
            _ => unreachable!("the leaves are another algorithm's"),
        }
    }

    /// Adds the digest to `digests` as its next column.
    pub fn finish_into(self, digests: &mut Digests) {
        match self.0 {
            HasherState::Exact(hasher) => digests.push(Some(&hasher.finish())),
            HasherState::Blk(hasher) => digests.push(Some(&hasher.finish())),
            HasherState::Similarity(hasher) => digests.push(hasher.finish().as_deref()),
        }
    }
}

//! Digests whose work on one stream can be shared out: BLAKE3 and blkhash.

use super::blake3_tree::{self, Halves};
use super::{Kernels, blkhash};
use crate::core::record::{Algorithm, Blk, Exact};

/// Turns segments of a stream into [`Leaves`], in any order and on any thread.
pub enum Splitter {
    Blake3,
    Blk(Blk, Kernels),
}

/// The digested form of one segment, for [`Hasher::absorb`](super::Hasher::absorb) to take in order.
pub enum Leaves {
    Blake3(Halves),
    /// The blocks' digests, end to end.
    Blk(Vec<u8>),
}

impl Splitter {
    /// `None` if `algorithm` is one chain, or cannot be cut every `segment_size` bytes.
    /// The size is a power of two, at least 4 KiB.
    pub fn new(algorithm: Algorithm, kernels: Kernels, segment_size: usize) -> Option<Self> {
        let (splitter, unit) = match algorithm {
            Algorithm::Exact(Exact::Blake3) => (Self::Blake3, blake3_tree::UNIT),
            Algorithm::Blk(blk) => (Self::Blk(blk, kernels), blk.block_size as usize),
            _ => return None,
        };
        (segment_size.is_power_of_two() && segment_size.is_multiple_of(unit)).then_some(splitter)
    }

    /// `segment` is exactly `segment_size` bytes, from an `offset` that is a multiple of it.
    pub fn leaves(&self, offset: u64, segment: &[u8]) -> Leaves {
        match *self {
            Self::Blake3 => Leaves::Blake3(Halves::of(offset, segment)),
            Self::Blk(blk, kernels) => {
                let blocks = segment.chunks_exact(blk.block_size as usize);
                Leaves::Blk(blkhash::digest_blocks(blk, kernels, blocks))
            }
        }
    }
}

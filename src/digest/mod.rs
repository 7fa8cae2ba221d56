//! Bytes to digests. No I/O happens here.

#[macro_use]
mod unroll;

mod blake3_tree;
mod blkhash;
mod buffer;
mod chain;
mod checksums;
mod constants;
mod exact;
mod hasher;
mod kernels;
mod lanes;
pub mod similarity;
mod single;
mod split;
mod stream;
#[cfg(test)]
mod tests;

pub use exact::ExactHasher;
pub use hasher::{Hasher, digest_many, digest_of, update_many};
pub use kernels::Kernels;
pub use split::{Leaves, Splitter};

/// The bytes of an exact digest.
type DigestBytes = smallvec::SmallVec<[u8; 64]>;

/// Gives `update` the same bytes as a run of `count` zeros.
fn feed_zeros(mut count: u64, mut update: impl FnMut(&[u8])) {
    static ZEROS: [u8; 16 << 10] = [0; _];
    while count > 0 {
        let step = count.min(ZEROS.len() as u64);
        update(&ZEROS[..step as usize]);
        count -= step;
    }
}

//! The exact digests, each by the code that suits it.

use super::blake3_tree::Blake3Tree;
use super::chain::{self, LaneHasher};
use super::stream::{StreamHasher, from_crate};
use super::{DigestBytes, Kernels};
use crate::core::record::Exact;

pub(super) enum ExactHasher {
    Lanes(LaneHasher),
    Single(Box<dyn StreamHasher>),
    Blake3(Box<Blake3Tree>),
}

impl ExactHasher {
    pub fn new(exact: Exact, kernels: Kernels) -> Self {
        if let Some(chain) = LaneHasher::new(exact, kernels) {
            return Self::Lanes(chain);
        }
        if let Some((start, _)) = kernels.single(exact) {
            return Self::Single(start());
        }
        // The table of digests. A new one gets a line here, which makes its `StreamHasher`.
        Self::Single(match exact {
            Exact::Blake3 => return Self::Blake3(Box::default()),
            Exact::Md5 => from_crate::<md5::Md5>(),
            Exact::Sha1 => from_crate::<sha1::Sha1>(),
            Exact::Sha224 => from_crate::<sha2::Sha224>(),
            Exact::Sha256 => from_crate::<sha2::Sha256>(),
            Exact::Sha384 => from_crate::<sha2::Sha384>(),
            Exact::Sha512 => from_crate::<sha2::Sha512>(),
            Exact::Tiger => from_crate::<tiger::Tiger>(),
            Exact::Whirlpool => from_crate::<whirlpool::Whirlpool>(),
            Exact::Sha3_224 => from_crate::<sha3::Sha3_224>(),
            Exact::Sha3_256 => from_crate::<sha3::Sha3_256>(),
            Exact::Sha3_384 => from_crate::<sha3::Sha3_384>(),
            Exact::Sha3_512 => from_crate::<sha3::Sha3_512>(),
            Exact::Ripemd160 => from_crate::<ripemd::Ripemd160>(),
        })
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Lanes(chain) => chain.update(bytes),
            Self::Single(single) => single.update(bytes),
            Self::Blake3(tree) => tree.update(bytes),
        }
    }

    pub fn finish(self) -> DigestBytes {
        match self {
            Self::Lanes(chain) => chain.finish(),
            Self::Single(single) => single.finish(),
            Self::Blake3(tree) => DigestBytes::from_slice(tree.finish().as_bytes()),
        }
    }
}

/// Updates each hasher with its bytes.
pub(super) fn update_many<'a>(streams: impl Iterator<Item = (&'a mut ExactHasher, &'a [u8])>) {
    chain::update_many(streams.filter_map(|(hasher, bytes)| match hasher {
        ExactHasher::Lanes(chain) => Some((chain, bytes)),
        other => {
            other.update(bytes);
            None
        }
    }));
}

/// Hashes whole messages, and gives `each` the index and the digest of each in turn.
pub(super) fn digest_many(
    exact: Exact,
    kernels: Kernels,
    messages: &[&[u8]],
    mut each: impl FnMut(usize, &[u8]),
) {
    if let Some(chain) = LaneHasher::new(exact, kernels) {
        return chain.digest_many(messages, each);
    }
    for (index, message) in messages.iter().enumerate() {
        let mut hasher = ExactHasher::new(exact, kernels);
        hasher.update(message);
        each(index, &hasher.finish());
    }
}

//! The exact digests, each by the code that suits it.

use sha2::digest::DynDigest;

use super::blake3_tree::Tree;
use super::chain::{self, Chain};
use super::single::Single;
use super::{Digest, Kernels};
use crate::core::record::Exact;

pub(super) enum ExactHasher {
    Chain(Chain),
    Single(Box<dyn Single>),
    Blake3(Box<Tree>),
    Crate(Box<dyn DynDigest + Send>),
}

impl ExactHasher {
    pub fn new(exact: Exact, kernels: Kernels) -> Self {
        if let Some(chain) = Chain::new(exact, kernels) {
            return Self::Chain(chain);
        }
        if let Some((start, _)) = kernels.single(exact) {
            return Self::Single(start());
        }
        Self::Crate(match exact {
            Exact::Blake3 => return Self::Blake3(Box::default()),
            Exact::Md5 => Box::<md5::Md5>::default(),
            Exact::Sha1 => Box::<sha1::Sha1>::default(),
            Exact::Sha224 => Box::<sha2::Sha224>::default(),
            Exact::Sha256 => Box::<sha2::Sha256>::default(),
            Exact::Sha384 => Box::<sha2::Sha384>::default(),
            Exact::Sha512 => Box::<sha2::Sha512>::default(),
            Exact::Tiger => Box::<tiger::Tiger>::default(),
            Exact::Whirlpool => Box::<whirlpool::Whirlpool>::default(),
            Exact::Sha3_224 => Box::<sha3::Sha3_224>::default(),
            Exact::Sha3_256 => Box::<sha3::Sha3_256>::default(),
            Exact::Sha3_384 => Box::<sha3::Sha3_384>::default(),
            Exact::Sha3_512 => Box::<sha3::Sha3_512>::default(),
            Exact::Ripemd160 => Box::<ripemd::Ripemd160>::default(),
        })
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Chain(chain) => chain.update(bytes),
            Self::Single(single) => single.update(bytes),
            Self::Blake3(tree) => tree.update(bytes),
            Self::Crate(state) => state.update(bytes),
        }
    }

    pub fn finish(self) -> Digest {
        match self {
            Self::Chain(chain) => chain.finish(),
            Self::Single(single) => single.finish(),
            Self::Blake3(tree) => Digest::from_slice(tree.finish().as_bytes()),
            Self::Crate(state) => Digest::from_slice(&state.finalize()),
        }
    }
}

/// Updates each hasher with its bytes.
pub(super) fn update_many<'a>(streams: impl Iterator<Item = (&'a mut ExactHasher, &'a [u8])>) {
    chain::update_many(streams.filter_map(|(hasher, bytes)| match hasher {
        ExactHasher::Chain(chain) => Some((chain, bytes)),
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
    if let Some(chain) = Chain::new(exact, kernels) {
        return chain.digest_many(messages, each);
    }
    for (index, message) in messages.iter().enumerate() {
        let mut hasher = ExactHasher::new(exact, kernels);
        hasher.update(message);
        each(index, &hasher.finish());
    }
}

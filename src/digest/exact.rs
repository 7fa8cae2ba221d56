//! The exact digests, each by the code that suits it.

use super::blake3_tree::Blake3Tree;
use super::chain::{self, LaneHasher};
use super::stream::StreamHasher;
use super::{DigestBytes, Kernels, checksums};
use crate::core::record::{Exact, exact_digests};

#[allow(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub enum ExactHasher {
    Lanes(LaneHasher),
    Single(Box<dyn StreamHasher>),
    Blake3(Box<Blake3Tree>),
}

impl ExactHasher {
    pub fn new(exact: Exact, kernels: Kernels) -> Self {
        macro_rules! choose {
            ($($variant:ident, $_name:literal, $_length:literal, $hasher:expr;)*) => {
                match exact { $(Exact::$variant => ($hasher)(exact, kernels)),* }
            };
        }
        exact_digests!(choose)
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Lanes(hasher) => hasher.update(bytes),
            Self::Single(single) => single.update(bytes),
            Self::Blake3(tree) => tree.update(bytes),
        }
    }

    pub fn finish(self) -> DigestBytes {
        match self {
            Self::Lanes(hasher) => hasher.finish(),
            Self::Single(single) => single.finish(),
            Self::Blake3(tree) => DigestBytes::from_slice(tree.finish().as_bytes()),
        }
    }
}

fn in_lanes(exact: Exact, kernels: Kernels) -> ExactHasher {
    ExactHasher::Lanes(LaneHasher::new(exact, kernels).expect("it has a compression function"))
}

/// Our own code for one stream where this CPU can run it, or else the crate's.
fn one_stream<H: StreamHasher + Default + 'static>(exact: Exact, kernels: Kernels) -> ExactHasher {
    kernels
        .single(exact)
        .map_or_else(|| boxed(H::default()), |(start, _)| ExactHasher::Single(start()))
}

fn boxed(hasher: impl StreamHasher + 'static) -> ExactHasher {
    ExactHasher::Single(Box::new(hasher))
}

/// Updates each hasher with its bytes.
pub(super) fn update_many<'a>(streams: impl Iterator<Item = (&'a mut ExactHasher, &'a [u8])>) {
    chain::update_many(streams.filter_map(|(hasher, bytes)| match hasher {
        ExactHasher::Lanes(hasher) => Some((hasher, bytes)),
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
    if let Some(hasher) = LaneHasher::new(exact, kernels) {
        return hasher.digest_many(messages, each);
    }
    for (index, message) in messages.iter().enumerate() {
        let mut hasher = ExactHasher::new(exact, kernels);
        hasher.update(message);
        each(index, &hasher.finish());
    }
}

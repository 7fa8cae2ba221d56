//! Many streams at once, one to a lane.

use super::hasher::HasherState;
use super::{Hasher, Kernels, blkhash, exact};
use crate::core::record::{Algorithm, Digests};

/// Updates each hasher with its bytes. All must have the same algorithm and kernels; there may be
/// any number, with any lengths.
pub fn update_many(streams: &mut [(&mut Hasher, &[u8])]) {
    let mut block_streams = Vec::new();
    exact::update_many(streams.iter_mut().filter_map(|(hasher, bytes)| {
        match &mut hasher.0 {
            HasherState::Exact(hasher) => return Some((hasher, *bytes)),
            HasherState::Blk(hasher) => block_streams.push((&mut **hasher, *bytes)),
            HasherState::Similarity(hasher) => hasher.update(bytes),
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

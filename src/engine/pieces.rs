//! Hashes bytes with every algorithm of a plan, as a whole or cut into pieces.

use super::input::Plan;
use crate::core::record::{Algorithm, Digests, Record};
use crate::digest::{Hasher, Kernels, digest_many};

/// The most pieces digested, or reported, in one go.
pub const PIECES_AT_ONCE: usize = 1024;

/// One hasher for each algorithm, in column order.
pub fn new_hashers(algorithms: &[Algorithm], kernels: Kernels) -> Vec<Hasher> {
    algorithms.iter().map(|&algorithm| Hasher::new(algorithm, kernels)).collect()
}

pub fn digests_of(hashers: impl IntoIterator<Item = Hasher>) -> Digests {
    let mut digests = Digests::default();
    hashers.into_iter().for_each(|hasher| hasher.finish_into(&mut digests));
    digests
}

/// Every algorithm's digest of every message, through the lanes.
pub fn digest_all(algorithms: &[Algorithm], kernels: Kernels, messages: &[&[u8]]) -> Vec<Digests> {
    let mut rows = vec![Digests::default(); messages.len()];
    for &algorithm in algorithms {
        digest_many(algorithm, kernels, messages, &mut rows);
    }
    rows
}

/// Hashes an input piece by piece.
pub struct PieceHasher {
    algorithms: Vec<Algorithm>,
    kernels: Kernels,
    piece_size: u64,
    /// Where the open piece begins, and how much of it has been seen.
    offset: u64,
    filled: u64,
    /// The open piece's hashers.
    pub hashers: Vec<Hasher>,
}

impl PieceHasher {
    pub fn new(plan: &Plan, kernels: Kernels) -> Option<Self> {
        let (piece_size, algorithms) = (plan.piece_size?, plan.algorithms.to_vec());
        let hashers = new_hashers(&algorithms, kernels);
        Some(Self { algorithms, kernels, piece_size, offset: 0, filled: 0, hashers })
    }

    /// How many bytes the open piece still takes.
    pub fn room(&self) -> u64 {
        self.piece_size - self.filled
    }

    /// Notes that `hashers` were given `length` bytes, and returns the piece if that completed it.
    pub fn advance(&mut self, length: u64) -> Option<Record> {
        self.filled += length;
        (self.filled == self.piece_size).then(|| self.close())
    }

    fn close(&mut self) -> Record {
        let (offset, size) = (self.offset, std::mem::take(&mut self.filled));
        self.offset += size;
        let next = new_hashers(&self.algorithms, self.kernels);
        Record { offset, size, digests: digests_of(std::mem::replace(&mut self.hashers, next)) }
    }

    /// Takes the input's next bytes, and gives `emit` the pieces that they complete.
    pub fn update(&mut self, mut bytes: &[u8], mut emit: impl FnMut(Vec<Record>)) {
        while !bytes.is_empty() {
            let whole_pieces = bytes.len() as u64 / self.piece_size;
            if self.filled == 0 && whole_pieces > 1 {
                let length = whole_pieces.min(PIECES_AT_ONCE as u64) * self.piece_size;
                let (run, rest) = bytes.split_at(length as usize);
                emit(digest_pieces(
                    &self.algorithms,
                    self.kernels,
                    self.offset,
                    self.piece_size,
                    run,
                ));
                self.offset += length;
                bytes = rest;
            } else {
                let (part, rest) = bytes.split_at(self.room().min(bytes.len() as u64) as usize);
                self.hashers.iter_mut().for_each(|hasher| hasher.update(part));
                if let Some(piece) = self.advance(part.len() as u64) {
                    emit(vec![piece]);
                }
                bytes = rest;
            }
        }
    }

    /// Notes that the input's next pieces were digested elsewhere. No piece may be open.
    pub fn skip(&mut self, length: u64) {
        self.offset += length;
    }

    /// The last piece, unless the input ended with a full one.
    pub fn finish(mut self) -> Option<Record> {
        (self.filled > 0 || self.offset == 0).then(|| self.close())
    }
}

/// The pieces of `bytes`, which stand at `offset` in their input.
pub fn digest_pieces(
    algorithms: &[Algorithm],
    kernels: Kernels,
    offset: u64,
    size: u64,
    bytes: &[u8],
) -> Vec<Record> {
    let pieces: Vec<_> = bytes.chunks(usize::try_from(size).unwrap_or(usize::MAX)).collect();
    let rows = digest_all(algorithms, kernels, &pieces);
    (rows.into_iter().zip(pieces).zip(0..))
        .map(|((digests, piece), index)| Record {
            offset: offset + index * size,
            size: piece.len() as u64,
            digests,
        })
        .collect()
}

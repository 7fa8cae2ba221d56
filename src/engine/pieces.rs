//! Hashes bytes with every algorithm of a plan, as a whole or cut into pieces.

use itertools::izip;

use super::context::RunContext;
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
    piece_size: u64,
    /// Where the open piece begins, and how much of it has been seen.
    offset: u64,
    filled: u64,
    /// The open piece's hashers.
    pub hashers: Vec<Hasher>,
}

impl PieceHasher {
    pub fn new(context: &RunContext) -> Option<Self> {
        let piece_size = context.plan.piece_size?;
        let hashers = new_hashers(&context.plan.algorithms, context.settings.kernels);
        Some(Self { piece_size, offset: 0, filled: 0, hashers })
    }

    /// How many bytes the open piece still takes.
    pub fn room(&self) -> u64 {
        self.piece_size - self.filled
    }

    /// Notes that `hashers` were given `length` bytes, and returns the piece if that completed it.
    pub fn advance(&mut self, context: &RunContext, length: u64) -> Option<Record> {
        self.filled += length;
        if self.filled < self.piece_size {
            return None;
        }
        let next = Self { offset: self.offset + self.filled, ..Self::new(context)? };
        std::mem::replace(self, next).finish()
    }

    /// Takes the input's next bytes, and gives `emit` the pieces that they complete.
    pub fn update(&mut self, context: &RunContext, mut bytes: &[u8], emit: impl Fn(Vec<Record>)) {
        while !bytes.is_empty() {
            let whole_pieces = bytes.len() as u64 / self.piece_size;
            let part;
            if self.filled == 0 && whole_pieces > 1 {
                let length = whole_pieces.min(PIECES_AT_ONCE as u64) * self.piece_size;
                (part, bytes) = bytes.split_at(length as usize);
                emit(digest_pieces(context, self.offset, self.piece_size, part));
                self.skip(length);
            } else {
                (part, bytes) = bytes.split_at(self.room().min(bytes.len() as u64) as usize);
                self.hashers.iter_mut().for_each(|hasher| hasher.update(part));
                if let Some(piece) = self.advance(context, part.len() as u64) {
                    emit(vec![piece]);
                }
            }
        }
    }

    /// Notes that the input's next pieces were digested elsewhere. No piece may be open.
    pub fn skip(&mut self, length: u64) {
        self.offset += length;
    }

    /// The open piece, unless it is empty and follows a full one.
    pub fn finish(self) -> Option<Record> {
        let Self { offset, filled: size, hashers, .. } = self;
        (size > 0 || offset == 0).then(|| Record { offset, size, digests: digests_of(hashers) })
    }
}

/// The pieces of `bytes`, which stand at `offset` in their input.
pub fn digest_pieces(context: &RunContext, offset: u64, size: u64, bytes: &[u8]) -> Vec<Record> {
    let pieces: Vec<_> = bytes.chunks(usize::try_from(size).unwrap_or(usize::MAX)).collect();
    records_of(context, &pieces, |index| offset + index * size)
}

/// The record of each input's first `size` bytes.
pub fn digest_starts(context: &RunContext, size: u64, inputs: &[&[u8]]) -> Vec<Record> {
    let starts = inputs.iter().map(|input| &input[..size.min(input.len() as u64) as usize]);
    records_of(context, &starts.collect::<Vec<_>>(), |_| 0)
}

fn records_of(context: &RunContext, parts: &[&[u8]], offset: impl Fn(u64) -> u64) -> Vec<Record> {
    let rows = digest_all(&context.plan.algorithms, context.settings.kernels, parts);
    izip!((0..).map(offset), parts, rows)
        .map(|(offset, part, digests)| Record { offset, size: part.len() as u64, digests })
        .collect()
}

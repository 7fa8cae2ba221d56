//! The types that every layer shares: algorithms, digests and records.

mod algorithm;
mod digests;
mod exact;
mod size;

pub use algorithm::{Algorithm, Algorithms, Blk, Exact, Similarity};
pub use digests::{Digests, unpack};
pub(crate) use exact::exact_digests;
pub use size::{parse_size, size_with_unit};

/// The digests of one run of bytes: a whole input, or a piece of one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// Where the bytes begin in their input.
    pub offset: u64,
    /// How many bytes were read.
    pub size: u64,
    /// One digest for each of the run's [`Algorithms`], in their order.
    pub digests: Digests,
}

impl Record {
    /// Its digest by `algorithm`, if it has one. `columns` are the run's algorithms.
    pub fn digest(&self, columns: &Algorithms, algorithm: Algorithm) -> Option<&[u8]> {
        self.digests.get(columns.column(algorithm)?)
    }
}

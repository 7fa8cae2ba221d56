//! How fast one core hashes bytes that are already in its cache.

use std::hint::black_box;
use std::time::{Duration, Instant};

use super::noise;
use crate::core::record::{Algorithm, Algorithms, Blk, Digests, Exact, Similarity};
use crate::digest::{Hasher, Kernels, update_many};

/// Each figure is the best of the runs that fit in this time.
const TIME_PER_FIGURE: Duration = Duration::from_millis(80);

/// In bytes a second, on one core.
pub struct Speed {
    pub one_file: f64,
    pub many_files: f64,
}

impl Speed {
    pub fn measure(algorithm: Algorithm, kernels: Kernels) -> Self {
        let lanes = kernels.lanes(algorithm);
        let length = match algorithm {
            // One file fills the lanes with its blocks.
            Algorithm::Blk(blk) => (blk.block_size as usize).saturating_mul(lanes),
            _ => 0,
        };
        let bytes = noise(length.clamp(256 << 10, 16 << 20));
        let one_file = best_rate(bytes.len(), || {
            let mut hasher = Hasher::new(algorithm, kernels);
            hasher.update(&bytes);
            hasher.finish_into(black_box(&mut Digests::default()));
        });
        if lanes == 1 {
            return Self { one_file, many_files: one_file };
        }
        let streams = Streams::new(lanes);
        let many_files = best_rate(streams.bytes(), || drop(streams.hash(algorithm, kernels)));
        Self { one_file, many_files }
    }
}

/// What `bench` measures unless told otherwise.
pub fn every_algorithm() -> Algorithms {
    let (inner, outer, block_size) = (Exact::Sha256, Exact::Sha256, Blk::DEFAULT_BLOCK_SIZE);
    let mut algorithms: Algorithms = Exact::ALL.iter().copied().collect();
    algorithms.insert(Algorithm::Blk(Blk { inner, outer, block_size }));
    algorithms.extend(Similarity::ALL);
    algorithms
}

fn best_rate(bytes: usize, mut run: impl FnMut()) -> f64 {
    let (began, mut best) = (Instant::now(), Duration::MAX);
    while best == Duration::MAX || began.elapsed() < TIME_PER_FIGURE {
        let started = Instant::now();
        run();
        best = best.min(started.elapsed());
    }
    bytes as f64 / best.as_secs_f64()
}

/// One read for each of several files, laid out as a worker holds them.
pub struct Streams(Vec<u8>);

impl Streams {
    const READ: usize = 16 << 10;
    /// Reads a whole number of pages apart would compete for one set of the L1 cache.
    const STRIDE: usize = Self::READ + 320;

    pub fn new(count: usize) -> Self {
        Self(noise(count * Self::STRIDE + 63))
    }

    fn reads(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let aligned = &self.0[self.0.as_ptr().addr().wrapping_neg() % 64..];
        aligned.chunks_exact(Self::STRIDE).map(|slot| &slot[..Self::READ])
    }

    pub fn bytes(&self) -> usize {
        self.reads().len() * Self::READ
    }

    pub fn hash(&self, algorithm: Algorithm, kernels: Kernels) -> Vec<Hasher> {
        let mut hashers: Vec<_> = self.reads().map(|_| Hasher::new(algorithm, kernels)).collect();
        update_many(&mut hashers.iter_mut().zip(self.reads()).collect::<Vec<_>>());
        black_box(hashers)
    }
}

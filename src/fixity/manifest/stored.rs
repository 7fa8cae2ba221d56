//! Observations from a state file or checkpoint, held by path.

use super::frames::Observation;
use crate::core::record::Algorithms;
use crate::fixity::verdict::{Baseline, PackedDigests, PathTable, Stamp};

/// What earlier runs read.
#[derive(Default)]
pub struct StoredState {
    /// Each row's detail has the index of its algorithms.
    files: PathTable<(Baseline, u32)>,
    algorithms: Vec<Algorithms>,
}

impl StoredState {
    pub fn add(&mut self, observation: &Observation) {
        let Observation { path, baseline, digests } = *observation;
        if self.algorithms.last() != Some(digests.algorithms) {
            self.algorithms.push(digests.algorithms.clone());
        }
        self.files.push(path, digests.packed, (baseline, self.algorithms.len() as u32 - 1));
    }

    /// Call this between the last [`add`](Self::add) and the first lookup.
    pub fn sort(&mut self) {
        self.files.sort();
    }

    pub fn len(&self) -> usize {
        self.files.len()
    }

    /// The latest observation of a path, if it still holds and has all of `needed`.
    pub fn find(&self, path: &[u8], now: Stamp, needed: &Algorithms) -> Option<usize> {
        self.files.find(path).filter(|&index| {
            let Observation { baseline, digests, .. } = self.get(index);
            baseline.spares_reading(now)
                && needed.iter().all(|one| digests.algorithms.contains(one))
        })
    }

    /// Every observation of a path, oldest first.
    pub fn history(&self, path: &[u8]) -> impl Iterator<Item = Observation<'_>> {
        let end = self.files.find(path).map_or(0, |last| last + 1);
        let count = (0..end).rev().take_while(|&index| self.files.path(index) == path).count();
        (end - count..end).map(|index| self.get(index))
    }

    pub fn iter(&self) -> impl Iterator<Item = Observation<'_>> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn get(&self, index: usize) -> Observation<'_> {
        let (baseline, algorithms) = *self.files.detail(index);
        let algorithms = &self.algorithms[algorithms as usize];
        let digests = PackedDigests { algorithms, packed: self.files.body(index) };
        Observation { path: self.files.path(index), baseline, digests }
    }
}

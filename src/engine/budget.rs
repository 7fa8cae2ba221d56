//! Shares out descriptors and buffer memory. A shortage makes the run slower, and never fails a file.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::input::Plan;
use super::settings::Settings;
use crate::core::record::Algorithm;
use crate::sys::{self, FileRing};

const PAGE: usize = 4 << 10;
/// The least that a worker can do with: a page each for a lane, a batch and two segments.
const WORKER_MEMORY: usize = 4 * PAGE;
/// A worker's own: a directory, a small file, its first lane and one segmented input.
const WORKER_DESCRIPTORS: usize = 4;
/// Left for the walker and for whatever the consumer opens.
const CALLER_DESCRIPTORS: usize = 6;
/// For readers and the files that they hold open, and for images with several files each.
const EXTRA_DESCRIPTORS: usize = 512;
const BATCH_SIZE: usize = 1 << 20;
const SEGMENT_SIZE: usize = 512 << 10;
const LARGEST_SEGMENT: usize = 4 << 20;

/// Enough for 500 files at once.
const MOST_DIRECT_MEMORY: usize = 256 << 20;

#[derive(Debug)]
pub struct Budget {
    pub threads: usize,
    /// The most inputs that one worker advances together.
    pub lanes: usize,
    pub read_size: usize,
    /// The buffer in which a worker gathers small files.
    pub batch_size: usize,
    /// Segmented inputs and readers share `segments` buffers of this size, a power of two.
    pub segment_size: usize,
    pub segments: usize,
    /// The bytes into which files that bypass the page cache are read ahead.
    pub direct_memory: usize,
    pub descriptors: DescriptorPool,
}

impl Budget {
    pub fn new(settings: &Settings, plan: &Plan, threads: usize) -> Self {
        let kernel_lanes = |&algorithm| settings.kernels.lanes(algorithm);
        let widest = plan.algorithms.iter().map(kernel_lanes).max().unwrap_or(1);
        let memory =
            usize::try_from(settings.memory_for(threads)).unwrap_or(usize::MAX).max(WORKER_MEMORY);

        let wanted =
            threads * (WORKER_DESCRIPTORS + widest + FileRing::CAPACITY) + EXTRA_DESCRIPTORS;
        let available = sys::spare_descriptors(wanted).saturating_sub(CALLER_DESCRIPTORS);
        let threads =
            threads.min(available / WORKER_DESCRIPTORS).min(memory / WORKER_MEMORY).max(1);
        let spare = available.saturating_sub(threads * WORKER_DESCRIPTORS);

        // Up to a quarter each for lanes and batches, a third for segments, and the rest for direct reads.
        let share = memory / 4 / threads;
        // With only one lane, a longer read still stays in the CPU's cache.
        let read_size = settings.read_size.saturating_mul(if widest == 1 { 4 } else { 1 });
        let read_size = read_size.min(share / widest).max(PAGE) / PAGE * PAGE;
        let segment_size = 1 << preferred_segment_size(settings, plan).min(share).ilog2();
        let batch_size = usize::try_from(settings.parallel_threshold).unwrap_or(usize::MAX);
        let (lanes, batch_size) =
            (widest.min(share / read_size), batch_size.max(BATCH_SIZE).min(share));
        let segments = (memory / 3 / segment_size).max(2);
        let used = threads * (lanes * read_size + batch_size) + segments * segment_size;
        Self {
            threads,
            lanes,
            read_size,
            batch_size,
            segment_size,
            segments,
            direct_memory: (memory - used).min(MOST_DIRECT_MEMORY),
            descriptors: DescriptorPool(Arc::new(spare.into())),
        }
    }

    /// The most descriptors that the run may hold.
    pub fn most_descriptors(&self) -> usize {
        self.descriptors.0.load(Relaxed) + self.threads * WORKER_DESCRIPTORS
    }
}

/// Large enough to give every lane a blkhash block, where that is within reason.
fn preferred_segment_size(settings: &Settings, plan: &Plan) -> usize {
    let needed = |algorithm: &Algorithm| match algorithm {
        Algorithm::Blk(blk) => {
            (blk.block_size as usize).saturating_mul(settings.kernels.lanes(blk.inner.into()))
        }
        _ => 0,
    };
    plan.algorithms.iter().map(needed).max().unwrap_or(0).clamp(SEGMENT_SIZE, LARGEST_SEGMENT)
}

/// The spare descriptors that lanes and readers compete for.
#[derive(Debug)]
pub struct DescriptorPool(Arc<AtomicUsize>);

impl DescriptorPool {
    pub fn take(&self, count: usize) -> Option<DescriptorPermit> {
        self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(count)).ok()?;
        Some(DescriptorPermit { from: self.0.clone(), count })
    }
}

/// The right to hold some descriptors, given back when it is dropped.
pub struct DescriptorPermit {
    from: Arc<AtomicUsize>,
    count: usize,
}

impl DescriptorPermit {
    pub fn joined(mut self, other: Option<Self>) -> Self {
        self.count += other.map_or(0, |mut other| std::mem::take(&mut other.count));
        self
    }
}

impl Drop for DescriptorPermit {
    fn drop(&mut self) {
        self.from.fetch_add(self.count, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_stay_within_the_memory_cap() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let settings = Settings {
                threads: Some(rng.usize(0..200)),
                memory: Some(rng.u64(..1 << 32) >> rng.u32(..32)),
                parallel_threshold: rng.u64(..) >> rng.u32(..64),
                read_size: rng.usize(..1 << 20),
                ..Settings::default()
            };
            let algorithms = rng.choice(["md5,sha256", "tiger", "blk-md5@1g"]).unwrap();
            let plan = Plan::whole(algorithms.parse().unwrap());
            let budget = Budget::new(&settings, &plan, settings.threads());
            let workers = budget.threads * (budget.lanes * budget.read_size + budget.batch_size);
            let used = workers + budget.segments * budget.segment_size + budget.direct_memory;
            let cap = (settings.memory.unwrap() as usize).max(WORKER_MEMORY);
            assert!(used <= cap, "{settings:?} {budget:?}");
            assert!(budget.lanes >= 1 && budget.segments >= 2 && budget.segment_size >= PAGE);
        }
    }
}

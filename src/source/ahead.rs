//! Read-ahead for a file that several threads read at once, each a little way from the others.
//!
//! The system takes such reads for random ones, and a disk would seek between them. Asking for the
//! bytes in order, before anyone wants them, turns them back into one sweep.

use std::fs::File;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use crate::sys;

/// Half of this is asked for at a time, so two files on one disk take long turns.
const LONGEST_LEAD: u64 = 32 << 20;
/// A read this far beyond what was asked for, or this far behind, starts a new run.
const LONGEST_GAP: u64 = 8 << 20;
const LONGEST_LAG: u64 = 256 << 20;
/// Shorter reads look something up in a table, and say nothing of where the data is read.
const SHORTEST_READ: u64 = 1 << 10;

#[derive(Default)]
pub struct ReadAhead {
    run: Mutex<PrefetchedRange>,
    /// Reads that end a little before this need nothing more, and so take no lock.
    provided_to: AtomicU64,
}

impl ReadAhead {
    /// Call before reading `range`.
    pub fn announce(&self, file: &File, range: Range<u64>) {
        let provided_to = self.provided_to.load(Relaxed);
        let is_provided = range.end <= provided_to && provided_to - range.start < LONGEST_LAG / 2;
        if !is_provided && range.end - range.start >= SHORTEST_READ {
            // Holding the lock keeps the requests in order.
            let mut run = self.run.lock().unwrap_or_else(PoisonError::into_inner);
            sys::prefetch(file, run.extend(range));
            let Range { start, end } = run.0;
            self.provided_to.store(end - (end - start).min(LONGEST_LEAD) / 2, Relaxed);
        }
    }
}

/// The stretch of the file that is being read from start to end, as far as it has been asked for.
#[derive(Default)]
struct PrefetchedRange(Range<u64>);

impl PrefetchedRange {
    /// What to ask for, given a read. The lead grows with the run, so scattered reads waste little.
    fn extend(&mut self, read: Range<u64>) -> Range<u64> {
        let Range { start, end: asked } = self.0;
        if !(asked.saturating_sub(LONGEST_LAG)..=asked + LONGEST_GAP).contains(&read.start) {
            self.0 = read;
            return 0..0;
        }
        let lead = read.end.saturating_sub(start).min(LONGEST_LEAD);
        if asked < read.end + lead / 2 {
            self.0.end = read.end + lead;
        }
        asked..self.0.end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHUNK: u64 = 32 << 10;

    #[test]
    fn interleaved_reads_are_asked_for_once_in_order_and_in_time() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut offsets: Vec<u64> = (0..20_000).map(|chunk| chunk * CHUNK).collect();
        offsets.chunks_mut(200).for_each(|neighbours| rng.shuffle(neighbours));
        let (mut run, mut asked, mut requests) = (PrefetchedRange::default(), 0, 0);
        for offset in offsets {
            let request = run.extend(offset..offset + CHUNK);
            assert_eq!(request.start, asked);
            (asked, requests) = (request.end, requests + u64::from(!request.is_empty()));
            assert!(asked >= offset + CHUNK);
        }
        assert!(asked <= 20_000 * CHUNK + LONGEST_LEAD && requests < 60, "{asked} {requests}");
    }

    #[test]
    fn scattered_reads_ask_for_nothing() {
        let mut run = PrefetchedRange::default();
        for gibibytes in [7, 2, 9, 1, 5] {
            assert!(run.extend(gibibytes << 30..(gibibytes << 30) + CHUNK).is_empty());
        }
    }
}

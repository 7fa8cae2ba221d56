//! Counters that a run keeps and anyone may watch.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::core::record::Algorithms;

/// A number that several threads add to.
#[derive(Debug, Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// Time that several threads add to.
#[derive(Debug, Default)]
pub struct Stopwatch(Counter);

impl Stopwatch {
    /// Counts until the result is dropped.
    pub fn start(&self) -> RunningStopwatch<'_> {
        RunningStopwatch(self, Instant::now())
    }

    pub fn add(&self, time: Duration) {
        self.0.add(time.as_nanos() as u64);
    }

    #[cfg(feature = "cli")]
    pub fn total(&self) -> Duration {
        Duration::from_nanos(self.0.get())
    }
}

pub struct RunningStopwatch<'a>(&'a Stopwatch, Instant);

impl Drop for RunningStopwatch<'_> {
    fn drop(&mut self) {
        self.0.add(self.1.elapsed());
    }
}

/// Feeds the progress bar and `--stats`.
#[derive(Debug, Default)]
pub struct Meter {
    /// Inputs admitted to be read.
    pub files_found: Counter,
    /// Inputs whose size has been learnt, and the sum of those sizes.
    pub files_sized: Counter,
    pub bytes_found: Counter,
    /// Whether the latest run has all of its inputs, and whether its job will draw more for another.
    pub all_found: AtomicBool,
    pub has_more_runs: AtomicBool,
    pub files_done: Counter,
    pub bytes_done: Counter,
    /// What the runs computed.
    pub algorithms: Mutex<Algorithms>,
    /// The bytes to be read from files that were not in the page cache.
    pub bytes_cold: Counter,
    /// The most threads of each sort that a run has started.
    pub workers: AtomicU64,
    pub readers: AtomicU64,
    /// Time spent, summed over the threads.
    pub reading: Stopwatch,
    pub hashing: Stopwatch,
    /// Workers with nothing to hash, and readers with nowhere to put what they would read.
    pub workers_waiting: Stopwatch,
    pub readers_waiting: Stopwatch,
}

//! What a caller sets up before a run.

use std::sync::{Arc, OnceLock};

use super::cancel::Cancel;
use super::meter::Meter;
use crate::digest::Kernels;
use crate::source::ReadOptions;

/// Settings to run with, and the counters of all runs made with them.
#[derive(Clone, Debug, Default)]
pub struct Engine {
    pub settings: Settings,
    pub meter: Arc<Meter>,
    cancel: Cancel,
    /// One decoder feeds all the workers, so they must not take its core.
    pub(super) follows_a_decoder: bool,
}

impl Engine {
    pub fn new(settings: Settings) -> Self {
        Self { settings, meter: Arc::default(), cancel: Cancel::new(), follows_a_decoder: false }
    }

    /// Makes every run stop once `cancel` is cancelled.
    pub fn with_cancel(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    pub(super) fn behind_a_decoder(&self) -> Self {
        Self { follows_a_decoder: true, ..self.clone() }
    }

    /// The same engine and counters, for runs that must read the medium.
    pub fn uncached(&self) -> Self {
        Self { settings: Settings { uncached: true, ..self.settings.clone() }, ..self.clone() }
    }

    pub fn cancel(&self) -> &Cancel {
        &self.cancel
    }
}

/// How a run reads and hashes. None of it changes the digest of a sound file.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Hashing threads. `None` is one for each core, and hashdeep's `-j0` means one.
    pub threads: Option<usize>,
    /// Reader threads for each device, where 0 lets workers read. `None` watches the device and decides.
    pub readers: Option<usize>,
    /// Take every disk for one that seeks, and every file for one that is not cached.
    pub disks_seek: bool,
    /// The cap on buffered file data, in bytes. `None` is enough for full speed.
    pub memory: Option<u64>,
    /// Files smaller than this are read whole and hashed in batches.
    pub parallel_threshold: u64,
    /// How much each lane reads at a time.
    pub read_size: usize,
    /// Map files instead of reading them (`-Fm`).
    pub map_files: bool,
    /// Read the medium and not the page cache, or fail the input with the reason.
    pub uncached: bool,
    /// Take only a new size, and not a new time, to show that a file changed while it was read.
    pub unstable_times: bool,
    pub kernels: Kernels,
}

impl Settings {
    const MOST_THREADS: usize = 1024;

    /// How many threads hash. Counting the cores takes twenty system calls, so it waits until asked.
    pub fn threads(&self) -> usize {
        static CORES: OnceLock<usize> = OnceLock::new();
        let count = || std::thread::available_parallelism().map_or(1, usize::from);
        self.threads.unwrap_or_else(|| *CORES.get_or_init(count)).clamp(1, Self::MOST_THREADS)
    }

    /// Whether files go to the readers without being asked whether they are cached.
    pub(super) fn skips_cache_check(&self) -> bool {
        (self.uncached || self.disks_seek) && self.readers != Some(0)
    }

    /// How to read a file, apart from what depends on the file or the plan.
    pub fn read_options(&self) -> ReadOptions {
        let Self { map_files: map, uncached, unstable_times, .. } = *self;
        ReadOptions { map, uncached, unstable_times, ..ReadOptions::default() }
    }

    /// The memory cap for this many threads.
    pub fn memory_for(&self, threads: usize) -> u64 {
        self.memory.unwrap_or((threads as u64 * (6 << 20)).max(48 << 20))
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            threads: None,
            readers: None,
            disks_seek: false,
            memory: None,
            parallel_threshold: 64 << 10,
            read_size: 64 << 10,
            map_files: false,
            uncached: false,
            unstable_times: false,
            kernels: Kernels::detect(),
        }
    }
}

//! The options that every hashing command shares. None changes the digest of a sound file.

mod stats;

use std::time::Instant;

use super::console::warn;
use super::progress::{self, ProgressFlag};
use crate::core::error::Result;
use crate::core::record::parse_size;
use crate::core::text::screen;
use crate::engine::{Engine, Settings};
use crate::source::ReadOptions;
use crate::tuning::saved;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Speed")]
pub struct Tuning {
    /// Hashing threads [default: one for each core]
    #[arg(short = 'j', long, value_name = "N", overrides_with = "threads")]
    threads: Option<usize>,

    /// Reader threads for each device; 0 lets workers read [default: suits the device]
    #[arg(long, value_name = "N", hide_short_help = true, overrides_with = "readers")]
    readers: Option<usize>,

    /// Read one file at a time from each disk, in their order on it [default: if the disk is found to seek]
    #[arg(long, hide_short_help = true, overrides_with = "seeking_disk")]
    seeking_disk: bool,

    /// Cap on buffered file data [default: grows with -j]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, hide_short_help = true, overrides_with = "memory")]
    memory: Option<u64>,

    /// Files smaller than this are read whole, in batches [default: 64k, or as calibrated]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, hide_short_help = true, overrides_with = "parallel_threshold")]
    parallel_threshold: Option<u64>,

    /// Read the disk itself, and not the system's cache
    #[arg(long, overrides_with = "uncached")]
    pub uncached: bool,

    /// The file system always gives the present time: only a new size shows that a file changed while it was read
    #[arg(long, hide_short_help = true, overrides_with = "unstable_times")]
    unstable_times: bool,

    /// Report files, bytes, rates, kernels and waiting on stderr
    #[arg(long, hide_short_help = true, overrides_with = "stats")]
    stats: bool,

    /// Set by `-Fm`.
    #[arg(skip)]
    pub map_files: bool,

    #[command(flatten)]
    progress: ProgressFlag,
}

impl Tuning {
    /// For the files of images and archives, which a walk opens outside the engine.
    pub fn read_options(&self) -> ReadOptions {
        let Self { uncached, unstable_times, .. } = *self;
        ReadOptions { uncached, unstable_times, ..ReadOptions::default() }
    }

    /// Runs `job` with an engine tuned as asked, a progress bar while it works and `--stats` after it.
    pub fn with_engine<R>(&self, job: impl FnOnce(&Engine) -> Result<R>) -> Result<R> {
        let (saved, origin) = saved::in_effect(warn)?;
        let Self { threads, readers, memory, map_files, uncached, unstable_times, .. } = *self;
        let parallel_threshold = self.parallel_threshold.unwrap_or(saved.parallel_threshold);
        let engine = Engine::new(Settings {
            threads,
            readers,
            disks_seek: self.seeking_disk,
            memory,
            parallel_threshold,
            map_files,
            uncached,
            unstable_times,
            ..saved
        });
        let started = Instant::now();
        let result = progress::with_meter(self.progress.is_set, &engine.meter, || job(&engine));
        if self.stats {
            screen::tell(stats::report(&engine, &origin, started.elapsed()).as_bytes());
        }
        result
    }
}

//! The options that every hashing command shares. They change speed, never output.

mod stats;

use std::time::Instant;

use super::console::warn;
use super::progress;
use crate::core::error::Result;
use crate::core::record::parse_size;
use crate::core::text::screen;
use crate::engine::{Engine, Settings};
use crate::tuning::saved;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Speed")]
pub struct Tuning {
    /// Hashing threads [default: one for each core]
    #[arg(short = 'j', value_name = "N", overrides_with = "threads")]
    threads: Option<usize>,

    /// Reader threads for each device; 0 lets workers read [default: suits the device]
    #[arg(long, value_name = "N", hide_short_help = true, overrides_with = "readers")]
    readers: Option<usize>,

    /// Cap on buffered file data [default: grows with -j]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, hide_short_help = true, overrides_with = "memory")]
    memory: Option<u64>,

    /// Files smaller than this are read whole, in batches [default: 64k, or as calibrated]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, hide_short_help = true, overrides_with = "parallel_threshold")]
    parallel_threshold: Option<u64>,

    /// Report files, bytes, rates, kernels and waiting on stderr
    #[arg(long, hide_short_help = true, overrides_with = "stats")]
    stats: bool,

    /// Set by `-Fm`.
    #[arg(skip)]
    pub map_files: bool,

    /// Set by `-e`.
    #[arg(skip)]
    pub force_progress: bool,
}

impl Tuning {
    /// Runs `job` with an engine tuned as asked, a progress bar while it works and `--stats` after it.
    pub fn with_engine<R>(&self, job: impl FnOnce(&Engine) -> Result<R>) -> Result<R> {
        let (settings, origin) = self.settings()?;
        let engine = Engine::new(settings);
        let started = Instant::now();
        let result = progress::with_meter(self.force_progress, &engine.meter, || job(&engine));
        if self.stats {
            screen::tell(stats::report(&engine, &origin, started.elapsed()).as_bytes());
        }
        result
    }

    /// The settings, and where those that no option gave came from.
    fn settings(&self) -> Result<(Settings, String)> {
        let (mut settings, origin) = saved::in_effect(warn)?;
        settings.threads = self.threads;
        settings.readers = self.readers;
        settings.memory = self.memory;
        settings.parallel_threshold =
            self.parallel_threshold.unwrap_or(settings.parallel_threshold);
        settings.map_files = self.map_files;
        Ok((settings, origin))
    }
}

//! What every thread of one run can see.

use std::io;
use std::sync::{Arc, LazyLock};

use crossbeam_channel::Sender;

use super::budget::Budget;
use super::queue::Queue;
use super::task::{Cache, Finished, Report, Task};
use super::{Engine, Meter, Origin, Plan, Settings};
use crate::core::record::Algorithm;
use crate::digest::Splitter;
use crate::source::{self, Access, Opened, PathOpener};
use crate::sys;

pub struct Shared {
    pub plan: Plan,
    pub settings: Settings,
    pub budget: Budget,
    pub meter: Arc<Meter>,
    pub queue: Queue,
    /// For each algorithm, the way to digest a segment out of order, if it has one.
    pub splitters: Vec<Option<Splitter>>,
    reports: Sender<Report>,
}

impl Shared {
    pub fn new(engine: &Engine, plan: &Plan, budget: Budget, reports: Sender<Report>) -> Self {
        let settings = engine.settings.clone();
        let splitter = |&algorithm| Splitter::new(algorithm, settings.kernels, budget.segment_size);
        Self {
            splitters: plan.whole_algorithms().iter().map(splitter).collect(),
            queue: Queue::new(&budget),
            meter: engine.meter.clone(),
            plan: plan.clone(),
            settings,
            budget,
            reports,
        }
    }

    pub fn report(&self, report: Report) {
        // The conductor only hangs up once the run is over.
        _ = self.reports.send(report);
    }

    /// Reports what has gathered in `finished`, and empties it.
    pub fn report_finished(&self, finished: &mut Vec<Finished>) {
        if !finished.is_empty() {
            self.report(Report::Finished(std::mem::take(finished)));
        }
    }

    /// Whether holes are worth finding. Other digests must be fed every zero anyway, so for them
    /// the file system is not taken at its word.
    pub fn skips_holes(&self) -> bool {
        self.plan.algorithms.iter().any(|algorithm| matches!(algorithm, Algorithm::Blk(_)))
    }

    pub fn access(&self, cache: Cache) -> Access {
        Access {
            map: self.settings.map_files,
            skip_holes: self.skips_holes(),
            evict: cache == Cache::Cold && self.meter.bytes_cold.get() > cold_bytes_kept(),
        }
    }

    /// Counts an input's size, the first time that it is learnt.
    pub fn learn_size(&self, known: &mut Option<u64>, size: u64) {
        if known.replace(size).is_none() {
            self.meter.files_sized.add(1);
            self.meter.bytes_found.add(size);
        }
    }

    /// Opens any origin as a source.
    pub fn open(&self, task: Task) -> io::Result<Opened> {
        let Task { origin, mut size, cache, .. } = task;
        let opened = match origin {
            Origin::Path { path, kind, .. } => {
                PathOpener::default().open(&path, kind)?.into_source(self.access(cache))?
            }
            Origin::Stdin => source::stdin()?,
            Origin::Custom { open, .. } => Opened { source: open()?.into(), stat: None },
            Origin::Nothing => unreachable!("the window settles it"),
        };
        if let Some(found) = opened.source.size() {
            self.learn_size(&mut size, found);
        }
        Ok(opened)
    }
}

/// Once a run has read this much that was not cached, it stops leaving such files in the cache:
/// a tree that large would only push out other programs' pages, and then its own.
fn cold_bytes_kept() -> u64 {
    static BYTES: LazyLock<u64> =
        LazyLock::new(|| sys::memory_size().map_or(u64::MAX, |all| all / 4));
    *BYTES
}

/// Held by each thread of a run, so that a panic ends the run instead of hanging it.
pub struct Lifeline(pub Arc<Shared>);

impl Drop for Lifeline {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.report(Report::Died);
        }
    }
}

//! What every thread of one run needs to know, and its way to send results.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, OnceLock};

use crossbeam_channel::{Receiver, Sender};

use super::budget::Budget;
use super::input::{Inspector, Outcome, Plan};
use super::meter::Meter;
use super::settings::{Engine, Settings};
use super::task::{CacheState, FailureFlag, TaskResult, ThreadMessage};
use crate::core::record::Algorithm;
use crate::digest::Splitter;
use crate::source::{DirectPool, ReadOptions};
use crate::sys;

pub struct RunContext {
    pub plan: Plan,
    pub settings: Settings,
    pub budget: Budget,
    pub meter: Arc<Meter>,
    /// For each algorithm, the way to digest a segment out of order, if it has one.
    pub splitters: Vec<Option<Splitter>>,
    /// Started when first needed.
    direct: OnceLock<Option<Arc<DirectPool>>>,
    pub inspector: Option<Inspector>,
    pub failure: FailureFlag,
    /// Set once the dispatcher takes no more results.
    pub stopped: AtomicBool,
    messages: Sender<ThreadMessage>,
}

impl RunContext {
    /// The context for up to `threads` workers, and the receiving end of its messages.
    pub fn new(
        engine: &Engine,
        plan: &Plan,
        failure: &FailureFlag,
        threads: usize,
    ) -> (Self, Receiver<ThreadMessage>) {
        let Engine { settings, meter, .. } = engine;
        let budget = Budget::new(settings, plan, threads);
        let (messages, receiver) = crossbeam_channel::bounded(32 + 4 * budget.threads);
        let splitter = |&algorithm| Splitter::new(algorithm, settings.kernels, budget.segment_size);
        let context = Self {
            splitters: plan.whole_algorithms().iter().map(splitter).collect(),
            plan: plan.clone(),
            settings: settings.clone(),
            meter: meter.clone(),
            failure: failure.clone(),
            stopped: false.into(),
            inspector: None,
            direct: OnceLock::new(),
            budget,
            messages,
        };
        (context, receiver)
    }

    pub fn direct_pool(&self) -> Option<&Arc<DirectPool>> {
        self.direct.get_or_init(|| DirectPool::start(self.budget.direct_memory)).as_ref()
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    pub fn send(&self, message: ThreadMessage) {
        // This fails only once the run is over.
        _ = self.messages.send(message);
    }

    /// Sends what has gathered in `results`, and empties it.
    pub fn send_results(&self, results: &mut Vec<TaskResult>) {
        if results.is_empty() {
            return;
        }
        if let Some(inspect) = &self.inspector {
            let hashed = results.iter_mut().filter_map(|result| match &result.outcome {
                Outcome::Hashed(hashed) => Some((&hashed.record, &mut result.inspection)),
                _ => None,
            });
            let (records, slots): (Vec<_>, Vec<_>) = hashed.unzip();
            let inspections = inspect(&self.plan.algorithms, &records);
            slots.into_iter().zip(inspections).for_each(|(slot, found)| *slot = found);
        }
        self.send(ThreadMessage::Results(std::mem::take(results)));
    }

    /// Whether to ask the file system where a file's holes are. Only blkhash gains by it: other
    /// digests must be fed every zero anyway, so they read the zeros and need not trust the answer.
    pub fn skips_holes(&self) -> bool {
        self.plan.algorithms.iter().any(|algorithm| matches!(algorithm, Algorithm::Blk(_)))
    }

    pub fn access(&self, cache: CacheState) -> ReadOptions {
        ReadOptions {
            skip_holes: self.skips_holes(),
            evict: cache == CacheState::Cold && self.meter.bytes_cold.get() > *COLD_BYTES_KEPT,
            ..self.settings.read_options()
        }
    }

    /// Stores an input's size in `known`. The meter counts it only the first time.
    pub fn learn_size(&self, known: &mut Option<u64>, size: u64) {
        if known.replace(size).is_none() {
            self.meter.files_sized.add(1);
            self.meter.bytes_found.add(size);
        }
    }
}

/// Once a run has read this much that was not cached, it stops leaving such files in the cache:
/// a tree that large would only push out other programs' pages, and then its own.
static COLD_BYTES_KEPT: LazyLock<u64> =
    LazyLock::new(|| sys::memory_size().map_or(u64::MAX, |all| all / 4));

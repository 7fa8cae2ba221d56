//! What the dispatcher hands out, and what comes back to it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::budget::DescriptorPermit;
use super::input::{Hashed, Inspection, Outcome};
use super::sink::SinkSlot;
use crate::core::error::{Error, Result};
use crate::core::record::{Digests, Record};
use crate::source::{Opened, Origin};
use crate::sys::Stat;

/// The most tasks in one job. Passing them in groups keeps the queue's lock quiet.
pub const TASKS_PER_JOB: usize = 240;

/// An input's place in the order, counted from 0.
pub type InputIndex = u64;

/// An input whose hashing has not begun.
pub struct InputTask {
    pub pending: PendingResult,
    pub origin: Origin,
    /// Known once it has been opened for the first time.
    pub size: Option<u64>,
    pub cache: CacheState,
    /// Present if a reader has opened it and its first bytes are on their way.
    pub started: Option<Box<(Opened, DescriptorPermit)>>,
}

impl InputTask {
    pub fn new(pending: PendingResult, origin: Origin) -> Self {
        Self { pending, origin, size: None, cache: CacheState::Unknown, started: None }
    }
}

/// What a reader found when it asked whether a file is in the page cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CacheState {
    /// No reader has seen the file.
    Unknown,
    Warm,
    Cold,
}

/// What workers and readers send to the dispatcher.
pub enum ThreadMessage {
    Results(Vec<TaskResult>),
    /// The next pieces of an input that has more to come.
    Pieces(InputIndex, Vec<Record>),
    /// These are not in the page cache, so their disk's readers should have them.
    Cold(Vec<InputTask>),
}

pub struct TaskResult {
    pub pending: PendingResult,
    /// Those that have not been sent yet.
    pub pieces: Vec<Record>,
    pub outcome: Outcome,
    pub inspection: Option<Inspection>,
}

/// Stands for the result that the window is waiting for. It travels with its input and comes back
/// in a [`TaskResult`]. If it is dropped on the way, the run fails instead of waiting for ever.
pub struct PendingResult {
    pub index: InputIndex,
    pub sink: SinkSlot,
    /// Cloned and released on the dispatcher's thread alone, so cores never fight over its count.
    on_loss: Option<FailureFlag>,
}

impl PendingResult {
    pub fn new(index: InputIndex, sink: SinkSlot, failure: &FailureFlag) -> Self {
        Self { index, sink, on_loss: Some(failure.clone()) }
    }

    /// Finishes the sink, which may still fail the input.
    pub fn hashed(mut self, size: u64, digests: Digests, stat: Option<Stat>) -> TaskResult {
        let hashed = Hashed { record: Record { offset: 0, size, digests }, stat };
        let finished = std::mem::take(&mut self.sink).finish(&hashed);
        self.ended(finished.map_or_else(Outcome::Failed, |()| Outcome::Hashed(hashed)))
    }

    pub fn failed(self, error: io::Error) -> TaskResult {
        self.ended(Outcome::Failed(error))
    }

    fn ended(mut self, outcome: Outcome) -> TaskResult {
        self.sink = SinkSlot::default();
        TaskResult { pending: self, pieces: Vec::new(), outcome, inspection: None }
    }

    /// For the window, once the result has arrived.
    pub fn arrived(mut self) -> InputIndex {
        self.on_loss = None;
        self.index
    }
}

impl Drop for PendingResult {
    fn drop(&mut self) {
        self.on_loss.iter().for_each(FailureFlag::raise);
    }
}

/// Raised when some result will never come: it was dropped, or a thread has panicked.
#[derive(Clone, Default)]
pub struct FailureFlag(Arc<AtomicBool>);

impl FailureFlag {
    fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    /// Runs a thread's loop, and raises the flag if it panics.
    pub fn raise_on_panic(&self, body: impl FnOnce()) {
        // The run ends with an error, so nothing that the panic left half done is reported.
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).is_err() {
            self.raise();
        }
    }

    pub fn check(&self) -> Result<()> {
        match self.0.load(Relaxed) {
            true => Err(Error::Refused("a hashing thread failed; please report this".into())),
            false => Ok(()),
        }
    }
}

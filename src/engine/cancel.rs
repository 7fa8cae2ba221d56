//! Stops a job from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::core::error::{Error, Result};

/// A handle that stops a running job.
///
/// Clones share one flag: give one to the job, keep another, and call [`cancel`](Self::cancel) from
/// any thread. The job then returns [`Error::Cancelled`], even from the middle of a large file.
/// A handle stays cancelled, so make a new one for the next job.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A handle that has not been cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks every job that has this handle to stop, and returns without waiting for them.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called on this handle or on a clone of it.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Fails once cancelled. Long loops call it on every turn.
    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

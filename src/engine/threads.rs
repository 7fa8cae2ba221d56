//! Starts and stops the threads of a run.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use super::context::RunContext;
use super::input::{Inspector, Plan};
use super::queue::JobQueue;
use super::reader::ReaderPool;
use super::settings::Engine;
use super::task::{FailureFlag, ThreadMessage};
use super::worker::Worker;
use crate::core::error::{Error, Result};
use crate::sys;

/// How long a failed run waits for its threads. A read from a pipe may never return.
pub const LONGEST_WAIT: Duration = Duration::from_secs(2);

pub struct RunThreads {
    pub queue: Arc<JobQueue>,
    pub readers: ReaderPool,
    pub messages: Receiver<ThreadMessage>,
    _workers: rayon::ThreadPool,
}

impl RunThreads {
    /// Starts the workers, or fewer if the system allows no more. Readers start when needed.
    pub fn start(
        engine: &Engine,
        plan: &Plan,
        failure: &FailureFlag,
        inspector: Option<Inspector>,
    ) -> Result<Self> {
        let (mut context, messages) =
            RunContext::new(engine, plan, failure, engine.settings.threads());
        context.inspector = inspector;
        sys::expect_descriptors(context.budget.most_descriptors());
        let mut count = context.budget.threads;
        let workers = loop {
            match rayon::ThreadPoolBuilder::new().num_threads(count).build() {
                Ok(pool) => break pool,
                Err(_) if count > 1 => count /= 2,
                Err(error) => {
                    return Err(Error::Refused(format!("cannot start a thread: {error}")));
                }
            }
        };
        context.meter.workers.fetch_max(count as u64, Relaxed);
        let queue = Arc::new(JobQueue::new(context));
        let (jobs, gives_way) = (queue.clone(), engine.follows_a_decoder);
        workers.spawn_broadcast(move |_| {
            sys::unshare_credentials();
            gives_way.then(sys::give_way);
            jobs.context.failure.raise_on_panic(|| Worker::new(&jobs).work());
        });
        Ok(Self { readers: ReaderPool::new(queue.clone()), queue, messages, _workers: workers })
    }

    /// Stops the threads and waits until they have closed their sources.
    pub fn stop_and_wait(self) {
        let messages = self.messages.clone();
        drop(self);
        // The channel closes when the last thread lets go of the queue.
        let deadline = Instant::now() + LONGEST_WAIT;
        while messages.recv_deadline(deadline).is_ok() {}
    }
}

/// The threads stop however the run ends, even if the inputs or the consumer panic.
impl Drop for RunThreads {
    fn drop(&mut self) {
        self.queue.stop();
    }
}

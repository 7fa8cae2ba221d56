//! The jobs that wait for a worker. One lock guards them all, and nothing is read or hashed under it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crossbeam_channel::{Receiver, SendTimeoutError, Sender};

use super::batch::FileBatch;
use super::context::RunContext;
use super::lanes::OpenInput;
use super::segments::{CompletedRead, SegmentScheduler, SegmentStep};
use super::task::{InputIndex, InputTask};
use crate::source::Origin;

/// Large inputs start largest first, so that no long one is left to finish alone. That holds only
/// within a group of this many neighbours, or a smaller one could wait until the window is full.
const INPUTS_PER_GROUP: u64 = 8192;
/// A round costs about the same however many lanes are in use. So while more inputs are coming,
/// large ones wait until they fill the lanes, or have this much left to read between them.
pub const WORTH_IDLE_LANES: u64 = 24 << 20;

pub enum WorkerJob {
    /// Hash what a reader has read.
    Batch(FileBatch),
    Segment(CompletedRead),
    /// Read or hash one segment of an input.
    Step(SegmentStep),
    /// Open these, and hash the small ones.
    FirstPass(Vec<InputTask>),
    /// Take over some of another worker's lanes.
    TakeLanes(Vec<OpenInput>),
    /// Open a large input.
    Start(InputTask),
}

pub struct JobQueue {
    jobs: Mutex<WaitingJobs>,
    /// Workers wait here for a job or for inputs to fill their lanes, and readers for a buffer.
    job_ready: Condvar,
    lanes_may_fill: Condvar,
    buffer_free: Condvar,
    /// Bounded, so that readers cannot get far ahead of the workers.
    from_readers: (Sender<WorkerJob>, Receiver<WorkerJob>),
    idle_workers: AtomicUsize,
    /// The dispatcher is finding inputs, and not waiting for results.
    more_are_coming: AtomicBool,
    /// Last, so that its channel closes only after the jobs have closed their sources.
    pub context: RunContext,
}

struct WaitingJobs {
    segments: SegmentScheduler,
    unopened: VecDeque<Vec<InputTask>>,
    large: BTreeMap<StartOrder, InputTask>,
    spare_lanes: Vec<Vec<OpenInput>>,
    waiting_readers: usize,
    workers_filling_lanes: usize,
}

impl JobQueue {
    pub fn new(context: RunContext) -> Self {
        Self {
            jobs: Mutex::new(WaitingJobs {
                segments: SegmentScheduler::new(&context.budget),
                unopened: VecDeque::new(),
                large: BTreeMap::new(),
                spare_lanes: Vec::new(),
                waiting_readers: 0,
                workers_filling_lanes: 0,
            }),
            job_ready: Condvar::new(),
            lanes_may_fill: Condvar::new(),
            buffer_free: Condvar::new(),
            from_readers: crossbeam_channel::bounded(2 * context.budget.threads + 2),
            idle_workers: AtomicUsize::new(0),
            more_are_coming: AtomicBool::new(false),
            context,
        }
    }

    fn lock(&self) -> MutexGuard<'_, WaitingJobs> {
        // A panic raises the failure flag, which ends the run.
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes a change and wakes one worker. That worker wakes the next, if there is enough to do.
    fn offer(&self, change: impl FnOnce(&mut WaitingJobs)) {
        let mut jobs = self.lock();
        change(&mut jobs);
        let is_awaited = jobs.workers_filling_lanes > 0;
        drop(jobs);
        if is_awaited {
            self.lanes_may_fill.notify_all();
        }
        if self.has_idle_workers() {
            self.job_ready.notify_one();
        }
    }

    pub fn more_are_coming(&self) -> bool {
        self.more_are_coming.load(Relaxed)
    }

    /// The dispatcher must say no before it waits for a result.
    pub fn set_more_are_coming(&self, are_coming: bool) {
        if self.more_are_coming.swap(are_coming, Relaxed) && !are_coming {
            self.wake();
        }
    }

    /// For a worker with lanes to spare: waits for more inputs. False if none are to be waited for.
    pub fn await_inputs(&self) -> bool {
        let mut jobs = self.lock();
        let waits = self.more_are_coming() && jobs.large.is_empty() && !self.context.is_stopped();
        if waits && jobs.unopened.is_empty() {
            let _waiting = self.context.meter.workers_waiting.start();
            jobs.workers_filling_lanes += 1;
            jobs = self.lanes_may_fill.wait(jobs).unwrap_or_else(PoisonError::into_inner);
            jobs.workers_filling_lanes -= 1;
        }
        waits
    }

    /// How many large inputs are worth starting on.
    fn fewest_to_start(&self) -> usize {
        if self.more_are_coming() { self.context.budget.lanes } else { 1 }
    }

    /// Tells an idle worker of a change that was made without [`offer`](Self::offer).
    pub fn wake(&self) {
        self.offer(|_| ());
    }

    pub fn push_unopened(&self, tasks: Vec<InputTask>) {
        if !tasks.is_empty() {
            self.offer(|jobs| jobs.unopened.push_back(tasks));
        }
    }

    pub fn push_large(&self, tasks: Vec<InputTask>) {
        if !tasks.is_empty() {
            let ordered = tasks.into_iter().map(|task| (start_order(&task), task));
            self.offer(|jobs| jobs.large.extend(ordered));
        }
    }

    pub fn push_lanes(&self, lanes: Vec<OpenInput>) {
        self.offer(|jobs| jobs.spare_lanes.push(lanes));
    }

    /// Wakes no worker: the caller either asks for its next job at once, or calls [`wake`](Self::wake).
    pub fn with_segments<R>(&self, change: impl FnOnce(&mut SegmentScheduler) -> R) -> R {
        let mut jobs = self.lock();
        let result = change(&mut jobs.segments);
        if jobs.waiting_readers > 0 {
            self.buffer_free.notify_all();
        }
        result
    }

    /// For a reader: waits until `take` succeeds. `None` if the run has stopped.
    pub fn await_buffer<R>(
        &self,
        mut take: impl FnMut(&mut SegmentScheduler) -> Option<R>,
    ) -> Option<R> {
        let _waiting = self.context.meter.readers_waiting.start();
        let mut jobs = self.lock();
        while !self.context.is_stopped() {
            if let Some(taken) = take(&mut jobs.segments) {
                return Some(taken);
            }
            jobs.waiting_readers += 1;
            jobs = self.buffer_free.wait(jobs).unwrap_or_else(PoisonError::into_inner);
            jobs.waiting_readers -= 1;
        }
        None
    }

    /// For a reader: waits while the workers are behind.
    pub fn send_to_workers(&self, mut output: WorkerJob) {
        const STOP_CHECK: Duration = Duration::from_millis(100);
        let _waiting = self.context.meter.readers_waiting.start();
        while let Err(SendTimeoutError::Timeout(unsent)) =
            self.from_readers.0.send_timeout(output, STOP_CHECK)
        {
            if self.context.is_stopped() {
                return;
            }
            output = unsent;
        }
        self.wake();
    }

    fn reader_output(&self) -> Option<WorkerJob> {
        self.from_readers.1.try_recv().ok()
    }

    pub fn has_idle_workers(&self) -> bool {
        self.idle_workers.load(Relaxed) > 0
    }

    /// Whether more workers are idle than jobs are waiting.
    pub fn has_spare_workers(&self) -> bool {
        self.has_idle_workers() && {
            let jobs = self.lock();
            self.idle_workers.load(Relaxed)
                > jobs.spare_lanes.len() + jobs.unopened.len() + jobs.large.len()
        }
    }

    pub fn large_waiting(&self) -> usize {
        self.lock().large.len()
    }

    pub fn has_unopened(&self) -> bool {
        !self.lock().unopened.is_empty()
    }

    pub fn has_plenty_unopened(&self) -> bool {
        const JOBS_PER_WORKER: usize = 8;
        self.lock().unopened.len() >= JOBS_PER_WORKER * self.context.budget.threads
    }

    /// For a worker with lanes in use: a job that is short enough to do between two rounds.
    pub fn short_job(&self) -> Option<WorkerJob> {
        self.reader_output().or_else(|| self.lock().unopened.pop_front().map(WorkerJob::FirstPass))
    }

    /// The large input that is next to start, if `suits` accepts it.
    pub fn pop_large_if(&self, suits: impl FnOnce(&InputTask) -> bool) -> Option<InputTask> {
        let mut jobs = self.lock();
        jobs.large.first_entry().filter(|next| suits(next.get())).map(|next| next.remove())
    }

    /// For a worker with no lanes in use: waits for any job. `None` once the run has stopped.
    pub fn next_job(&self) -> Option<WorkerJob> {
        let mut jobs = self.lock();
        while !self.context.is_stopped() {
            let fewest = self.fewest_to_start();
            if let Some(job) = self.reader_output().or_else(|| jobs.take(fewest)) {
                let has_more = || jobs.has_more(fewest) || !self.from_readers.1.is_empty();
                if self.has_idle_workers() && has_more() {
                    drop(jobs);
                    self.job_ready.notify_one();
                }
                return Some(job);
            }
            let _waiting = self.context.meter.workers_waiting.start();
            self.idle_workers.fetch_add(1, Relaxed);
            jobs = self.job_ready.wait(jobs).unwrap_or_else(PoisonError::into_inner);
            self.idle_workers.fetch_sub(1, Relaxed);
        }
        None
    }

    pub fn stop(&self) {
        self.context.stopped.store(true, Relaxed);
        // Once the lock has been ours, each thread has either seen the flag or is waiting.
        drop(self.lock());
        self.job_ready.notify_all();
        self.lanes_may_fill.notify_all();
        self.buffer_free.notify_all();
    }
}

impl WaitingJobs {
    /// Open inputs come before new ones, so that few are open at a time.
    fn take(&mut self, fewest: usize) -> Option<WorkerJob> {
        (self.segments.next_step().map(WorkerJob::Step))
            .or_else(|| self.spare_lanes.pop().map(WorkerJob::TakeLanes))
            .or_else(|| self.unopened.pop_front().map(WorkerJob::FirstPass))
            .or_else(|| {
                self.may_start(fewest).then(|| Some(WorkerJob::Start(self.large.pop_first()?.1)))?
            })
    }

    fn may_start(&self, fewest: usize) -> bool {
        let sizes = self.large.values().map(|task| task.size.unwrap_or(u64::MAX));
        (self.large.len() >= fewest || sizes.fold(0, u64::saturating_add) >= WORTH_IDLE_LANES)
            && !self.segments.has_an_input_for_each_worker()
    }

    /// Whether enough is left to be worth waking another worker.
    fn has_more(&self, fewest: usize) -> bool {
        !(self.spare_lanes.is_empty() && self.unopened.is_empty())
            || self.may_start(fewest)
            || self.segments.wants_another_worker()
    }
}

/// An input's group, size and index. The least starts first.
pub type StartOrder = (u64, Reverse<u64>, InputIndex);

pub fn start_order(task: &InputTask) -> StartOrder {
    let index = task.pending.index;
    if task.started.is_some() {
        // These hold buffers, and the earliest are the likeliest to have their bytes.
        return (0, Reverse(u64::MAX), index);
    }
    if let Origin::Stored(file) = &task.origin {
        // These start in their order on the medium.
        let place = file.place();
        return (place.medium.into(), Reverse(!place.offset.unwrap_or(0)), index);
    }
    (index / INPUTS_PER_GROUP, Reverse(task.size.unwrap_or(u64::MAX)), index)
}

//! The calling thread's part: admits inputs, hands them out, and gives results to the consumer in order.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use super::batch::{self, Batch};
use super::budget::Budget;
use super::reader::Devices;
use super::shared::{Lifeline, Shared};
use super::task::{Cache, Finished, Report, Task};
use super::window::Window;
use super::worker::Worker;
use super::{Consumer, Engine, Input, Origin, Outcome, Plan};
use crate::core::error::{Error, Result};
use crate::sys;

/// Names travel to the workers this many at a time, or fewer if a worker is idle.
const TASKS_PER_JOB: usize = 240;
const FEWEST_TASKS_PER_JOB: usize = 48;
/// How long the consumer's output may sit in a buffer while nothing else happens.
const IDLE_AFTER: Duration = Duration::from_millis(20);
/// A stopped run waits this long for its sources to close. A read from a pipe may never return.
const WIND_DOWN: Duration = Duration::from_secs(2);

pub struct Conductor<'a, T, J> {
    engine: &'a Engine,
    shared: Arc<Shared>,
    reports: Receiver<Report>,
    consumer: &'a mut J,
    window: Window<T>,
    /// Admitted, and not yet handed out.
    tasks: Vec<Task>,
    /// Drawn from the inputs when there was no room for it, with its cost.
    held: Option<(Input<T>, u64)>,
    devices: Devices,
    pool: Option<(Stopper, rayon::ThreadPool)>,
}

/// Ends the other threads' loops, even if the inputs or the consumer panic.
struct Stopper(Arc<Shared>);

impl Drop for Stopper {
    fn drop(&mut self) {
        self.0.queue.stop();
    }
}

/// What this many threads share, and the channel on which they report.
fn equip(engine: &Engine, plan: &Plan, threads: usize) -> (Arc<Shared>, Receiver<Report>) {
    let budget = Budget::new(&engine.settings, plan, threads);
    let (sender, reports) = crossbeam_channel::bounded(32 + 4 * budget.threads);
    (Arc::new(Shared::new(engine, plan, budget, sender)), reports)
}

impl<'a, T, J: Consumer<T>> Conductor<'a, T, J> {
    pub fn new(engine: &'a Engine, plan: &Plan, consumer: &'a mut J) -> Self {
        // Until there is a pool, this thread is the only one.
        let (shared, reports) = equip(engine, plan, 1);
        Self {
            engine,
            shared,
            window: Window::new(plan),
            tasks: Vec::with_capacity(TASKS_PER_JOB),
            held: None,
            devices: Devices::default(),
            pool: None,
            reports,
            consumer,
        }
    }

    pub fn conduct(mut self, inputs: impl Iterator<Item = Input<T>>) -> Result<()> {
        let result = self.work_through(inputs);
        self.pool = None;
        if result.is_err() {
            self.wind_down();
        }
        result
    }

    fn work_through(&mut self, mut inputs: impl Iterator<Item = Input<T>>) -> Result<()> {
        self.shared.meter.all_found.store(false, Relaxed);
        while self.admit(&mut inputs)? {
            self.hand_out()?;
            let cost = self.held.as_ref().map_or(0, |(_, cost)| *cost);
            while !(self.window.is_worth_refilling() && self.window.has_room(cost)) {
                self.await_report()?;
            }
        }
        self.shared.meter.all_found.store(true, Relaxed);
        if self.pool.is_none() && self.shared.settings.readers.is_none_or(|readers| readers == 0) {
            self.sift_here()?;
        }
        self.hand_out()?;
        while !self.window.is_empty() {
            self.await_report()?;
        }
        Ok(())
    }

    /// Admits inputs until the window is full; false once there are no more.
    fn admit(&mut self, inputs: &mut impl Iterator<Item = Input<T>>) -> Result<bool> {
        for count in 1_usize.. {
            self.engine.cancel().check()?;
            let costed = |input: Input<T>| (self.window.cost(&input.origin), input);
            let next = self
                .held
                .take()
                .map(|(input, cost)| (cost, input))
                .or_else(|| inputs.next().map(costed));
            let Some((cost, input)) = next else { return Ok(false) };
            if !self.window.has_room(cost) {
                self.held = Some((input, cost));
                break;
            }
            match input.origin {
                Origin::Nothing => {
                    self.window.admit(input.tag, cost, Some(Outcome::NotRead));
                    self.window.release(self.consumer)?;
                }
                origin => {
                    let ticket = self.window.admit(input.tag, cost, None);
                    self.tasks.push(Task { ticket, origin, size: None, cache: Cache::Unknown });
                }
            }
            let worker_is_idle =
                self.tasks.len() >= FEWEST_TASKS_PER_JOB && self.shared.queue.has_idle_workers();
            if self.tasks.len() >= TASKS_PER_JOB || worker_is_idle {
                self.hand_out()?;
            }
            if count.is_multiple_of(FEWEST_TASKS_PER_JOB) {
                while let Ok(report) = self.reports.try_recv() {
                    self.take(report)?;
                }
            }
        }
        Ok(true)
    }

    fn take_tasks(&mut self) -> Vec<Task> {
        self.shared.meter.files_found.add(self.tasks.len() as u64);
        std::mem::replace(&mut self.tasks, Vec::with_capacity(TASKS_PER_JOB))
    }

    fn hand_out(&mut self) -> Result<()> {
        if !self.tasks.is_empty() {
            self.start_pool()?;
            let tasks = self.take_tasks();
            self.shared.queue.push_unsifted(self.devices.divert(&self.shared, tasks));
        }
        Ok(())
    }

    /// A job that is only a few small files is over before a pool could start.
    fn sift_here(&mut self) -> Result<()> {
        let tasks = self.take_tasks();
        let sorted = batch::sift(
            &self.shared,
            &mut Batch::new(vec![0; self.shared.budget.batch_size]),
            tasks,
        );
        if !sorted.large.is_empty() || !sorted.cold.is_empty() {
            self.start_pool()?;
            self.shared.queue.push_large(sorted.large);
            self.take(Report::Cold(sorted.cold))?;
        }
        self.take(Report::Finished(sorted.finished))
    }

    fn start_pool(&mut self) -> Result<()> {
        if self.pool.is_some() {
            return Ok(());
        }
        (self.shared, self.reports) =
            equip(self.engine, &self.shared.plan, self.engine.settings.threads());
        sys::expect_descriptors(self.shared.budget.most_descriptors());
        let mut threads = self.shared.budget.threads;
        let pool = loop {
            // A worker's lifeline reports its panic.
            match rayon::ThreadPoolBuilder::new().num_threads(threads).panic_handler(drop).build() {
                Ok(pool) => break pool,
                Err(_) if threads > 1 => threads /= 2,
                Err(error) => {
                    return Err(Error::Refused(format!("cannot start a thread: {error}")));
                }
            }
        };
        let shared = self.shared.clone();
        pool.spawn_broadcast(move |_| Worker::new(&Lifeline(shared.clone()).0).work());
        self.shared.meter.workers.fetch_max(threads as u64, Relaxed);
        self.pool = Some((Stopper(self.shared.clone()), pool));
        Ok(())
    }

    fn await_report(&mut self) -> Result<()> {
        self.devices.start_sweeps(&self.shared);
        let mut is_idle = false;
        loop {
            self.engine.cancel().check()?;
            match self.reports.recv_timeout(IDLE_AFTER) {
                Ok(report) => return self.take(report),
                Err(_) if std::mem::replace(&mut is_idle, true) => {}
                Err(_) => self.consumer.idle()?,
            }
        }
    }

    fn take(&mut self, report: Report) -> Result<()> {
        match report {
            Report::Finished(finished) => self.settle(finished),
            Report::Pieces(ticket, pieces) => self.window.add_pieces(ticket, pieces, self.consumer),
            Report::Cold(tasks) => {
                self.devices.take_cold(&self.shared, tasks);
                Ok(())
            }
            Report::Died => {
                Err(Error::Refused("a hashing thread failed; please report this".into()))
            }
        }
    }

    fn settle(&mut self, finished: Vec<Finished>) -> Result<()> {
        self.shared.meter.files_done.add(finished.len() as u64);
        finished.into_iter().try_for_each(|one| self.window.settle(one, self.consumer))?;
        self.window.release(self.consumer)
    }

    /// Waits for the other threads to let go of their sources, some of which own child processes.
    fn wind_down(self) {
        let Self { shared, reports, devices, .. } = self;
        drop((shared, devices));
        let deadline = Instant::now() + WIND_DOWN;
        while reports.recv_deadline(deadline).is_ok() {}
    }
}

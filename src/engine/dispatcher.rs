//! The calling thread's part of a run: admits inputs, hands them out, and collects their results.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::batch::FileBatch;
use super::context::RunContext;
use super::first_pass::FirstPass;
use super::input::{Consumer, Input, Outcome, Plan};
use super::settings::Engine;
use super::sink::{Sink, SinkSlot};
use super::stored::{LARGEST_READ_AHEAD, ReadAheadFile, StoredGroup};
use super::task::{
    CacheState, FailureFlag, InputTask, PendingResult, TASKS_PER_JOB, ThreadMessage,
};
use super::threads::RunThreads;
use super::window::{COST_OF_A_CONTAINER, ReorderWindow};
use crate::core::error::Result;
use crate::source::Origin;

/// An idle worker is given a job as soon as there are this many tasks.
const FEWEST_TASKS_PER_JOB: usize = 48;
/// After this long without a message, the consumer may flush. It is also how often a waiting run
/// looks whether it was cancelled or has failed.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

impl Engine {
    /// Hashes `inputs` as `plan` says. The iterator and the consumer run on the calling thread, and
    /// the iterator may be far ahead of the consumer.
    pub fn run<T>(
        &self,
        plan: &Plan,
        inputs: impl IntoIterator<Item = Input<T>>,
        consumer: &mut impl Consumer<T>,
    ) -> Result<()> {
        self.run_with_sinks(plan, inputs.into_iter().map(|input| (input, None)), consumer)
    }

    /// As [`run`](Self::run), and gives each input's bytes to the sink that comes with it.
    pub fn run_with_sinks<T>(
        &self,
        plan: &Plan,
        inputs: impl IntoIterator<Item = (Input<T>, Option<Box<dyn Sink>>)>,
        consumer: &mut impl Consumer<T>,
    ) -> Result<()> {
        if let Ok(mut computed) = self.meter.algorithms.lock() {
            computed.extend(plan.algorithms.iter().copied());
        }
        let mut dispatcher = Dispatcher::new(self, plan, consumer);
        let result = dispatcher.hash_all(inputs.into_iter());
        if let (Err(_), Some(threads)) = (&result, dispatcher.threads) {
            threads.stop_and_wait();
        }
        result
    }
}

struct Dispatcher<'a, T, C> {
    engine: &'a Engine,
    plan: &'a Plan,
    failure: FailureFlag,
    window: ReorderWindow<'a, T, C>,
    /// Admitted, and not yet handed out.
    tasks: Vec<InputTask>,
    stored: StoredGroup,
    /// How many tasks have been handed out and have no result yet.
    unanswered: usize,
    /// Started when first needed.
    threads: Option<RunThreads>,
}

impl<'a, T, C: Consumer<T>> Dispatcher<'a, T, C> {
    fn new(engine: &'a Engine, plan: &'a Plan, consumer: &'a mut C) -> Self {
        let window = ReorderWindow::new(plan, consumer, engine);
        let (tasks, failure) = (Vec::with_capacity(TASKS_PER_JOB), FailureFlag::default());
        let stored = StoredGroup::default();
        Self { engine, plan, failure, window, tasks, stored, unanswered: 0, threads: None }
    }

    /// Fails if the run was cancelled, or if some result will never come.
    fn check(&self) -> Result<()> {
        self.engine.cancel().check().and_then(|()| self.failure.check())
    }

    fn hash_all(
        &mut self,
        inputs: impl Iterator<Item = (Input<T>, Option<Box<dyn Sink>>)>,
    ) -> Result<()> {
        self.engine.meter.all_found.store(false, Relaxed);
        for (count, (input, sink)) in (1_u64..).zip(inputs) {
            self.check()?;
            self.admit(input, SinkSlot::new(sink))?;
            if count.is_multiple_of(FEWEST_TASKS_PER_JOB as u64) {
                self.take_waiting_messages()?;
            }
        }
        self.engine.meter.all_found.store(true, Relaxed);
        self.hand_out_stored()?;
        if self.threads.is_none() && !self.engine.settings.skips_cache_check() {
            self.first_pass_here()?;
        }
        self.hand_out()?;
        while !self.window.is_empty() {
            self.await_message()?;
        }
        self.check()
    }

    /// Gives an input its place in the window, after waiting for room if there is none.
    fn admit(&mut self, Input { origin, tag }: Input<T>, sink: SinkSlot) -> Result<()> {
        let mut cost = self.window.cost(&origin);
        // The files of a container are admitted together, however full that makes the window.
        if self.stored.takes(&origin) {
            self.stored.add_cost(cost);
        } else {
            self.hand_out_stored()?;
            cost += if matches!(origin, Origin::Stored(_)) { COST_OF_A_CONTAINER } else { 0 };
            self.await_room(cost)?;
        }
        if matches!(origin, Origin::Nothing) {
            self.window.admit(tag, cost, Some(Outcome::NotRead));
            return self.window.deliver();
        }
        let pending = PendingResult::new(self.window.admit(tag, cost, None), sink, &self.failure);
        let task =
            InputTask { pending, origin, size: None, cache: CacheState::Unknown, started: None };
        if let Origin::Stored(file) = &task.origin {
            self.stored.add(file.place(), task);
            return Ok(());
        }
        self.push(task)
    }

    fn await_room(&mut self, cost: u64) -> Result<()> {
        if !self.window.has_room(cost) {
            self.hand_out()?;
            while !(self.window.is_worth_refilling() && self.window.has_room(cost)) {
                self.await_message()?;
            }
        }
        Ok(())
    }

    /// Only one thread may read a stream. This one reads its smaller files for the workers, and
    /// waits while they read a large one.
    fn hand_out_stored(&mut self) -> Result<()> {
        if self.stored.is_empty() {
            return Ok(());
        }
        let has_pieces = self.plan.piece_size.is_some() || self.plan.head_size.is_some();
        let (mut files_ahead, mut bytes_ahead) = (0, 0);
        for (place, mut task) in self.stored.take_sorted(!has_pieces) {
            self.check()?;
            match &task.origin {
                Origin::Stored(file) if place.is_in_turn && file.size() > LARGEST_READ_AHEAD => {
                    self.push(task)?;
                    self.await_answers(0)?;
                }
                Origin::Stored(file) if place.is_in_turn => {
                    (files_ahead, bytes_ahead) = (files_ahead + 1, bytes_ahead + file.size());
                    task.origin = Origin::Stored(Arc::new(ReadAheadFile::of(&**file)));
                    self.push(task)?;
                    if bytes_ahead > LARGEST_READ_AHEAD {
                        self.await_answers(std::mem::take(&mut files_ahead))?;
                        bytes_ahead = 0;
                    }
                }
                _ => self.push(task)?,
            }
        }
        Ok(())
    }

    /// Hands out what there is, and waits until no more than `left` tasks have no result.
    fn await_answers(&mut self, left: usize) -> Result<()> {
        self.hand_out()?;
        while self.unanswered > left {
            self.await_message()?;
        }
        Ok(())
    }

    fn push(&mut self, task: InputTask) -> Result<()> {
        self.tasks.push(task);
        let worker_is_idle = self.tasks.len() >= FEWEST_TASKS_PER_JOB
            && self.threads.as_ref().is_some_and(|threads| threads.queue.has_idle_workers());
        if self.tasks.len() >= TASKS_PER_JOB || worker_is_idle { self.hand_out() } else { Ok(()) }
    }

    fn take_tasks(&mut self) -> Vec<InputTask> {
        self.engine.meter.files_found.add(self.tasks.len() as u64);
        self.unanswered += self.tasks.len();
        std::mem::replace(&mut self.tasks, Vec::with_capacity(TASKS_PER_JOB))
    }

    fn hand_out(&mut self) -> Result<()> {
        if !self.tasks.is_empty() {
            let tasks = self.take_tasks();
            let threads = self.threads()?;
            threads.queue.push_unopened(threads.readers.divert(tasks));
        }
        Ok(())
    }

    /// A few small files are hashed on this thread in less time than it takes to start another.
    fn first_pass_here(&mut self) -> Result<()> {
        let (context, _) = RunContext::new(self.engine, self.plan, &self.failure, 1);
        let pass = FirstPass::run(&context, &mut FileBatch::default(), None, self.take_tasks());
        if !pass.large.is_empty() || !pass.cold.is_empty() {
            let threads = self.threads()?;
            threads.queue.push_large(pass.large);
            threads.readers.take_cold(pass.cold);
        }
        self.take(ThreadMessage::Results(pass.results))
    }

    fn threads(&mut self) -> Result<&mut RunThreads> {
        Ok(match &mut self.threads {
            Some(threads) => threads,
            none => none.insert(RunThreads::start(
                self.engine,
                self.plan,
                &self.failure,
                self.window.consumer.inspector(),
            )?),
        })
    }

    fn take_waiting_messages(&mut self) -> Result<()> {
        while let Some(message) = self.threads.as_ref().and_then(|it| it.messages.try_recv().ok()) {
            self.take(message)?;
        }
        Ok(())
    }

    fn await_message(&mut self) -> Result<()> {
        self.threads()?.readers.send_backlogs();
        let mut has_flushed = false;
        loop {
            if let Ok(message) = self.threads()?.messages.recv_timeout(POLL_INTERVAL) {
                return self.take(message);
            }
            self.check()?;
            if !std::mem::replace(&mut has_flushed, true) {
                self.window.consumer.idle()?;
            }
        }
    }

    fn take(&mut self, message: ThreadMessage) -> Result<()> {
        self.check()?;
        match message {
            ThreadMessage::Results(results) => {
                self.engine.meter.files_done.add(results.len() as u64);
                self.unanswered -= results.len();
                for result in results {
                    let copies = self.stored.copies_of(&result);
                    copies.into_iter().try_for_each(|copy| self.window.add_result(copy))?;
                    self.window.add_result(result)?;
                }
                self.window.deliver()
            }
            ThreadMessage::Pieces(index, pieces) => self.window.add_pieces(index, pieces),
            ThreadMessage::Cold(tasks) => {
                self.threads().map(|threads| threads.readers.take_cold(tasks))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_that_is_dropped_ends_the_run() {
        let (plan, mut consumer) = (Plan::whole("md5".parse().unwrap()), |(), _| Ok(()));
        let engine = Engine::default();
        let mut dispatcher = Dispatcher::new(&engine, &plan, &mut consumer);
        dispatcher.admit(Input { origin: Origin::Stdin, tag: () }, SinkSlot::default()).unwrap();
        dispatcher.tasks.clear();
        let error = dispatcher.hash_all(std::iter::empty()).unwrap_err();
        assert!(error.to_string().contains("please report"), "{error}");
    }
}

//! The calling thread's part of a run: admits inputs, hands them out, and collects their results.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::batch::FileBatch;
use super::context::RunContext;
use super::first_pass::FirstPass;
use super::input::{Consumer, Input, Outcome, Plan};
use super::read_ahead::ReadAhead;
use super::settings::Engine;
use super::sink::{Sink, SinkSlot};
use super::stored::StoredGroup;
use super::task::{FailureFlag, InputTask, PendingResult, TASKS_PER_JOB, ThreadMessage};
use super::threads::RunThreads;
use super::twins::{Twin, Twins};
use super::window::{COST_OF_A_CONTAINER, ReorderWindow};
use crate::core::error::Result;
use crate::source::{Origin, StoredFile};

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

pub struct Dispatcher<'a, T, C> {
    engine: &'a Engine,
    plan: &'a Plan,
    failure: FailureFlag,
    window: ReorderWindow<'a, T, C>,
    /// Admitted, and not yet handed out.
    tasks: Vec<InputTask>,
    stored: StoredGroup,
    ahead: ReadAhead,
    twins: Twins,
    /// How many tasks have been handed out and have no result yet.
    unanswered: usize,
    /// Started when first needed.
    threads: Option<RunThreads>,
}

impl<'a, T, C: Consumer<T>> Dispatcher<'a, T, C> {
    pub fn new(engine: &'a Engine, plan: &'a Plan, consumer: &'a mut C) -> Self {
        let window = ReorderWindow::new(plan, consumer, engine);
        let (tasks, failure) = (Vec::with_capacity(TASKS_PER_JOB), FailureFlag::default());
        let (stored, ahead) = (StoredGroup::default(), ReadAhead::default());
        Self {
            engine,
            plan,
            failure,
            window,
            tasks,
            stored,
            ahead,
            twins: Twins::default(),
            unanswered: 0,
            threads: None,
        }
    }

    /// Fails if the run was cancelled, or if some result will never come.
    fn check(&self) -> Result<()> {
        self.engine.cancel().check().and_then(|()| self.failure.check())
    }

    pub fn hash_all(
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
        self.await_until(|it| it.window.is_empty())?;
        self.check()
    }

    /// Gives an input its place in the window, after waiting for room if there is none.
    fn admit(&mut self, Input { origin, tag }: Input<T>, sink: SinkSlot) -> Result<()> {
        let mut cost = self.window.cost(&origin);
        let file = if let Origin::Stored(file) = &origin { Some(file) } else { None };
        let may_be_known = !(self.plan.has_pieces() || sink.is_some());
        let known = file.filter(|_| may_be_known).and_then(|it| it.digests(&self.plan.algorithms));
        // The files of a container are admitted together, however full that makes the window.
        if self.stored.takes(&origin) {
            self.stored.add_cost(cost);
        } else {
            self.hand_out_stored()?;
            let is_new =
                |file: &Arc<dyn StoredFile>| self.stored.enter(file.place()) || known.is_none();
            cost += if file.is_some_and(is_new) { COST_OF_A_CONTAINER } else { 0 };
            self.await_room(cost)?;
        }
        if matches!(origin, Origin::Nothing) {
            self.window.admit(tag, cost, Some(Outcome::NotRead));
            return self.window.deliver();
        }
        let pending = PendingResult::new(self.window.admit(tag, cost, None), sink, &self.failure);
        match (file, known) {
            (Some(file), Some(known)) => {
                self.window.add_result(match known {
                    Ok(digests) => pending.hashed(file.size(), digests, None),
                    Err(error) => pending.failed(error),
                })?;
                self.window.deliver()
            }
            (Some(file), None) => {
                let key = file.content_key().filter(|_| may_be_known);
                match key.and_then(|key| self.twins.of(key, pending.index)) {
                    None => self.stored.add(file.place(), InputTask::new(pending, origin)),
                    Some(&Twin::Waiting(first)) => self.stored.share_result(first, pending),
                    Some(Twin::Hashed(digests)) => {
                        self.window.add_result(pending.hashed(
                            file.size(),
                            digests.clone(),
                            None,
                        ))?;
                        return self.window.deliver();
                    }
                }
                Ok(())
            }
            (None, _) => self.push(InputTask::new(pending, origin)).and_then(|()| self.keep_pace()),
        }
    }

    /// Waits while the workers have plenty of cached files to open. Going further ahead would only
    /// push the window out of the CPU's cache. Readers do gain from seeing many files.
    fn keep_pace(&mut self) -> Result<()> {
        while let Some(threads) = self.threads.as_ref().filter(|_| self.tasks.is_empty())
            && threads.readers.is_unused()
            && threads.queue.has_plenty_unopened()
        {
            match threads.messages.recv_timeout(POLL_INTERVAL) {
                Ok(message) => self.take(message)?,
                Err(_) => self.check().and_then(|()| self.window.consumer.idle())?,
            }
        }
        Ok(())
    }

    /// Admits the next file of a stream, and returns once the stream may go on.
    pub fn admit_in_turn(&mut self, file: Arc<dyn StoredFile>, tag: T) -> Result<()> {
        self.check()?;
        let origin = Origin::Stored(file.clone());
        let cost = self.window.cost(&origin);
        self.await_room(cost)?;
        let index = self.window.admit(tag, cost, None);
        let pending = PendingResult::new(index, SinkSlot::default(), &self.failure);
        self.push_in_turn(InputTask::new(pending, origin), &*file)
    }

    fn await_room(&mut self, cost: u64) -> Result<()> {
        match self.window.has_room(cost) {
            true => Ok(()),
            false => {
                self.await_until(|it| it.window.is_worth_refilling() && it.window.has_room(cost))
            }
        }
    }

    fn hand_out_stored(&mut self) -> Result<()> {
        if self.stored.is_empty() {
            return Ok(());
        }
        for (place, task) in self.stored.take_sorted(!self.plan.has_pieces()) {
            self.check()?;
            match &task.origin {
                Origin::Stored(file) if place.is_in_turn => {
                    let file = file.clone();
                    self.push_in_turn(task, &*file)?;
                }
                _ => self.push(task)?,
            }
        }
        Ok(())
    }

    /// Only one thread may read a stream. This one reads its smaller files ahead for the workers,
    /// and waits while they read a large one.
    fn push_in_turn(&mut self, mut task: InputTask, file: &dyn StoredFile) -> Result<()> {
        let most = ReadAhead::limit(&self.engine.settings);
        if file.size() > most / 3 {
            self.push(task)?;
            return self.await_until(|it| it.unanswered == 0);
        }
        if self.ahead.held() + file.size() > most {
            self.await_until(|it| it.ahead.held() + file.size() <= most)?;
        }
        task.origin = self.ahead.read(task.pending.index, file);
        self.push(task)?;
        if self.ahead.is_worth_handing_out() {
            self.hand_out()?;
        }
        self.take_waiting_messages()
    }

    /// Hands out what there is, and takes results until `is_done`.
    fn await_until(&mut self, is_done: impl Fn(&Self) -> bool) -> Result<()> {
        self.hand_out()?;
        while !is_done(self) {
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
            let tasks = threads.readers.divert(tasks);
            // Files that wait for a lane would hold up their disk's readers.
            threads.queue.set_more_are_coming(threads.readers.is_unused());
            threads.queue.push_unopened(tasks);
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
        self.threads()?.queue.set_more_are_coming(false);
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
                    self.ahead.release(result.pending.index);
                    self.twins.note(&result);
                    let copies = self.stored.copies_of(&result);
                    copies.into_iter().try_for_each(|copy| self.window.add_result(copy))?;
                    self.window.add_result(result)?;
                }
                self.window.deliver()
            }
            ThreadMessage::Pieces(index, pieces) => self.window.add_pieces(index, pieces),
            ThreadMessage::Cold(tasks) => {
                self.threads()?.queue.set_more_are_coming(false);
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

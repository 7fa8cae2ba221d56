//! The calling thread's part of a run: admits inputs, hands them out, and collects their results.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::batch::FileBatch;
use super::context::RunContext;
use super::first_pass::FirstPass;
use super::input::{Consumer, Input, Outcome, Plan};
use super::settings::Engine;
use super::task::{
    CacheState, FailureFlag, InputTask, PendingResult, TASKS_PER_JOB, ThreadMessage,
};
use super::threads::RunThreads;
use super::window::ReorderWindow;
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
    /// Started when first needed.
    threads: Option<RunThreads>,
}

impl<'a, T, C: Consumer<T>> Dispatcher<'a, T, C> {
    fn new(engine: &'a Engine, plan: &'a Plan, consumer: &'a mut C) -> Self {
        let window = ReorderWindow::new(plan, consumer, engine.cancel());
        let (tasks, failure) = (Vec::with_capacity(TASKS_PER_JOB), FailureFlag::default());
        Self { engine, plan, failure, window, tasks, threads: None }
    }

    /// Fails if the run was cancelled, or if some result will never come.
    fn check(&self) -> Result<()> {
        self.engine.cancel().check().and_then(|()| self.failure.check())
    }

    fn hash_all(&mut self, inputs: impl Iterator<Item = Input<T>>) -> Result<()> {
        self.engine.meter.all_found.store(false, Relaxed);
        for (count, input) in (1_u64..).zip(inputs) {
            self.check()?;
            self.admit(input)?;
            if count.is_multiple_of(FEWEST_TASKS_PER_JOB as u64) {
                self.take_waiting_messages()?;
            }
        }
        self.engine.meter.all_found.store(true, Relaxed);
        if self.threads.is_none() && self.engine.settings.readers.is_none_or(|readers| readers == 0)
        {
            self.first_pass_here()?;
        }
        self.hand_out()?;
        while !self.window.is_empty() {
            self.await_message()?;
        }
        self.check()
    }

    /// Gives an input its place in the window, after waiting for room if there is none.
    fn admit(&mut self, Input { origin, tag }: Input<T>) -> Result<()> {
        let cost = self.window.cost(&origin);
        if !self.window.has_room(cost) {
            self.hand_out()?;
            while !(self.window.is_worth_refilling() && self.window.has_room(cost)) {
                self.await_message()?;
            }
        }
        if matches!(origin, Origin::Nothing) {
            self.window.admit(tag, cost, Some(Outcome::NotRead));
            self.window.deliver()?;
        } else {
            let pending = PendingResult::new(self.window.admit(tag, cost, None), &self.failure);
            self.tasks.push(InputTask { pending, origin, size: None, cache: CacheState::Unknown });
        }
        let worker_is_idle = self.tasks.len() >= FEWEST_TASKS_PER_JOB
            && self.threads.as_ref().is_some_and(|threads| threads.queue.has_idle_workers());
        if self.tasks.len() >= TASKS_PER_JOB || worker_is_idle { self.hand_out() } else { Ok(()) }
    }

    fn take_tasks(&mut self) -> Vec<InputTask> {
        self.engine.meter.files_found.add(self.tasks.len() as u64);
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
        let pass = FirstPass::run(&context, &mut FileBatch::default(), self.take_tasks());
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
            none => none.insert(RunThreads::start(self.engine, self.plan, &self.failure)?),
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
                results.into_iter().try_for_each(|result| self.window.add_result(result))?;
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
        dispatcher.admit(Input { origin: Origin::Stdin, tag: () }).unwrap();
        dispatcher.tasks.clear();
        let error = dispatcher.hash_all(std::iter::empty()).unwrap_err();
        assert!(error.to_string().contains("please report"), "{error}");
    }
}

//! Chooses the next step among all the segmented inputs of a run. Runs under the queue's lock.

use super::buffers::BufferPool;
use super::input::{SegmentStep, SegmentedInput};
use super::read::{CompletedRead, ReadRequest};
use crate::engine::budget::Budget;
use crate::engine::task::InputIndex;

pub struct SegmentScheduler {
    /// Oldest first.
    inputs: Vec<SegmentedInput>,
    pub buffers: BufferPool,
    workers: usize,
    buffer_count: usize,
}

impl SegmentScheduler {
    pub fn new(budget: &Budget) -> Self {
        let buffers = BufferPool::new(budget);
        Self { inputs: Vec::new(), buffers, workers: budget.threads, buffer_count: budget.segments }
    }

    pub fn add(&mut self, input: SegmentedInput) {
        self.inputs.push(input);
    }

    /// If so, opening more would only hold descriptors.
    pub fn has_an_input_for_each_worker(&self) -> bool {
        self.inputs.iter().filter(|input| input.is_read_by_workers()).count() >= self.workers
    }

    /// How many segments workers may read ahead of an input's slowest hasher.
    fn read_ahead(&self) -> usize {
        (2 * self.workers + 6).min(self.buffer_count / self.inputs.len().max(1)).max(1)
    }

    /// Hashing comes before reading, because it frees buffers.
    pub fn next_step(&mut self) -> Option<SegmentStep> {
        let most = self.read_ahead();
        self.inputs.iter_mut().find_map(SegmentedInput::hash_step).or_else(|| {
            let mut with_room = self.inputs.iter_mut().filter(|it| it.segments.len() < most);
            with_room.find_map(|input| input.read_step(&mut self.buffers))
        })
    }

    /// Whether a hasher can go on, or there is room for several reads. A worker that was woken for
    /// a single read would only go back to sleep.
    pub fn wants_another_worker(&self) -> bool {
        self.inputs.iter().any(|input| {
            input.ready_cursor().is_some()
                || (input.segments.len() <= self.read_ahead() / 2
                    && input.is_readable()
                    && self.buffers.any_left())
        })
    }

    /// For a reader thread: the input's next segment, if there is a buffer for it.
    pub fn request_for_reader(&mut self, index: InputIndex) -> Option<ReadRequest> {
        let input = self.inputs.iter_mut().find(|input| input.pending.index == index)?;
        input.request_bytes(&mut self.buffers)
    }

    /// Makes a segment available to its input's hashers. Returns the input if that completed it.
    pub fn add_segment(&mut self, mut read: CompletedRead) -> Option<SegmentedInput> {
        self.buffers.give_back(read.request.buffer.take());
        self.update(read.request.input, |input| input.add_segment(read))
    }

    /// Changes an input, and frees what it no longer needs. Returns the input if it is complete.
    pub fn update(
        &mut self,
        index: InputIndex,
        change: impl FnOnce(&mut SegmentedInput),
    ) -> Option<SegmentedInput> {
        let position = self.inputs.iter().position(|input| input.pending.index == index)?;
        change(&mut self.inputs[position]);
        self.inputs[position].free_segments(&mut self.buffers).then(|| self.inputs.remove(position))
    }
}

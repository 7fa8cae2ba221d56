//! The buffers that segments and readers' batches are read into.

use crate::engine::budget::Budget;

pub struct BufferPool {
    pub size: u64,
    /// How many more the budget allows.
    unmade: usize,
    free: Vec<Vec<u8>>,
}

impl BufferPool {
    pub fn new(budget: &Budget) -> Self {
        Self { size: budget.segment_size as u64, unmade: budget.segments, free: Vec::new() }
    }

    pub fn any_left(&self) -> bool {
        self.unmade > 0 || !self.free.is_empty()
    }

    /// The buffer that came back last, which is the likeliest to be in a CPU cache. A new one is
    /// empty: its user sizes it, outside the queue's lock.
    pub fn take(&mut self) -> Option<Vec<u8>> {
        self.free.pop().or_else(|| {
            self.unmade = self.unmade.checked_sub(1)?;
            Some(Vec::new())
        })
    }

    pub fn give_back(&mut self, buffer: Option<Vec<u8>>) {
        self.free.extend(buffer);
    }
}

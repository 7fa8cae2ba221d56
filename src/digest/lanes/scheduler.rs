//! Keeps a kernel's lanes filled, and moves to narrower kernels as the streams end.

use std::mem;

use super::{Backend, Blocks, Function, Kernel, KernelLane, LaneState};

/// How many blocks streams take in turns when there are slightly more of them than lanes.
const TURN: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scheduler {
    pub function: Function,
    pub block_size: usize,
    pub backend: Backend,
}

impl Scheduler {
    /// The fastest kernel for so many streams: the backend's own if they fill one, or else the best
    /// of it and its fallbacks.
    pub fn kernel_for(self, streams: usize) -> &'static Kernel {
        let fills = self.backend.kernels(self.function).any(|kernel| kernel.width <= streams);
        let lowest = if fills { self.backend } else { Backend::Scalar };
        Backend::available()
            .filter(|backend| (lowest..=self.backend).contains(backend))
            .flat_map(|backend| backend.kernels(self.function))
            .max_by_key(|kernel| kernel.speed_with(streams))
            .expect("the scalar crates cover every function")
    }

    pub fn run_one(self, state: &mut LaneState, blocks: &[u8]) {
        if !blocks.is_empty() {
            let lane = KernelLane { state, blocks, then: &[] };
            self.kernel_for(1).compress(&mut [lane], self.blocks_in(blocks.len()));
        }
    }

    fn blocks_in(self, bytes: usize) -> Blocks {
        Blocks { size: self.block_size, count: bytes / self.block_size }
    }

    /// Does all the work of every stream.
    pub fn run(self, mut streams: Vec<KernelLane>) {
        streams.retain_mut(|stream| stream.advance(0));
        // The lanes take from the end. Starting the longest first leaves the shortest tail.
        streams.sort_unstable_by_key(KernelLane::remaining);
        let widest = self.kernel_for(usize::MAX);
        while !streams.is_empty() {
            let live = streams.len();
            let kernel = if live < widest.width { self.kernel_for(live) } else { widest };
            let waiting = live.saturating_sub(kernel.width);
            // Too few are waiting to fill the lanes by themselves later, so all must end together.
            let take_turns = (1..kernel.width).contains(&waiting);
            let lanes = &mut streams[waiting..];
            let limit = if take_turns { TURN * self.block_size } else { usize::MAX };
            let bytes = lanes.iter().map(|lane| lane.blocks.len()).fold(limit, usize::min);
            kernel.compress(lanes, self.blocks_in(bytes));
            streams.extract_if(waiting.., |lane| !lane.advance(bytes)).for_each(drop);
            if take_turns {
                streams.sort_unstable_by_key(KernelLane::remaining);
            }
        }
    }
}

impl KernelLane<'_, '_> {
    fn remaining(&self) -> usize {
        self.blocks.len() + self.then.len()
    }

    /// Moves past so many `bytes`, and says whether any remain.
    fn advance(&mut self, bytes: usize) -> bool {
        self.blocks = &self.blocks[bytes..];
        if self.blocks.is_empty() {
            self.blocks = mem::take(&mut self.then);
        }
        !self.blocks.is_empty()
    }
}

//! MD5, SHA-1, SHA-224 and SHA-256: the digests whose state can move into a lane and out again.

use super::buffer::{BlockBuffer, Padding};
use super::constants::{MD5_START, SHA1_START, SHA224_START, SHA256_START};
use super::lanes::{ChainingWords, Function, KernelLane, Scheduler};
use super::{DigestBytes, Kernels};
use crate::core::record::Exact;

#[derive(Clone)]
pub struct LaneHasher {
    state: ChainingWords,
    buffer: BlockBuffer<64>,
    exact: Exact,
    scheduler: Scheduler,
}

impl LaneHasher {
    /// `None` if `exact` is not one of these digests.
    pub fn new(exact: Exact, kernels: Kernels) -> Option<Self> {
        let function = Function::of(exact)?;
        let state = match function {
            Function::Md5 => MD5_START,
            Function::Sha1 => SHA1_START,
            Function::Sha256 if exact == Exact::Sha224 => SHA224_START,
            Function::Sha256 => SHA256_START,
        };
        let scheduler = kernels.scheduler(function);
        Some(Self { state, buffer: BlockBuffer::new(), exact, scheduler })
    }

    pub fn update(&mut self, bytes: &[u8]) {
        let scheduler = self.scheduler;
        let KernelLane { state, blocks, .. } = self.lane(bytes);
        scheduler.run_one(state, blocks);
    }

    pub fn finish(mut self) -> DigestBytes {
        let padding = self.padding();
        self.scheduler.run_one(&mut self.state, padding.blocks());
        self.digest(&self.state)
    }

    /// Hashes whole messages, each from a copy of this unused hasher, and gives `each` the index and
    /// the digest of each in turn.
    pub fn digest_many(&self, messages: &[&[u8]], mut each: impl FnMut(usize, &[u8])) {
        let prepare = |message| {
            let mut hasher = self.clone();
            let blocks = hasher.lane(message).blocks;
            (hasher.state, blocks, hasher.padding())
        };
        let mut work: Vec<_> = messages.iter().copied().map(prepare).collect();
        let lanes = work.iter_mut().map(|(state, blocks, padding)| KernelLane {
            state,
            blocks,
            then: padding.blocks(),
        });
        self.scheduler.run(lanes.collect());
        for (index, (state, ..)) in work.iter().enumerate() {
            each(index, &self.digest(state));
        }
    }

    /// Takes in `bytes`, and returns what is left to compress.
    fn lane<'s, 'b>(&'s mut self, bytes: &'b [u8]) -> KernelLane<'s, 'b> {
        let blocks = self.buffer.cut(bytes, |block| self.scheduler.run_one(&mut self.state, block));
        KernelLane { state: &mut self.state, blocks, then: &[] }
    }

    fn padding(&self) -> Padding<64> {
        let bits = self.buffer.bits() as u64;
        let length = if self.exact == Exact::Md5 { bits.to_le_bytes() } else { bits.to_be_bytes() };
        self.buffer.padding(&length)
    }

    fn digest(&self, state: &ChainingWords) -> DigestBytes {
        let words = match self.exact {
            Exact::Md5 => state.map(u32::to_le_bytes),
            _ => state.map(u32::to_be_bytes),
        };
        DigestBytes::from_slice(&words.as_flattened()[..self.exact.length()])
    }
}

/// Updates each hasher with its bytes.
pub(super) fn update_many<'a>(streams: impl Iterator<Item = (&'a mut LaneHasher, &'a [u8])>) {
    let mut streams = streams.peekable();
    let Some(scheduler) = streams.peek().map(|(hasher, _)| hasher.scheduler) else { return };
    let mut lanes = Vec::with_capacity(streams.size_hint().1.unwrap_or(0));
    for (hasher, bytes) in streams {
        assert_eq!(hasher.scheduler, scheduler, "streams that share lanes must share a kernel");
        lanes.push(hasher.lane(bytes));
    }
    scheduler.run(lanes);
}

//! The digests whose state can move into a lane and out again.

use super::buffer::{BlockBuffer, Padding};
use super::constants::*;
use super::lanes::{Blake2b, Function, KernelLane, LaneState, Scheduler, StateWord};
use super::{DigestBytes, Kernels};
use crate::core::record::Exact;

#[derive(Clone)]
pub struct LaneHasher {
    state: LaneState,
    buffer: BlockBuffer,
    /// Of the digest, in bytes.
    length: u8,
    scheduler: Scheduler,
}

impl LaneHasher {
    /// `None` if `exact` is not one of these digests.
    pub fn new(exact: Exact, kernels: Kernels) -> Option<Self> {
        let scheduler = kernels.scheduler(exact)?;
        let state = match (scheduler.function, exact) {
            (Function::Md5, _) => LaneState::new(MD5_START),
            (Function::Sha1 | Function::Ripemd160, _) => LaneState::new(SHA1_START),
            (Function::Sha256, Exact::Sha224) => LaneState::new(SHA224_START),
            (Function::Sha256, _) => LaneState::new(SHA256_START),
            (Function::Sha512, Exact::Sha384) => LaneState::new(SHA384_START),
            (Function::Sha512, Exact::Sha512_256) => LaneState::new(SHA512_256_START),
            (Function::Sha512, _) => LaneState::new(SHA512_START),
            (Function::Keccak, _) => LaneState([0; _]),
            (Function::Blake2b, _) => LaneState::new(Blake2b::START),
        };
        let buffer = match scheduler.function {
            Function::Blake2b => BlockBuffer::keeping_last_block(scheduler.block_size),
            _ => BlockBuffer::new(scheduler.block_size),
        };
        Some(Self { state, buffer, length: exact.length() as u8, scheduler })
    }

    pub fn short_blake2b(length: u8, kernels: Kernels) -> Self {
        let mut hasher = Self::new(Exact::Blake2b, kernels).expect("it has a compression function");
        // The first byte of the parameter block is the digest's length.
        hasher.state.0[0] ^= hasher.length ^ length;
        Self { length, ..hasher }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        let scheduler = self.scheduler;
        let KernelLane { state, blocks, .. } = self.lane(bytes);
        scheduler.run_one(state, blocks);
    }

    pub fn finish(mut self) -> DigestBytes {
        let padding = self.end();
        self.scheduler.run_one(&mut self.state, &padding);
        self.digest(&self.state)
    }

    /// Hashes whole messages, each from a copy of this unused hasher, and gives `each` the index and
    /// the digest of each in turn.
    pub fn digest_many(&self, messages: &[&[u8]], mut each: impl FnMut(usize, &[u8])) {
        let prepare = |message| {
            let mut hasher = self.clone();
            let blocks = hasher.lane(message).blocks;
            let padding = hasher.end();
            (hasher.state, blocks, padding)
        };
        let mut work: Vec<_> = messages.iter().copied().map(prepare).collect();
        let lanes = work.iter_mut().map(|(state, blocks, padding)| KernelLane {
            state,
            blocks,
            then: padding,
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

    /// Settles the message's length, and returns its last blocks.
    fn end(&mut self) -> Padding {
        let (buffer, bits) = (&self.buffer, self.buffer.bits());
        match self.scheduler.function {
            Function::Md5 | Function::Ripemd160 => {
                buffer.padding(0x80, &(bits as u64).to_le_bytes())
            }
            Function::Sha1 | Function::Sha256 => buffer.padding(0x80, &(bits as u64).to_be_bytes()),
            Function::Sha512 => buffer.padding(0x80, &bits.to_be_bytes()),
            Function::Keccak => buffer.sponge_padding(),
            Function::Blake2b => {
                buffer.length().write(&mut self.state.0, Blake2b::LENGTH);
                buffer.zero_padding(1)
            }
        }
    }

    fn digest(&self, state: &LaneState) -> DigestBytes {
        let start = |bytes: &[u8]| DigestBytes::from_slice(&bytes[..self.length.into()]);
        match self.scheduler.function {
            Function::Sha1 | Function::Sha256 => {
                start(state.words::<_, 8>().map(u32::to_be_bytes).as_flattened())
            }
            Function::Sha512 => start(state.words::<_, 8>().map(u64::to_be_bytes).as_flattened()),
            _ => start(&state.0),
        }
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

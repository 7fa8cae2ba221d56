//! Advances many inputs together, a short read of each at a time, so that they share the vector lanes.

use std::io;
use std::sync::Arc;

use super::budget::DescriptorPermit;
use super::context::RunContext;
use super::pieces::{self, PieceHasher};
use super::task::{InputIndex, PendingResult, TaskResult, ThreadMessage};
use crate::digest::{Hasher, update_many};
use crate::source::{Opened, Peeked};

pub const CACHE_LINE: usize = 64;

/// An input and its hashers. It fills one lane, and between rounds it may move to another worker.
pub struct OpenInput {
    pub pending: PendingResult,
    pub opened: Opened,
    /// How much has been hashed.
    pub offset: u64,
    /// The hashers of the whole, in column order.
    pub whole: Vec<Hasher>,
    pub pieces: Option<PieceHasher>,
    pub permit: Option<DescriptorPermit>,
}

/// If the plan has a head, hashes and sends it now, so that it comes before every piece. The source
/// that is returned still gives every byte.
pub fn send_head(context: &RunContext, index: InputIndex, opened: Opened) -> io::Result<Opened> {
    let Some(size) = context.plan.head_size else { return Ok(opened) };
    let peeked = Peeked::new(opened.source, size)?;
    let head = pieces::digest_starts(context, size as u64, &[&peeked.start]);
    context.send(ThreadMessage::Pieces(index, head));
    Ok(Opened { source: Arc::new(peeked), ..opened })
}

impl OpenInput {
    pub fn new(
        context: &RunContext,
        pending: PendingResult,
        opened: Opened,
        permit: Option<DescriptorPermit>,
    ) -> Self {
        let whole = pieces::new_hashers(context.plan.whole_algorithms(), context.settings.kernels);
        Self { pending, opened, offset: 0, whole, pieces: PieceHasher::new(context), permit }
    }

    /// The bytes still expected.
    pub fn remaining(&self) -> u64 {
        self.opened.source.size().map_or(u64::MAX, |size| size.saturating_sub(self.offset))
    }

    /// A read stops at a multiple of `read_size`, or earlier at the end of a piece.
    fn next_read_length(&self, read_size: usize) -> usize {
        let in_step = read_size as u64 - self.offset % read_size as u64;
        self.pieces.as_ref().map_or(in_step, |pieces| pieces.room().min(in_step)) as usize
    }

    fn finish(self) -> TaskResult {
        if let Err(error) = self.opened.finish(self.offset) {
            return self.pending.failed(error);
        }
        let digests = pieces::digests_of(self.whole);
        let pieces = Vec::from_iter(self.pieces.and_then(PieceHasher::finish));
        TaskResult { pieces, ..self.pending.hashed(self.offset, digests, self.opened.stat) }
    }
}

/// One worker's lanes.
#[derive(Default)]
pub struct WorkerLanes {
    pub active: Vec<OpenInput>,
    /// Stripes borrow it while there are no lanes in use.
    pub buffer: LaneBuffer,
}

impl WorkerLanes {
    /// Reads once for each lane, hashes all that was read, and retires the lanes that ended.
    pub fn advance(&mut self, context: &RunContext, results: &mut Vec<TaskResult>) {
        let read_size = context.budget.read_size;
        let slots = self.buffer.slots(context.budget.lanes, read_size);

        let reading = context.meter.reading.start();
        let mut chunks = Vec::with_capacity(self.active.len());
        // For each lane: whether it has met its end.
        let mut ends: Vec<io::Result<bool>> = Vec::with_capacity(self.active.len());
        for (lane, slot) in self.active.iter().zip(slots) {
            let wanted = lane.next_read_length(read_size);
            let read = lane.opened.source.read_at(lane.offset, &mut slot[..wanted]);
            chunks.push(&slot[..*read.as_ref().unwrap_or(&0)]);
            ends.push(read.map(|length| length < wanted));
        }
        drop(reading);

        let _hashing = context.meter.hashing.start();
        for column in 0..context.plan.algorithms.len() {
            let mut streams = Vec::with_capacity(chunks.len());
            for (lane, &chunk) in self.active.iter_mut().zip(&chunks) {
                let piece = lane.pieces.as_mut().and_then(|pieces| pieces.hashers.get_mut(column));
                let hashers = lane.whole.get_mut(column).into_iter().chain(piece);
                streams.extend(hashers.map(|hasher| (hasher, chunk)));
            }
            update_many(&mut streams);
        }
        context.meter.bytes_done.add(chunks.iter().map(|chunk| chunk.len() as u64).sum());

        for (index, (end, chunk)) in ends.into_iter().zip(chunks).enumerate().rev() {
            let (lane, length) = (&mut self.active[index], chunk.len() as u64);
            lane.offset += length;
            if let Some(piece) = lane.pieces.as_mut().and_then(|it| it.advance(context, length)) {
                context.send(ThreadMessage::Pieces(lane.pending.index, vec![piece]));
            }
            match end.and_then(|is_last| lane.pending.sink.write(chunk).map(|()| is_last)) {
                Ok(false) => {}
                Ok(true) => results.push(self.active.swap_remove(index).finish()),
                Err(error) => results.push(self.active.swap_remove(index).pending.failed(error)),
            }
        }
    }

    /// Takes out every other lane by size, so that both halves have about as much left to do.
    pub fn split_off_half(&mut self) -> Vec<OpenInput> {
        self.active.sort_by_key(OpenInput::remaining);
        let mut every_other = [false, true].into_iter().cycle();
        self.active.extract_if(.., |_| every_other.next() == Some(true)).collect()
    }
}

/// One worker's read buffer, allocated on first use.
#[derive(Default)]
pub struct LaneBuffer(Vec<u8>);

impl LaneBuffer {
    /// `count` slots of `length` bytes. They are staggered, because slots a whole number of pages
    /// apart compete for one set of the L1 cache.
    pub fn slots(&mut self, count: usize, length: usize) -> impl Iterator<Item = &mut [u8]> {
        let stride = length.next_multiple_of(CACHE_LINE) + 5 * CACHE_LINE;
        if self.0.len() < count * stride + CACHE_LINE {
            self.0 = vec![0; count * stride + CACHE_LINE];
        }
        let start = self.0.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        self.0[start..].chunks_mut(stride).take(count).map(move |slot| &mut slot[..length])
    }
}

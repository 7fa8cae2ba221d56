//! Advances many inputs together, a short read of each at a time, so that they share the vector lanes.

use std::io;
use std::sync::Arc;

use super::budget::Permit;
use super::shared::Shared;
use super::streams::{self, Cutter};
use super::task::{Finished, Report, Ticket};
use crate::core::record::Record;
use crate::digest::{Hasher, update_many};
use crate::source::{Opened, Peeked};
use crate::sys::Stat;

/// An open input, and how far its streams have come. Between rounds it may move to another worker.
pub struct Lane {
    pub ticket: Ticket,
    pub opened: Opened,
    pub offset: u64,
    /// The hashers of the whole, in column order.
    pub whole: Vec<Hasher>,
    pub cutter: Option<Cutter>,
    pub permit: Option<Permit>,
}

impl Lane {
    /// Reports the input's head at once, if the plan has one, so that it precedes every piece.
    pub fn new(
        shared: &Shared,
        ticket: Ticket,
        mut opened: Opened,
        permit: Option<Permit>,
    ) -> io::Result<Self> {
        let (plan, kernels) = (&shared.plan, shared.settings.kernels);
        if let Some(size) = plan.head_size {
            let peeked = Peeked::new(opened.source, size)?;
            let digests =
                streams::digest_all(&plan.algorithms, kernels, &[&peeked.start]).remove(0);
            let head = Record { offset: 0, size: peeked.start.len() as u64, digests };
            shared.report(Report::Pieces(ticket, vec![head]));
            opened.source = Arc::new(peeked);
        }
        let whole = streams::start(plan.whole_algorithms(), kernels);
        Ok(Self { ticket, opened, offset: 0, whole, cutter: Cutter::new(plan, kernels), permit })
    }

    /// The bytes still expected.
    pub fn remaining(&self) -> u64 {
        self.opened.source.size().map_or(u64::MAX, |size| size.saturating_sub(self.offset))
    }

    /// Reads stop at the end of a piece, and then fall back in step with the pages.
    fn next_read_length(&self, read_size: usize) -> usize {
        let in_step = read_size as u64 - self.offset % read_size as u64;
        self.cutter.as_ref().map_or(in_step, |cutter| cutter.room().min(in_step)) as usize
    }

    fn finish(self) -> Finished {
        if let Err(error) = self.opened.source.finish() {
            return Finished::failed(self.ticket, error);
        }
        conclude(self.ticket, self.offset, self.whole, self.cutter, self.opened.stat)
    }
}

/// The result of an input whose every byte has reached its hashers.
pub fn conclude(
    ticket: Ticket,
    size: u64,
    whole: Vec<Hasher>,
    cutter: Option<Cutter>,
    stat: Option<Stat>,
) -> Finished {
    let pieces: Vec<Record> = cutter.and_then(Cutter::finish).into_iter().collect();
    Finished { pieces, ..Finished::hashed(ticket, size, streams::finish(whole), stat) }
}

/// One worker's lanes.
#[derive(Default)]
pub struct Lanes {
    pub active: Vec<Lane>,
    /// Stripes borrow it while there are no lanes in use.
    pub buffer: LaneBuffer,
}

impl Lanes {
    /// Reads once for each lane, hashes all that was read, and retires the lanes that ended.
    pub fn advance(&mut self, shared: &Shared, finished: &mut Vec<Finished>) {
        let read_size = shared.budget.read_size;
        let slots = self.buffer.slots(shared.budget.lanes, read_size);

        let reading = shared.meter.reading.start();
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

        let _hashing = shared.meter.hashing.start();
        for column in 0..shared.plan.algorithms.len() {
            let mut streams = Vec::with_capacity(chunks.len());
            for (lane, &chunk) in self.active.iter_mut().zip(&chunks) {
                let piece = lane.cutter.as_mut().and_then(|cutter| cutter.hashers.get_mut(column));
                streams.extend(
                    lane.whole
                        .get_mut(column)
                        .into_iter()
                        .chain(piece)
                        .map(|hasher| (hasher, chunk)),
                );
            }
            update_many(&mut streams);
        }
        shared.meter.bytes_done.add(chunks.iter().map(|chunk| chunk.len() as u64).sum());

        for (index, (end, chunk)) in ends.into_iter().zip(chunks).enumerate().rev() {
            let lane = &mut self.active[index];
            lane.offset += chunk.len() as u64;
            if let Some(piece) =
                lane.cutter.as_mut().and_then(|cutter| cutter.advance(chunk.len() as u64))
            {
                shared.report(Report::Pieces(lane.ticket, vec![piece]));
            }
            match end {
                Ok(false) => {}
                Ok(true) => finished.push(self.active.swap_remove(index).finish()),
                Err(error) => {
                    finished.push(Finished::failed(self.active.swap_remove(index).ticket, error))
                }
            }
        }
    }

    /// Takes out every other lane by size, so that both halves have about as much left to do.
    pub fn split_off_half(&mut self) -> Vec<Lane> {
        self.active.sort_by_key(Lane::remaining);
        let mut take = true;
        let every_other = |_: &mut Lane| {
            take = !take;
            take
        };
        self.active.extract_if(.., every_other).collect()
    }
}

/// One worker's read buffer, allocated on first use.
#[derive(Default)]
pub struct LaneBuffer(Vec<u8>);

impl LaneBuffer {
    /// `count` slots of `length` bytes. They are staggered, because slots a whole number of pages
    /// apart compete for one set of the L1 cache.
    pub fn slots(&mut self, count: usize, length: usize) -> impl Iterator<Item = &mut [u8]> {
        const CACHE_LINE: usize = 64;
        let stride = length.next_multiple_of(CACHE_LINE) + 5 * CACHE_LINE;
        if self.0.len() < count * stride + CACHE_LINE {
            self.0 = vec![0; count * stride + CACHE_LINE];
        }
        let start = self.0.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        self.0[start..].chunks_mut(stride).take(count).map(move |slot| &mut slot[..length])
    }
}

//! A run of whole pieces, read side by side so that they share the lanes.

use std::io;

use super::Claim;
use super::segment::{Content, Segment};
use crate::core::record::Record;
use crate::digest::update_many;
use crate::engine::lanes::LaneBuffer;
use crate::engine::shared::Shared;
use crate::engine::streams::{self, PIECES_AT_ONCE};
use crate::source::{Source, changed_while_read};

/// How a plan's pieces are dealt out.
#[derive(Clone, Copy)]
pub struct Stripes {
    piece_size: u64,
    widest: u64,
    workers: u64,
}

impl Stripes {
    /// `None` if the plan needs the bytes in order.
    pub fn of(shared: &Shared) -> Option<Self> {
        let piece_size = shared.plan.piece_size.filter(|_| !shared.plan.whole)?;
        let (lanes, read_size) = (shared.budget.lanes as u64, shared.budget.read_size as u64);
        let widest = (lanes * read_size / piece_size).min(PIECES_AT_ONCE as u64).max(lanes);
        Some(Self { piece_size, widest, workers: shared.budget.threads as u64 })
    }

    pub fn to_next_piece(self, offset: u64) -> u64 {
        self.piece_size - offset % self.piece_size
    }

    /// The length of the stripe at `offset` in an input of `size` bytes, or 0 if no piece starts
    /// there and fits. Stripes narrow towards the end, so that the workers finish together.
    pub fn length_at(self, offset: u64, size: u64) -> u64 {
        let left = size.saturating_sub(offset) / self.piece_size;
        let starts_a_piece = offset.is_multiple_of(self.piece_size);
        let pieces = if left < 2 * self.workers {
            left.min(1)
        } else {
            left.div_ceil(self.workers).min(self.widest)
        };
        if starts_a_piece { pieces * self.piece_size } else { 0 }
    }
}

pub fn digest(
    shared: &Shared,
    source: &dyn Source,
    claim: &Claim,
    buffer: &mut LaneBuffer,
) -> Segment {
    match pieces(shared, source, claim, buffer) {
        Ok(pieces) => Segment::new(claim.length, Content::Pieces(pieces), None),
        Err(error) => Segment::new(0, Content::Digested, Some(Err(error))),
    }
}

fn pieces(
    shared: &Shared,
    source: &dyn Source,
    claim: &Claim,
    buffer: &mut LaneBuffer,
) -> io::Result<Vec<Record>> {
    let (algorithms, kernels) = (&shared.plan.algorithms, shared.settings.kernels);
    let size = shared.plan.piece_size.unwrap_or(claim.length);
    let capacity = shared.budget.lanes * shared.budget.read_size;
    if claim.length <= capacity as u64 {
        let bytes =
            read_exactly(shared, source, buffer.slots(1, claim.length as usize), [claim.offset])?;
        let _hashing = shared.meter.hashing.start();
        return Ok(streams::digest_pieces(algorithms, kernels, claim.offset, size, bytes[0]));
    }

    let offsets: Vec<u64> =
        (0..claim.length / size).map(|index| claim.offset + index * size).collect();
    let mut rows: Vec<_> = offsets.iter().map(|_| streams::start(algorithms, kernels)).collect();
    let slot_size = shared.budget.lanes / offsets.len() * shared.budget.read_size;
    for done in (0..size).step_by(slot_size) {
        let slots = buffer.slots(offsets.len(), (size - done).min(slot_size as u64) as usize);
        let chunks =
            read_exactly(shared, source, slots, offsets.iter().map(|offset| offset + done))?;
        let _hashing = shared.meter.hashing.start();
        for column in 0..algorithms.len() {
            let streams =
                rows.iter_mut().zip(&chunks).map(|(row, &chunk)| (&mut row[column], chunk));
            update_many(&mut streams.collect::<Vec<_>>());
        }
    }
    let record = |(offset, row)| Record { offset, size, digests: streams::finish(row) };
    Ok(offsets.into_iter().zip(rows).map(record).collect())
}

/// Fills each slot from its offset. A stripe lies within the size that the source gave.
fn read_exactly<'a>(
    shared: &Shared,
    source: &dyn Source,
    slots: impl Iterator<Item = &'a mut [u8]>,
    offsets: impl IntoIterator<Item = u64>,
) -> io::Result<Vec<&'a [u8]>> {
    if shared.queue.is_stopped() {
        return Err(io::ErrorKind::Interrupted.into());
    }
    let _reading = shared.meter.reading.start();
    let read = |(slot, offset): (&'a mut [u8], u64)| {
        if source.read_at(offset, slot)? < slot.len() {
            return Err(changed_while_read());
        }
        shared.meter.bytes_done.add(slot.len() as u64);
        Ok(&*slot)
    };
    slots.zip(offsets).map(read).collect()
}

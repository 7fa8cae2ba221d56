//! A stripe is a row of whole pieces that are read side by side, so that they share the lanes.

use std::io;

use super::read::ReadRequest;
use crate::core::record::Record;
use crate::digest::update_many;
use crate::engine::context::RunContext;
use crate::engine::lanes::LaneBuffer;
use crate::engine::pieces::{self, PIECES_AT_ONCE};
use crate::source::{Source, ended_early};

/// How a plan's pieces are grouped into stripes.
#[derive(Clone, Copy)]
pub struct StripeLayout {
    piece_size: u64,
    widest: u64,
    workers: u64,
}

impl StripeLayout {
    /// `None` if the plan needs the bytes in order.
    pub fn of(context: &RunContext) -> Option<Self> {
        let piece_size = context.plan.piece_size.filter(|_| !context.plan.whole)?;
        let (lanes, read_size) = (context.budget.lanes as u64, context.budget.read_size as u64);
        let widest = (lanes * read_size / piece_size).min(PIECES_AT_ONCE as u64).max(lanes);
        Some(Self { piece_size, widest, workers: context.budget.threads as u64 })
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

/// Reads and hashes the pieces of the stripe that `request` asks for.
pub fn hash_stripe(
    context: &RunContext,
    source: &dyn Source,
    request: &ReadRequest,
    buffer: &mut LaneBuffer,
) -> io::Result<Vec<Record>> {
    let (algorithms, kernels) = (&context.plan.algorithms, context.settings.kernels);
    let size = context.plan.piece_size.unwrap_or(request.length);
    let capacity = context.budget.lanes * context.budget.read_size;
    if request.length <= capacity as u64 {
        let slot = buffer.slots(1, request.length as usize);
        let bytes = read_exactly(context, source, slot, [request.offset])?;
        let _hashing = context.meter.hashing.start();
        return Ok(pieces::digest_pieces(context, request.offset, size, bytes[0]));
    }

    let offsets: Vec<u64> =
        (0..request.length / size).map(|index| request.offset + index * size).collect();
    let mut rows: Vec<_> =
        offsets.iter().map(|_| pieces::new_hashers(algorithms, kernels)).collect();
    let slot_size = context.budget.lanes / offsets.len() * context.budget.read_size;
    for done in (0..size).step_by(slot_size) {
        let slots = buffer.slots(offsets.len(), (size - done).min(slot_size as u64) as usize);
        let chunks =
            read_exactly(context, source, slots, offsets.iter().map(|offset| offset + done))?;
        let _hashing = context.meter.hashing.start();
        for column in 0..algorithms.len() {
            let streams =
                rows.iter_mut().zip(&chunks).map(|(row, &chunk)| (&mut row[column], chunk));
            update_many(&mut streams.collect::<Vec<_>>());
        }
    }
    let record = |(offset, row)| Record { offset, size, digests: pieces::digests_of(row) };
    Ok(offsets.into_iter().zip(rows).map(record).collect())
}

/// Fills each slot from its offset. A stripe lies within the size that the source gave.
fn read_exactly<'a>(
    context: &RunContext,
    source: &dyn Source,
    slots: impl Iterator<Item = &'a mut [u8]>,
    offsets: impl IntoIterator<Item = u64>,
) -> io::Result<Vec<&'a [u8]>> {
    if context.is_stopped() {
        return Err(io::ErrorKind::Interrupted.into());
    }
    let _reading = context.meter.reading.start();
    let read = |(slot, offset): (&'a mut [u8], u64)| {
        if source.read_at(offset, slot)? < slot.len() {
            // If the file has changed, that is the better explanation.
            return source.finish().and(Err(ended_early()));
        }
        context.meter.bytes_done.add(slot.len() as u64);
        Ok(&*slot)
    };
    slots.zip(offsets).map(read).collect()
}

//! The hashing that must see an input's segments in order.

use std::io;

use super::read::{InputSegment, SegmentData};
use crate::core::record::Algorithm;
use crate::digest::Hasher;
use crate::engine::context::RunContext;
use crate::engine::pieces::PieceHasher;
use crate::engine::sink::SinkSlot;
use crate::engine::task::{InputIndex, ThreadMessage};

/// A hole is hashed in parts, so that a stop is noticed as soon as it would be between two reads.
const ZEROS_AT_ONCE: u64 = 512 << 10;
/// blkhash does no work on a hole's bytes, so its parts are longer.
const BLOCK_ZEROS_AT_ONCE: u64 = 32 << 20;

pub enum InOrderHasher {
    Whole {
        column: usize,
        hasher: Box<Hasher>,
    },
    Pieces(PieceHasher),
    /// With its first error, after which it is given nothing more.
    Sink(SinkSlot, io::Result<()>),
}

impl InOrderHasher {
    pub fn update(&mut self, context: &RunContext, input: InputIndex, segment: &InputSegment) {
        let _hashing = context.meter.hashing.start();
        let send = |pieces| context.send(ThreadMessage::Pieces(input, pieces));
        match (self, &segment.data) {
            (Self::Sink(_, Err(_)), _) => {}
            (Self::Sink(sink, written), SegmentData::Zeros) => {
                *written = write_zeros(context, sink, segment.length);
            }
            (Self::Sink(sink, written), _) => *written = sink.write(segment.bytes()),
            (Self::Whole { column, hasher }, SegmentData::Zeros) => {
                let part = match context.plan.algorithms[*column] {
                    Algorithm::Blk(_) => BLOCK_ZEROS_AT_ONCE,
                    _ => ZEROS_AT_ONCE,
                };
                let starts = (0..segment.length).step_by(part as usize);
                for start in starts.take_while(|_| !context.is_stopped()) {
                    hasher.update_zeros(part.min(segment.length - start));
                }
            }
            (Self::Whole { column, hasher }, _) => match segment.leaves.get(*column) {
                Some(Some(leaves)) => hasher.absorb(leaves),
                _ => hasher.update(segment.bytes()),
            },
            (Self::Pieces(hasher), SegmentData::Pieces(pieces)) => {
                hasher.skip(segment.length);
                send(pieces.clone());
            }
            (Self::Pieces(hasher), _) => hasher.update(context, segment.bytes(), send),
        }
    }
}

fn write_zeros(context: &RunContext, sink: &mut SinkSlot, length: u64) -> io::Result<()> {
    let zeros = vec![0; context.budget.segment_size];
    (0..length).step_by(zeros.len()).try_for_each(|start| match context.is_stopped() {
        true => Err(io::ErrorKind::Interrupted.into()),
        false => sink.write(&zeros[..(length - start).min(zeros.len() as u64) as usize]),
    })
}

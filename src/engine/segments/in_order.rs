//! The hashing that must see an input's segments in order.

use super::read::{InputSegment, SegmentData};
use crate::digest::Hasher;
use crate::engine::context::RunContext;
use crate::engine::pieces::PieceHasher;
use crate::engine::task::{InputIndex, ThreadMessage};

/// Most digests take seconds over a long hole, so it is hashed in parts and a stop is noticed.
const ZEROS_AT_ONCE: u64 = 32 << 20;

pub enum InOrderHasher {
    Whole { column: usize, hasher: Hasher },
    Pieces(PieceHasher),
}

impl InOrderHasher {
    pub fn update(&mut self, context: &RunContext, input: InputIndex, segment: &InputSegment) {
        let _hashing = context.meter.hashing.start();
        let send = |pieces| context.send(ThreadMessage::Pieces(input, pieces));
        match (self, &segment.data) {
            (Self::Whole { hasher, .. }, SegmentData::Zeros) => {
                let starts = (0..segment.length).step_by(ZEROS_AT_ONCE as usize);
                for start in starts.take_while(|_| !context.is_stopped()) {
                    hasher.update_zeros(ZEROS_AT_ONCE.min(segment.length - start));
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

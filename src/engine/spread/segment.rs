//! A stretch of a spread input: reading it, and the work on it that needs no order.

use std::io;

use super::Claim;
use crate::core::record::Record;
use crate::digest::Leaves;
use crate::engine::shared::Shared;
use crate::source::Source;

/// A hole is followed in steps of this size, so that progress shows and a stop is noticed.
const LONGEST_HOLE: u64 = 1 << 30;

pub struct Segment {
    pub length: u64,
    pub content: Content,
    /// By column. A hasher that has leaves here needs no bytes.
    leaves: Vec<Option<Leaves>>,
    /// Set if nothing follows: the input has ended, or has failed.
    pub end: Option<io::Result<()>>,
}

pub enum Content {
    /// A buffer that begins with the segment's bytes.
    Bytes(Vec<u8>),
    Zeros,
    /// Whole pieces, already digested.
    Pieces(Vec<Record>),
    /// Every hasher has its leaves.
    Digested,
}

impl Segment {
    pub fn new(length: u64, content: Content, end: Option<io::Result<()>>) -> Self {
        Self { length, content, leaves: Vec::new(), end }
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.content {
            Content::Bytes(buffer) => &buffer[..self.length as usize],
            _ => &[],
        }
    }

    pub fn leaves(&self, column: usize) -> Option<&Leaves> {
        self.leaves.get(column)?.as_ref()
    }
}

/// A segment that has been read and not yet worked on.
pub struct Read {
    pub claim: Claim,
    pub segment: Segment,
}

/// How much of the hole at `offset`, if there is one, to take as a single segment.
pub fn hole_at(source: &dyn Source, offset: u64, segment_size: u64) -> u64 {
    // A source that cannot tell will fail again when it is read, and that is reported.
    let end = offset + source.zeros_at(offset).unwrap_or(0).min(LONGEST_HOLE);
    (end - end % segment_size).saturating_sub(offset)
}

pub fn read(shared: &Shared, source: &dyn Source, mut claim: Claim) -> Read {
    let _reading = shared.meter.reading.start();
    let Some(mut buffer) = claim.buffer.take() else {
        return Read { segment: Segment::new(claim.length, Content::Zeros, None), claim };
    };
    buffer.resize(shared.budget.segment_size, 0);
    let (length, end) = match source.read_at(claim.offset, &mut buffer[..claim.length as usize]) {
        Ok(length) => (length as u64, ((length as u64) < claim.length).then_some(Ok(()))),
        Err(error) => (0, Some(Err(error))),
    };
    Read { claim, segment: Segment::new(length, Content::Bytes(buffer), end) }
}

impl Read {
    /// Makes the leaves while the bytes are still in this core's cache.
    pub(super) fn digest(self, shared: &Shared) -> (Claim, Segment) {
        let Self { mut claim, mut segment } = self;
        if segment.bytes().len() == shared.budget.segment_size {
            let _hashing = shared.meter.hashing.start();
            segment.leaves = (shared.splitters.iter())
                .map(|splitter| Some(splitter.as_ref()?.leaves(claim.offset, segment.bytes())))
                .collect();
            if shared.plan.piece_size.is_none()
                && segment.leaves.iter().all(Option::is_some)
                && let Content::Bytes(buffer) =
                    std::mem::replace(&mut segment.content, Content::Digested)
            {
                claim.buffer = Some(buffer);
            }
        }
        (claim, segment)
    }
}

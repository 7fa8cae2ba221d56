//! Reads one segment of an input, and does the hashing on it that needs no order.

use std::io;

use crate::core::record::Record;
use crate::digest::Leaves;
use crate::engine::context::RunContext;
use crate::engine::task::InputIndex;
use crate::source::Source;

/// Asks for one segment of an input.
pub struct ReadRequest {
    pub input: InputIndex,
    /// Which of the input's segments this is, counted from 0.
    pub number: u64,
    pub offset: u64,
    pub length: u64,
    /// A stripe needs none, and nor does a hole that is already known.
    pub buffer: Option<Vec<u8>>,
    /// A sink needs the bytes, even once every hasher has its leaves.
    pub keeps_bytes: bool,
}

/// The answer to a request. A buffer that the segment does not need is left in the request.
pub struct CompletedRead {
    pub request: ReadRequest,
    pub segment: InputSegment,
    /// Set if nothing follows: the input has ended, or has failed.
    pub end: Option<io::Result<()>>,
    /// If the segment lies in a hole, where that hole ends. Otherwise 0.
    pub hole_end: u64,
}

pub struct InputSegment {
    pub length: u64,
    pub data: SegmentData,
    /// By column. A hasher that has leaves here needs no bytes.
    pub leaves: Vec<Option<Leaves>>,
}

pub enum SegmentData {
    /// A buffer that begins with the segment's bytes.
    Bytes(Vec<u8>),
    Zeros,
    /// Whole pieces, already hashed.
    Pieces(Vec<Record>),
    /// No hasher needs the bytes.
    Dropped,
}

impl InputSegment {
    pub fn bytes(&self) -> &[u8] {
        match &self.data {
            SegmentData::Bytes(buffer) => &buffer[..self.length as usize],
            _ => &[],
        }
    }

    pub fn into_buffer(self) -> Option<Vec<u8>> {
        if let SegmentData::Bytes(buffer) = self.data { Some(buffer) } else { None }
    }
}

impl ReadRequest {
    pub fn read(mut self, context: &RunContext, source: &dyn Source) -> CompletedRead {
        let _reading = context.meter.reading.start();
        let (offset, wanted) = (self.offset, self.length);
        if self.buffer.is_none() {
            return self.complete(SegmentData::Zeros, Ok(wanted));
        }
        // Pieces are cut from real bytes. If the source cannot say where its zeros are, the read
        // below either gives them or reports what is wrong.
        if context.plan.piece_size.is_none()
            && let Ok(zeros) = if context.skips_holes() {
                source.holes_at(offset)
            } else {
                source.zeros_at(offset)
            }
            && zeros >= wanted
        {
            let hole_end = offset.saturating_add(zeros);
            return CompletedRead { hole_end, ..self.complete(SegmentData::Zeros, Ok(wanted)) };
        }
        let mut buffer = self.buffer.take().unwrap_or_default();
        buffer.resize(context.budget.segment_size, 0);
        let length = source.read_at(offset, &mut buffer[..wanted as usize]);
        self.complete(SegmentData::Bytes(buffer), length.map(|length| length as u64))
    }

    pub fn complete_stripe(self, pieces: io::Result<Vec<Record>>) -> CompletedRead {
        let length = self.length;
        match pieces {
            Ok(pieces) => self.complete(SegmentData::Pieces(pieces), Ok(length)),
            Err(error) => self.complete(SegmentData::Dropped, Err(error)),
        }
    }

    /// A `length` less than was asked for, or an error, ends the input.
    fn complete(self, data: SegmentData, length: io::Result<u64>) -> CompletedRead {
        let (length, end) = match length {
            Ok(length) => (length, (length < self.length).then_some(Ok(()))),
            Err(error) => (0, Some(Err(error))),
        };
        let segment = InputSegment { length, data, leaves: Vec::new() };
        CompletedRead { request: self, segment, end, hole_end: 0 }
    }
}

impl CompletedRead {
    /// Hashes BLAKE3 subtrees and blkhash blocks, while the bytes are still in this core's cache.
    pub fn hash_leaves(&mut self, context: &RunContext) {
        let Self { request, segment, .. } = self;
        if segment.bytes().len() < context.budget.segment_size {
            return;
        }
        let _hashing = context.meter.hashing.start();
        segment.leaves = (context.splitters.iter())
            .map(|splitter| Some(splitter.as_ref()?.leaves(request.offset, segment.bytes())))
            .collect();
        if context.plan.piece_size.is_none()
            && !request.keeps_bytes
            && segment.leaves.iter().all(Option::is_some)
            && let SegmentData::Bytes(buffer) =
                std::mem::replace(&mut segment.data, SegmentData::Dropped)
        {
            request.buffer = Some(buffer);
        }
    }
}

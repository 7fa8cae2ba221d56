//! Keeps track of one input: which of its segments are read, and how far each hasher has come.
//!
//! Between [`SegmentedInput::new`] and [`SegmentedInput::finish`] this runs under the queue's lock,
//! so it never calls the source, whose every answer may be a round trip to a server.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use super::buffers::BufferPool;
use super::in_order::InOrderHasher;
use super::read::{CompletedRead, InputSegment, ReadRequest, SegmentData};
use super::stripe::StripeLayout;
use crate::engine::budget::DescriptorPermit;
use crate::engine::context::RunContext;
use crate::engine::lanes::OpenInput;
use crate::engine::meter::Meter;
use crate::engine::pieces::digests_of;
use crate::engine::task::{InputIndex, PendingResult, TaskResult};
use crate::source::{Opened, Source};
use crate::sys::Stat;

/// A longer hole is cut into several segments, so that its progress shows.
const LONGEST_HOLE: u64 = 1 << 30;

/// What a worker does next for a segmented input.
pub enum SegmentStep {
    Read(Arc<dyn Source>, ReadRequest),
    Stripe(Arc<dyn Source>, ReadRequest),
    /// Give `hasher` its next segment, and then return it to the cursor with this number.
    Hash {
        input: InputIndex,
        cursor: usize,
        hasher: InOrderHasher,
        segment: Arc<InputSegment>,
    },
}

struct HasherCursor {
    /// Absent while a worker has it.
    hasher: Option<InOrderHasher>,
    next_segment: u64,
}

pub struct SegmentedInput {
    pub(super) pending: PendingResult,
    /// Absent if a reader thread does the reading.
    opened: Option<Opened>,
    /// The source's size, if it has one and can seek: up to there, reads may overlap.
    seekable_size: Option<u64>,
    stat: Option<Stat>,
    stripes: Option<StripeLayout>,
    has_sink: bool,
    cursors: Vec<HasherCursor>,
    /// The segments that some hasher still needs, from `first_segment` on. `None` is being read.
    pub(super) segments: VecDeque<Option<Arc<InputSegment>>>,
    first_segment: u64,
    next_offset: u64,
    /// If this is beyond `next_offset`, an earlier read has found that only zeros lie between them.
    hole_end: u64,
    reads_under_way: usize,
    /// The first segment that met the end or an error, and which of the two it was.
    end: Option<(u64, io::Result<()>)>,
    /// The bytes that every hasher has seen.
    hashed: u64,
    meter: Arc<Meter>,
    _permit: Option<DescriptorPermit>,
}

impl SegmentedInput {
    /// Carries on from wherever `input` has come to.
    pub fn new(context: &RunContext, input: OpenInput) -> Self {
        let OpenInput { mut pending, opened, offset, whole, pieces, permit } = input;
        let whole = whole.into_iter().map(Box::new);
        let whole =
            (0..).zip(whole).map(|(column, hasher)| InOrderHasher::Whole { column, hasher });
        let has_sink = pending.sink.is_some();
        let sink = has_sink.then(|| InOrderHasher::Sink(std::mem::take(&mut pending.sink), Ok(())));
        let hashers = whole.chain(pieces.map(InOrderHasher::Pieces)).chain(sink);
        let seekable_size = opened.source.size().filter(|_| opened.source.is_seekable());
        // Stripes are laid out by the size, so it must be true.
        let size_is_true = seekable_size.is_some_and(|size| size <= opened.least_size);
        Self {
            pending,
            seekable_size,
            stat: opened.stat,
            opened: Some(opened),
            stripes: StripeLayout::of(context).filter(|_| size_is_true && !has_sink),
            has_sink,
            cursors: hashers.map(|it| HasherCursor { hasher: Some(it), next_segment: 0 }).collect(),
            segments: VecDeque::new(),
            first_segment: 0,
            next_offset: offset,
            hole_end: 0,
            reads_under_way: 0,
            end: None,
            hashed: offset,
            meter: context.meter.clone(),
            _permit: permit,
        }
    }

    /// Leaves it to a reader thread to read the source and to finish it.
    pub fn without_source(self) -> Self {
        Self { opened: None, stripes: None, ..self }
    }

    pub(super) fn is_read_by_workers(&self) -> bool {
        self.opened.is_some()
    }

    fn segment(&self, number: u64) -> Option<&Arc<InputSegment>> {
        let is_wanted = self.end.as_ref().is_none_or(|(last, _)| number <= *last);
        self.segments.get((number - self.first_segment) as usize)?.as_ref().filter(|_| is_wanted)
    }

    /// Of the hashers that can go on, the one that is furthest behind, since it sets the pace.
    pub(super) fn ready_cursor(&self) -> Option<usize> {
        let can_go_on = |&cursor: &usize| {
            let HasherCursor { hasher, next_segment } = &self.cursors[cursor];
            hasher.is_some() && self.segment(*next_segment).is_some()
        };
        (0..self.cursors.len()).filter(can_go_on).min_by_key(|&it| self.cursors[it].next_segment)
    }

    pub(super) fn hash_step(&mut self) -> Option<SegmentStep> {
        let cursor = self.ready_cursor()?;
        let segment = self.segment(self.cursors[cursor].next_segment)?.clone();
        let hasher = self.cursors[cursor].hasher.take()?;
        Some(SegmentStep::Hash { input: self.pending.index, cursor, hasher, segment })
    }

    /// Whether a worker may start on the next segment, given a buffer for it.
    pub(super) fn is_readable(&self) -> bool {
        let may_overlap = self.seekable_size.is_some_and(|size| self.next_offset <= size);
        self.end.is_none() && self.opened.is_some() && (self.reads_under_way == 0 || may_overlap)
    }

    pub(super) fn read_step(&mut self, buffers: &mut BufferPool) -> Option<SegmentStep> {
        let source = self.opened.as_ref().filter(|_| self.is_readable())?.source.clone();
        if let Some((stripes, size)) = self.stripes.zip(self.seekable_size)
            && let length @ 1.. = stripes.length_at(self.next_offset, size)
        {
            return Some(SegmentStep::Stripe(source, self.request(length, None)));
        }
        Some(SegmentStep::Read(source, self.request_bytes(buffers)?))
    }

    /// The request for the next segment; `None` if it needs a buffer and there is none.
    pub(super) fn request_bytes(&mut self, buffers: &mut BufferPool) -> Option<ReadRequest> {
        let (offset, size) = (self.next_offset, buffers.size);
        let hole_end = self.hole_end.min(offset.saturating_add(LONGEST_HOLE));
        if let length @ 1.. = (hole_end - hole_end % size).saturating_sub(offset) {
            return Some(self.request(length, None));
        }
        // A read stops at a multiple of the buffer size, or earlier where a stripe could start.
        let to_next_piece = self.stripes.map_or(u64::MAX, |stripes| stripes.to_next_piece(offset));
        let length = (size - offset % size).min(to_next_piece);
        Some(self.request(length, Some(buffers.take()?)))
    }

    fn request(&mut self, length: u64, buffer: Option<Vec<u8>>) -> ReadRequest {
        let (number, offset) = (self.first_segment + self.segments.len() as u64, self.next_offset);
        self.segments.push_back(None);
        self.next_offset += length;
        self.reads_under_way += 1;
        ReadRequest {
            input: self.pending.index,
            number,
            offset,
            length,
            buffer,
            keeps_bytes: self.has_sink,
        }
    }

    pub(super) fn add_segment(&mut self, read: CompletedRead) {
        let number = read.request.number;
        if let Some(reason) = read.end
            && self.end.as_ref().is_none_or(|(last, _)| number < *last)
        {
            self.end = Some((number, reason));
        }
        self.segments[(number - self.first_segment) as usize] = Some(Arc::new(read.segment));
        self.hole_end = self.hole_end.max(read.hole_end);
        self.reads_under_way -= 1;
    }

    /// Takes back a hasher that has seen one more segment.
    pub fn return_hasher(&mut self, cursor: usize, hasher: InOrderHasher) {
        if matches!(hasher, InOrderHasher::Sink(_, Err(_))) && self.is_read_by_workers() {
            // Nothing more is read. `finish` gives the sink's error.
            self.end.get_or_insert((self.first_segment + self.segments.len() as u64 - 1, Ok(())));
        }
        self.cursors[cursor].hasher = Some(hasher);
        self.cursors[cursor].next_segment += 1;
    }

    /// Frees the segments that every hasher has seen; true if the input is then complete.
    pub(super) fn free_segments(&mut self, buffers: &mut BufferPool) -> bool {
        let mut free = |segment| {
            buffers.give_back(Arc::into_inner(segment).and_then(InputSegment::into_buffer))
        };
        let slowest = self.cursors.iter().map(|it| it.next_segment).min().unwrap_or(u64::MAX);
        while self.first_segment < slowest && self.segment(self.first_segment).is_some() {
            self.first_segment += 1;
            if let Some(segment) = self.segments.pop_front().flatten() {
                self.hashed += segment.length;
                // A stripe counts its own progress, since it can be very long.
                if !matches!(segment.data, SegmentData::Pieces(_)) {
                    self.meter.bytes_done.add(segment.length);
                }
                free(segment);
            }
        }
        let is_complete = self.reads_under_way == 0
            && self.end.as_ref().is_some_and(|(last, _)| self.first_segment > *last);
        if is_complete {
            // What is left was read beyond the end.
            self.segments.drain(..).flatten().for_each(free);
        }
        is_complete
    }

    /// The result of a complete input.
    pub fn finish(mut self) -> TaskResult {
        let (mut whole, mut pieces) = (Vec::new(), Vec::new());
        for hasher in self.cursors.into_iter().filter_map(|cursor| cursor.hasher) {
            match hasher {
                InOrderHasher::Whole { hasher, .. } => whole.push(*hasher),
                InOrderHasher::Pieces(hasher) => pieces.extend(hasher.finish()),
                InOrderHasher::Sink(sink, Ok(())) => self.pending.sink = sink,
                InOrderHasher::Sink(_, Err(error)) => return self.pending.failed(error),
            }
        }
        let read = self.end.map_or(Ok(()), |(_, reason)| reason);
        let check_source = |()| self.opened.map_or(Ok(()), |opened| opened.finish(self.hashed));
        if let Err(error) = read.and_then(check_source) {
            return self.pending.failed(error);
        }
        TaskResult { pieces, ..self.pending.hashed(self.hashed, digests_of(whole), self.stat) }
    }
}

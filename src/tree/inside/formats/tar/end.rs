//! Tells the end of an archive from a header that reads as zeros.
//!
//! The end marker is two blocks of zeros, and the rest of its record may hold anything. A lost header
//! is one such block, unless its file begins with zeros too, and the real marker comes later.

use std::io;
use std::ops::Range;

use super::header::BLOCK;
use crate::source::kit::damaged;
use crate::tree::inside::member::MemberSink;

const MARKER: u64 = 2 * BLOCK as u64;
const USUAL_RECORD: u64 = 20 * BLOCK as u64;
const LARGEST_RECORD: u64 = 1 << 20;

/// What has followed the last member.
#[derive(Default)]
pub struct TarEnd {
    /// The first run of zeros.
    zeros: Option<Range<u64>>,
    /// From the first block to the last that follows the marker, and is neither zeros nor a header.
    trailing: Option<Range<u64>>,
    /// How far zeros have been seen.
    reach: u64,
}

impl TarEnd {
    pub fn note_zeros(&mut self, run: Range<u64>) {
        self.reach = run.end;
        match &mut self.zeros {
            Some(zeros) if zeros.end == run.start => zeros.end = run.end,
            Some(_) => {}
            None => self.zeros = Some(run),
        }
    }

    /// Where the marker ends. One that no member precedes stands for a lost header.
    fn marker_end(&self) -> Option<u64> {
        let marker = self.zeros.as_ref().filter(|it| it.start > 0 && it.end - it.start >= MARKER);
        marker.map(|it| it.start + MARKER)
    }

    /// Notes a block that is no header, if it follows the marker.
    pub fn note_trailing(&mut self, at: u64) -> bool {
        let follows = self.marker_end().is_some();
        if follows {
            self.trailing.get_or_insert(at..at).end = at + BLOCK as u64;
        }
        follows
    }

    /// What is wrong if the archive goes on with the block at `at`.
    pub fn interruption(&self, at: u64, is_header: bool) -> Option<String> {
        match (&self.zeros, self.marker_end()) {
            (_, Some(_)) => Some(after_marker(self.trailing.as_ref().map_or(at, |it| it.start))),
            (Some(zeros), None) => Some(format!("the header at byte {} is zeros", zeros.start)),
            (None, None) => (!is_header).then(|| format!("the header at byte {at} is damaged")),
        }
    }

    pub fn finish(self, sink: &mut dyn MemberSink) -> io::Result<()> {
        let (Some(marker), Some(trailing)) = (self.marker_end(), self.trailing) else {
            return self
                .zeros
                .map(drop)
                .ok_or_else(|| damaged("it has no end marker; is it cut short?"));
        };
        let has_own_marker = self.reach >= trailing.end + MARKER;
        let is_padding = trailing.end <= marker.next_multiple_of(USUAL_RECORD)
            || !has_own_marker && trailing.end - marker <= LARGEST_RECORD;
        if !is_padding {
            return Err(damaged(after_marker(trailing.start)));
        }
        let (length, start) = (trailing.end - trailing.start, trailing.start);
        sink.remark(
            b"",
            &format!("{length} bytes from byte {start} follow its end marker, and hold no header"),
        )
    }
}

fn after_marker(at: u64) -> String {
    format!("there is data after its end marker, at byte {at}")
}

//! Tells the end of an archive from a header that reads as zeros.
//!
//! The end marker is two blocks of zeros, and the rest of its record may hold anything. A lost header
//! is one such block, or more if zeros follow it, and the real marker comes later. Only the count of
//! zeros can show a lost last member that has no other bytes.

use std::io;
use std::ops::Range;

use super::header::BLOCK;
use crate::source::Medium;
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
    /// The trailing bytes begin as another container.
    hides_files: bool,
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
    pub fn marker_end(&self) -> Option<u64> {
        let marker = self.zeros.as_ref().filter(|it| it.start > 0 && it.end - it.start >= MARKER);
        marker.map(|it| it.start + MARKER)
    }

    /// Notes a block that is no header, if it follows the marker.
    pub fn note_trailing(&mut self, at: u64, block: &[u8], sink: &dyn MemberSink) -> bool {
        let follows = self.marker_end().is_some();
        if follows {
            self.hides_files |=
                self.trailing.is_none() && sink.recognises(&Medium::of_bytes(block.into()));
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
        let Some(marker) = self.marker_end() else {
            return self
                .zeros
                .map(drop)
                .ok_or_else(|| damaged("it has no end marker; is it cut short?"));
        };
        let Some(trailing) = self.trailing else {
            if [marker, marker.next_multiple_of(USUAL_RECORD)].contains(&self.reach) {
                return Ok(());
            }
            let count = self.reach - marker;
            let text = format!(
                "{count} zeros follow its end marker: padding, or an empty file whose header is lost"
            );
            return sink.remark(b"", &text);
        };
        let has_own_marker = self.reach >= trailing.end + MARKER;
        if has_own_marker || self.hides_files || trailing.end - marker > LARGEST_RECORD {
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

//! A volume as it would be once its journal is replayed. The journal lies on the same medium, so
//! only the places of its blocks are kept, and nothing is written.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use super::recovery::report_unreplayed;
use crate::core::error::describe;
use crate::source::kit::ByteRun;
use crate::source::{Medium, Source};
use crate::tree::inside::member::MemberSink;

/// For each range that the journal writes, by its start: its end, and where the journal has it.
#[derive(Default)]
pub struct Replay(BTreeMap<u64, (u64, Option<u64>)>);

impl Replay {
    /// The bytes from `start` become those of `runs`, over any that were written there before.
    pub fn write(&mut self, mut start: u64, runs: impl IntoIterator<Item = ByteRun>) {
        for run in runs {
            let end = start.saturating_add(run.length);
            self.forget(start, end);
            self.0.insert(start, (end, run.offset));
            start = end;
        }
    }

    /// These bytes are again what the volume has.
    pub fn forget(&mut self, start: u64, end: u64) {
        while let Some((&first, &(last, offset))) = self.0.range(..end).next_back()
            && last > start
        {
            self.0.remove(&first);
            if last > end {
                self.0.insert(end, (last, offset.map(|at| at.saturating_add(end - first))));
            }
            if first < start {
                self.0.insert(first, (start, offset));
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Has the sink go on with the volume as far as it was replayed, and returns that. `outcome`
    /// says whether that was to the end of the journal.
    pub fn apply(
        self,
        outcome: io::Result<()>,
        medium: &Medium,
        sink: &mut dyn MemberSink,
    ) -> io::Result<Medium> {
        match outcome {
            Err(error) => report_unreplayed(&describe(&error), sink)?,
            Ok(()) if self.is_empty() => {}
            Ok(()) => sink.remark(
                b"",
                "it was not unmounted cleanly, so its journal was replayed in memory",
            )?,
        }
        if self.is_empty() { Ok(medium.clone()) } else { sink.use_medium(self.over(medium)) }
    }

    fn over(self, medium: &Medium) -> Medium {
        let (mut runs, mut done) = (Vec::new(), 0);
        for (start, (end, offset)) in self.0 {
            runs.push(ByteRun { offset: Some(done), length: start - done });
            runs.push(ByteRun { offset, length: end - start });
            done = end;
        }
        runs.push(ByteRun { offset: Some(done), length: u64::MAX - done });
        let replayed = medium.joined(&runs, medium.len());
        Medium::new(Arc::new(Replayed { replayed, stored: medium.clone() }), medium.len())
    }
}

struct Replayed {
    replayed: Medium,
    stored: Medium,
}

impl Source for Replayed {
    fn size(&self) -> Option<u64> {
        self.stored.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.replayed.read_at(offset, buffer)
    }

    fn finish(&self) -> io::Result<()> {
        self.stored.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_as_a_copy_that_was_written_to() {
        let (mut random, stored) = (fastrand::Rng::with_seed(1), Vec::from_iter(0..100));
        for _ in 0..500 {
            let (mut replay, mut copy) = (Replay::default(), stored.clone());
            for _ in 0..random.usize(..8) {
                let (start, length) = (random.usize(..70), random.usize(1..30));
                let from = if random.bool() { random.usize(..70) } else { start };
                copy[start..][..length].copy_from_slice(&stored[from..][..length]);
                let run = ByteRun { offset: Some(from as u64), length: length as u64 };
                match from == start {
                    true => replay.forget(start as u64, (start + length) as u64),
                    false => replay.write(start as u64, [run]),
                }
            }
            assert_eq!(replay.over(&Medium::of_bytes(stored.clone())).bytes(0, 100).unwrap(), copy);
        }
    }
}

//! Reads a little of a copy once more, when all of it has been written.
//!
//! A drive of false capacity overwrites old data with new. Each file reads back right at first,
//! since that follows closely on its writing.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::report::{Attempt, cannot};
use crate::jobs::event::copy::CopyStatus;
use crate::{source, sys};

/// At this distance, the samples add about 2% to a copy onto a disk that seeks.
const BYTES_PER_SAMPLE: u64 = 64 << 20;
const LONGEST_SAMPLE: usize = 4096;
/// A small file takes more of a drive than its size.
const LEAST_WRITE: u64 = 16 << 10;

pub struct Sample {
    offset: u64,
    length: usize,
    crc: u32,
}

#[derive(Default)]
pub struct Samples {
    written: AtomicU64,
    by_row: Mutex<BTreeMap<usize, Vec<Sample>>>,
}

impl Samples {
    /// Call with all bytes that are written.
    pub fn offer(&self, row: usize, offset: u64, bytes: &[u8]) {
        let cost = LEAST_WRITE.max(bytes.len() as u64);
        let before = self.written.fetch_add(cost, Relaxed);
        if before.next_multiple_of(BYTES_PER_SAMPLE) < before + cost {
            let length = bytes.len().min(LONGEST_SAMPLE);
            let sample = Sample { offset, length, crc: crc32fast::hash(&bytes[..length]) };
            let mut by_row = self.by_row.lock().unwrap_or_else(PoisonError::into_inner);
            by_row.entry(row).or_default().push(sample);
        }
    }

    pub fn take(&self) -> BTreeMap<usize, Vec<Sample>> {
        std::mem::take(&mut self.by_row.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Fails unless the medium still has these samples of the copy at `path`.
pub fn require(path: &Path, samples: &[Sample]) -> Attempt {
    let agrees = || {
        let mut file = sys::open(path)?;
        sys::bypass_cache(&mut file)?;
        samples.iter().try_fold(true, |agrees, Sample { offset, length, crc }| {
            let mut bytes = vec![0; *length];
            let read =
                source::fill(&mut bytes, |done, rest| sys::read_at(&file, offset + done, rest))?;
            io::Result::Ok(agrees && read == *length && crc32fast::hash(&bytes) == *crc)
        })
    };
    match agrees() {
        Ok(true) => Ok(()),
        Ok(false) => {
            let why =
                "it has changed since it was read back; the drive may hold less than it claims";
            Err((CopyStatus::Mismatch, why.into()))
        }
        // It has its source's mode by now, which may shut its new owner out.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
        Err(error) => Err(cannot("read it back at the end", error)),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::engine::Engine;
    use crate::jobs::copy::{self, CopyRequest, Packaging};
    use crate::jobs::event::Event;
    use crate::tree::Selection;

    #[test]
    fn no_long_stretch_of_writes_goes_without_a_sample() {
        let (samples, bytes) = (Samples::default(), vec![0; 1 << 20]);
        let (mut rng, mut offset, mut latest) = (fastrand::Rng::with_seed(1), 0, 0);
        let mut count = 0;
        while offset < 10 * BYTES_PER_SAMPLE {
            let length = rng.usize(1..=bytes.len());
            samples.offer(0, offset, &bytes[..length]);
            if !samples.take().is_empty() {
                (latest, count) = (offset, count + 1);
            }
            assert!(offset - latest <= BYTES_PER_SAMPLE + bytes.len() as u64);
            offset += length as u64;
        }
        assert!((10..=11).contains(&count), "{count}");
    }

    #[test]
    fn a_copy_that_is_overwritten_after_it_was_read_back_is_not_safe_to_erase() {
        for is_overwritten in [false, true] {
            let folder = tempfile::tempdir().unwrap();
            let (card, drive) = (folder.path().join("card"), [folder.path().join("drive")]);
            fs::create_dir(&card).unwrap();
            fs::write(card.join("clip"), "right").unwrap();
            let request = CopyRequest {
                destinations: &drive,
                packaging: Packaging::Manifest,
                algorithms: Default::default(),
                info: Vec::new(),
                rereads: false,
            };
            let mut is_safe = None;
            copy::run(&Engine::default(), &card, Selection::default(), &request, &mut |event| {
                match event {
                    Event::Copied(_) if is_overwritten => {
                        fs::write(drive[0].join("clip"), "wrong").unwrap()
                    }
                    Event::CopyEnded(totals) => is_safe = Some(totals.objection.is_none()),
                    _ => {}
                }
                Ok(())
            })
            .unwrap();
            assert_eq!(is_safe, Some(!is_overwritten));
        }
    }
}

//! Tells the files that a volume and its shadow copies share, so that each is read once.

use std::sync::atomic::{AtomicU64, Ordering};

use super::member::MemberContent;
use crate::source::ContentKey;
use crate::source::kit::{ByteRun, ByteRuns};
use crate::source::volume::shadow::ShadowCopy;

pub const SNAPSHOTS_FOLDER: &str = "$Snapshots";

/// A medium that is a volume with shadow copies, or one of those.
pub struct Shadowed {
    /// Tells the volume from every other.
    volume: u64,
    pub copy: Option<ShadowCopy>,
}

impl Shadowed {
    pub fn volume() -> Self {
        static VOLUMES: AtomicU64 = AtomicU64::new(0);
        Self { volume: VOLUMES.fetch_add(1, Ordering::Relaxed), copy: None }
    }

    pub fn copy(&self, copy: ShadowCopy) -> Self {
        Self { volume: self.volume, copy: Some(copy) }
    }

    /// A digest of the places on the volume that a file's bytes come from.
    pub fn key(&self, content: &MemberContent) -> Option<ContentKey> {
        let MemberContent::Runs(size @ 1.., runs) = content else { return None };
        let (mut places, mut left) = (ByteRuns::new(), *size);
        for run in runs {
            let (mut offset, mut length) = (run.offset, run.length.min(left));
            left -= length;
            while length > 0 {
                let place = match (&self.copy, offset) {
                    (Some(copy), Some(at)) if at.checked_add(length)? > copy.size => return None,
                    (Some(copy), Some(at)) => copy.locate(at, length),
                    _ => ByteRun { offset, length },
                };
                place.append_to(&mut places);
                (offset, length) =
                    (offset.map(|at| at.saturating_add(place.length)), length - place.length);
            }
        }
        let mut digest = blake3::Hasher::new();
        for place in places {
            let numbers = [place.offset.is_some().into(), place.offset.unwrap_or(0), place.length];
            digest.update(numbers.map(u64::to_le_bytes).as_flattened());
        }
        (left == 0)
            .then(|| ContentKey { volume: self.volume, places: *digest.finalize().as_bytes() })
    }
}

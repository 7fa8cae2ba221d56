//! What a catalogue keeps of one name. There may be millions, so it is kept small.

use std::ops::Range;

use super::member::MemberContent;
use crate::sys::Timestamp;
use crate::tree::entry::{Deletion, StoredMetadata};

pub struct CatalogueRow {
    /// Its place among the catalogue's paths.
    pub path: Range<usize>,
    pub medium: u32,
    pub metadata: PackedMetadata,
    /// Or why it cannot be read.
    pub content: Result<MemberContent, Box<str>>,
}

/// [`StoredMetadata`], with its times in half the space.
pub struct PackedMetadata {
    seconds: [i64; 4],
    nanoseconds: [u32; 4],
    mode: Option<u32>,
    owner: Option<(u32, u32)>,
    deletion: Deletion,
}

const NO_TIME: Timestamp = Timestamp { seconds: 0, nanoseconds: u32::MAX };

impl PackedMetadata {
    pub fn new(metadata: StoredMetadata) -> Self {
        let StoredMetadata { modified, changed, accessed, created, mode, owner, deletion } =
            metadata;
        let times = [modified, changed, accessed, created].map(|time| time.unwrap_or(NO_TIME));
        let (seconds, nanoseconds) = (times.map(|it| it.seconds), times.map(|it| it.nanoseconds));
        Self { seconds, nanoseconds, mode, owner, deletion }
    }

    pub fn unpacked(&self) -> StoredMetadata {
        let Self { seconds, nanoseconds, mode, owner, deletion } = *self;
        let [modified, changed, accessed, created] = std::array::from_fn(|at| {
            let time = Timestamp { seconds: seconds[at], nanoseconds: nanoseconds[at] };
            (time != NO_TIME).then_some(time)
        });
        StoredMetadata { modified, changed, accessed, created, mode, owner, deletion }
    }
}

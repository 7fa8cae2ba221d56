//! What a catalogue keeps of one name. There may be millions, so it is kept small.

use std::ops::Range;
use std::sync::Arc;

use super::member::MemberContent;
use crate::sys::{ExtendedAttributes, Timestamp};
use crate::tree::entry::{Deletion, StoredMetadata};

pub struct CatalogueRow {
    /// Its place among the catalogue's paths.
    pub path_start: usize,
    pub path_length: u32,
    pub medium: u32,
    pub metadata: PackedMetadata,
    pub attributes: Option<Arc<ExtendedAttributes>>,
    /// Or why it cannot be read.
    pub content: Result<MemberContent, Box<str>>,
}

impl CatalogueRow {
    pub fn path(&self) -> Range<usize> {
        self.path_start..self.path_start + self.path_length as usize
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.content, Ok(MemberContent::Folder))
    }
}

/// [`StoredMetadata`], in little over half the space.
pub struct PackedMetadata {
    seconds: [i64; 4],
    nanoseconds: [u32; 4],
    number: u64,
    owner: (u32, u32),
    mode: Option<u16>,
    has_number: bool,
    has_owner: bool,
    pub deletion: Deletion,
}

const NO_TIME: Timestamp = Timestamp { seconds: 0, nanoseconds: u32::MAX };

impl PackedMetadata {
    pub fn new(it: StoredMetadata) -> Self {
        let times = [it.modified, it.changed, it.accessed, it.created];
        let times = times.map(|time| time.unwrap_or(NO_TIME));
        Self {
            seconds: times.map(|time| time.seconds),
            nanoseconds: times.map(|time| time.nanoseconds),
            number: it.number.unwrap_or_default(),
            owner: it.owner.unwrap_or_default(),
            mode: it.mode.map(|mode| mode as u16),
            has_number: it.number.is_some(),
            has_owner: it.owner.is_some(),
            deletion: it.deletion,
        }
    }

    pub fn unpacked(&self) -> StoredMetadata {
        let [modified, changed, accessed, created] = std::array::from_fn(|at| {
            let time = Timestamp { seconds: self.seconds[at], nanoseconds: self.nanoseconds[at] };
            (time != NO_TIME).then_some(time)
        });
        let (mode, deletion) = (self.mode.map(u32::from), self.deletion);
        let owner = self.has_owner.then_some(self.owner);
        let number = self.has_number.then_some(self.number);
        StoredMetadata { modified, changed, accessed, created, mode, owner, number, deletion }
    }
}

/// A million files take this many megabytes.
const _: () = assert!(size_of::<CatalogueRow>() <= 144);

//! What `copy` says of each file, and of the whole.

use std::path::Path;

use super::standing::Standing;
use crate::core::record::Algorithms;
use crate::fixity::verdict::PackedDigests;

/// What became of a file in one destination.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
    strum::EnumCount,
)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum CopyStatus {
    /// Written, and read back from the medium.
    Copied,
    /// It was there already, and was read from the medium.
    Present,
    /// Something else has its name in the destination.
    Conflict,
    /// Other bytes were read back than were written.
    Mismatch,
    /// The destination could not take it.
    Failed,
    /// The source could not give it.
    Unreadable,
    /// It is no file, folder or link.
    Skipped,
    /// Its content is verified, but the destination lacks an attribute, its holes or its time.
    Incomplete,
}

impl CopyStatus {
    pub(crate) fn standing(self) -> Standing {
        match self {
            Self::Copied | Self::Present => Standing::Matched,
            Self::Conflict | Self::Mismatch => Standing::Fault,
            Self::Failed | Self::Unreadable | Self::Skipped | Self::Incomplete => Standing::Gap,
        }
    }
}

/// One name of the source in one destination.
#[derive(Clone, Copy, Debug)]
pub struct CopyResult<'a> {
    /// What became of it.
    pub status: CopyStatus,
    /// Relative to the source. Empty for the destination as a whole.
    pub path: &'a [u8],
    /// `None` if the trouble lies in the source.
    pub destination: Option<&'a Path>,
    /// What the trouble is.
    pub note: Option<&'a str>,
    /// For a file that was read: its size, its digests, and which of them to show.
    pub(crate) content: Option<(u64, PackedDigests<'a>, &'a Algorithms)>,
}

#[derive(Default)]
pub struct CopyTotals {
    counts: [u64; <CopyStatus as strum::EnumCount>::COUNT],
    /// Why the source is not safe to erase. `None` if it is.
    pub objection: Option<&'static str>,
}

impl CopyTotals {
    pub fn add(&mut self, status: CopyStatus) {
        self.counts[status as usize] += 1;
    }

    pub fn counts(&self) -> impl Iterator<Item = (CopyStatus, u64)> {
        <CopyStatus as strum::VariantArray>::VARIANTS.iter().copied().zip(self.counts)
    }

    pub fn has_failures(&self) -> bool {
        self.counts().any(|(status, count)| count > 0 && status.standing().is_failure())
    }
}

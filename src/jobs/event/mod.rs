//! What a job tells its caller as it runs.

pub mod check;
pub mod compare;
pub mod copy;
pub mod image;
mod notice;
mod standing;
pub mod triage;

pub use notice::{Notice, NoticeKind};
pub use standing::Standing;

use std::path::Path;

use crate::core::error::Result;
use crate::core::record::Algorithms;
use crate::fixity::manifest::HistoryLine;
use crate::fixity::verdict::{Finding, Status, Summary};
use crate::known::index::IndexSummary;
use check::CheckedFile;
use compare::{CompareMode, Label};
use copy::{CopyResult, CopyTotals};
use image::ImageReport;
use triage::{ClassCounts, Classified};

/// Receives a job's events, in order. An error stops the job.
pub type Listener<'a> = dyn FnMut(Event) -> Result<()> + 'a;

#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// A remark, a gap or a fault that is not a result.
    Notice(Notice<'a>),
    /// For stderr alone, since the results and their counts say the same.
    Message(Notice<'a>),
    /// How the run stands, where no result shows it. An idle update passes only by saying this.
    Conclusion(Standing),
    /// Findings with these statuses are reported, and do not fail the run.
    Allow(&'a [Status]),
    /// So many files and folders were left out on request.
    LeftOut(u64),
    /// No result is ready, so this is a cheap moment to flush.
    Idle,

    /// Part of a hashing or matching run.
    #[cfg(feature = "cli")]
    Listing(crate::list::write::ListEvent<'a>),
    /// One line of a list, as a share has it, and its terminator.
    #[cfg(feature = "cli")]
    Merged(&'a [u8], u8),
    /// One file of an audit, diff or update.
    Finding(&'a Finding<'a>),
    /// Follows the last finding. The caveat says what the counts do not prove.
    Summary {
        counts: &'a Summary,
        caveat: Option<&'static str>,
    },

    /// One file of an audit's history.
    LastCheck(&'a HistoryLine<'a>),

    /// Begins a triage, with every digest and time that its files may show.
    TriageStarted {
        digests: &'a Algorithms,
        times: &'static [&'static str],
    },
    /// One file of a triage.
    Classified(&'a Classified<'a>),
    /// Follows the last file of a triage.
    TriageEnded(&'a ClassCounts),

    /// Begins a comparison, once the request is known to make sense.
    CompareStarted(CompareMode),
    /// `a` comes before `b` among the paths, or else `b` is what it was compared against.
    Pair {
        a: &'a Label,
        b: &'a Label,
        score: u32,
    },
    /// Everything that a chain of pairs links.
    Group(&'a [&'a Label]),

    /// One file of a list that is being checked.
    Checked(&'a CheckedFile<'a>),

    /// Begins a copy, with the digests that its files show.
    CopyStarted(&'a Algorithms),
    Copied(&'a CopyResult<'a>),
    CopyEnded(&'a CopyTotals),
    /// One image, checked against itself.
    Image(&'a ImageReport),
    /// An index that has been built or checked.
    Indexed(&'a Path, &'a IndexSummary),
}

impl<'a> Event<'a> {
    /// A [`NoticeKind::Remark`] about the whole run.
    pub fn remark(text: &'a str) -> Self {
        Self::Notice(Notice { name: None, kind: NoticeKind::Remark(text) })
    }

    /// A [`NoticeKind::Incomplete`] about the whole run.
    pub fn incomplete(text: &'a str) -> Self {
        Self::Notice(Notice { name: None, kind: NoticeKind::Incomplete(text) })
    }

    /// A [`NoticeKind::Fault`] about the whole run.
    pub fn fault(text: &'a str) -> Self {
        Self::Notice(Notice { name: None, kind: NoticeKind::Fault(text) })
    }

    pub fn message(name: Option<&'a [u8]>, text: &'a str) -> Self {
        Self::Message(Notice { name, kind: NoticeKind::Remark(text) })
    }

    /// A notice about one file.
    pub fn about(name: &'a [u8], kind: NoticeKind<'a>) -> Self {
        Self::Notice(Notice { name: Some(name), kind })
    }
}

//! What a job tells its caller as it runs.

pub mod check;
pub mod compare;
pub mod copy;
pub mod image;
mod notice;
pub mod triage;

pub use notice::{Notice, NoticeKind, nothing_to_read, unmatched_only};

use crate::core::error::Result;
use crate::core::record::Algorithms;
use crate::fixity::manifest::HistoryLine;
use crate::fixity::verdict::{Finding, Summary};
use crate::list::write::ListEvent;
use check::CheckedFile;
use compare::{CompareMode, Label};
use copy::{CopyResult, CopyTotals};
use image::ImageReport;
use triage::{Classified, Tally};

/// Receives a job's events, in order. An error stops the job.
pub type Listener<'a> = dyn FnMut(Event) -> Result<()> + 'a;

#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// A message for the user that is not a result.
    Notice(Notice<'a>),
    /// No result is ready, so this is a cheap moment to flush.
    Idle,

    /// Part of a hashing or matching run.
    Listing(ListEvent<'a>),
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
    Tally(&'a Tally),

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

    /// Begins a copy, once the request is known to make sense.
    CopyStarted,
    Copied(&'a CopyResult<'a>),
    CopyEnded(&'a CopyTotals),
    /// One image, checked against itself.
    Image(&'a ImageReport),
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

    /// A notice about one file.
    pub fn about(name: &'a [u8], kind: NoticeKind<'a>) -> Self {
        Self::Notice(Notice { name: Some(name), kind })
    }
}

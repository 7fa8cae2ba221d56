//! How a job has ended.

use crate::fixity::verdict::Status;
use crate::jobs::event::copy::CopyStatus;
use crate::jobs::tally::Exit as Outcome;

/// How many files have each status, and whether the job has passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary<S = Status> {
    /// In the order of the statuses, and without those that no file has.
    counts: Vec<(S, u64)>,
    outcome: Outcome,
    /// After a copy, why its source is not safe to erase.
    pub(super) objection: Option<&'static str>,
}

impl<S: Copy + Ord> Summary<S> {
    pub(super) fn new() -> Self {
        Self { counts: Vec::new(), outcome: Outcome::Incomplete, objection: None }
    }

    pub(super) fn add(&mut self, status: S) {
        match self.place(status) {
            Ok(at) => self.counts[at].1 += 1,
            Err(at) => self.counts.insert(at, (status, 1)),
        }
    }

    pub(super) fn ended(self, outcome: Outcome) -> Self {
        Self { outcome, ..self }
    }

    fn place(&self, status: S) -> Result<usize, usize> {
        self.counts.binary_search_by_key(&status, |it| it.0)
    }

    /// The number of files with this status.
    pub fn count(&self, status: S) -> u64 {
        self.place(status).map_or(0, |at| self.counts[at].1)
    }

    /// The number of results.
    pub fn total(&self) -> u64 {
        self.counts.iter().map(|it| it.1).sum()
    }

    /// The program's exit status. Gaps and faults count too, so the counts alone do not tell it.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// Whether the program would exit with 0.
    pub fn has_passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }
}

impl Summary {
    /// Whether the job has passed, and every file was read and matched. An update that records a
    /// change passes without that.
    pub fn is_verified(&self) -> bool {
        self.has_passed() && self.count(Status::Ok) == self.total()
    }
}

/// That of a job which has not run, and so has not passed.
impl Default for Summary {
    fn default() -> Self {
        Self::new()
    }
}

impl Summary<CopyStatus> {
    /// Whether all of the source, with its attributes, is proved to be in every destination.
    pub fn is_safe_to_erase(&self) -> bool {
        self.has_passed() && self.objection.is_none()
    }

    /// What is lacking, if the copy has found the source not safe to erase.
    pub fn objection(&self) -> Option<&str> {
        self.objection
    }
}

//! The choices that belong to one job.

use std::path::PathBuf;

use crate::jobs::triage::Lists;
use crate::jobs::update::Update;

/// Which records [`Tree::update_with`](crate::Tree::update_with) may replace or drop. Every record
/// that goes is kept in `MANIFEST.history`.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct UpdateOptions(pub(super) Update);

impl UpdateOptions {
    /// Replaces and drops none.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to record edited files. A change that may be damage is never accepted so.
    pub fn accept(self, accept: bool) -> Self {
        Self(Update { accept, ..self.0 })
    }

    /// Records this file beneath the root as it is now, even if it is corrupt.
    pub fn accept_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.0.accept_files.push(path.into());
        self
    }

    /// Whether to drop the records of missing and excluded files.
    pub fn prune(self, prune: bool) -> Self {
        Self(Update { prune, ..self.0 })
    }

    /// Writes nothing if more records would be replaced or dropped. By default that is a tenth of
    /// them, but at least 100 and at most 1,000.
    pub fn max_changes(self, count: usize) -> Self {
        Self(Update { max_changes: Some(count), ..self.0 })
    }

    /// Whether to report what would be done, and write nothing.
    pub fn dry_run(self, is_dry_run: bool) -> Self {
        Self(Update { is_dry_run, ..self.0 })
    }
}

/// What [`Tree::triage`](crate::Tree::triage) sorts files by. A list is a hash list in any format,
/// an NSRL database or an index, and there must be one.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TriageOptions {
    pub(super) lists: Lists,
    pub(super) export: Option<PathBuf>,
}

impl TriageOptions {
    /// Has no lists yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a list of files known to be harmless.
    pub fn good(mut self, list: impl Into<PathBuf>) -> Self {
        self.lists.good.push(list.into());
        self
    }

    /// Adds a list of files to flag, by exact or similarity digests.
    pub fn bad(mut self, list: impl Into<PathBuf>) -> Self {
        self.lists.bad.push(list.into());
        self
    }

    /// The least score that is similar, by default 1. For TLSH it is the greatest distance, by
    /// default 100.
    pub fn threshold(mut self, score: u32) -> Self {
        self.lists.threshold = Some(score);
        self
    }

    /// Makes a verified copy of each flagged file in `folder`, with `FOLDER.manifest` beside it.
    pub fn export(self, folder: impl Into<PathBuf>) -> Self {
        Self { export: Some(folder.into()), ..self }
    }
}

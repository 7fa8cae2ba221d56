//! Judges what was read back, and gives each sound draft its metadata and its name.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::destination::{COLLIDES, Destination};
use super::metadata;
use super::report::{Attempt, Refusal, cannot, conflict, failed};
use super::writer::{Draft, FileCopy, FileTask, READ_BACK, ReadBackDigest};
use crate::core::atomic::rename_new;
use crate::core::record::Algorithms;
use crate::engine::{Engine, Hashed, Input, Outcome, Plan};
use crate::jobs::event::copy::CopyStatus;
use crate::source::Origin;
use crate::sys::{self, Stat, Timestamp};

/// A file whose copies have been read back, and are yet to be judged and named.
pub struct ReadBack {
    pub task: Arc<FileTask>,
    pub size: u64,
    pub digest: ReadBackDigest,
    /// For each of its copies, or why the source cannot be relied on.
    pub outcomes: Attempt<Vec<Attempt<Outcome>>>,
}

/// What became of a file.
pub struct Verified {
    pub row: usize,
    /// For each of its destinations, or why the source cannot be relied on.
    pub copies: Attempt<Vec<VerifiedCopy>>,
}

pub struct VerifiedCopy {
    pub destination: usize,
    pub result: Attempt<CopyStatus>,
    /// The time that it showed once it had its name, by which a later write is seen.
    pub modified: Option<Timestamp>,
}

pub struct Namer<'a> {
    /// It reads past the cache.
    pub engine: &'a Engine,
    pub destinations: &'a [Destination<'a>],
    pub keeps_metadata: bool,
}

impl Namer<'_> {
    pub fn settle_all(&self, ReadBack { task, size, digest, outcomes }: ReadBack) -> Verified {
        let settle = |(copy, outcome): (&FileCopy, Attempt<Outcome>)| {
            let result = outcome.and_then(|it| self.settle(&task, copy, (size, &digest), it));
            let path = self.destinations[copy.destination].path_of(&task.path);
            let stat = result.is_ok().then(|| sys::stat(&path, false).ok()).flatten();
            let modified = stat.map(|it| it.modified);
            VerifiedCopy { destination: copy.destination, result, modified }
        };
        let copies = outcomes.map(|it| task.copies.iter().zip(it).map(settle).collect());
        Verified { row: task.row, copies }
    }

    /// What became of a file in a destination, given what was read back from there.
    fn settle(
        &self,
        task: &FileTask,
        copy: &FileCopy,
        (size, digest): (u64, &ReadBackDigest),
        outcome: Outcome,
    ) -> Attempt<CopyStatus> {
        let destination = &self.destinations[copy.destination];
        let path = destination.path_of(&task.path);
        let Some(draft) = &copy.draft else {
            // FUSE may give a file's old times for a second after a run has named it, and the new
            // ones once it is read, which looks like a change.
            let outcome = match outcome {
                Outcome::Failed(_) => self.read_again(destination.origin_of(&path)),
                outcome => outcome,
            };
            read_back(outcome, size, digest).map_err(|fault| match fault.0 {
                CopyStatus::Mismatch => conflict("a file with other content has this name"),
                _ => fault,
            })?;
            let kept = self.complete_present(task, destination, &path);
            return destination.sync_singly(&path).and(kept).map(|()| CopyStatus::Present);
        };
        let (start, digest) = draft.rest.get().map_or((0, digest), |rest| (rest.0, &rest.1));
        let read = draft
            .fault
            .get()
            .cloned()
            .map_or_else(|| read_back(outcome, size - start, digest), Err);
        let stat = read.and_then(|it| {
            it.stat.map_or_else(|| sys::stat(&draft.path, false).map_err(failed), Ok)
        });
        let stat = stat
            .or_else(|fault| destination.drafts.require_held().map_err(failed).and(Err(fault)))?;
        let kept = self.complete_draft(task, destination, draft, stat);
        rename_new(&draft.path, &path).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => conflict(COLLIDES),
            _ => destination
                .drafts
                .require_held()
                .map_or_else(failed, |()| cannot("give it this name", error)),
        })?;
        draft.is_named.store(true, Relaxed);
        // Elsewhere, the sync of its folder is sure to take the name to the medium.
        let synced =
            if cfg!(target_os = "linux") { destination.sync_singly(&path) } else { Ok(()) };
        synced.and(kept).map(|()| CopyStatus::Copied)
    }

    /// A file that was there keeps its own time and permissions, since it may be from another card.
    fn complete_present(&self, task: &FileTask, destination: &Destination, path: &Path) -> Attempt {
        let Some(source) = task.entry.stat.as_deref().filter(|_| self.keeps_metadata) else {
            return Ok(());
        };
        metadata::keep_attributes(&task.entry, path, false)?;
        metadata::require_holes(&task.entry.name.path, &sys::stat(path, false).map_err(failed)?)?;
        destination.require_time(source.modified, source.modified)
    }

    fn complete_draft(
        &self,
        task: &FileTask,
        destination: &Destination,
        draft: &Draft,
        mut stat: Stat,
    ) -> Attempt {
        let Some(source) = task.entry.stat.as_deref().filter(|_| self.keeps_metadata) else {
            return Ok(());
        };
        let attributes = metadata::keep_attributes(&task.entry, &draft.path, true);
        // On NTFS, writing a stream changes its file's time.
        if attributes != Ok(false)
            && let Ok(file) = File::options().write(true).open(&draft.path)
        {
            stat =
                sys::set_times(&file, source).and_then(|()| sys::stat_open(&file)).unwrap_or(stat);
        }
        metadata::keep_permissions(&task.entry, &draft.path);
        attributes?;
        metadata::require_holes(&task.entry.name.path, &stat)?;
        destination.require_time(source.modified, stat.modified)
    }

    fn read_again(&self, origin: Origin) -> Outcome {
        let (plan, mut again) = (Plan::whole(Algorithms::from_iter([READ_BACK])), Outcome::NotRead);
        let ran = self.engine.run(&plan, [Input { origin, tag: () }], &mut |(), outcome| {
            again = outcome;
            Ok(())
        });
        ran.map_or_else(|error| Outcome::Failed(io::Error::other(error)), |()| again)
    }
}

pub fn read_back(
    outcome: Outcome,
    size: u64,
    digest: &ReadBackDigest,
) -> std::result::Result<Hashed, Refusal> {
    match outcome {
        Outcome::Hashed(it)
            if it.record.size == size && it.record.digests.get(0) == Some(digest) =>
        {
            Ok(it)
        }
        Outcome::Hashed(_) => {
            Err((CopyStatus::Mismatch, "other bytes were read back than were written".into()))
        }
        Outcome::Failed(error) => Err(cannot("read it back", error)),
        Outcome::NotRead => Err((CopyStatus::Failed, "it was not read back".into())),
    }
}

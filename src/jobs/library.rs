//! The library's API: hash a tree, keep a manifest of it, and audit it.

use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use itertools::Itertools;

use super::audit::Audit;
use super::event::{Event, Listener, Notice};
use super::intake::Intake;
use super::root::Reach;
use super::tally::Tally;
use super::update::Update;
use crate::core::error::{Error, Result};
use crate::core::record::{Algorithms, Record};
use crate::engine::{Cancel, Engine, Input, Plan, Settings, Taken};
use crate::fixity::verdict::{Finding, Summary};
use crate::sys::Kind;
use crate::tree::{self, Filter, FolderTree, LeftOut};

/// A folder and everything beneath it, with the choices of how to read it.
#[derive(Clone, Debug)]
pub struct TreeJobs {
    root: PathBuf,
    /// Empty until chosen, since a list or a manifest has its own.
    algorithms: Algorithms,
    exclude: Vec<String>,
    follow_links: bool,
    settings: Settings,
    cancel: Cancel,
    notices: NoticeHandler,
}

/// The wrapper keeps a tree usable across `catch_unwind`.
#[derive(Clone, Default)]
struct NoticeHandler(Option<Arc<AssertUnwindSafe<Box<OnNotice>>>>);

type OnNotice = dyn Fn(Notice) + Send + Sync;

impl fmt::Debug for NoticeHandler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("NoticeHandler").finish_non_exhaustive()
    }
}

/// One file of a tree, or a folder that could not be listed.
#[derive(Debug)]
#[non_exhaustive]
pub struct HashedFile<'a> {
    /// The tree's root, followed by the names that lead to the file.
    pub path: &'a Path,
    /// What reading it gave, or why it has no digests.
    pub contents: io::Result<Contents<'a>>,
}

/// A file that was read to its end and did not change meanwhile.
#[derive(Debug)]
pub struct Contents<'a> {
    algorithms: &'a Algorithms,
    record: Record,
}

impl Contents<'_> {
    /// How many bytes were read.
    pub fn size(&self) -> u64 {
        self.record.size
    }

    /// The digest by the algorithm of this name: raw bytes, or the text of a similarity digest.
    /// `None` if it was not asked for, or the file is too small to have one.
    pub fn digest(&self, algorithm: &str) -> Option<&[u8]> {
        self.record.digest(self.algorithms, algorithm.parse().ok()?)
    }

    /// As [`digest`](Self::digest), in lower-case hexadecimal.
    pub fn hex(&self, algorithm: &str) -> Option<String> {
        self.digest(algorithm).map(const_hex::encode)
    }
}

impl TreeJobs {
    /// The whole tree at `root`, with MD5 and SHA-256, on every core, following no links.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        let (algorithms, exclude, settings, cancel, notices) = Default::default();
        let root = root.into();
        Self { root, algorithms, exclude, follow_links: false, settings, cancel, notices }
    }

    /// Chooses the digests, named as for `-c`: `"sha256,blake3"`. Fails on an unknown name.
    pub fn digests(self, names: &str) -> Result<Self> {
        Ok(Self { algorithms: names.parse().map_err(Error::Refused)?, ..self })
    }

    /// Leaves out what a glob matches, as `--exclude` does.
    #[must_use]
    pub fn exclude(mut self, glob: impl Into<String>) -> Self {
        self.exclude.push(glob.into());
        self
    }

    /// Whether to read through links and junctions.
    #[must_use]
    pub fn follow_links(self, follow_links: bool) -> Self {
        Self { follow_links, ..self }
    }

    /// How many threads hash.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { settings: Settings { threads: Some(threads), ..self.settings }, ..self }
    }

    /// Lets another thread stop this tree's jobs, which then fail with [`Error::Cancelled`].
    /// A cancelled update leaves the manifest as it was, and the next one goes on from there.
    #[must_use]
    pub fn cancelled_by(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    /// Receives what the command would print on stderr, such as which prefix of a list was mapped.
    #[must_use]
    pub fn on_notice(self, handler: impl Fn(Notice) + Send + Sync + 'static) -> Self {
        Self { notices: NoticeHandler(Some(Arc::new(AssertUnwindSafe(Box::new(handler))))), ..self }
    }

    /// Hashes every regular file, and gives each to `each` in the order of the paths.
    ///
    /// A file that cannot be read does not stop the run: it arrives with its error. An error from
    /// `each` does, and comes back as [`Error::Output`].
    pub fn hash(&self, mut each: impl FnMut(HashedFile) -> io::Result<()>) -> Result<()> {
        let filter = Filter::new(&self.exclude, Vec::new())?;
        let selection =
            tree::Selection { follow_links: self.follow_links, filter, ..Default::default() };
        let walk = selection.in_tree(FolderTree::at(&self.root), None).update(|walked| {
            if let Ok(entry) = walked
                && entry.kind != Kind::File
            {
                entry.left_out = Some(LeftOut::ByKind);
            }
        });
        let standard = Algorithms::standard();
        let algorithms = if self.algorithms.is_empty() { &standard } else { &self.algorithms };
        let hash = |listener: &mut Listener| {
            let mut intake = Intake::new(&selection.log, listener);
            let mut consumer = |walked, outcome| {
                let (name, contents) = match intake.take(walked, outcome)? {
                    Taken::Read(entry, it) => {
                        (entry.name, Ok(Contents { algorithms, record: it.record }))
                    }
                    Taken::Unread(failure) => (failure.name, Err(failure.error)),
                    Taken::LeftOut(_) => return Ok(()),
                };
                each(HashedFile { path: &name.path, contents }).map_err(Error::Output)
            };
            self.engine().run(
                &Plan::whole(algorithms.clone()),
                walk.map(Input::from),
                &mut consumer,
            )?;
            intake.finish()
        };
        self.counted(hash, |_| {}).map(drop)
    }

    /// Creates `manifest`, or adds new files to it and follows moves, as `deepsum update` does.
    /// Changed and missing files are reported to `each`, and keep their old records.
    ///
    /// Fails with [`Error::Refused`] if nothing can be written without losing a record: none of the
    /// recorded files is beneath the root, or a changed or missing one lacks a new digest.
    pub fn update(
        &self,
        manifest: impl Into<PathBuf>,
        each: impl FnMut(&Finding),
    ) -> Result<Summary> {
        let update = Update {
            exclude: self.exclude.clone(),
            reach: Reach { follow_links: self.follow_links, ..Reach::default() },
            algorithms: self.algorithms.clone(),
            manifest: manifest.into(),
            root: self.root.clone(),
            ..Update::default()
        };
        let (updated, has_gaps) = self.counted(|it| update.run(&self.engine(), it), each)?;
        let mut summary = updated.objection.map(Error::Refused).map_or(Ok(updated.summary), Err)?;
        summary.has_gaps = has_gaps;
        Ok(summary)
    }

    /// Reads every byte and compares the tree with `list`, as `deepsum audit` does. `each` is given
    /// one finding for every file. The audit has passed only if [`Summary::is_verified`].
    pub fn audit(&self, list: impl Into<PathBuf>, each: impl FnMut(&Finding)) -> Result<Summary> {
        let audit = Audit {
            exclude: self.exclude.clone(),
            reach: Reach { follow_links: self.follow_links, ..Reach::default() },
            algorithms: self.algorithms.clone(),
            list: list.into(),
            root: self.root.clone(),
            ..Audit::default()
        };
        let (mut summary, has_gaps) = self.counted(|it| audit.run(&self.engine(), it), each)?;
        summary.has_gaps = has_gaps;
        Ok(summary)
    }

    /// Runs a job, and also returns whether it had gaps.
    fn counted<T>(
        &self,
        job: impl FnOnce(&mut Listener) -> Result<T>,
        mut each: impl FnMut(&Finding),
    ) -> Result<(T, bool)> {
        let mut tally = Tally::default();
        let answer = job(&mut |event| {
            tally.count(event);
            match (event, &self.notices.0) {
                (Event::Finding(finding), _) => each(finding),
                (Event::Notice(notice) | Event::Message(notice), Some(handler)) => {
                    handler.0(notice)
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok((answer, tally.has_gaps()))
    }

    fn engine(&self) -> Engine {
        Engine::new(self.settings.clone()).with_cancel(self.cancel.clone())
    }
}

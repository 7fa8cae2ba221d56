//! The jobs of a tree.

use std::io;
use std::path::{Path, PathBuf};
use std::slice;
use std::time::SystemTime;

use itertools::Itertools;

use super::digests::{self, Contents, HashedFile};
use super::options::{TriageOptions, UpdateOptions};
use super::summary::Summary;
use super::tree::Tree;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::engine::{Engine, Input, Plan, Taken};
use crate::fixity::verdict::Finding;
use crate::jobs::audit::Audit;
use crate::jobs::check::Check;
use crate::jobs::check::lines::CheckOptions;
use crate::jobs::compare::{self, CompareRequest};
use crate::jobs::copy::{self, CopyRequest, Export, Packaging};
use crate::jobs::diff::Diff;
use crate::jobs::event::copy::{CopyResult as CopiedFile, CopyStatus};
use crate::jobs::event::triage::{Class, Classified as ClassifiedFile};
use crate::jobs::event::{Event, Listener, Standing};
use crate::jobs::intake::Intake;
use crate::jobs::rebuild;
use crate::jobs::root::FileChoice;
use crate::jobs::tally::Exit as Outcome;
use crate::jobs::triage::{self, Exporting, Lists, References};
use crate::jobs::undo::Undo;
use crate::jobs::update::Update;
use crate::sys::Kind;
use crate::tree::LeftOut;

impl Tree {
    /// Hashes every regular file, and gives each to `each` in the order of the paths.
    ///
    /// A file that cannot be read does not stop the run: it arrives with its error. An error from
    /// `each` does, and comes back as [`Error::Output`].
    pub fn hash(&self, mut each: impl FnMut(HashedFile) -> io::Result<()>) -> Result<()> {
        self.require_no_proof()?;
        let named = Some(self.algorithms.clone()).filter(|it| !it.is_empty());
        let plan = Plan::whole(named.unwrap_or_else(Algorithms::standard));
        let job = |engine: &Engine, files: FileChoice, listener: &mut Listener| {
            let mut selection = files.selection(self.roots(), self.is_inside)?;
            engine.prepare(&mut selection, &plan);
            let walk = selection.in_paths(self.roots()).update(|walked| {
                if let Ok(entry) = walked
                    && entry.kind != Kind::File
                {
                    entry.left_out = Some(LeftOut::ByKind);
                }
            });
            let mut intake = Intake::new(&selection.log, listener);
            engine.run(&plan, walk.map(Input::from), &mut |walked, outcome| {
                let (name, contents) = match intake.take(walked, outcome)? {
                    Taken::Read(entry, it) => (
                        entry.name,
                        Ok(Contents { algorithms: &plan.algorithms, record: it.record }),
                    ),
                    Taken::Unread(failure) => (failure.name, Err(failure.error)),
                    Taken::LeftOut(_) => return Ok(()),
                };
                each(HashedFile { path: &name.path, contents }).map_err(Error::Output)
            })?;
            intake.finish()?;
            listener(Event::Conclusion(Standing::Read))
        };
        let mut unreported = self.clone();
        unreported.report = None;
        unreported.run(job, |_| {}).map(drop)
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
        self.update_with(manifest, &UpdateOptions::new(), each)
    }

    /// As [`update`](Self::update), and replaces or drops the records that `options` allow.
    pub fn update_with(
        &self,
        manifest: impl Into<PathBuf>,
        options: &UpdateOptions,
        each: impl FnMut(&Finding),
    ) -> Result<Summary> {
        self.require_no_proof()?;
        let mut objection = None;
        let summary = self.findings(each, |engine, files, listener| {
            let update = Update {
                manifest: manifest.into(),
                root: self.root.clone(),
                files,
                algorithms: self.algorithms.clone(),
                root_name: self.root_name.clone().map(Into::into),
                ..options.0.clone()
            };
            update.run(engine, listener).map(|it| objection = it)
        })?;
        objection.map(Error::Refused).map_or(Ok(summary), Err)
    }

    /// Puts back the records and attributes that updates have replaced or dropped `since` a time, from
    /// `MANIFEST.history`. It reads no file of the tree, and each record is a notice.
    pub fn undo(&self, manifest: impl Into<PathBuf>, since: SystemTime) -> Result<Outcome> {
        self.require_no_proof()?;
        let since = since.try_into().map_err(|it: jiff::Error| Error::Refused(it.to_string()))?;
        let (manifest, root) = (manifest.into(), self.root.clone());
        self.run(|_, files, to| Undo { manifest, root, since, only: files.only }.run(to), |_| {})
    }

    /// Writes a rotted, outdated or lost `manifest` anew from `MANIFEST.state`, and keeps the old one.
    /// It reads no file of the tree.
    pub fn rebuild(&self, manifest: impl AsRef<Path>) -> Result<()> {
        self.require_no_proof()?;
        self.run(|_, _, listener| rebuild::run(manifest.as_ref(), listener), |_| {}).map(drop)
    }

    /// Reads every byte and compares the tree with `list`, as `deepsum audit` does. `each` is given
    /// one finding for every file. The audit has passed only if [`Summary::is_verified`].
    pub fn audit(&self, list: impl Into<PathBuf>, each: impl FnMut(&Finding)) -> Result<Summary> {
        self.require_no_digest()?;
        self.findings(each, |engine, files, listener| {
            let audit = Audit {
                list: list.into(),
                root: self.root.clone(),
                files,
                algorithms: self.algorithms.clone(),
                pubkey: self.pubkey.clone(),
                root_name: self.root_name.clone().map(Into::into),
                keeps_digests: true,
                ..Audit::default()
            };
            audit.run(engine, listener).map(drop)
        })
    }

    /// Compares the root with an `older` one, as `deepsum diff OLDER ROOT` does. Each may be a folder,
    /// image, archive or list; two other files are compared by their bytes.
    pub fn diff(&self, older: impl Into<PathBuf>, each: impl FnMut(&Finding)) -> Result<Summary> {
        self.require_no_proof()?;
        self.findings(each, |engine, files, listener| {
            let (old, new, algorithms) = (older.into(), self.root.clone(), self.algorithms.clone());
            Diff { old, new, files, algorithms, ..Diff::default() }.run(engine, listener)
        })
    }

    /// Verifies the root by the digests that it carries, as `deepsum check` does: a list, a file with
    /// a sidecar, a folder with its manifest beside it, a package or an E01 image.
    ///
    /// A finding's path is one that could be opened, and a list's names are taken from the current
    /// folder. A folder or package gets a last finding of its own, and so does a root that is
    /// [unchecked](crate::Status::Unchecked) or has a bad signature, whose reason is a notice.
    pub fn check(&self, mut each: impl FnMut(&Finding)) -> Result<Summary> {
        let job = |engine: &Engine, files, listener: &mut Listener| {
            let check = Check {
                algorithms: self.algorithms.clone(),
                expected: self.expected.clone(),
                pubkey: self.pubkey.clone(),
                options: CheckOptions::VERB,
                files,
            };
            check.run(engine, self.roots(), listener).map(drop)
        };
        self.counting(job, |event| {
            let Event::Checked(row) = event else { return None };
            digests::as_finding(row, &mut each);
            Some(row.verdict.status())
        })
    }

    /// Sorts the files into known-good, known-bad and unknown, as `deepsum triage` does. It passes if
    /// every file was read, and none is bad, similar or a collision.
    pub fn triage(
        &self,
        options: &TriageOptions,
        mut each: impl FnMut(&ClassifiedFile),
    ) -> Result<Summary<Class>> {
        self.require_no_proof()?;
        let job = |engine: &Engine, files: FileChoice, listener: &mut Listener| {
            let selection = files.selection(self.roots(), self.is_inside)?;
            if selection.inside.is_none() {
                triage::refuse_disk(&self.root, None)?;
            }
            let export = options.export.as_ref().map(|folder| Export::new(folder, self.roots()));
            let export = export.transpose()?.map(Exporting::flagged);
            let lists = Lists { algorithms: self.algorithms.clone(), ..options.lists.clone() };
            let references = References::load(&lists)?;
            triage::run(engine, &references, self.roots(), selection, export, listener)
        };
        self.counting(job, |event| {
            let Event::Classified(file) = event else { return None };
            each(file);
            Some(file.class)
        })
    }

    /// Gives `each` the paths of every group of duplicates, as `deepsum compare --groups` does. If the
    /// one algorithm of [`digests`](Self::digests) is a similarity digest, the groups are of near
    /// matches, by a `threshold` as in [`TriageOptions::threshold`]. Matches are no failure.
    pub fn compare(
        &self,
        threshold: Option<u32>,
        mut each: impl FnMut(&[PathBuf]),
    ) -> Result<Outcome> {
        self.require_no_proof()?;
        let job = |engine: &Engine, files: FileChoice, listener: &mut Listener| {
            let request = CompareRequest {
                algorithms: self.algorithms.clone(),
                paths: self.roots().into(),
                selection: files.selection(self.roots(), self.is_inside)?,
                threshold,
                groups: true,
                ..CompareRequest::default()
            };
            compare::run(engine, &request, listener)
        };
        self.run(job, |event| {
            if let Event::Group(labels) = event {
                each(&labels.iter().map(|it| names::to_path(&it.name)).collect_vec());
            }
        })
    }

    /// Reads the root once, writes it to every destination and reads each copy back from its medium,
    /// as `deepsum copy` does. Nothing is overwritten, and an interrupted copy goes on when it is run
    /// again. Erase the source only if [`Summary::is_safe_to_erase`].
    pub fn copy(
        &self,
        destinations: impl IntoIterator<Item: AsRef<Path>>,
        packaging: Packaging,
        mut each: impl FnMut(&CopiedFile),
    ) -> Result<Summary<CopyStatus>> {
        self.require_no_proof()?;
        let destinations = &destinations.into_iter().map(|it| it.as_ref().into()).collect_vec();
        if destinations.is_empty() {
            return Err(Error::Refused("a copy needs a destination".into()));
        }
        let (algorithms, info) = (self.algorithms.clone(), Vec::new());
        let request = CopyRequest { destinations, packaging, algorithms, info, rereads: false };
        let job = |engine: &Engine, files: FileChoice, listener: &mut Listener| {
            let selection = files.selection(self.roots(), self.is_inside)?;
            copy::run(engine, &self.root, selection, &request, listener)
        };
        self.counting(job, |event| {
            let Event::Copied(file) = event else { return None };
            each(file);
            Some(file.status)
        })
    }

    /// Runs a job whose results are findings.
    fn findings(
        &self,
        mut each: impl FnMut(&Finding),
        job: impl FnOnce(&Engine, FileChoice, &mut Listener) -> Result<()>,
    ) -> Result<Summary> {
        self.counting(job, |event| {
            let Event::Finding(finding) = event else { return None };
            each(finding);
            Some(finding.status)
        })
    }

    /// Runs a job, and counts the statuses that `each` gives for its results.
    fn counting<S: Copy + Ord>(
        &self,
        job: impl FnOnce(&Engine, FileChoice, &mut Listener) -> Result<()>,
        mut each: impl FnMut(Event) -> Option<S>,
    ) -> Result<Summary<S>> {
        let mut summary = Summary::new();
        let outcome = self.run(job, |event| match event {
            Event::CopyEnded(totals) => summary.objection = totals.objection,
            event => each(event).into_iter().for_each(|status| summary.add(status)),
        })?;
        Ok(summary.ended(outcome))
    }

    fn roots(&self) -> &[PathBuf] {
        slice::from_ref(&self.root)
    }

    /// A job that would not look at a signature or a digest must not seem to have passed it.
    fn require_no_proof(&self) -> Result<()> {
        match self.pubkey {
            Some(_) => Err(Error::Refused("only `audit` and `check` verify `signed_by`".into())),
            None => self.require_no_digest(),
        }
    }

    fn require_no_digest(&self) -> Result<()> {
        match self.expected.is_empty() {
            true => Ok(()),
            false => Err(Error::Refused("only `check` verifies `expect_digest`".into())),
        }
    }
}

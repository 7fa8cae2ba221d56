//! Compares a tree with a list.

mod conclusion;
mod repairing;
mod resolving;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::advice::{self, CommandLine};
use super::event::{Event, Listener, Standing};
use super::findings::{self, counted, remark};
use super::root::{self, FileChoice, Reach};
use super::signed;
use crate::core::atomic;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{RESUME, either, hint};
use crate::core::record::Algorithms;
use crate::engine::Engine;
use crate::fixity::attributes::Tracked;
use crate::fixity::audit::{AuditNotes, AuditVisitor};
use crate::fixity::collection::{Collection, Observations, RootProof};
use crate::fixity::columns::ColumnResolver;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::{
    CheckLog, HistoryLine, PriorState, Resume, StoredState, VERIFIED, WITH_SIDECARS,
};
use crate::fixity::rolling::{AuditSchedule, Quota};
use crate::fixity::scan::TreeScan;
use crate::fixity::scope::{Coverage, TreeScope};
use crate::fixity::verdict::{MatchRules, Recorded, Status, Summary, Verdicts};
use crate::fixity::{links, paths, sign};
use crate::list::{self, List};
use crate::tree::{Filter, ReadOrder, Selection, Tree};

/// An audit of a tree against a list in any format that has paths.
#[derive(Clone, Debug, Default)]
pub struct Audit {
    /// The list. It and its sidecars are not part of the tree.
    pub list: PathBuf,
    /// The folder, image or archive that the list describes.
    pub root: PathBuf,
    /// The root is only the working folder: nobody has said that it is what the list describes.
    pub is_root_assumed: bool,
    pub files: FileChoice,
    /// What the list's digests are, if it does not say. If empty, the data decides.
    pub algorithms: Algorithms,
    /// What to take off the list's paths, in place of any prefix that would be inferred.
    pub strip_prefix: Option<PathBuf>,
    /// The key that must have signed the list. No name then hides a file of the tree.
    pub pubkey: Option<PathBuf>,
    /// Ignore the files that the list does not name.
    pub listed_only: bool,
    /// What the manifest tracks, and this run is not to compare.
    pub untracked: Tracked,
    /// Compare names and sizes, and read no content.
    pub quick: bool,
    /// A file that lets an interrupted audit go on. It is removed once everything is read.
    pub checkpoint: Option<PathBuf>,
    /// Read only this much, beginning with the files that were verified longest ago.
    pub quota: Option<Quota>,
    /// Read nothing, and send each file's last check in place of a finding.
    pub history: bool,
    /// Copies of the tree, from which to restore rotten and missing files.
    pub replicas: Vec<PathBuf>,
    /// Files or folders to restore whatever became of them.
    pub restore: Vec<PathBuf>,
    /// The same, from a list that may name new files too.
    pub restore_listed: Vec<PathBuf>,
    /// Which replica the root is.
    pub root_name: Option<OsString>,
    /// The findings that do not fail the run, and so need no advice.
    pub allowed: Vec<Status>,
    /// Hold the digests of new and changed files for their findings, whatever the list's format.
    pub keeps_digests: bool,
    /// What started this run.
    pub command: CommandLine,
}

impl Audit {
    /// Sends one finding for each file of the tree or the list, and counts them.
    pub fn run(&self, engine: &Engine, listener: &mut Listener) -> Result<Summary> {
        let began = Instant::now();
        let collection = Collection::at(&self.list);
        let explain = |error| advice::with_rebuild(error, &self.command, &collection, &self.root);
        // If the arguments are swapped, the root's error says so best.
        let mut list = self
            .load(listener)
            .or_else(|it| self.files.reach.open(&self.root).and(Err(explain(it))))?;
        let reads_all = !self.history && self.quota.is_none();
        let likely =
            list.algorithms().iter().copied().filter(|it| reads_all && it.is_exact()).collect();
        let reach = self.files.reach.with_stored(&list.settings).hashing(engine, likely);
        let tree = reach.open(&self.root)?;
        let collection = &collection.with_root(&*tree)?.with_root_name(self.root_name.as_deref());
        list.require_one_of(&self.algorithms)?;
        remark(listener, findings::caveat(&list))?;
        let tree = root::enter_sole_folder(tree, &list, listener)?;
        let strip = self.strip_prefix.as_deref();
        remark(listener, paths::onto_tree(&mut list, &*tree, strip, self.is_root_assumed)?)?;
        let (list, scope) = (&list, &self.scope(tree, &reach, &list, listener)?);
        if (self.quota.is_some() || self.history) && !self.has_sidecars(list) {
            let advice = hint("; make one from it with `deepsum update MANIFEST ROOT --from LIST`");
            return Err(
                list.refuse(None, &format!("dates are kept only beside a manifest's file{advice}"))
            );
        }
        if (self.quota.is_some() || self.history) && collection.root_proof == RootProof::None {
            return Err(advice::needs_root_name("keep dates", &self.command, &self.root));
        }
        let is_random = scope.tree.read_order() == ReadOrder::Any && !reach.inside.nested;
        if self.quota.is_some() && !is_random {
            return Err(Error::Refused(format!(
                "{} cannot choose among files that are nested, or that can only be read in turn",
                either("--for and --portion", "a rolling audit")
            )));
        }
        if self.history {
            return self
                .send_history(list, scope, collection, listener)
                .map(|()| Summary::default());
        }

        let replicas = self.open_replicas(list, listener)?;
        let engine = &if self.quota.is_some() { engine.uncached() } else { engine.clone() };
        let mut notes = self.open_notes(list, scope, collection, began, listener)?;
        let mut resume = self.open_checkpoint(&collection.root_id, listener)?;
        let mut scanned = self.scan(engine, scope, &mut notes, resume.as_mut(), listener)?;
        if let Some(resume) = resume.as_mut().filter(|it| notes.read == 0 && it.finished.len() > 0)
        {
            // Nothing was left to read, so the audit that wrote this had finished.
            remark(listener, ["the checkpoint is that of a finished audit; starting over".into()])?;
            (resume.finished, notes.observed.fresh) = (StoredState::default(), Default::default());
            scanned = self.scan(engine, scope, &mut notes, Some(resume), listener)?;
        }
        // Before the report, which may fail: the next audit must not take this one's reading.
        let removed = resume.map_or(Ok(()), |resume| resume.journal.remove());
        let summary = self.conclude(engine, scope, notes, scanned, &replicas, listener)?;
        removed.map(|()| summary)
    }

    fn load(&self, listener: &mut Listener) -> Result<LoadedList> {
        let parse = |reader| LoadedList::read(List::read(reader, &self.list, &self.algorithms)?);
        match &self.pubkey {
            Some(key) => signed::read(&self.list, key, parse, listener),
            None => LoadedList::read(List::open(&self.list, &self.algorithms)?),
        }
    }

    fn has_sidecars(&self, list: &LoadedList) -> bool {
        list.is_manifest && !list::is_stdin(&self.list)
    }

    fn scan<'a>(
        &self,
        engine: &Engine,
        scope: &TreeScope,
        notes: &mut AuditNotes<'a>,
        resume: Option<&mut Resume>,
        listener: &mut Listener,
    ) -> Result<(Verdicts<'a>, ColumnResolver)> {
        let list = notes.observed.list;
        let comparable = if self.quick { 0 } else { list.rules().comparable };
        let rules = MatchRules { comparable, listed_only: self.listed_only, ..list.rules() };
        let enters = |folder: &[u8]| {
            !self.listed_only || rules.rows_beneath(&list.entries, folder).next().is_some()
        };
        let mut announce = |path: &[u8], status: Status| {
            listener(Event::message(Some(path), &format!("found {status}")))
        };
        let mut visitor = AuditVisitor::new(notes, self.quick, &mut announce);
        let scan =
            TreeScan { engine, scope, list, rules, outputs: &self.files.outputs, extra: &[] };
        links::read_through(scope, list, scope.walk(Some(&enters)), Some(&enters), |walked| {
            scan.run(walked, resume, &mut visitor)
        })
    }

    fn scope(
        &self,
        tree: Arc<dyn Tree>,
        reach: &Reach,
        list: &LoadedList,
        listener: &mut Listener,
    ) -> Result<TreeScope> {
        let exclude = [&self.files.exclude[..], &list.settings.exclude].concat();
        let only = match list.is_bag_payload() && self.files.only.is_empty() {
            true => &["data".into()],
            false => &self.files.only[..],
        };
        let filter = Filter::from_flags(&exclude, only, &[tree.root()])?;
        let stat = self.quick || self.checkpoint.is_some() || !self.root.is_dir();
        let selection = Selection { filter, stat, ..reach.selection() };
        let mut scope = TreeScope::new(tree, selection);
        // None of these records was ignored when it was made, so a new rule must not hide one.
        scope.ignore_rules.take_if(|_| list.settings.has_gitignore());
        if let Some(key) = &self.pubkey {
            // No signature covers a side file, and anyone can write one that is well formed.
            scope.owns_drafts = false;
            scope.add_own(&self.list, &[""]);
            sign::own_signatures(&self.list, key)?
                .iter()
                .for_each(|path| scope.add_own(path, &[""]));
        } else {
            if !list::is_stdin(&self.list) {
                scope.add_own(&self.list, WITH_SIDECARS);
            }
            scope.own_path = list.own_path();
        }
        // `update` records none of its own files, so such a record is of some other file.
        if list.is_manifest {
            scope.check_anyway(list.entries.paths());
        }
        let own_records =
            |scope: &TreeScope| list.entries.paths().filter(|it| scope.is_own(it)).count();
        let unchecked = own_records(&scope);
        if unchecked > 0 {
            let (name, records) = (list.name(), counted(unchecked, "record"));
            remark(listener, [format!("{name}: passed over {records} of itself or its sidecars")])?;
        }
        if let Some(checkpoint) = &self.checkpoint {
            scope.add_own(checkpoint, &[""]);
            if own_records(&scope) > unchecked {
                let name = names::shown(checkpoint);
                return Err(Error::Refused(format!(
                    "{name} is a listed file, not a checkpoint; give {RESUME} another name"
                )));
            }
        }
        scope.require_matches(list.entries.paths()).map(|()| scope)
    }

    /// Reads a manifest's sidecars. Other lists have none.
    fn open_notes<'a>(
        &self,
        list: &'a LoadedList,
        scope: &'a TreeScope,
        collection: &'a Collection,
        began: Instant,
        listener: &mut Listener,
    ) -> Result<AuditNotes<'a>> {
        let observed = Observations::new(list, collection, list.algorithms());
        let schedule =
            self.quota.map(|quota| AuditSchedule::new(scope, list.entries.len(), quota, began));
        let (restore, bad_media) = (self.restore_filter(list, &*scope.tree)?, Default::default());
        let keeps_digests = self.keeps_digests || list.is_manifest;
        let mut notes = AuditNotes {
            observed,
            checks: None,
            schedule,
            read: 0,
            bad_media,
            keeps_digests,
            restore,
        };
        if self.quick || !self.has_sidecars(list) {
            return Ok(notes);
        }
        notes.observed.read();
        remark(listener, notes.observed.warnings.drain(..))?;
        // Unasked, an audit adds no file to its tree, nor beside a manifest that is only a copy.
        let checks = CheckLog::new(collection.log(VERIFIED), &list.entries, &collection.root_id);
        let folders =
            atomic::folder_of(checks.path()).canonicalize().ok().zip(self.root.canonicalize().ok());
        let is_outside = folders.is_some_and(|(folder, root)| !folder.starts_with(root));
        let is_wanted = checks.path().exists() || (is_outside && notes.observed.is_kept());
        if self.quota.is_some() || (is_wanted && collection.root_proof != RootProof::None) {
            notes.checks = Some(checks);
            notes.date(|checks| checks.read_and_compact())?;
        }
        remark(listener, notes.checks.as_ref().and_then(lost_dates)).map(|()| notes)
    }

    fn send_history(
        &self,
        list: &LoadedList,
        scope: &TreeScope,
        collection: &Collection,
        listener: &mut Listener,
    ) -> Result<()> {
        let mut checks =
            CheckLog::new(collection.log(VERIFIED), &list.entries, &collection.root_id);
        checks.read()?;
        remark(listener, lost_dates(&checks))?;
        if checks.is_only_of_other_roots() {
            let (name, root) = (names::shown(checks.path()), names::shown(&self.root));
            remark(listener, [format!("{name} has dates for another root, and none for {root}")])?;
        }
        listener(Event::Conclusion(Standing::Read))?;
        let (paths, algorithms) = (list.entries.paths().enumerate(), list.algorithms());
        paths.filter(|(_, path)| scope.coverage(path) == Coverage::Checked).try_for_each(
            |(row, path)| {
                let record = Recorded::of(list.entries.content(row), &algorithms);
                let (last, incidents) = (checks.get(row), checks.incidents(row));
                listener(Event::LastCheck(&HistoryLine { path, record, last, incidents }))
            },
        )
    }

    fn open_checkpoint(&self, root_id: &[u8], listener: &mut Listener) -> Result<Option<Resume>> {
        let Some(path) = self.checkpoint.as_ref().filter(|_| !self.quick) else { return Ok(None) };
        let (resume, prior) = Resume::of_checkpoint(path, root_id)?;
        let (name, files) = (names::shown(path), resume.finished.len());
        if prior == PriorState::Other {
            remark(listener, [format!("{name} was made for another root; starting over")])?;
        } else if prior == PriorState::Stale {
            remark(listener, [format!("{name} was left over a week ago; starting over")])?;
        } else if files > 0 {
            remark(listener, [format!("{name}: resuming after {}", counted(files, "file"))])?;
        }
        Ok(Some(resume))
    }
}

fn lost_dates(checks: &CheckLog) -> Option<String> {
    let name = names::shown(checks.path());
    checks.is_damaged.then(|| format!("{name} is damaged, so some files' dates may be lost"))
}

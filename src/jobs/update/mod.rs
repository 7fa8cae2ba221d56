//! Creates or refreshes a manifest.

mod refusal;
mod unrecorded;
mod write;

use std::ffi::OsString;
use std::path::PathBuf;

use itertools::Itertools;

use unrecorded::Unrecorded;

use super::advice::{self, CommandLine};
use super::event::{Event, Listener, Standing};
use super::findings::{self, counted, remark};
use super::intake::Intake;
use super::root::{self, FileChoice, Reach};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{FROM, ONLY, TRACK, UNTRACK};
use crate::core::own_file::is_one_file;
use crate::core::record::Algorithms;
use crate::engine::Engine;
use crate::fixity::attributes::Tracked;
use crate::fixity::collection::{Collection, Observations};
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::{ManifestSettings, STATE, WITH_SIDECARS};
use crate::fixity::scan::TreeScan;
use crate::fixity::scope::{TreeScope, Walked};
use crate::fixity::tracking::Tracking;
use crate::fixity::update::{
    self, Decider, Rewrite, UpdateContext, UpdatePolicy, UpdateTotals, tracked,
};
use crate::fixity::verdict::{MatchRules, Note, Status, Verdicts};
use crate::fixity::{line_endings, links, paths};
use crate::list::{self, List};
use crate::tree::{Filter, Selection};

/// An update of a manifest from a tree. It reads only the files that are new or show a change.
#[derive(Clone, Debug, Default)]
pub struct Update {
    /// The manifest, which need not exist yet. It and its sidecars are not part of the tree.
    pub manifest: PathBuf,
    /// The folder, image or archive that the manifest describes.
    pub root: PathBuf,
    /// Exclusions to take out of the manifest.
    pub unexclude: Vec<String>,
    pub files: FileChoice,
    /// Attributes to record from now on, besides the manifest's own.
    pub track: Tracked,
    /// Attributes to record no longer.
    pub untrack: Tracked,
    /// Report what would be done, and write nothing.
    pub is_dry_run: bool,
    /// The digests to record. If empty, the manifest's own, or MD5 and SHA-256 for a new one.
    pub algorithms: Algorithms,
    /// Record edited files, but none whose change may be damage.
    pub accept: bool,
    /// Files, relative to the root, to read and record whatever became of them.
    pub accept_files: Vec<PathBuf>,
    /// The most records to replace or drop. By default it goes by the manifest's size.
    pub max_changes: Option<usize>,
    /// Which replica the root is.
    pub root_name: Option<OsString>,
    /// What started this run.
    pub command: CommandLine,
    /// Drop the records of missing and excluded files.
    pub prune: bool,
    /// Another tool's list to check the tree against, for a manifest that begins from it.
    pub from: Option<PathBuf>,
    /// What to take off that list's paths, in place of any prefix that would be inferred.
    pub strip_prefix: Option<PathBuf>,
}

impl Update {
    /// Brings the manifest up to date, then sends one finding for each file. Returns why nothing was
    /// written, if writing would have lost something.
    pub fn run(&self, engine: &Engine, listener: &mut Listener) -> Result<Option<String>> {
        // First, so that swapped arguments are named as such.
        if self.manifest.metadata().is_ok_and(|found| !found.is_file()) {
            let problem = "it is not a file; the manifest comes before the root";
            return Err(Error::damaged(&self.manifest, None, problem));
        }
        update::check_algorithms(&self.algorithms)?;
        let collection = match self.is_dry_run {
            true => Collection::at(&self.manifest),
            false => Collection::lock(&self.manifest)?,
        };
        let mut source = self.open_list(&collection).map_err(|it| self.explain(it, &collection))?;
        let empty = || Ok(LoadedList::empty(&self.manifest));
        let header = source.as_ref().map_or_else(empty, LoadedList::header_of);
        let mut list = header.map_err(|error| self.explain(error, &collection))?;
        let reach = self.files.reach.with_stored(&list.settings);
        let reach = reach.hashing(engine, self.likely_algorithms(&reach));
        let mut tree = reach.open(&self.root)?;
        let collection = collection.with_root(&*tree)?.with_root_name(self.root_name.as_deref());
        let explain = |error| self.explain(error, &collection);
        remark(listener, findings::caveat(&list))?;
        if let Some(source) = source.take_if(|_| !self.root.is_dir()) {
            list = list.with_entries(source).map_err(explain)?;
            tree = root::enter_sole_folder(tree, &list, listener)?;
        }
        let settings = self.settings(&list.settings, collection.exists())?;
        let filter = Filter::from_flags(&settings.exclude, &self.files.only, &[tree.root()])?;
        let selection = Selection { filter, stat: true, ..reach.selection() };
        let mut scope = TreeScope::new(tree.clone(), selection);
        scope.add_own(&self.manifest, WITH_SIDECARS);
        scope.walk_ahead(source.is_some(), |walked| {
            if let Some(source) = source {
                list = list.with_entries(source).map_err(explain)?;
            }
            remark(
                listener,
                paths::onto_tree(&mut list, &*tree, self.strip_prefix.as_deref(), false)?,
            )?;
            if let Some(from) = self.from.as_ref().filter(|from| !list::is_stdin(from)) {
                // A list that names itself has the digest of its unfinished self.
                let mut own = TreeScope::new(tree, Selection::default());
                own.add_own(from, WITH_SIDECARS);
                let is_own: Vec<_> = list.entries.paths().map(|path| own.is_own(path)).collect();
                list.entries.retain(|row, _| !is_own[row]);
            }
            scope.require_matches(list.entries.paths())?;
            links::verify_and_drop(engine, &scope, &mut list)?;
            let context = UpdateContext::new(&collection, &list, &scope, &self.algorithms);
            self.refresh(engine, context, walked, &settings, listener)
        })
    }

    /// What a scan will compute of the files in a container, unless it converts another list.
    fn likely_algorithms(&self, reach: &Reach) -> Algorithms {
        if self.from.is_some() || (self.root.is_dir() && !reach.inside.nested) {
            return Algorithms::default();
        }
        // Its errors come in their turn.
        let manifest = Collection::at(&self.manifest).open_manifest().ok().flatten();
        let list = manifest.and_then(|it| LoadedList::read(it).ok());
        let mut likely = list.map(|it| it.algorithms()).unwrap_or_default();
        likely.extend(self.algorithms.iter().copied().filter(|it| it.is_exact()));
        if likely.is_empty() { Algorithms::standard() } else { likely }
    }

    fn explain(&self, error: Error, collection: &Collection) -> Error {
        match self.from {
            Some(_) => error,
            None => advice::with_rebuild(error, &self.command, collection, &self.root),
        }
    }

    /// The settings that the manifest is to store in place of the `old` ones.
    fn settings(&self, old: &ManifestSettings, has_records: bool) -> Result<ManifestSettings> {
        if let Some(both) = self.track.intersection(&self.untrack).next() {
            return Err(Error::Refused(format!("{TRACK} and {UNTRACK} both name {both}")));
        }
        let tracked = &(&old.tracked | &self.track) - &self.untrack;
        if has_records && !self.files.only.is_empty() && !tracked.is_subset(&old.tracked) {
            let problem = format!("a new {TRACK} must see every file; leave out {ONLY} this time");
            return Err(Error::Refused(problem));
        }
        let exclude = update::exclusions(&old.exclude, &self.files.exclude, &self.unexclude)?;
        Ok(ManifestSettings {
            exclude,
            walk: self.files.reach.with_stored(old).to_store(),
            tracked,
        })
    }

    /// Scans, decides, writes and reports.
    fn refresh(
        &self,
        engine: &Engine,
        mut context: UpdateContext,
        walked: impl Iterator<Item = Walked>,
        settings: &ManifestSettings,
        listener: &mut Listener,
    ) -> Result<Option<String>> {
        let (list, scope) = (context.observed.list, context.scope);
        let (entries, tree) = (&list.entries, &*scope.tree);
        context.is_converting |= self.from.is_some();
        let mut resume = None;
        context.observed.is_dry_run = self.is_dry_run;
        match self.is_dry_run {
            true => context.observed.read(),
            false => resume = Some(context.observed.open()?),
        }
        let is_other_file =
            |from: &&PathBuf| !list::is_stdin(from) && !is_one_file(from, &self.manifest);
        if let Some(from) = self.from.as_ref().filter(is_other_file).filter(|_| list.is_manifest) {
            context.observed.inherit(&Collection::at(from));
        }
        self.accept_files.iter().try_for_each(|typed| context.accept(typed))?;
        let bulk_limit = self.max_changes.filter(|_| self.accept || self.prune);
        context.observed.suspects.bulk_limit = bulk_limit.unwrap_or(0) as u64;
        let resumed = resume.as_ref().map_or(0, |resume| resume.finished.len());
        remark(listener, context.observed.warnings.drain(..))?;
        remark(listener, self.remarks_on_state(&context.observed, resumed))?;

        let rules = MatchRules { lists_links: true, ..list.rules() };
        let mut extra = context.observed.algorithms.clone();
        context.observed.suspects.complete(&mut extra);
        let scan =
            TreeScan { engine, scope, list, rules, outputs: &self.files.outputs, extra: &extra };
        let (verdicts, mut resolver) = scan.run(walked, resume.as_mut(), &mut context)?;
        // Windows cannot replace the state while it is open.
        drop(resume);
        context.observed.save_suspects()?;
        Intake::new(&scope.selection.log, listener).finish_scan(verdicts.passed_over, None)?;
        if verdicts.selected().next().is_none()
            && !(entries.is_empty() && self.files.only.is_empty())
        {
            return Err(Error::Refused("nothing was updated: no file is selected".into()));
        }

        let prunes = self.prune && may_prune(&verdicts, listener)?;
        let policy = UpdatePolicy {
            accepts_edits: self.accept,
            prunes_missing: prunes,
            drops_excluded: prunes || self.from.is_some(),
        };
        let mut decider = Decider::new(context, &verdicts, &resolver.columns, policy);
        let tracking = Tracking::of_tree(list, scope, &settings.tracked);
        let (attributes, held) = tracked::plan(&decider, &tracking, &settings.tracked);
        let mut totals = UpdateTotals::of(&decider);
        totals.held += held;
        totals.add_attributes(&decider, &attributes);
        totals.require_if(resumed > 0, Rewrite::State);
        totals.require_if(list.settings != *settings, Rewrite::Manifest);
        let refusal = self.refusal(&totals, &mut decider, listener)?;
        let (objection, cause) = refusal.map(|it| (it.text, it.cause)).unzip();
        match &objection {
            Some(text) => listener(Event::fault(text))?,
            None if self.is_dry_run => {}
            None => self.write(
                settings,
                &mut decider,
                &resolver.columns,
                &attributes,
                &totals,
                listener,
            )?,
        }
        if self.is_dry_run && !decider.damage.marks.is_empty() {
            remark(
                listener,
                ["a dry run does not remember the damage that it finds; an audit does".into()],
            )?;
        }
        remark(listener, findings::uncompared(&tracking, &verdicts, &settings.tracked))?;

        let converted = match self.accept {
            true => Default::default(),
            false => line_endings::find(engine, tree, entries, &verdicts, &mut resolver)?,
        };
        let algorithms = findings::of_columns(&resolver.columns);
        let decided = verdicts.selected().update(|verdict| {
            let found = |path: &[u8]| findings::as_read(&decider.context.observed, path);
            findings::add_digests(verdict, entries, algorithms.as_ref(), found);
            decider.annotate(verdict);
            line_endings::annotate(verdict, &converted);
        });
        let action = |path: &[u8], note: Note| Some(tracked::action(&decider, path, note));
        let mut left = Unrecorded::default();
        let decided = tracking.apply(decided, action).update(|verdict| {
            left.add(&verdict.finding);
            // After an objection, nothing was accepted or pruned.
            verdict.finding.action.take_if(|it| objection.is_some() && !it.keeps_record());
        });
        // A difference that is now recorded is no failure.
        listener(Event::Allow(Status::ALL))?;
        let summary = findings::send(decided, listener)?;
        remark(listener, findings::doubt(list, &resolver, &summary))?;
        let caveat = self.is_dry_run.then_some("a dry run: nothing was written");
        listener(Event::Summary { counts: &summary, caveat })?;
        listener(Event::Conclusion(Standing::fault_if(totals.held > 0)))?;
        self.advise(&decider.context.observed, cause, left, listener)?;
        Ok(objection)
    }

    /// The list to begin from, if there is one.
    fn open_list(&self, collection: &Collection) -> Result<Option<List>> {
        match &self.from {
            Some(list) if collection.exists() && !is_one_file(list, &self.manifest) => {
                let advice = format!("leave out {FROM} to update it, or name a new manifest");
                Err(Error::Refused(format!("{} exists; {advice}", names::shown(&self.manifest))))
            }
            Some(list) => List::open(list, &[]).map(Some),
            None if !collection.exists() => advice::require_no_earlier(collection).map(|()| None),
            None => collection.open_manifest(),
        }
    }

    fn remarks_on_state(&self, observed: &Observations, resumed: usize) -> Vec<String> {
        let Observations { state, list, collection, .. } = observed;
        let path = collection.side_file(STATE);
        let name = names::shown(&path);
        let is_missing = !observed.is_kept() && self.from.is_none() && !list.entries.is_empty();
        let remarks = [
            (is_missing && resumed == 0)
                .then(|| format!("{name} is missing, so every file is read again")),
            state
                .is_torn
                .then(|| format!("{name} has a damaged end, so some files are read again")),
            (resumed > 0).then(|| format!("resuming after {}", counted(resumed, "file"))),
        ];
        remarks.into_iter().flatten().collect()
    }
}

/// A missing file may only have been moved to where it cannot be read.
fn may_prune(verdicts: &Verdicts, listener: &mut Listener) -> Result<bool> {
    let may_hide_moves =
        verdicts.deviations().any(|it| it.finding.status == Status::Unreadable && it.row.is_none());
    let text = "nothing was pruned: a missing file may be among the new, unreadable ones";
    remark(listener, may_hide_moves.then(|| text.into())).map(|()| !may_hide_moves)
}

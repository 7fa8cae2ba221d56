//! Creates or refreshes a manifest.

use std::path::PathBuf;

use super::event::{Event, Listener};
use super::exit::Exit;
use super::findings::{self, counted, remark};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::{OwnFile, is_one_file};
use crate::core::record::Algorithms;
use crate::engine::Engine;
use crate::fixity::loaded::{self, LoadedList};
use crate::fixity::manifest::{self, PriorState, WITH_SIDECARS};
use crate::fixity::scan::TreeScan;
use crate::fixity::scope::{self, TreeScope, Walked};
use crate::fixity::update::{
    self, Decider, LockedManifest, Rewrite, UpdateContext, UpdatePolicy, UpdateTotals,
};
use crate::fixity::verdict::{MatchRules, Status, Summary, Verdicts};
use crate::fixity::{line_endings, paths};
use crate::list::{self, List};
use crate::tree::{FolderTree, Selection};

/// An update of a manifest from a tree. It reads only the files that are new or show a change.
#[derive(Clone, Debug, Default)]
pub struct Update {
    /// The manifest, which need not exist yet. It and its sidecars are not part of the tree.
    pub manifest: PathBuf,
    /// The folder that the manifest describes.
    pub root: PathBuf,
    /// Globs to add to the manifest's exclusions.
    pub exclude: Vec<String>,
    /// Files or folders, relative to the root, to refresh this time.
    pub only: Vec<PathBuf>,
    /// Exclusions to take out of the manifest.
    pub unexclude: Vec<String>,
    /// Read through links instead of recording their targets.
    pub follow_links: bool,
    /// The digests to record. If empty, the manifest's own, or MD5 and SHA-256 for a new one.
    pub algorithms: Algorithms,
    /// Record edited files, but none whose change may be damage.
    pub accept: bool,
    /// Files, relative to the root, to read and record whatever became of them.
    pub accept_files: Vec<PathBuf>,
    /// Drop the records of missing and excluded files.
    pub prune: bool,
    /// Another tool's list to check the tree against, for a manifest that begins from it.
    pub from: Option<PathBuf>,
    /// What to take off that list's paths, in place of any prefix that would be inferred.
    pub strip_prefix: Option<PathBuf>,
    /// The files that the report is being written to.
    pub outputs: Vec<OwnFile>,
}

/// How an update ended.
#[derive(Clone, Debug)]
pub struct Updated {
    /// How the tree compared with the manifest as it was.
    pub summary: Summary,
    /// It has passed if every difference found is now recorded.
    pub exit: Exit,
    /// Why nothing was written, if writing would have lost something.
    pub objection: Option<String>,
}

impl Update {
    /// Brings the manifest up to date, then sends one finding for each file.
    pub fn run(&self, engine: &Engine, listener: &mut Listener) -> Result<Updated> {
        let tree = FolderTree::at(&self.root);
        let root_id = tree.identity().map_err(Error::at(&self.root))?;
        update::check_algorithms(&self.algorithms)?;
        let mut manifest = LockedManifest::lock(&self.manifest, root_id)?;
        let source = self.open_list(manifest.exists())?;
        let empty = || Ok(LoadedList::empty(&self.manifest));
        let mut list = source.as_ref().map_or_else(empty, LoadedList::header_of)?;
        manifest.exclude = update::exclusions(&list.exclude, &self.exclude, &self.unexclude)?;
        let filter = scope::filter(&*tree, &manifest.exclude, &self.only)?;
        let (follow_links, stat) = (self.follow_links, true);
        let selection = Selection { filter, follow_links, stat, ..Selection::default() };
        let mut scope = TreeScope::new(tree.clone(), selection);
        scope.add_own(&self.manifest, WITH_SIDECARS);
        scope.walk_ahead(|walked| {
            if let Some(source) = source {
                list = list.with_entries(source)?;
            }
            remark(listener, paths::onto_tree(&mut list, &*tree, self.strip_prefix.as_deref())?)?;
            if let Some(from) = self.from.as_ref().filter(|from| !list::is_stdin(from)) {
                // A list that names itself has the digest of its unfinished self.
                let mut own = TreeScope::new(tree, Selection::default());
                own.add_own(from, WITH_SIDECARS);
                let is_own: Vec<_> = list.entries.paths().map(|path| own.is_own(path)).collect();
                list.entries.retain(|row, _| !is_own[row]);
            }
            scope.require_matches(list.entries.paths())?;
            self.refresh(engine, &scope, walked, &list, &manifest, listener)
        })
    }

    /// Scans, decides, writes and reports.
    fn refresh(
        &self,
        engine: &Engine,
        scope: &TreeScope,
        walked: impl Iterator<Item = Walked>,
        list: &LoadedList,
        manifest: &LockedManifest,
        listener: &mut Listener,
    ) -> Result<Updated> {
        let (entries, tree) = (&list.entries, &*scope.tree);
        let mut context = UpdateContext::new(list, &self.algorithms);
        context.is_converting |= self.from.is_some();
        self.accept_files.iter().try_for_each(|typed| context.accept(scope, typed))?;
        let mut resume = context.open_state(&self.manifest, &manifest.root_id)?;
        let resumed = resume.finished.len();
        remark(listener, self.remark_on_state(&context, resumed))?;

        let rules = MatchRules { lists_links: true, ..list.rules() };
        let (outputs, extra) = (&self.outputs, &context.algorithms.clone());
        let scan = TreeScan { engine, scope, list, rules, outputs, extra };
        let (verdicts, mut resolver) = scan.run(walked, Some(&mut resume), &mut context)?;
        // Windows cannot replace the state while it is open.
        drop(resume);
        remark(listener, findings::passed_over(&verdicts))?;
        if verdicts.selected().next().is_none() && !(entries.is_empty() && self.only.is_empty()) {
            return Err(Error::Refused("nothing was updated: no file is selected".into()));
        }

        let prunes = self.prune && may_prune(&verdicts, listener)?;
        let policy = UpdatePolicy {
            accepts_edits: self.accept,
            prunes_missing: prunes,
            // Another tool's list stays as it is, so leaving its records out loses nothing.
            drops_excluded: prunes || self.from.is_some(),
            coverage: &|path| scope.coverage(path),
        };
        let decider = Decider::new(context, &verdicts, &resolver.columns, policy);
        let mut totals = UpdateTotals::of(&decider, |path| scope::exists(tree, path));
        totals.require_if(resumed > 0, Rewrite::State);
        totals.require_if(list.exclude != manifest.exclude, Rewrite::Manifest);
        let objection = self.objection(&totals, &decider.context)?;
        match &objection {
            Some(objection) => listener(Event::remark(objection))?,
            None => self.write(manifest, &decider, &totals, listener)?,
        }

        let converted = match self.accept {
            true => Default::default(),
            false => line_endings::find(engine, tree, entries, &verdicts, &mut resolver)?,
        };
        let summary = findings::send(&verdicts, listener, |verdict| {
            decider.annotate(verdict);
            line_endings::annotate(verdict, &converted);
            // If nothing was written, nothing was accepted or pruned.
            verdict.finding.action.take_if(|it| objection.is_some() && !it.keeps_record());
        })?;
        listener(Event::Summary { counts: &summary, caveat: None })?;
        let is_complete = summary.count(Status::Unreadable) == 0;
        let exit = Exit::new(is_complete, objection.is_some() || totals.held > 0);
        Ok(Updated { summary, exit, objection })
    }

    /// The list to begin from, if there is one.
    fn open_list(&self, has_manifest: bool) -> Result<Option<List>> {
        let name = names::shown(&self.manifest);
        match &self.from {
            Some(list) if has_manifest && !is_one_file(list, &self.manifest) => {
                let advice = "leave out --from to update it, or name a new manifest";
                Err(Error::Refused(format!("{name} exists; {advice}")))
            }
            Some(list) => List::open(list, &[]).map(Some),
            None if !has_manifest => Ok(None),
            None => match List::open_file(&self.manifest) {
                Ok(list) if loaded::is_manifest(&list) => Ok(Some(list)),
                Err(error @ (Error::Io { .. } | Error::Damaged { line: Some(_), .. })) => {
                    Err(error)
                }
                _ => {
                    let advice = format!("if it is a list, adopt it with --from {name}");
                    Err(Error::Refused(format!("{name} was not written by update; {advice}")))
                }
            },
        }
    }

    fn remark_on_state(&self, context: &UpdateContext, resumed: usize) -> Option<String> {
        let is_expected = self.from.is_none() && !context.list.entries.is_empty();
        let fate = match context.prior {
            PriorState::Missing if is_expected => "missing",
            PriorState::Damaged if is_expected => "damaged",
            _ if resumed > 0 => {
                return Some(format!("resuming after {}", counted(resumed, "file")));
            }
            _ => return None,
        };
        let state = manifest::sidecar(&self.manifest, manifest::STATE);
        Some(format!("{} is {fate}, so every file is read again", names::shown(&state)))
    }

    /// Why recording the findings would lose something, if it would.
    fn objection(&self, totals: &UpdateTotals, context: &UpdateContext) -> Result<Option<String>> {
        let (name, root) = (context.list.name(), names::shown(&self.root));
        if totals.is_wrong_root(context, self.prune) {
            let problem = format!(
                "none of the files in {name} is beneath {root}, so nothing was written; \
                 is it the right folder, and is it mounted?"
            );
            return if self.prune { Err(Error::Refused(problem)) } else { Ok(Some(problem)) };
        }
        let advice = match self.only.is_empty() {
            true => "restore those files, or settle them with --accept, --accept-file or --prune",
            false => "leave out --only, so that every file is read",
        };
        Ok((totals.unwritable > 0).then(|| {
            format!(
                "nothing was written: {} of {name} must be kept, and cannot be given as size,{}; \
                 {advice}",
                counted(totals.unwritable, "record"),
                context.algorithms,
            )
        }))
    }

    /// Replaces the manifest and the state, each only if it needs it.
    fn write(
        &self,
        manifest: &LockedManifest,
        decider: &Decider,
        totals: &UpdateTotals,
        listener: &mut Listener,
    ) -> Result<()> {
        if totals.excluded > 0 {
            let records = counted(totals.excluded, "record");
            remark(listener, [format!("kept {records} of excluded files; --prune drops them")])?;
        }
        if totals.rewrite >= Rewrite::Manifest {
            manifest.write_manifest(decider, totals.rewrite)?;
            let name = names::shown(&self.manifest);
            let stale = |path: PathBuf| {
                format!("the signature {} is now stale; sign {name} again", names::shown(&path))
            };
            remark(listener, manifest::signatures(&self.manifest).into_iter().map(stale))?;
        }
        if totals.rewrite >= Rewrite::State {
            manifest.write_state(decider)?;
        }
        Ok(())
    }
}

/// A missing file may only have been moved to where it cannot be read.
fn may_prune(verdicts: &Verdicts, listener: &mut Listener) -> Result<bool> {
    let may_hide_moves =
        verdicts.deviations().any(|it| it.finding.status == Status::Unreadable && it.row.is_none());
    let text = "nothing was pruned: a missing file may be among the new, unreadable ones";
    remark(listener, may_hide_moves.then(|| text.into())).map(|()| !may_hide_moves)
}

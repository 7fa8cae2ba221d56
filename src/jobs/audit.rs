//! Compares a tree with a list.

use std::path::PathBuf;
use std::sync::Arc;

use super::event::{Event, Listener};
use super::findings::{self, counted, remark};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::core::record::Algorithms;
use crate::engine::Engine;
use crate::fixity::audit::{self, AuditVisitor};
use crate::fixity::columns::ColumnResolver;
use crate::fixity::hashing::Resume;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::{PriorState, WITH_SIDECARS};
use crate::fixity::scan::TreeScan;
use crate::fixity::scope::{self, TreeScope};
use crate::fixity::verdict::{MatchRules, Status, Summary};
use crate::fixity::{line_endings, paths};
use crate::list::{self, List};
use crate::tree::{FolderTree, Selection, Tree};

/// An audit of a tree against a list in any format that has paths.
#[derive(Clone, Debug, Default)]
pub struct Audit {
    /// The list. It and its sidecars are not part of the tree.
    pub list: PathBuf,
    /// The folder that the list describes.
    pub root: PathBuf,
    /// Globs to leave out. A manifest's own apply as well.
    pub exclude: Vec<String>,
    /// Files or folders, relative to the root, to which the audit is confined.
    pub only: Vec<PathBuf>,
    /// Read through links instead of comparing their targets.
    pub follow_links: bool,
    /// What the list's digests are, if it does not say. If empty, the data decides.
    pub algorithms: Algorithms,
    /// What to take off the list's paths, in place of any prefix that would be inferred.
    pub strip_prefix: Option<PathBuf>,
    /// Ignore the files that the list does not name.
    pub listed_only: bool,
    /// Compare names and sizes, and read no content.
    pub quick: bool,
    /// A file that lets an interrupted audit go on. It is removed once the audit is reported.
    pub checkpoint: Option<PathBuf>,
    /// The files that the report is being written to.
    pub outputs: Vec<OwnFile>,
}

impl Audit {
    /// Sends one finding for each file of the tree or the list, and counts them.
    pub fn run(&self, engine: &Engine, listener: &mut Listener) -> Result<Summary> {
        let load = |_: &mut Listener| LoadedList::read(List::open(&self.list, &self.algorithms)?);
        self.run_with(engine, load, listener)
    }

    /// As [`run`](Self::run), for a caller that must `load` the list itself to check its signature.
    pub fn run_with(
        &self,
        engine: &Engine,
        load: impl FnOnce(&mut Listener) -> Result<LoadedList>,
        listener: &mut Listener,
    ) -> Result<Summary> {
        let tree = FolderTree::at(&self.root);
        let root_id = tree.identity().map_err(Error::at(&self.root))?;
        let mut list = load(listener)?;
        list.require_one_of(&self.algorithms)?;
        remark(listener, paths::onto_tree(&mut list, &*tree, self.strip_prefix.as_deref())?)?;
        let (list, scope) = (&list, &self.scope(tree, &list, listener)?);
        let mut resume = self.open_checkpoint(list, &root_id, listener)?;

        let comparable = if self.quick { 0 } else { list.rules().comparable };
        let rules = MatchRules { comparable, listed_only: self.listed_only, ..list.rules() };
        let enters = |folder: &[u8]| {
            !self.listed_only || rules.rows_beneath(&list.entries, folder).next().is_some()
        };
        let (mut visitor, outputs) = (AuditVisitor::new(list, self.quick), &self.outputs);
        let scan = TreeScan { engine, scope, list, rules, outputs, extra: &[] };
        let walked = scope.walk(Some(&enters));
        let (verdicts, mut resolver) = scan.run(walked, resume.as_mut(), &mut visitor)?;
        let checkpoint = resume.map(|resume| resume.journal);
        remark(listener, findings::passed_over(&verdicts))?;

        let converted = match self.quick {
            true => Default::default(),
            false => {
                line_endings::find(engine, &*scope.tree, &list.entries, &verdicts, &mut resolver)?
            }
        };
        let summary = findings::send(&verdicts, listener, |verdict| {
            visitor.annotate(verdict);
            line_endings::annotate(verdict, &converted);
        })?;
        let is_of_empty_tree = list.is_manifest
            && list.entries.is_empty()
            && scope.selection.filter.selects_everything();
        let is_answered = summary.total() > 0 || is_of_empty_tree;
        if is_answered {
            remark(listener, self.doubt(list, &resolver, &summary))?;
            let caveat = self.quick.then_some("no content was verified");
            listener(Event::Summary { counts: &summary, caveat })?;
        }
        // Only now, so that a report that cannot be written does not cost the reading.
        checkpoint.map_or(Ok(()), |journal| journal.remove())?;
        let refusal = || Error::Refused("nothing was audited: no file is selected".into());
        is_answered.then_some(summary).ok_or_else(refusal)
    }

    fn scope(
        &self,
        tree: Arc<dyn Tree>,
        list: &LoadedList,
        listener: &mut Listener,
    ) -> Result<TreeScope> {
        let exclude = [&self.exclude[..], &list.exclude].concat();
        let filter = scope::filter(&*tree, &exclude, &self.only)?;
        let (follow_links, stat) = (self.follow_links, self.quick || self.checkpoint.is_some());
        let selection = Selection { filter, follow_links, stat, ..Selection::default() };
        let mut scope = TreeScope::new(tree, selection);
        if !list::is_stdin(&self.list) {
            scope.add_own(&self.list, WITH_SIDECARS);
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
                    "{name} is a listed file, not a checkpoint; give --resume another name"
                )));
            }
        }
        scope.require_matches(list.entries.paths()).map(|()| scope)
    }

    fn open_checkpoint(
        &self,
        list: &LoadedList,
        root_id: &[u8],
        listener: &mut Listener,
    ) -> Result<Option<Resume>> {
        let Some(path) = self.checkpoint.as_ref().filter(|_| !self.quick) else { return Ok(None) };
        let (resume, prior) = audit::open_checkpoint(path, root_id, &list.entries)?;
        let (name, files) = (names::shown(path), resume.finished.len());
        if prior == PriorState::Other {
            remark(listener, [format!("{name} was made for another list or root; starting over")])?;
        } else if files > 0 {
            remark(listener, [format!("{name}: resuming after {}", counted(files, "file"))])?;
        }
        Ok(Some(resume))
    }

    /// Why the findings may prove less than they seem to.
    fn doubt(
        &self,
        list: &LoadedList,
        resolver: &ColumnResolver,
        summary: &Summary,
    ) -> Option<String> {
        if !self.quick {
            let doubt = resolver.doubt().filter(|_| summary.count(Status::Changed) > 0)?;
            return Some(format!("{}: {doubt}", list.name()));
        }
        let has_sizes =
            (0..list.entries.len()).any(|row| list.entries.content(row).size().is_some());
        let compared = if has_sizes { "names and sizes" } else { "names (the list has no sizes)" };
        Some(format!("--quick compared only {compared}: no content was verified"))
    }
}

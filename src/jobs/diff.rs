//! Compares two lists, two trees, or one of each.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::event::{Event, Listener, NoticeKind, Standing};
use super::findings::{self, remark};
use super::intake;
use super::root::{self, Reach};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::core::record::{Algorithms, Exact};
use crate::engine::Engine;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::WITH_SIDECARS;
use crate::fixity::scope::{self, TreeScope};
use crate::fixity::snapshot::{self, Unread};
use crate::fixity::tracking::{Survey, Tracking};
use crate::fixity::verdict::Status;
use crate::fixity::{diff, paths};
use crate::list::{self, List};
use crate::tree::{self, Filter, IgnoreRules, Selection, Tree};

/// A comparison of two lists, as if `new` were a tree audited against `old`. Either may be a
/// folder, image or archive instead, which is read as `update` would read it.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// The earlier list.
    pub old: PathBuf,
    /// The later list.
    pub new: PathBuf,
    /// Globs to leave out. Those of a manifest given as `old` apply as well.
    pub exclude: Vec<String>,
    /// Files or folders to which the comparison is confined.
    pub only: Vec<PathBuf>,
    /// What the lists' digests are, if they do not say.
    pub algorithms: Algorithms,
    /// Each list loses the first of these that any of its paths begins with.
    pub strip_prefixes: Vec<PathBuf>,
    pub reach: Reach,
    /// The files that the report is being written to.
    pub outputs: Vec<OwnFile>,
}

enum DiffOperand {
    List(Box<LoadedList>),
    Tree(Arc<dyn Tree>),
}

impl Diff {
    /// Sends one finding for each file of either side, and counts them. A file is `unchecked` if
    /// its two entries have no digest in common.
    pub fn run(&self, engine: &Engine, listener: &mut Listener) -> Result<()> {
        let mut unread = Unread::default();
        let mut read = |tree, other: Option<&LoadedList>| {
            self.read(engine, tree, other, &mut unread, listener)
        };
        let listed = |list: Box<LoadedList>| (*list, None);
        let ((mut old, then), (mut new, now)) =
            match paths::both(|| self.open(&self.old), || self.open(&self.new))? {
                (DiffOperand::List(old), DiffOperand::List(new)) => (listed(old), listed(new)),
                (DiffOperand::List(old), DiffOperand::Tree(new)) => {
                    let new = read(new, Some(&old))?;
                    (listed(old), new)
                }
                (DiffOperand::Tree(old), DiffOperand::List(new)) => {
                    (read(old, Some(&new))?, listed(new))
                }
                (DiffOperand::Tree(old), DiffOperand::Tree(new)) => {
                    let (old, new) = align(old, new);
                    (read(old, None)?, read(new, None)?)
                }
            };
        remark(listener, [&old, &new].into_iter().filter_map(findings::caveat))?;
        let pairs = diff::pair_columns(&old, &new)?;
        remark(listener, paths::onto_each_other(&mut old, &mut new, &self.strip_prefixes)?)?;
        let filter = Filter::from_flags(
            &[&self.exclude[..], &old.settings.exclude].concat(),
            &self.only,
            &[&self.old, &self.new],
        )?;
        let listed = old.entries.paths().chain(new.entries.paths()).chain(unread.paths());
        scope::require_matches(&filter, listed, |_| false, |path| filter.excludes(path))?;
        if old.is_manifest && new.is_manifest && old.settings.exclude != new.settings.exclude {
            let text = "the manifests have different exclusions; the old one's were applied";
            listener(Event::remark(text))?;
        }
        // As in an audit, a new rule must not hide a record of a manifest that stores --gitignore.
        let is_asked = self.reach.gitignore && !old.settings.gitignore;
        let folder = [&self.new, &self.old].into_iter().find(|path| is_asked && path.is_dir());
        let rules = folder.map(|folder| RefCell::new(IgnoreRules::beneath(folder)));
        let selects = |path: &[u8]| {
            filter.selects(path)
                && rules.as_ref().is_none_or(|it| !it.borrow_mut().ignores(path, false))
        };
        let verdicts = diff::compare(&old, &new, &pairs, &unread, selects)?;
        let [then, now] = [(then, &old), (now, &new)]
            .map(|(of_tree, list)| of_tree.unwrap_or_else(|| Survey::of_list(list)));
        let tracking = Tracking::new(then, now, selects);
        remark(listener, findings::uncompared(&tracking, &verdicts))?;
        let summary = findings::send(tracking.apply(verdicts.iter(), |_, _| None), listener)?;
        if summary.total() == 0 && !(old.entries.is_empty() && new.entries.is_empty()) {
            return Err(Error::Refused("nothing was compared: no file is selected".into()));
        }
        if summary.matched() == 0 && summary.count(Status::Changed) > 0 {
            remark(listener, [&old, &new].into_iter().filter_map(diff::doubt))?;
        }
        if summary.count(Status::Unchecked) > 0 {
            listener(Event::incomplete(
                "the lists have no digest in common for the unchecked files; -v names them",
            ))?;
        } else if summary.total() == 0 || summary.count(Status::Changed) > 0 {
            listener(Event::Conclusion(Standing::Read))?;
        }
        listener(Event::Summary { counts: &summary, caveat: None })
    }

    /// A file is a list unless it is an image or an archive. A compressed list is a list.
    fn open(&self, path: &Path) -> Result<DiffOperand> {
        let load = || {
            LoadedList::read(List::open(path, &self.algorithms)?)
                .map(|it| DiffOperand::List(it.into()))
        };
        let as_tree =
            || Ok::<_, Error>(tree::open(path, &self.reach.inside)?.map(DiffOperand::Tree));
        if list::is_stdin(path) {
            load()
        } else if path.is_dir() {
            as_tree()?.map_or_else(load, Ok)
        } else {
            load().or_else(|error| as_tree()?.ok_or(error))
        }
    }

    /// Lists a tree, with the digests and settings of the list on the other side, if there is one.
    fn read(
        &self,
        engine: &Engine,
        mut tree: Arc<dyn Tree>,
        other: Option<&LoadedList>,
        unread: &mut Unread,
        listener: &mut Listener,
    ) -> Result<(LoadedList, Option<Survey>)> {
        let (mut algorithms, mut settings) = (self.algorithms.clone(), Default::default());
        if let Some(list) = other {
            tree = root::enter_sole_folder(tree, list, listener)?;
            algorithms = list.algorithms();
            settings = list.settings.clone();
        }
        algorithms = algorithms.iter().copied().filter(|one| one.is_exact()).collect();
        if algorithms.is_empty() {
            algorithms.insert(Exact::Blake3.into());
        }
        let filter = Filter::from_flags(
            &[&self.exclude[..], &settings.exclude].concat(),
            &self.only,
            &[&self.old, &self.new],
        )?;
        let reach = self.reach.with_stored(&settings);
        let selection = Selection { filter, skip: self.outputs.clone(), ..reach.selection() };
        let mut scope = TreeScope::new(tree, selection);
        other.inspect(|list| scope.add_own(&list.path, WITH_SIDECARS));
        let has_links = other.is_none_or(|list| list.is_manifest);
        let (mut list, passed_over) =
            snapshot::take(engine, &scope, algorithms, has_links, unread)?;
        intake::send_log(&scope.selection.log, listener)?;
        if let Some(text) = findings::not_described(passed_over) {
            listener(Event::about(names::bytes(scope.tree.root()), NoticeKind::Remark(&text)))?;
        }
        let survey = Survey::of_tree(&scope, &settings.tracked);
        list.settings = settings;
        Ok((list, Some(survey)))
    }
}

/// Enters the only folder of an image or archive, if the other tree has no such folder.
fn align(mut old: Arc<dyn Tree>, mut new: Arc<dyn Tree>) -> (Arc<dyn Tree>, Arc<dyn Tree>) {
    let within = |tree: &Arc<dyn Tree>, other: &Arc<dyn Tree>| {
        let (folder, within) = tree.sole_folder()?;
        other.find(&folder, false).is_none().then_some(within)
    };
    loop {
        match (within(&old, &new), within(&new, &old)) {
            (None, None) => return (old, new),
            (one, other) => (old, new) = (one.unwrap_or(old), other.unwrap_or(new)),
        }
    }
}

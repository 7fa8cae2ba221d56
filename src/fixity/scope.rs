//! Which paths of a tree and of its list take part in a job.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;

use super::manifest::DAMAGED;
use crate::core::atomic;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::ONLY;
use crate::core::own_file::ids_agree;
use crate::sys;
pub use crate::tree::Walked;
use crate::tree::{
    self, Entry, Failure, Filter, FolderTest, IgnoreRules, Selection, Tree, UnmatchedOnly,
};

/// While a list loads, a walk may get this many batches of this many entries ahead: about 40 MiB.
const BATCHES: usize = 288;
const BATCH: usize = 512;
/// With nothing to wait for, these are enough to keep the engine fed.
const FEW_BATCHES: usize = 16;

/// What a job does about a listed path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Checked,
    /// A glob or Git leaves it out, or it is one of the job's own files.
    Excluded,
    /// It lies outside `--only`.
    Outside,
}

/// A tree, the selection from it, and the job's own files, which are never part of it.
pub struct TreeScope {
    pub tree: Arc<dyn Tree>,
    pub selection: Selection,
    /// The folder and the name of each.
    own: Vec<(PathBuf, Vec<u8>)>,
    /// Whether whatever is named as a draft of one is left out too.
    pub owns_drafts: bool,
    /// One more, by its path in the tree.
    pub own_path: Option<Vec<u8>>,
    /// Listed paths that only have the name of such a file, and so are checked.
    not_own: HashSet<Vec<u8>>,
    /// Present if the listed paths that Git ignores are left out, as those of the tree are.
    pub ignore_rules: Option<Mutex<IgnoreRules>>,
}

impl TreeScope {
    pub fn new(tree: Arc<dyn Tree>, selection: Selection) -> Self {
        let ignore_rules = tree
            .local_root()
            .filter(|_| selection.gitignore)
            .map(|root| IgnoreRules::beneath(root).into());
        Self {
            tree,
            selection,
            ignore_rules,
            own: Vec::new(),
            owns_drafts: true,
            own_path: None,
            not_own: HashSet::new(),
        }
    }

    /// Leaves out `path` with each of `suffixes`, and likewise what it leads to if it is a link.
    pub fn add_own(&mut self, path: &Path, suffixes: &[&str]) {
        for path in [path, &atomic::behind_links(path)].into_iter().dedup() {
            let folder = atomic::folder_of(path);
            let Some(name) = path.file_name().map(names::bytes) else { continue };
            self.own
                .extend(suffixes.iter().map(|it| (folder.into(), [name, it.as_bytes()].concat())));
        }
    }

    /// Has these paths checked, whatever their names.
    pub fn check_anyway<'a>(&mut self, listed: impl Iterator<Item = &'a [u8]>) {
        self.not_own = listed.filter(|path| self.is_own(path)).map(Vec::from).collect();
    }

    pub fn is_own(&self, path: &[u8]) -> bool {
        let is_own_name = |path: &[u8]| {
            let (folder, name) = path.split_at(path.len() - names::file_name(path).len());
            let is_in = |own| {
                self.tree
                    .find(folder, true)
                    .is_some_and(|it| it.local_path().is_some_and(|path| is_one_folder(path, own)))
            };
            let is_named =
                |own: &[u8]| name == own || (self.owns_drafts && atomic::is_draft_of(own, name));
            self.own.iter().any(|(folder, own)| is_named(own) && is_in(folder))
        };
        // One of them is a folder.
        let is_in_own_folder =
            |end| path[..end].ends_with(DAMAGED.as_bytes()) && is_own_name(&path[..end]);
        (self.own_path.as_deref() == Some(path)
            || is_own_name(path)
            || memchr::memchr_iter(b'/', path).any(is_in_own_folder))
            && !self.not_own.contains(path)
    }

    fn is_ignored(&self, path: &[u8]) -> bool {
        let ignores = |rules: &Mutex<IgnoreRules>| {
            rules.lock().unwrap_or_else(PoisonError::into_inner).ignores(path, false)
        };
        self.ignore_rules.as_ref().is_some_and(ignores)
    }

    pub fn coverage(&self, path: &[u8]) -> Coverage {
        let filter = &self.selection.filter;
        match filter.selects(path) {
            _ if self.is_own(path) || self.is_ignored(path) => Coverage::Excluded,
            true => Coverage::Checked,
            false if filter.excludes(path) => Coverage::Excluded,
            false => Coverage::Outside,
        }
    }

    /// As [`require_matches`], where a path that is only in the tree matches too.
    pub fn require_matches<'a>(&self, listed: impl Iterator<Item = &'a [u8]>) -> Result<()> {
        let is_excluded = |path: &[u8]| self.coverage(path) == Coverage::Excluded;
        let is_in_tree = |path: &[u8]| exists(&*self.tree, path);
        require_matches(&self.selection.filter, listed, is_in_tree, is_excluded)
    }

    /// The selected entries of any kind, except the job's own files and those in folders that
    /// `enters` rejects.
    pub fn walk<'a>(&'a self, enters: Option<&'a FolderTest>) -> impl Iterator<Item = Walked> {
        // Failures too: a draft of ours may be renamed between its listing and its `stat`.
        self.selection.in_tree(self.tree.clone(), enters).filter(|one| {
            let (Ok(Entry { name, .. }) | Err(Failure { name, .. })) = one;
            !self.is_own(&name.relative())
        })
    }

    /// Runs `job` on a walk that has a thread of its own, and so goes on while a list `is_loading`.
    pub fn walk_ahead<R>(
        &self,
        is_loading: bool,
        job: impl FnOnce(&mut dyn Iterator<Item = Walked>) -> R,
    ) -> R {
        let (sender, batches) =
            crossbeam_channel::bounded(if is_loading { BATCHES } else { FEW_BATCHES });
        let send_all = move || {
            let mut walk = self.walk(None).peekable();
            while walk.peek().is_some() {
                let mut batch = Vec::with_capacity(BATCH);
                batch.extend(walk.by_ref().take(BATCH));
                if sender.send(batch).is_err() {
                    break;
                }
            }
        };
        std::thread::scope(|scope| {
            match std::thread::Builder::new().spawn_scoped(scope, send_all) {
                Ok(_) => job(&mut batches.into_iter().flatten()),
                Err(_) => job(&mut self.walk(None)),
            }
        })
    }
}

/// Some file systems number no folders, and then their paths must tell.
fn is_one_folder(one: &Path, other: &Path) -> bool {
    let id = |path| sys::stat(path, true).ok().map(|stat| stat.id);
    id(one).zip(id(other)).is_some_and(|(one, other)| ids_agree(one, other))
        || one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

/// Refuses an `--only` that is mistyped or excluded, lest the run pass for a check of what it meant.
pub fn require_matches<'a>(
    filter: &Filter,
    mut listed: impl Iterator<Item = &'a [u8]>,
    exists: impl Fn(&[u8]) -> bool,
    is_excluded: impl Fn(&[u8]) -> bool,
) -> Result<()> {
    let mut unmatched = UnmatchedOnly::new(filter);
    while !unmatched.is_empty()
        && let Some(path) = listed.next()
    {
        unmatched.see(path, false);
    }
    let refuse =
        |path, problem| Err(Error::Refused(format!("{ONLY} {} {problem}", names::printable(path))));
    if let Some(path) = unmatched.find(|path| !exists(path)) {
        return refuse(path, "matches nothing beneath the root");
    }
    let excluded = filter.only().iter().find(|path| !path.is_empty() && is_excluded(path));
    excluded.map_or(Ok(()), |path| refuse(path, "is excluded"))
}

/// Whether some spelling of a listed path names something beneath the root. Nothing is opened.
pub fn exists(tree: &dyn Tree, path: &[u8]) -> bool {
    !path.is_empty() && tree::spellings(path).any(|spelt| tree.find(&spelt, false).is_some())
}

/// The absolute path of a tree's root, as typed and with links resolved.
pub fn absolute_roots(tree: &dyn Tree) -> Vec<PathBuf> {
    [std::path::absolute(tree.root()), tree.root().canonicalize()].into_iter().flatten().collect()
}

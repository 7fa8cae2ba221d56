//! Compares two lists, two trees, one of each, or two plain files.

mod files;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::event::{Event, Listener, Standing};
use super::findings::{self, counted, remark};
use super::intake::Intake;
use super::root::{self, FileChoice, Reach};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{EXCLUDE, ONLY, TRACK, hint};
use crate::core::record::{Algorithms, Exact};
use crate::engine::Engine;
use crate::fixity::attributes::Tracked;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::WITH_SIDECARS;
use crate::fixity::scope::{self, TreeScope};
use crate::fixity::snapshot::{self, SpecialFiles, Unread};
use crate::fixity::tracking::{Survey, Tracking};
use crate::fixity::verdict::{Recorded, Status};
use crate::fixity::{diff, links, paths};
use crate::list::{self, List};
use crate::sys::{self, Kind};
use crate::tree::{self, IgnoreRules, LeftOut, Selection, Tree};

/// A comparison of two lists, as if `new` were a tree audited against `old`. Either may be a
/// folder, image or archive instead, which is read as `update` would read it.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// The earlier list.
    pub old: PathBuf,
    /// The later list.
    pub new: PathBuf,
    /// What the lists' digests are, if they do not say.
    pub algorithms: Algorithms,
    /// Each list loses the first of these that any of its paths begins with.
    pub strip_prefixes: Vec<PathBuf>,
    pub files: FileChoice,
    /// What to compare besides content, and besides what a manifest tracks.
    pub track: Tracked,
    /// Compare the two files' own bytes, whatever they hold.
    pub as_files: bool,
}

enum DiffOperand {
    List(Box<LoadedList>),
    Tree(Arc<dyn Tree>),
    /// A plain file, and why it is no list.
    File(Error),
}

/// One side's records, and the tree that they were read from.
struct Side {
    list: LoadedList,
    scope: Option<TreeScope>,
    /// Those of a tree that is compared with another.
    special: SpecialFiles,
}

impl Side {
    fn survey(&self) -> Survey {
        match &self.scope {
            Some(scope) => Survey::of_tree(scope, &self.list.settings.tracked),
            None => Survey::of_list(&self.list),
        }
    }
}

impl Diff {
    /// Sends one finding for each file of either side, and counts them. A file is `unchecked` if
    /// its two entries have no digest in common.
    pub fn run(&self, engine: &Engine, listener: &mut Listener) -> Result<()> {
        if self.as_files {
            return self.compare_files(engine, listener);
        }
        let mut unread = Unread::default();
        let (old, new) = match self.open_both(engine)? {
            (DiffOperand::Tree(old), DiffOperand::Tree(new)) => {
                let (old, new) = align(old, new, listener)?;
                let mut read = |tree| self.read(engine, tree, None, &mut unread, listener);
                (read(old)?, read(new)?)
            }
            (DiffOperand::List(old), DiffOperand::List(new)) => {
                (self.listed(*old)?, self.listed(*new)?)
            }
            (DiffOperand::List(old), DiffOperand::Tree(new)) => {
                let old = self.listed(*old)?;
                let new = self.read(engine, new, Some(&old.list), &mut unread, listener)?;
                (old, new)
            }
            (DiffOperand::Tree(old), DiffOperand::List(new)) => {
                let new = self.listed(*new)?;
                (self.read(engine, old, Some(&new.list), &mut unread, listener)?, new)
            }
            (DiffOperand::File(_), DiffOperand::File(_)) => {
                listener(Event::remark(
                    "neither file is a list or an archive, so their bytes are compared",
                ))?;
                return self.compare_files(engine, listener);
            }
            (DiffOperand::File(error), _) | (_, DiffOperand::File(error)) => return Err(error),
        };
        self.compare(engine, old, new, unread, listener)
    }

    fn compare_files(&self, engine: &Engine, listener: &mut Listener) -> Result<()> {
        if !self.files.only.is_empty() || !self.files.exclude.is_empty() {
            return Err(Error::Refused(format!(
                "{ONLY} and {EXCLUDE} have no files to choose among"
            )));
        } else if list::is_stdin(&self.old) && list::is_stdin(&self.new) {
            return Err(Error::Refused(list::STDIN_TWICE.into()));
        }
        files::compare(engine, [&self.old, &self.new], &self.track, listener)
    }

    fn compare(
        &self,
        engine: &Engine,
        mut old: Side,
        mut new: Side,
        mut unread: Unread,
        listener: &mut Listener,
    ) -> Result<()> {
        remark(listener, [&old.list, &new.list].into_iter().filter_map(findings::caveat))?;
        let pairs = diff::pair_columns(&old.list, &new.list)?;
        remark(
            listener,
            paths::onto_each_other(&mut old.list, &mut new.list, &self.strip_prefixes)?,
        )?;
        follow_links(engine, &mut old, &new.list, &mut unread, listener)?;
        follow_links(engine, &mut new, &old.list, &mut unread, listener)?;
        let (then, now) = (old.survey(), new.survey());
        let are_trees = old.scope.is_some() && new.scope.is_some();
        let are_lists = old.scope.is_none() && new.scope.is_none();
        let sides = [(&old.list, &old.special), (&new.list, &new.special)];
        let special = old.special.keys().chain(new.special.keys()).map(Vec::as_slice);
        let (old, new) = (&old.list, &new.list);
        let filter = self.files.filter(&old.settings.exclude, &[&self.old, &self.new])?;
        let listed =
            old.entries.paths().chain(new.entries.paths()).chain(unread.paths()).chain(special);
        scope::require_matches(&filter, listed, |_| false, |path| filter.excludes(path))?;
        if old.is_manifest && new.is_manifest && old.settings.exclude != new.settings.exclude {
            let text = "the manifests have different exclusions; the old one's were applied";
            listener(Event::remark(text))?;
        }
        // As in an audit, a new rule must not hide a record of a manifest that stores --gitignore.
        let is_asked = self.files.reach.gitignore && !old.settings.has_gitignore();
        let folder = [&self.new, &self.old].into_iter().find(|path| is_asked && path.is_dir());
        let rules = folder.map(|folder| RefCell::new(IgnoreRules::beneath(folder)));
        let selects = |path: &[u8]| {
            filter.selects(path)
                && rules.as_ref().is_none_or(|it| !it.borrow_mut().ignores(path, false))
        };
        let verdicts = diff::compare(old, new, &pairs, &unread, selects)?;
        let tracking = Tracking::new(then, now, selects);
        let is_file = |path: &[u8]| {
            new.entries.find(path).is_some_and(|it| !links::is_link(&new.entries, it))
        };
        match tracking.lacking(&verdicts, &self.track).filter(|path| is_file(path)).count() {
            0 => {
                remark(listener, findings::uncompared(&tracking, &verdicts, &old.settings.tracked))?
            }
            count => listener(Event::incomplete(&format!(
                "one side does not store what {TRACK} names for {}",
                counted(count, "file")
            )))?,
        }
        let [then, now] = [old, new].map(|list| findings::of_columns(&list.columns));
        let found =
            |path: &[u8]| Recorded::of(new.entries.content(new.entries.find(path)?), now.as_ref()?);
        let described = verdicts
            .iter()
            .update(|verdict| findings::add_digests(verdict, &old.entries, then.as_ref(), found));
        let tracked = tracking.apply(described, |_, _| None);
        let summary = findings::send(diff::with_special_files(tracked, sides, &unread), listener)?;
        let is_narrowed = !self.files.exclude.is_empty() || !self.files.only.is_empty();
        if summary.total() == 0 {
            if is_narrowed || !old.entries.is_empty() || !new.entries.is_empty() {
                return Err(Error::Refused("nothing was compared: no file is selected".into()));
            } else if are_trees {
                return Err(Error::Refused("nothing was compared: neither side has a file".into()));
            }
        }
        if summary.matched() == 0 && summary.count(Status::Changed) > 0 {
            remark(listener, [old, new].into_iter().filter_map(diff::doubt))?;
        }
        if summary.count(Status::Unchecked) > 0 {
            listener(Event::incomplete(&format!(
                "the lists have no digest in common for the unchecked files{}",
                hint("; -v names them")
            )))?;
        } else if summary.total() == 0 || summary.count(Status::Changed) > 0 {
            listener(Event::Conclusion(Standing::Read))?;
        }
        if summary.is_verified() && (are_lists || (are_trees && !is_narrowed)) {
            self.remark_on_own_bytes(engine, are_lists, listener)?;
        }
        listener(Event::Summary { counts: &summary, caveat: None })
    }

    /// Two lists or containers may differ in more than the files that they agree on.
    fn remark_on_own_bytes(
        &self,
        engine: &Engine,
        are_lists: bool,
        listener: &mut Listener,
    ) -> Result<()> {
        let are_files = self.old.is_file() && self.new.is_file();
        let text = match (are_lists, are_files) {
            (false, false) => return Ok(()),
            // A pipe cannot be read again.
            (true, false) => "both were read as lists, and only their records were compared",
            _ if files::are_identical(engine, [&self.old, &self.new])? => return Ok(()),
            (true, true) => {
                "both files were read as lists, and their records agree, but their own bytes \
                 differ"
            }
            (false, true) => {
                "the files within agree, but the containers' own bytes differ: in order, times, \
                 modes, owners or compression"
            }
        };
        let advice = match are_lists {
            true => hint("; --as-files compares the bytes"),
            false => hint("; --track compares attributes, and --as-files the bytes"),
        };
        listener(Event::remark(&format!("{text}{advice}")))
    }

    /// Lists come first, since a compressed tar is hashed with their algorithms as it is opened.
    fn open_both(&self, engine: &Engine) -> Result<(DiffOperand, DiffOperand)> {
        let load = |path: &Path| {
            let load = || LoadedList::read(List::open(path, &self.algorithms)?);
            Ok((list::is_stdin(path) || !path.is_dir()).then(load))
        };
        let (old, mut new) = paths::both(|| load(&self.old), || load(&self.new))?;
        let list = [&old, &new].into_iter().find_map(|it| it.as_ref()?.as_ref().ok());
        let reach = &self.files.reach.hashing(engine, self.algorithms_for(list));
        paths::both(
            || Self::open(&self.old, old, reach),
            || Self::open(&self.new, new.take(), reach),
        )
    }

    /// What to compute of a tree, given the list on the other side.
    fn algorithms_for(&self, other: Option<&LoadedList>) -> Algorithms {
        let named = other.map_or_else(|| self.algorithms.clone(), LoadedList::algorithms);
        let mut exact: Algorithms = named.iter().copied().filter(|one| one.is_exact()).collect();
        if exact.is_empty() {
            exact.insert(Exact::Blake3.into());
        }
        exact
    }

    /// A file is a list, or else an image or an archive, or else plain. A compressed list is a list.
    fn open(path: &Path, loaded: Option<Result<LoadedList>>, reach: &Reach) -> Result<DiffOperand> {
        let Some(loaded) = loaded else { return reach.open(path).map(DiffOperand::Tree) };
        let is_pipe = || sys::stat(path, true).is_ok_and(|it| it.kind == Kind::Fifo);
        // JSON and XML of other kinds can be read as lists of nothing.
        let is_plain = || path.is_file() && !list::resembles_a_list(path);
        let error = match loaded {
            Ok(list) if list.entries.is_empty() && is_plain() => {
                list.refuse(None, "it lists no file")
            }
            Ok(list) => return Ok(DiffOperand::List(list.into())),
            // The first bytes of a pipe are gone.
            Err(error) if list::is_stdin(path) || is_pipe() => return Err(error),
            Err(error) => error,
        };
        match tree::open(path, &reach.inside)? {
            Some(tree) => Ok(DiffOperand::Tree(tree)),
            None if is_plain() => Ok(DiffOperand::File(error)),
            None => Err(error),
        }
    }

    fn listed(&self, list: LoadedList) -> Result<Side> {
        match self.track.difference(&list.settings.tracked).next() {
            Some(lacking) => Err(list.refuse(
                None,
                &format!("it does not record `{lacking}`, so {TRACK} cannot compare that"),
            )),
            None => Ok(Side { list, scope: None, special: SpecialFiles::new() }),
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
    ) -> Result<Side> {
        let (algorithms, mut settings) = (self.algorithms_for(other), Default::default());
        if let Some(list) = other {
            let reach = self.files.reach.with_stored(&list.settings);
            if tree.local_root().is_none() && reach.to_store() != self.files.reach.to_store() {
                tree = reach.open(tree.root())?;
            }
            tree = root::enter_sole_folder(tree, list, listener)?;
            settings = list.settings.clone();
        }
        let filter = self.files.filter(&settings.exclude, &[&self.old, &self.new])?;
        let reach = self.files.reach.with_stored(&settings).hashing(engine, algorithms.clone());
        let selection = Selection { filter, skip: self.files.outputs.clone(), ..reach.selection() };
        let mut scope = TreeScope::new(tree, selection);
        other.inspect(|list| scope.add_own(&list.path, WITH_SIDECARS));
        scope.own_path = other.and_then(LoadedList::own_path);
        let mut list = snapshot::begin(&scope, &algorithms);
        let mut special = snapshot::add(engine, &mut list, scope.walk(None), unread)?;
        let passed_over = other.map_or(0, |_| std::mem::take(&mut special).len());
        tell_of_walk(&scope, passed_over, listener)?;
        list.settings = settings;
        list.settings.tracked.extend(&self.track);
        Ok(Side { list, scope: Some(scope), special })
    }
}

fn tell_of_walk(scope: &TreeScope, passed_over: usize, listener: &mut Listener) -> Result<()> {
    Intake::new(&scope.selection.log, listener).finish_scan(passed_over, Some(scope.tree.root()))
}

/// If `other` cannot describe links, gives `own` the files that its links lead to.
fn follow_links(
    engine: &Engine,
    own: &mut Side,
    other: &LoadedList,
    unread: &mut Unread,
    listener: &mut Listener,
) -> Result<()> {
    let Side { list, scope, .. } = own;
    if other.is_manifest || !list.is_manifest {
        return Ok(());
    }
    let link_rows = |list: &LoadedList| {
        Vec::from_iter((0..list.entries.len()).filter(|&row| links::is_link(&list.entries, row)))
    };
    match scope.as_ref().filter(|scope| scope.tree.local_root().is_some()) {
        Some(scope) => {
            let rows = link_rows(list);
            let found = rows.iter().map(|&row| scope.tree.find(list.entries.path(row), false));
            let found = Vec::from_iter(found.flatten().map(|mut link| {
                link.left_out = Some(LeftOut::ByKind);
                Ok(link)
            }));
            list.entries.retain(|row, _| rows.binary_search(&row).is_err());
            links::read_through(scope, other, found.into_iter(), None, |walked| {
                snapshot::add(engine, list, walked, unread)
            })?;
        }
        None => links::resolve(&mut list.entries, other, unread),
    }
    list.consolidate()?;
    scope.as_ref().map_or(Ok(()), |scope| tell_of_walk(scope, link_rows(list).len(), listener))
}

/// Enters the only folder of an image or archive, if the other tree has no such folder.
fn align(
    mut old: Arc<dyn Tree>,
    mut new: Arc<dyn Tree>,
    listener: &mut Listener,
) -> Result<(Arc<dyn Tree>, Arc<dyn Tree>)> {
    let within = |tree: &Arc<dyn Tree>, other: &Arc<dyn Tree>| {
        let (folder, within) = tree.sole_folder()?;
        other.find(&folder, false).is_none().then_some(within)
    };
    let given = [&old, &new].map(|tree| tree.root().to_owned());
    while let entered @ ((Some(_), _) | (_, Some(_))) = (within(&old, &new), within(&new, &old)) {
        (old, new) = (entered.0.unwrap_or(old), entered.1.unwrap_or(new));
    }
    let entered =
        [old.root(), new.root()].into_iter().zip(given).filter(|(now, given)| now != given);
    remark(listener, entered.map(|(root, _)| format!("took {} as the root", names::shown(root))))?;
    Ok((old, new))
}

//! What an update knows before it decides: from the user, from the state file, and from its scan.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashSet;

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{ACCEPT_FILE, ALGORITHM, ONLY, UNEXCLUDE};
use crate::core::record::{Algorithm, Algorithms};
use crate::fixity::collection::{Collection, Observations};
use crate::fixity::damage::mark_if_corrupt;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::Observation;
use crate::fixity::placement;
use crate::fixity::scan::{ScanVisitor, Visit};
use crate::fixity::scope::{self, Coverage, TreeScope};
use crate::fixity::verdict::{Baseline, RowMatch, Seen, Stamp, Status};
use crate::sys::Kind;
use crate::tree::{Entry, typed_path};

/// Refuses a `-c` that a manifest cannot have.
pub fn check_algorithms(algorithms: &Algorithms) -> Result<()> {
    let grows = |one: &&Algorithm| matches!(one, Algorithm::Similarity(kind) if kind.grows());
    if let Some(long) = algorithms.iter().find(grows) {
        return Err(Error::Refused(format!("{long} digests are too long for a manifest")));
    }
    if !algorithms.is_empty() && !algorithms.iter().any(|one| one.is_exact()) {
        return Err(Error::Refused(format!(
            "a manifest needs an exact digest; add sha256 to {ALGORITHM}"
        )));
    }
    Ok(())
}

/// The recorded globs and those to add, less those to remove, sorted.
pub fn exclusions(recorded: &[String], add: &[String], remove: &[String]) -> Result<Vec<String>> {
    if let Some(unknown) = remove.iter().find(|glob| !recorded.contains(glob)) {
        let glob = names::shown(unknown);
        return Err(Error::Refused(format!("{UNEXCLUDE} {glob}: the manifest has no such line")));
    }
    let mut exclude = [recorded, add].concat();
    exclude.retain(|glob| !remove.contains(glob));
    exclude.sort_unstable();
    exclude.dedup();
    Ok(exclude)
}

pub struct UpdateContext<'a> {
    /// Its list is the old manifest, or the one being adopted. Its algorithms are the new one's.
    pub observed: Observations<'a>,
    pub scope: &'a TreeScope,
    /// The records are another tool's or lack a new digest, so every file must be read.
    pub is_converting: bool,
    /// The paths to read and record whatever became of them.
    pub accepted: HashSet<Vec<u8>>,
    /// For each row that has a baseline and its recorded content: whether its stamp is new.
    pub is_restamped: Vec<Option<bool>>,
    /// The folders on which the walk found a file system mounted.
    mounts: BTreeSet<Vec<u8>>,
    last_device: Option<u64>,
}

impl<'a> UpdateContext<'a> {
    /// `requested` is the value of `-c`, and may be empty.
    pub fn new(
        collection: &'a Collection,
        list: &'a LoadedList,
        scope: &'a TreeScope,
        requested: &Algorithms,
    ) -> Self {
        let listed = list.algorithms();
        let algorithms = match requested.is_empty() {
            true if list.is_manifest && !listed.is_empty() => listed.clone(),
            true => Algorithms::standard(),
            false => requested.clone(),
        };
        let is_converting = listed != algorithms;
        let mut observed = Observations::new(list, collection, algorithms);
        observed.is_updating = true;
        Self {
            is_converting,
            observed,
            scope,
            accepted: HashSet::default(),
            is_restamped: vec![None; list.entries.len()],
            mounts: BTreeSet::new(),
            last_device: None,
        }
    }

    /// Takes a value of `--accept-file`: a file, the root, or a folder whose files are all gone.
    pub fn accept(&mut self, typed: &Path) -> Result<()> {
        let (tree, entries) = (&*self.scope.tree, &self.observed.list.entries);
        let path = typed_path(ACCEPT_FILE, typed, &[tree.root()])?;
        let is_folder = tree.find(&path, true).is_some_and(|it| it.kind == Kind::Directory);
        let is_file = scope::exists(tree, &path) && !is_folder;
        let mut rows = entries.beneath(&path);
        let is_gone = !rows.is_empty() && !rows.any(|row| scope::exists(tree, entries.path(row)));
        let is_known = entries.find(&path).is_some()
            || self.observed.list.attributes.find(&path).is_some()
            || self.observed.unrecorded.history(&path).next().is_some()
            || (is_folder
                && entries.beneath(&path).is_empty()
                && !self.observed.list.settings.tracked.is_empty());
        let problem = if !path.is_empty() && !is_file && !is_gone && !is_known {
            "names no file beneath the root"
        } else if !path.is_empty() && self.scope.coverage(&path) != Coverage::Checked {
            &format!("is excluded, or outside {ONLY}")
        } else {
            self.accepted.insert(path);
            return Ok(());
        };
        Err(Error::Refused(format!("{ACCEPT_FILE} {} {problem}", names::shown(typed))))
    }

    /// Whether `--accept-file` names a path, or a folder above it other than the root.
    pub fn names(&self, path: &[u8]) -> bool {
        names::lineage(path).any(|it| !it.is_empty() && self.accepted.contains(it))
    }

    /// The mount points for the new state: those just seen, and older ones that still have records.
    pub fn mounts(&self) -> Vec<Vec<u8>> {
        let Observations { list, state, .. } = &self.observed;
        let stays =
            |it: &&Vec<u8>| !list.entries.beneath(it).is_empty() && !self.accepted.contains(*it);
        let all: BTreeSet<_> = state.mounts.iter().filter(stays).chain(&self.mounts).collect();
        all.into_iter().cloned().collect()
    }
}

/// Skips the files that are as the state has them, and collects the digests of the others.
impl ScanVisitor for UpdateContext<'_> {
    const RESUMED_IS_VERIFIED: bool = false;

    fn visit(&mut self, entry: &Entry, path: &[u8], place: RowMatch) -> Visit<'_> {
        let device = entry.stat.as_ref().map(|stat| stat.id.device);
        if std::mem::replace(&mut self.last_device, device) != device {
            self.mounts.extend(
                placement::mounts_above(&*self.scope.tree, path).into_iter().map(Vec::from),
            );
        }
        if self.accepted.contains(path) {
            return Visit::Reread;
        }
        let (RowMatch::Listed(row), Some(now)) = (place, entry.stat.as_deref()) else {
            return Visit::Read;
        };
        let is_untouched = |then: Baseline| then.spares_reading(Stamp::from(now));
        if self.observed.is_unsettled(row) {
            // Rot changes no stamp, so no earlier reading will do.
            Visit::Reread
        } else if !self.is_converting && self.observed.baselines.get(row).is_some_and(is_untouched)
        {
            self.is_restamped[row] = Some(false);
            Visit::Skip(Seen::Earlier(self.observed.list.entries.content(row)))
        } else {
            Visit::Read
        }
    }

    fn hashed(&mut self, now: Observation, row: usize, is_intact: bool) -> Result<()> {
        if !is_intact && !self.accepted.contains(now.path) {
            mark_if_corrupt(&mut self.observed, now, row);
        }
        Ok(())
    }

    fn file(&mut self, now: Observation, place: RowMatch, status: Status, _: bool) -> Result<()> {
        if let (Status::Ok | Status::Unchecked, RowMatch::Listed(row)) = (status, place) {
            let is_new = |then: Baseline| then.stamp != now.baseline.stamp;
            self.is_restamped[row] = self.observed.baselines.get(row).map(is_new);
        }
        self.observed.add(now, status);
        Ok(())
    }

    fn link(&mut self, path: &[u8], target: &[u8]) {
        self.observed.fresh.push(path, target, None);
    }

    fn idle(&mut self) -> Result<()> {
        self.observed.save_suspects()
    }

    fn recorded_time(&self, row: usize) -> Option<u64> {
        self.observed.baselines.time(row)
    }
}

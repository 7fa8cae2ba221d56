//! What an update knows before it decides: from the user, from the state file, and from its scan.

use std::path::Path;

use foldhash::HashSet;

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms};
use crate::fixity::baselines::Baselines;
use crate::fixity::hashing::Resume;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::{FrameKind, Journal, Observation, PriorState, StoredState};
use crate::fixity::scan::{ScanVisitor, Visit};
use crate::fixity::scope::{self, Coverage, TreeScope};
use crate::fixity::verdict::{Baseline, PathTable, RowMatch, Seen, Stamp, Status};
use crate::sys::Kind;
use crate::tree::Entry;

/// Refuses a `-c` that a manifest cannot have.
pub fn check_algorithms(algorithms: &Algorithms) -> Result<()> {
    let grows = |one: &&Algorithm| matches!(one, Algorithm::Similarity(kind) if kind.grows());
    if let Some(long) = algorithms.iter().find(grows) {
        return Err(Error::Refused(format!("{long} digests are too long for a manifest")));
    }
    if !algorithms.is_empty() && !algorithms.iter().any(|one| one.is_exact()) {
        return Err(Error::Refused("a manifest needs an exact digest; add sha256 to -c".into()));
    }
    Ok(())
}

/// The recorded globs and those to add, less those to remove, sorted.
pub fn exclusions(recorded: &[String], add: &[String], remove: &[String]) -> Result<Vec<String>> {
    if let Some(unknown) = remove.iter().find(|glob| !recorded.contains(glob)) {
        let glob = names::shown(unknown);
        return Err(Error::Refused(format!("--unexclude {glob}: the manifest has no such line")));
    }
    let mut exclude = [recorded, add].concat();
    exclude.retain(|glob| !remove.contains(glob));
    exclude.sort_unstable();
    exclude.dedup();
    Ok(exclude)
}

pub struct UpdateContext<'a> {
    /// The old manifest, or the list that is being adopted.
    pub list: &'a LoadedList,
    /// Those of the new manifest.
    pub algorithms: Algorithms,
    /// The records are another tool's or lack a new digest, so every file must be read.
    pub is_converting: bool,
    /// The paths to read and record whatever became of them.
    pub accepted: HashSet<Vec<u8>>,

    pub prior: PriorState,
    pub baselines: Baselines<'a>,
    /// Observations of content that the manifest lacks, as after a checkout of an older manifest.
    pub unrecorded: StoredState,

    /// The files that were read, each with the new manifest's digests as its body. Also the links
    /// that differ from the manifest, each with its target and no baseline.
    pub fresh: PathTable<Option<Baseline>>,
    /// For each row that has a baseline and its recorded content: whether its stamp is new.
    pub is_restamped: Vec<Option<bool>>,
    packed: Vec<u8>,
}

impl<'a> UpdateContext<'a> {
    /// `requested` is the value of `-c`, and may be empty.
    pub fn new(list: &'a LoadedList, requested: &Algorithms) -> Self {
        let listed: Algorithms = list.columns.iter().map(|column| column.likeliest()).collect();
        let algorithms = match requested.is_empty() {
            true if list.is_manifest && !listed.is_empty() => listed.clone(),
            true => Algorithms::standard(),
            false => requested.clone(),
        };
        Self {
            list,
            is_converting: listed != algorithms,
            algorithms,
            accepted: HashSet::default(),
            prior: PriorState::Missing,
            baselines: Baselines::new(list),
            unrecorded: StoredState::default(),
            fresh: PathTable::default(),
            is_restamped: vec![None; list.entries.len()],
            packed: Vec::new(),
        }
    }

    /// Takes a value of `--accept-file`.
    pub fn accept(&mut self, scope: &TreeScope, typed: &Path) -> Result<()> {
        let tree = &*scope.tree;
        let path = scope::typed_path(tree, "--accept-file", typed)?;
        let is_folder = tree.find(&path, true).is_some_and(|it| it.kind == Kind::Directory);
        let is_file = scope::exists(tree, &path) && !is_folder;
        let problem = if !is_file && self.list.entries.find(&path).is_none() {
            "names no file beneath the root"
        } else if scope.coverage(&path) != Coverage::Checked {
            "is excluded, or outside --only"
        } else {
            self.accepted.insert(path);
            return Ok(());
        };
        Err(Error::Refused(format!("--accept-file {} {problem}", names::shown(typed))))
    }

    /// Reads the state of `manifest`, or begins one. The caller holds the manifest's lock.
    pub fn open_state(&mut self, manifest: &Path, root_id: &[u8]) -> Result<Resume> {
        let mut finished = StoredState::default();
        let (journal, prior) = Journal::of_state(manifest, root_id, |kind, observation| {
            if !self.baselines.add(observation) {
                self.unrecorded.add(observation);
            }
            if kind == FrameKind::Journal {
                finished.add(observation);
            }
        })?;
        self.prior = prior;
        self.unrecorded.sort();
        finished.sort();
        Ok(Resume { journal, finished })
    }
}

/// Skips the files that the state vouches for, and collects the digests of the others.
impl ScanVisitor for UpdateContext<'_> {
    const RESUMED_IS_VERIFIED: bool = false;

    fn visit(&mut self, entry: &Entry, path: &[u8], place: RowMatch) -> Visit<'_> {
        if self.accepted.contains(path) {
            return Visit::Reread;
        }
        if let (RowMatch::Listed(row), Some(now), false) =
            (place, entry.stat.as_deref(), self.is_converting)
            && self.baselines.get(row).is_some_and(|then| then.vouches_for(Stamp::from(now)))
        {
            self.is_restamped[row] = Some(false);
            return Visit::Skip(Seen::Earlier(self.list.entries.content(row)));
        }
        Visit::Read
    }

    fn file(&mut self, now: Observation, place: RowMatch, status: Status) {
        if let (Status::Ok | Status::Unchecked, RowMatch::Listed(row)) = (status, place) {
            let is_new = |then: Baseline| then.stamp != now.baseline.stamp;
            self.is_restamped[row] = self.baselines.get(row).map(is_new);
        }
        let digests = now.digests.arrange(self.algorithms.iter().copied(), &mut self.packed);
        self.fresh.push(now.path, digests, Some(now.baseline));
    }

    fn link(&mut self, path: &[u8], target: &[u8]) {
        self.fresh.push(path, target, None);
    }
}

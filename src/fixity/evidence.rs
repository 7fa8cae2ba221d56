//! What is known about damage: from the state, from the suspects, and from the files just read.

use std::path::Path;

use foldhash::HashMap;

use super::baselines::Baselines;
use super::hashing::Resume;
use super::loaded::LoadedList;
use super::manifest::{
    self, Fingerprint, FrameKind, Journal, LogEntry, LogEvent, Observation, PriorState,
    StateOpened, StoredState, Suspects,
};
use super::verdict::{Baseline, Change, PackedDigests, PathTable, Stamp, Status, Trust};
use crate::core::error::{Error, Result, describe};
use crate::core::names;
use crate::core::record::Algorithms;

pub struct DamageEvidence<'a> {
    pub list: &'a LoadedList,
    /// Those of [`fresh`](Self::fresh).
    pub algorithms: Algorithms,
    pub state: StateOpened,
    pub baselines: Baselines<'a>,
    /// Observations of content that the manifest lacks, as after a checkout of an older manifest.
    pub unrecorded: StoredState,
    pub suspects: Suspects,
    /// Files that were read, each with its digests as its body. Also links that differ from the
    /// manifest, each with its target and no baseline.
    pub fresh: PathTable<Option<Baseline>>,
    /// The files that hold suspect bytes, with every digest that was computed.
    recognised: HashMap<Vec<u8>, Fingerprint>,
    /// What the user must be told about the sidecars.
    pub warnings: Vec<String>,
    /// Write nothing, whatever is found.
    pub is_dry_run: bool,
    packed: Vec<u8>,
}

impl<'a> DamageEvidence<'a> {
    /// Nothing is known until the sidecars of `manifest` are read or opened.
    pub fn new(list: &'a LoadedList, manifest: &Path, algorithms: Algorithms) -> Self {
        Self {
            list,
            algorithms,
            state: StateOpened::default(),
            baselines: Baselines::new(list),
            unrecorded: StoredState::default(),
            suspects: Suspects::none(manifest),
            fresh: PathTable::default(),
            recognised: HashMap::default(),
            warnings: Vec::new(),
            is_dry_run: false,
            packed: Vec::new(),
        }
    }

    /// Reads the sidecars without changing them. One that cannot be read counts as damaged.
    pub fn read(&mut self, manifest: &Path, root_id: &[u8]) {
        let path = manifest::sidecar(manifest, manifest::STATE);
        match manifest::read_state(&path, root_id, |_, observation| self.recall(observation)) {
            Ok(state) => self.state = state,
            Err(error) => {
                self.state.is_damaged = true;
                self.warnings.push(format!("{}: {}", names::shown(&path), describe(&error)));
            }
        }
        match Suspects::read(manifest) {
            Ok(suspects) => self.suspects = suspects,
            Err(error) => {
                self.suspects.is_damaged = true;
                self.warnings.push(error.to_string());
            }
        }
        self.allow_for_damage(manifest);
    }

    /// Reads the sidecars, and opens or begins the state. The caller holds the manifest's lock.
    pub fn open(&mut self, manifest: &Path, root_id: &[u8]) -> Result<Resume> {
        self.suspects = Suspects::read(manifest)?;
        if !manifest.exists() && !manifest::sidecar(manifest, manifest::STATE).exists() {
            self.suspects.remove(manifest)?;
        }
        let mut finished = StoredState::default();
        let (journal, state) = Journal::of_state(manifest, root_id, |kind, observation| {
            self.recall(observation);
            if kind == FrameKind::Journal {
                finished.add(observation);
            }
        })?;
        self.state = state;
        self.allow_for_damage(manifest);
        finished.sort();
        Ok(Resume { journal, finished })
    }

    /// Adds what the sidecars of `source` know, for a manifest that begins from that one.
    pub fn inherit(&mut self, source: &Path, root_id: &[u8]) {
        let own_state = std::mem::take(&mut self.state);
        let own_suspects = std::mem::replace(&mut self.suspects, Suspects::none(source));
        self.read(source, root_id);
        let inherited = std::mem::replace(&mut self.suspects, own_suspects);
        self.suspects.adopt(&inherited);
        self.state = StateOpened { mounts: std::mem::take(&mut self.state.mounts), ..own_state };
    }

    fn recall(&mut self, observation: &Observation) {
        if !self.baselines.add(observation) {
            self.unrecorded.add(observation);
        }
    }

    /// What was lost may have shown any file to be damaged, so each must prove itself again.
    fn allow_for_damage(&mut self, manifest: &Path) {
        self.unrecorded.sort();
        self.state.is_damaged &= !self.list.entries.is_empty();
        let damage = [self.state.is_damaged, self.suspects.is_damaged];
        for (suffix, _) in
            [manifest::STATE, manifest::SUSPECTS].iter().zip(damage).filter(|it| it.1)
        {
            self.warnings.push(format!(
                "{} is damaged, so part of the state is lost; until a file is found sound again, \
                 any change to it needs --accept-file",
                names::shown(&manifest::sidecar(manifest, suffix))
            ));
        }
        if damage.contains(&true) {
            self.baselines.lose(self.suspects.is_damaged);
        }
    }

    /// Whether an update keeps a state for this list, so that there is a place for what is found.
    pub fn is_kept(&self) -> bool {
        self.state.prior != PriorState::Missing || self.state.is_damaged
    }

    /// Whether a row's file was found damaged, and has not been found sound since.
    pub fn is_unsettled(&self, row: usize) -> bool {
        self.baselines.get(row).is_some_and(|then| then.trust == Trust::Rotten)
            || self.suspects.is_unsettled(self.list.entries.path(row))
    }

    /// Takes note of a file that was read.
    pub fn add(&mut self, now: Observation, status: Status) {
        let size = now.baseline.stamp.size;
        if matches!(status, Status::Changed | Status::New) && self.suspects.holds(size, now.digests)
        {
            self.recognised.insert(now.path.into(), Fingerprint::of(size, now.digests));
        }
        let digests = now.digests.arrange(self.algorithms.iter().copied(), &mut self.packed);
        self.fresh.push(now.path, digests, Some(now.baseline));
    }

    /// Marks a file that differs from its record, if its time shows it to be corrupt. It does not
    /// wait for the end of the scan, so that a kill does not lose the mark.
    pub fn mark_if_corrupt(&mut self, now: Observation, row: usize) -> bool {
        let (then, stamp) = (self.baselines.get(row), now.baseline.stamp);
        let is_corrupt = Change::judge(None, then, stamp, || false) == Change::Corrupt;
        if is_corrupt {
            let content = Fingerprint::of(stamp.size, now.digests);
            let (path, other) = (now.path.into(), Some(self.list.entries.path(row).into()));
            self.suspects.add(&LogEntry { event: LogEvent::Corrupt, content, path, other });
        }
        is_corrupt
    }

    /// The stamp and digests of a file that was read. [`fresh`](Self::fresh) must be sorted.
    pub fn found(&self, path: &[u8]) -> Option<(Stamp, PackedDigests<'_>)> {
        let index = self.fresh.find(path)?;
        let digests =
            PackedDigests { algorithms: &self.algorithms, packed: self.fresh.body(index) };
        Some((self.fresh.detail(index).as_ref()?.stamp, digests))
    }

    pub fn fingerprint(&self, path: &[u8]) -> Option<Fingerprint> {
        let as_read =
            || self.found(path).map(|(stamp, digests)| Fingerprint::of(stamp.size, digests));
        self.recognised.get(path).cloned().or_else(as_read)
    }

    /// A file's content, if something was found against it before it was read this time.
    pub fn recognised(&self, path: &[u8]) -> Option<&Fingerprint> {
        self.recognised.get(path)
    }

    /// Writes the new marks. An update must not go on without them.
    pub fn save_suspects(&mut self) -> Result<()> {
        if self.is_dry_run {
            return Ok(());
        }
        self.suspects.save().map_err(|error| {
            Error::Refused(format!(
                "cannot write the state, so a later update will not know what was found \
                 damaged: {error}"
            ))
        })
    }
}

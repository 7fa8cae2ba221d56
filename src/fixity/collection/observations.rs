//! What is known about damage: from the state, from the suspects, and from the files just read.

use foldhash::HashMap;

use super::baselines::Baselines;
use super::files::Collection;
use crate::core::error::{Error, Result, describe};
use crate::core::names;
use crate::core::options::ACCEPT_FILE;
use crate::core::record::Algorithms;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::{
    self, Fingerprint, FrameKind, LogEntry, Observation, PriorState, Resume, STATE, SUSPECTS,
    StateOpened, StoredState, Suspects,
};
use crate::fixity::verdict::{Baseline, PackedDigests, PathTable, Stamp, Status, Trust};

pub struct Observations<'a> {
    pub list: &'a LoadedList,
    pub collection: &'a Collection,
    /// Those of [`fresh`](Self::fresh).
    pub algorithms: Algorithms,
    pub state: StateOpened,
    pub baselines: Baselines<'a>,
    /// Observations of content that the manifest lacks, as after a checkout of an older manifest.
    pub unrecorded: StoredState,
    /// Those of them that were records when the state was written.
    pub(super) lacking: StoredState,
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
    /// The state is to be this root's from now on.
    pub is_updating: bool,
}

impl<'a> Observations<'a> {
    /// Nothing is known until the side files are read or opened.
    pub fn new(list: &'a LoadedList, collection: &'a Collection, algorithms: Algorithms) -> Self {
        Self {
            list,
            collection,
            algorithms,
            state: StateOpened::default(),
            baselines: Baselines::new(list),
            unrecorded: StoredState::default(),
            lacking: StoredState::default(),
            suspects: Suspects::none(collection.log(SUSPECTS)),
            fresh: PathTable::default(),
            recognised: HashMap::default(),
            warnings: Vec::new(),
            is_dry_run: false,
            is_updating: false,
        }
    }

    /// Reads the sidecars without changing them. One that cannot be read counts as damaged.
    pub fn read(&mut self) {
        self.read_from(self.collection);
    }

    fn read_from(&mut self, source: &Collection) {
        match Suspects::read(source.log(SUSPECTS)) {
            Ok(suspects) => self.suspects = suspects,
            Err(error) => {
                self.suspects.is_damaged = true;
                self.warnings.push(error.to_string());
            }
        }
        let (path, root_id) = (source.side_file(STATE), &self.collection.root_id);
        match manifest::read_state(&path, root_id, false, |kind, it| self.recall(kind, it)) {
            Ok(state) => self.state = state,
            Err(error) => {
                self.state.is_damaged = true;
                self.warnings.push(format!("{}: {}", names::shown(&path), describe(&error)));
            }
        }
        self.allow_for_damage(source);
    }

    /// Reads the side files, and opens or begins the state. The collection must be locked.
    pub fn open(&mut self) -> Result<Resume> {
        let collection = self.collection;
        self.suspects = Suspects::read(collection.log(SUSPECTS))?;
        let each = |kind, observation: &Observation| self.recall(kind, observation);
        let (resume, state) = Resume::of_state(&collection.path, &collection.root_id, each)?;
        self.state = state;
        self.allow_for_damage(collection);
        Ok(resume)
    }

    /// Adds what the side files of `source` know, for a manifest that begins from that one.
    pub fn inherit(&mut self, source: &Collection) {
        let own_state = std::mem::take(&mut self.state);
        let own_suspects =
            std::mem::replace(&mut self.suspects, Suspects::none(source.log(SUSPECTS)));
        self.read_from(source);
        let inherited = std::mem::replace(&mut self.suspects, own_suspects);
        self.suspects.adopt(&inherited);
        self.state = StateOpened { mounts: std::mem::take(&mut self.state.mounts), ..own_state };
    }

    /// The first release noted damage in the state too. Now only the suspects hold it.
    fn recall(&mut self, kind: FrameKind, observation: &Observation) {
        let mut observation = *observation;
        if observation.baseline.trust == Trust::Rotten {
            observation.baseline.trust = Trust::Doubted;
            self.suspects.unsettle(observation.path);
        }
        if !self.baselines.add(&observation) {
            self.unrecorded.add(&observation);
            if kind == FrameKind::Finished {
                self.lacking.add(&observation);
            }
        }
    }

    /// What was lost may have shown any file to be damaged, so each must prove itself again.
    fn allow_for_damage(&mut self, source: &Collection) {
        self.unrecorded.sort();
        self.state.is_damaged &= !self.list.entries.is_empty();
        let damage = [(STATE, self.state.is_damaged), (SUSPECTS, self.suspects.is_damaged)];
        for (suffix, _) in damage.into_iter().filter(|it| it.1) {
            self.warnings.push(format!(
                "{} is damaged, so part of the state is lost; until a file is found sound again, \
                 any change to it needs {ACCEPT_FILE}",
                names::shown(&source.side_file(suffix))
            ));
            self.baselines.lose(self.suspects.is_damaged);
        }
    }

    /// Whether an update keeps a state for this list, so that there is a place for what is found.
    pub fn is_kept(&self) -> bool {
        self.state.prior != PriorState::Missing || self.state.is_damaged
    }

    /// Whether a row's file was found damaged, and has not been found sound since.
    pub fn is_unsettled(&self, row: usize) -> bool {
        self.suspects.is_unsettled(self.list.entries.path(row))
    }

    /// Adds a mark to the suspects. Bad bytes are bad anywhere, but damage in a replica does not put
    /// the original's file in doubt.
    pub fn mark(&mut self, mark: &LogEntry) {
        let origin = mark.other.as_deref().unwrap_or_default();
        let is_of_replica = self.state.prior == PriorState::Other && !self.is_updating;
        if !is_of_replica || self.suspects.is_unsettled(origin) {
            self.suspects.add(mark);
        } else if self.suspects.mark_on(&mark.content, origin).is_none() {
            self.suspects.add(mark);
            self.suspects.settle(origin);
        }
    }

    /// Takes note of a file that was read.
    pub fn add(&mut self, now: Observation, status: Status) {
        let size = now.baseline.stamp.size;
        if matches!(status, Status::Changed | Status::New) && self.suspects.holds(size, now.digests)
        {
            self.recognised.insert(now.path.into(), Fingerprint::of(size, now.digests));
        }
        let digests = now.digests.arrange(self.algorithms.iter().copied());
        self.fresh.push(now.path, digests.packed(), Some(now.baseline));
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

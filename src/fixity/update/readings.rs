//! What an update knows of each file: from the state file, and from reading it.

use std::path::Path;

use foldhash::HashSet;

use crate::core::error::Result;
use crate::core::record::Algorithms;
use crate::fixity::baselines::Baselines;
use crate::fixity::hashing::Resume;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::{FrameKind, Journal, Observation, PriorState, StoredState};
use crate::fixity::scan::{ScanVisitor, Visit};
use crate::fixity::verdict::{Baseline, PathTable, RowMatch, Seen, Stamp, Status};
use crate::tree::Entry;

/// What the state file held when the update began.
pub struct History<'a> {
    pub prior: PriorState,
    pub baselines: Baselines<'a>,
    /// Observations of content that the manifest lacks, as after a checkout of an older manifest.
    pub unrecorded: StoredState,
}

impl<'a> History<'a> {
    /// Opens the state of `manifest`, or begins one. The caller holds the manifest's lock.
    pub fn open(manifest: &Path, root_id: &[u8], list: &'a LoadedList) -> Result<(Self, Resume)> {
        let mut baselines = Baselines::new(list);
        let [mut unrecorded, mut finished]: [StoredState; 2] = Default::default();
        let (journal, prior) = Journal::of_state(manifest, root_id, |kind, observation| {
            if !baselines.add(observation) {
                unrecorded.add(observation);
            }
            if kind == FrameKind::Journal {
                finished.add(observation);
            }
        })?;
        unrecorded.sort();
        finished.sort();
        Ok((Self { prior, baselines, unrecorded }, Resume { journal, finished }))
    }

    /// Whether files of this very folder have been recorded before.
    pub fn is_of_this_root(&self) -> bool {
        self.prior == PriorState::Same && !self.baselines.is_empty()
    }
}

/// What an update's scan learnt besides its verdicts.
#[derive(Default)]
pub struct Readings {
    /// The files that were read, each with the new manifest's digests as its body. Also the links
    /// that differ from the manifest, each with its target and no baseline.
    pub fresh: PathTable<Option<Baseline>>,
    /// For each row that has a baseline and its recorded content: whether its stamp is new.
    pub is_restamped: Vec<Option<bool>>,
}

/// Skips the files that the state vouches for, and collects the readings of the others.
pub struct UpdateVisitor<'a> {
    list: &'a LoadedList,
    baselines: &'a Baselines<'a>,
    /// The paths of `--accept-file`.
    accepted: &'a HashSet<Vec<u8>>,
    /// Those of the new manifest.
    algorithms: &'a Algorithms,
    /// The new manifest needs digests that the records lack, so no file can be skipped.
    is_converting: bool,
    readings: Readings,
    packed: Vec<u8>,
}

impl<'a> UpdateVisitor<'a> {
    pub fn new(
        list: &'a LoadedList,
        History { baselines, .. }: &'a History<'a>,
        accepted: &'a HashSet<Vec<u8>>,
        algorithms: &'a Algorithms,
        is_converting: bool,
    ) -> Self {
        let is_restamped = vec![None; list.entries.len()];
        let readings = Readings { is_restamped, ..Readings::default() };
        Self { list, baselines, accepted, algorithms, is_converting, readings, packed: Vec::new() }
    }

    pub fn finish(mut self) -> Readings {
        self.readings.fresh.sort();
        self.readings
    }
}

impl ScanVisitor for UpdateVisitor<'_> {
    const RESUMED_IS_VERIFIED: bool = false;

    fn visit(&mut self, entry: &Entry, path: &[u8], place: RowMatch) -> Visit<'_> {
        if self.accepted.contains(path) {
            return Visit::Reread;
        }
        if let (RowMatch::Listed(row), Some(now), false) = (place, &entry.stat, self.is_converting)
            && self.baselines.get(row).is_some_and(|then| then.vouches_for(Stamp::from(now)))
        {
            self.readings.is_restamped[row] = Some(false);
            return Visit::Skip(Seen::Earlier(self.list.entries.content(row)));
        }
        Visit::Read
    }

    fn file(&mut self, now: Observation, place: RowMatch, status: Status) {
        if let (Status::Ok | Status::Unchecked, RowMatch::Listed(row)) = (status, place) {
            let is_new = |then: Baseline| then.stamp != now.baseline.stamp;
            self.readings.is_restamped[row] = self.baselines.get(row).map(is_new);
        }
        let digests = now.digests.arrange(self.algorithms.iter().copied(), &mut self.packed);
        self.readings.fresh.push(now.path, digests, Some(now.baseline));
    }

    fn link(&mut self, path: &[u8], target: &[u8]) {
        self.readings.fresh.push(path, target, None);
    }
}

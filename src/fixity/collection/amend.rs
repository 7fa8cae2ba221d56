//! Puts some records into a manifest without a scan of its tree, as `copy` and `--undo` do.

use itertools::Itertools;

use super::files::{Collection, EachRecord, Revision};
use super::observations::Observations;
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::Algorithms;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::PriorState;
use crate::fixity::verdict::{Baseline, Inventory};

impl Collection {
    /// The whole manifest, or an empty one if there is none yet.
    pub fn load(&self) -> Result<LoadedList> {
        let empty = || Ok(LoadedList::empty(&self.path));
        let mut list = self.open_manifest()?.map_or_else(empty, LoadedList::read)?;
        list.consolidate().map(|()| list)
    }

    /// Writes `list` with the sorted `records` in place of its own for those paths. The state is
    /// written too if `baselines` has one for each of the `records`.
    pub fn amend(
        &self,
        list: &LoadedList,
        algorithms: &Algorithms,
        records: &Inventory,
        baselines: Option<&[Option<Baseline>]>,
    ) -> Result<()> {
        let mut observed = Observations::new(list, self, algorithms.clone());
        if baselines.is_some() {
            observed.open()?;
            observed.save_suspects()?;
        }
        let is_same_root = observed.state.prior == PriorState::Same;
        let old = |(row, path)| {
            let baseline = observed.baselines.get_or_unknown(row);
            let baseline = if is_same_root { baseline } else { baseline.map(Baseline::doubted) };
            (path, list.entries.content(row), baseline)
        };
        let new = |(row, path)| (path, records.content(row), baselines.and_then(|it| it[row]));
        let merged = |each: &mut EachRecord| {
            (records.paths().enumerate().map(new))
                .merge_join_by(list.entries.paths().enumerate().map(old), |a, b| {
                    names::order(a.0, b.0)
                })
                .map(|pair| pair.into_left())
                .try_for_each(|(path, content, baseline)| each(path, content, baseline))
        };
        let (entries, revision) = (&list.entries, Revision::of(list, algorithms, &merged));
        let is_listed = |(row, path)| {
            entries.find(path).is_some_and(|old| entries.content(old) == records.content(row))
        };
        if !records.paths().enumerate().all(is_listed) {
            self.write_manifest(&revision, baselines.is_none())?;
        }
        match baselines {
            Some(_) => {
                self.write_state(&revision, observed.unrecorded.iter(), &observed.state.mounts)
            }
            None => Ok(()),
        }
    }
}

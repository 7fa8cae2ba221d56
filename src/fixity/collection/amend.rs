//! Puts some records into a manifest without a scan of its tree, as `copy` and `--undo` do.

use std::io;

use super::files::{Collection, EachRecord, Revision};
use super::observations::Observations;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::PriorState;
use crate::fixity::verdict::Baseline;

impl Collection {
    /// The whole manifest, or an empty one if there is none yet.
    pub fn load(&self) -> Result<LoadedList> {
        let empty = || Ok(LoadedList::empty(&self.path));
        let mut list = self.open_manifest()?.map_or_else(empty, LoadedList::read)?;
        list.consolidate().map(|()| list)
    }

    /// Writes `list` with `records` in place of its own for those paths. They come in order, and are
    /// asked for several times. With `has_baselines`, the state is written too.
    pub fn amend(
        &self,
        list: &LoadedList,
        algorithms: &Algorithms,
        records: &dyn Fn(&mut EachRecord) -> io::Result<()>,
        has_baselines: bool,
    ) -> Result<()> {
        let mut observed = Observations::new(list, self, algorithms.clone());
        if has_baselines {
            observed.open()?;
            observed.save_suspects()?;
        }
        let is_same_root = observed.state.prior == PriorState::Same;
        let old = |(row, path)| {
            let baseline = observed.baselines.get_or_unknown(row);
            let baseline = if is_same_root { baseline } else { baseline.map(Baseline::doubted) };
            (path, list.entries.content(row), baseline)
        };
        let merged = |each: &mut EachRecord| {
            let mut olds = list.entries.paths().enumerate().map(old).peekable();
            records(&mut |path, content, baseline| {
                while let Some(old) = olds.next_if(|old| names::order(old.0, path).is_lt()) {
                    each(old.0, old.1, old.2)?;
                }
                olds.next_if(|old| old.0 == path);
                each(path, content, baseline)
            })?;
            olds.try_for_each(|(path, content, baseline)| each(path, content, baseline))
        };
        let (entries, revision) = (&list.entries, Revision::of(list, algorithms, &merged));
        let mut are_listed = true;
        records(&mut |path, content, _| {
            are_listed &= entries.find(path).is_some_and(|old| entries.content(old) == content);
            Ok(())
        })
        .map_err(Error::at(&self.path))?;
        // Without baselines it is an undoing, which may change only attributes.
        if !are_listed || !has_baselines {
            self.write_manifest(&revision, !has_baselines)?;
        }
        match has_baselines {
            true => self.write_state(&revision, observed.unrecorded.iter(), &observed.state.mounts),
            false => Ok(()),
        }
    }
}

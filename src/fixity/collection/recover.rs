//! Notices a manifest that has rotted, lost lines or vanished, and rebuilds it from its state.

use std::fs;
use std::path::Path;

use foldhash::HashMap;

use super::files::{Collection, EachRecord, Revision};
use super::observations::Observations;
use crate::core::atomic;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::{
    self, FrameKind, HISTORY, LogEntry, LogEvent, Observation, PREVIOUS, STATE,
};
use crate::fixity::verdict::{Content, Stamp, Status, Verdicts};
use crate::list::List;
use crate::tree::Tree;

/// The records that the state has, and the manifest has lost or changed.
#[derive(Default)]
pub struct Discrepancies {
    /// Those whose files are not as the manifest has them either, so that it cannot be relied on.
    pub conflicts: Vec<Vec<u8>>,
    /// How many belong to unlisted files that still match them.
    pub intact: usize,
}

impl Observations<'_> {
    /// [`fresh`](Self::fresh) must be sorted.
    pub fn discrepancies(&self, verdicts: &Verdicts, tree: &dyn Tree) -> Discrepancies {
        let mut found = Discrepancies::default();
        let mut lacking: HashMap<_, _> = self.lacking.iter().map(|it| (it.path, it)).collect();
        if lacking.is_empty() {
            return found;
        }
        // `--undo`, or a kill between the manifest and the state, leaves them in the history.
        let mut last = HashMap::default();
        _ = self.collection.log(HISTORY).read(|line| {
            let entry = line.and_then(|(_, text)| LogEntry::parse(text));
            if let Some(entry) = entry.filter(|it| it.event != LogEvent::Attributes)
                && lacking.contains_key(&entry.path[..])
            {
                last.insert(entry.path, entry.content);
            }
        });
        lacking.retain(|path, then| {
            last.get(*path).is_none_or(|it| it.digests().agrees_with(then.digests) != Some(true))
        });
        let statuses = verdicts.iter().filter(|it| lacking.contains_key(it.finding.path));
        let statuses: HashMap<_, _> =
            statuses.map(|it| (it.finding.path, it.finding.status)).collect();
        for (path, then) in lacking {
            let now =
                tree.find(path, true).and_then(|entry| entry.stat).map(|it| Stamp::from(&*it));
            let is_untouched =
                now.is_some_and(|now| Some(now.modified) == then.baseline.stamp.time());
            let is_intact = self
                .found(path)
                .is_some_and(|(_, now)| now.agrees_with(then.digests) == Some(true));
            let is_listed = self.list.entries.find(path).is_some();
            let is_conflict = match statuses.get(path) {
                // The file has gone back with its manifest.
                Some(Status::Ok) => false,
                _ if is_intact && !is_listed => {
                    found.intact += 1;
                    false
                }
                _ if is_untouched => true,
                // A checkout replaces a manifest together with its files.
                _ if self.list.settings.is_under_git() => false,
                Some(Status::Unchecked) => !is_listed,
                _ => true,
            };
            found.conflicts.extend(is_conflict.then(|| path.into()));
        }
        found.conflicts.sort_unstable_by(|a, b| names::order(a, b));
        found
    }
}

impl Collection {
    /// The manifest as the state has it. `None` unless the state is whole and has records.
    fn list_in_state(&self) -> Option<(LoadedList, Algorithms)> {
        let (mut list, mut algorithms) = (LoadedList::empty(&self.path), Algorithms::default());
        let each = |kind, seen: &Observation| {
            // The first release put observations with other algorithms after the records.
            if kind == FrameKind::Finished
                && (list.entries.is_empty() || algorithms == *seen.digests.algorithms)
            {
                let (size, digests) = (Some(seen.baseline.stamp.size), seen.digests.packed);
                list.entries.add(seen.path, Content::File { size, digests }, 0);
                algorithms.clone_from(seen.digests.algorithms);
            }
        };
        let state = manifest::read_state(&self.side_file(STATE), &[], true, each).ok()?;
        if state.is_damaged || list.entries.is_empty() {
            return None;
        }
        if state.comments.is_empty() {
            // An older state has no comments, so they come from what is left of the manifest.
            let read =
                |suffix| LoadedList::read(List::open_file(&self.side_file(suffix)).ok()?).ok();
            if let Some(old) = read("").or_else(|| read(PREVIOUS)) {
                for (path, link) in old.entries.contents().filter(|it| it.1.size().is_none()) {
                    list.entries.add(path, link, 0);
                }
                (list.settings, list.attributes, list.remarks) =
                    (old.settings, old.attributes, old.remarks);
            }
        }
        state.comments.iter().try_for_each(|comment| list.obey(comment)).ok()?;
        list.attributes.sort();
        list.entries.sort();
        // Of a path's rows, the last is the newest.
        let is_last = |row: usize| list.entries.find(list.entries.path(row)) == Some(row);
        let is_last: Vec<_> = (0..list.entries.len()).map(is_last).collect();
        list.entries.retain(|row, _| is_last[row]);
        Some((list, algorithms))
    }

    pub fn can_rebuild(&self) -> bool {
        self.list_in_state().is_some()
    }

    /// Writes the manifest that the last update wrote, and returns how many records it has. What
    /// was in its place is kept at `kept`.
    pub fn rebuild(&self, kept: &Path) -> Result<usize> {
        let problem = "it is absent or damaged, so put the manifest back from a backup";
        let (mut list, algorithms) = self
            .list_in_state()
            .ok_or_else(|| Error::damaged(&self.side_file(STATE), None, problem))?;
        if self.exists() {
            let folder = atomic::folder_of(kept);
            fs::create_dir_all(folder)
                .and_then(|()| fs::copy(&self.path, kept))
                .map_err(Error::at(kept))?;
        }
        // Somebody may have added these since the last update.
        if let Ok(old) = self.load() {
            list.remarks.retain(|remark| old.remarks.iter().all(|it| it.text != remark.text));
            list.remarks.extend(old.remarks);
        }
        let records = |each: &mut EachRecord| {
            list.entries.contents().try_for_each(|(path, content)| each(path, content, None))
        };
        self.write_manifest(&Revision::of(&list, &algorithms, &records), false)?;
        Ok(list.entries.len())
    }
}

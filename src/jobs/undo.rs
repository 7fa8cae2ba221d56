//! Puts back the records that updates have replaced or dropped.

use std::path::PathBuf;

use itertools::{EitherOrBoth, Itertools};
use jiff::Timestamp;

use super::event::{Event, Listener, NoticeKind, Standing};
use super::findings::{self, counted, remark};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::{self, LogEntry, LogEvent, Suspects};
use crate::fixity::update::{EachRecord, LockedManifest, Rewrite, history};
use crate::fixity::verdict::{Content, Inventory};
use crate::list::List;
use crate::tree::Filter;

/// An undoing of `--accept`, `--accept-file` and `--prune`. It reads no file of the tree.
#[derive(Clone, Debug)]
pub struct Undo {
    pub manifest: PathBuf,
    /// Records that were lost at this time or later come back.
    pub since: Timestamp,
    /// Files or folders to which it is confined.
    pub only: Vec<PathBuf>,
}

impl Undo {
    pub fn run(&self, listener: &mut Listener) -> Result<()> {
        let mut locked = LockedManifest::lock(&self.manifest, Vec::new())?;
        let mut list = LoadedList::read(List::open_file(&self.manifest)?)?;
        if !list.is_manifest {
            return Err(list.refuse(None, "it was not written by update, so it has no history"));
        }
        list.consolidate()?;
        locked.settings = list.settings.clone();
        let mut algorithms = list.algorithms();
        if algorithms.is_empty() {
            algorithms = Algorithms::standard();
        }
        let restored = self.find(&list, &algorithms, listener)?;

        let displaced = || restored.paths().filter_map(|path| list.entries.find(path));
        let replaced = |row| history::entry(&list, &list.columns, row, LogEvent::Replaced);
        history::append(&self.manifest, displaced().map(replaced))?;
        // Otherwise the next routine `--accept --prune` would do the same again.
        let mut suspects = Suspects::read(&self.manifest)?;
        for path in restored.paths() {
            let content = list.entries.find(path).map(|row| list.fingerprint(row, &list.columns));
            let (content, other) = (content.unwrap_or_default(), Some(path.into()));
            suspects.add(&LogEntry { event: LogEvent::Suspect, content, path: path.into(), other });
        }
        suspects.save()?;
        let records = |each: &mut EachRecord| {
            let (old, new) = (list.entries.paths().enumerate(), restored.paths().enumerate());
            old.merge_join_by(new, |old, new| names::order(old.1, new.1)).try_for_each(|pair| {
                match pair {
                    EitherOrBoth::Left((row, path)) => each(path, list.entries.content(row)),
                    EitherOrBoth::Both(_, (row, path)) | EitherOrBoth::Right((row, path)) => {
                        each(path, restored.content(row))
                    }
                }
            })
        };
        locked.write_manifest(&algorithms, &records, &list.attributes, Rewrite::Previous)?;
        for path in restored.paths() {
            listener(Event::about(path, NoticeKind::Remark("its earlier record is back")))?;
        }
        remark(listener, findings::stale_signatures(&self.manifest))?;
        listener(Event::Conclusion(Standing::Read))
    }

    /// The records to put back.
    fn find(
        &self,
        list: &LoadedList,
        algorithms: &Algorithms,
        listener: &mut Listener,
    ) -> Result<Inventory> {
        let filter = Filter::from_flags(&[], &self.only)?;
        let history = manifest::sidecar(&self.manifest, manifest::HISTORY);
        let name = names::shown(&history);
        let (lost, damaged) = history::lost_since(&self.manifest, self.since)?;
        if damaged > 0 {
            listener(Event::incomplete(&format!(
                "{name}: passed over {}",
                counted(damaged, "damaged line")
            )))?;
        }
        let (mut restored, mut packed) = (Inventory::default(), Vec::new());
        for (path, LogEntry { content: record, other, .. }) in
            lost.iter().filter(|it| filter.selects(it.0))
        {
            let has = |&one| record.digests().get(one).is_some();
            let content = match other {
                Some(target) => Content::Link(target),
                None if record.size.is_some()
                    && algorithms.iter().filter(|it| it.is_exact()).all(has) =>
                {
                    let digests = record.digests().arrange(algorithms.iter().copied(), &mut packed);
                    Content::File { size: record.size, digests }
                }
                None => {
                    let text = format!(
                        "its earlier record is in {name}, but cannot be given as size,{algorithms}"
                    );
                    listener(Event::about(path, NoticeKind::Incomplete(&text)))?;
                    continue;
                }
            };
            if list.entries.find(path).is_none_or(|row| list.entries.content(row) != content) {
                restored.add(path, content, 0);
            }
        }
        if restored.is_empty() {
            return Err(Error::Refused(format!(
                "{name} has nothing to put back since {}",
                self.since
            )));
        }
        restored.sort();
        Ok(restored)
    }
}

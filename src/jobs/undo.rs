//! Puts back the records and attributes that updates have replaced or dropped.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::Timestamp;

use super::event::{Event, Listener, NoticeKind, Standing};
use super::findings::{self, counted, remark};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::fixity::attributes::AttributeTable;
use crate::fixity::collection::{Collection, EachRecord};
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::{HISTORY, LogEntry, LogEvent, SUSPECTS, Suspects};
use crate::fixity::update::history::{self, Lost};
use crate::fixity::update::tracked;
use crate::fixity::verdict::{Content, Inventory};
use crate::tree::Filter;

/// An undoing of `--accept`, `--accept-file` and `--prune`. It reads no file of the tree.
#[derive(Clone, Debug)]
pub struct Undo {
    pub manifest: PathBuf,
    /// Only to read `only` by.
    pub root: PathBuf,
    /// Records that were lost at this time or later come back.
    pub since: Timestamp,
    /// Files or folders to which it is confined.
    pub only: Vec<PathBuf>,
}

impl Undo {
    pub fn run(&self, listener: &mut Listener) -> Result<()> {
        let collection = Collection::lock(&self.manifest)?;
        self.manifest.metadata().map_err(Error::at(&self.manifest))?;
        let mut list = collection.load()?;
        let mut algorithms = list.algorithms();
        if algorithms.is_empty() {
            algorithms = Algorithms::standard();
        }
        let (restored, attributes) = self.find(&collection, &list, &algorithms, listener)?;
        let newer = std::mem::replace(&mut list.attributes, attributes);
        let reverted = tracked::lacking(&newer, &list.attributes)
            .chain(tracked::lacking(&list.attributes, &newer));
        let reverted = BTreeSet::from_iter(reverted.map(|it| it.0));
        if restored.is_empty() && reverted.is_empty() {
            let (name, since) = (collection.side_file(HISTORY), self.since);
            let name = names::shown(&name);
            return Err(Error::Refused(format!("{name} has nothing to put back since {since}")));
        }

        let displaced = || restored.paths().filter_map(|path| list.entries.find(path));
        let replaced = |row| history::entry(&list, &list.columns, row, LogEvent::Replaced);
        let had = |path: &[u8]| newer.find(path).map(|row| *newer.detail(row));
        let outgoing =
            reverted.iter().filter(|it| list.entries.find(it).is_some() || had(it).is_some());
        let outgoing =
            outgoing.map(|it| history::attributes_entry(it, had(it).unwrap_or_default()));
        collection.write_history(displaced().map(replaced).chain(outgoing))?;
        // Otherwise the next routine `--accept --prune` would do the same again.
        let mut suspects = Suspects::read(collection.log(SUSPECTS))?;
        for path in restored.paths() {
            let content = list.entries.find(path).map(|row| list.fingerprint(row, &list.columns));
            suspects.add(&LogEntry::mark(
                LogEvent::Suspect,
                content.unwrap_or_default(),
                path,
                path,
            ));
        }
        suspects.save()?;
        let records = |each: &mut EachRecord| {
            (0..restored.len())
                .try_for_each(|row| each(restored.path(row), restored.content(row), None))
        };
        collection.amend(&list, &algorithms, &records, false)?;
        for path in restored.paths() {
            listener(Event::about(path, NoticeKind::Remark("its earlier record is back")))?;
        }
        for path in reverted.iter().filter(|path| restored.find(path).is_none()) {
            listener(Event::about(path, NoticeKind::Remark("its earlier attributes are back")))?;
        }
        remark(listener, findings::stale_signatures(&self.manifest))?;
        listener(Event::Conclusion(Standing::Read))
    }

    /// The records to put back, and all the attributes that the manifest is then to have.
    fn find(
        &self,
        collection: &Collection,
        list: &LoadedList,
        algorithms: &Algorithms,
        listener: &mut Listener,
    ) -> Result<(Inventory, AttributeTable)> {
        let filter = Filter::from_flags(&[], &self.only, &[&self.root])?;
        let history = collection.side_file(HISTORY);
        let name = names::shown(&history);
        let Lost { records, mut attributes, damaged_lines: damaged } =
            history::lost_since(collection, self.since)?;
        attributes.retain(|path, _| filter.selects(path));
        if damaged > 0 {
            listener(Event::incomplete(&format!(
                "{name}: passed over {}",
                counted(damaged, "damaged line")
            )))?;
        }
        let mut restored = Inventory::default();
        for (path, LogEntry { content: record, other, .. }) in
            records.iter().filter(|it| filter.selects(it.0))
        {
            let has = |&one| record.digests().get(one).is_some();
            let digests = record.digests().arrange(algorithms.iter().copied());
            let content = match other {
                Some(target) => Content::Link(target),
                None if record.size.is_some()
                    && algorithms.iter().filter(|it| it.is_exact()).all(has) =>
                {
                    Content::File { size: record.size, digests: digests.packed() }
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
        restored.sort();
        let attributes = tracked::with_lost(list, &restored, &attributes);
        Ok((restored, attributes))
    }
}

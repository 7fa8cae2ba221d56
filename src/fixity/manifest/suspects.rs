//! `MANIFEST.suspects`: the bytes that were found damaged, and the records that they came from.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::entry::{Fingerprint, LogEntry, LogEvent};
use super::log::{self, LogFile, LogLines};
use crate::core::error::Result;
use crate::core::record::{Algorithm, Algorithms};
use crate::fixity::verdict::PackedDigests;

/// Some bytes, and their marks. A crash may empty a million files, so the marks
/// of one content are looked up and never searched.
struct SuspectContent {
    content: Fingerprint,
    /// By the path of the record that it may be damage of. Each is [`LogEvent::Corrupt`] or
    /// [`LogEvent::Suspect`]. There are none once the content is accepted.
    marks: BTreeMap<Vec<u8>, LogEntry>,
}

#[derive(Default)]
pub struct Suspects {
    file: LogFile,
    contents: Vec<SuspectContent>,
    /// The contents that have each digest.
    by_digest: HashMap<(Algorithm, Vec<u8>), Vec<usize>>,
    /// The paths whose files were found damaged, and have not had their recorded content since.
    unsettled: HashSet<Vec<u8>>,
    /// Those that are held only because they changed in bulk, each with the size of that change.
    bulk: HashMap<Vec<u8>, u64>,
    /// The value of `--max-changes`. It lifts the marks of any bulk change that it would have allowed.
    pub bulk_limit: u64,
    /// Whether it has damage that no update has made allowance for.
    pub is_damaged: bool,
    unsaved: LogLines,
}

impl Suspects {
    /// For a list that has none, or whose own have yet to be [read](Self::read).
    pub fn none(file: LogFile) -> Self {
        Self { file, ..Self::default() }
    }

    pub fn read(file: LogFile) -> Result<Self> {
        let mut suspects = Self::none(file.clone());
        file.read(|line| match line.and_then(|(_, text)| LogEntry::parse(text)) {
            Some(entry) => _ = suspects.apply(&entry),
            None => suspects.is_damaged = true,
        })?;
        Ok(suspects)
    }

    /// Returns whether it told anything new.
    fn apply(&mut self, entry: &LogEntry) -> bool {
        let same = Vec::from_iter(self.like(&entry.content));
        match (entry.event, &entry.other) {
            (LogEvent::Corrupt | LogEvent::Suspect, Some(origin)) => {
                let known = self.mark_on(&entry.content, origin);
                let is_new = known.is_none_or(|it| ![LogEvent::Corrupt, entry.event].contains(&it));
                if is_new {
                    let at =
                        same.into_iter().find(|&at| self.contents[at].content == entry.content);
                    let at = at.unwrap_or_else(|| self.push(&entry.content));
                    self.contents[at].marks.insert(origin.clone(), entry.clone());
                }
                let was_bulk =
                    entry.event == LogEvent::Corrupt && self.bulk.remove(origin).is_some();
                self.unsettled.insert(origin.clone()) || is_new || was_bulk
            }
            (LogEvent::Accepted, _) => {
                let was_suspect = same.iter().any(|&at| !self.contents[at].marks.is_empty());
                same.into_iter().for_each(|at| self.contents[at].marks.clear());
                was_suspect
            }
            (LogEvent::Bulk, _) => match entry.content.size {
                Some(count) => self.bulk.insert(entry.path.clone(), count) != Some(count),
                None => self.bulk.remove(&entry.path).is_some(),
            },
            (LogEvent::Settled, _) => {
                self.bulk.remove(&entry.path);
                self.unsettled.remove(&entry.path)
            }
            (LogEvent::Noted, _) => std::mem::take(&mut self.is_damaged),
            _ => false,
        }
    }

    fn push(&mut self, content: &Fingerprint) -> usize {
        let index = self.contents.len();
        content.keys().for_each(|key| self.by_digest.entry(key).or_default().push(index));
        self.contents.push(SuspectContent { content: content.clone(), marks: BTreeMap::new() });
        index
    }

    /// Takes effect at once, and is written by the next [`save`](Self::save).
    pub fn add(&mut self, entry: &LogEntry) {
        if self.apply(entry) {
            self.add_for_later_runs(entry);
        }
    }

    pub fn add_for_later_runs(&mut self, entry: &LogEntry) {
        entry.write(log::now(), &mut self.unsaved);
    }

    /// Takes over another manifest's suspects.
    pub fn adopt(&mut self, other: &Self) {
        for mark in other.contents.iter().flat_map(|it| it.marks.values()) {
            self.add(mark);
            mark.other.iter().filter(|it| !other.is_unsettled(it)).for_each(|it| self.settle(it));
        }
    }

    pub fn save(&mut self) -> Result<()> {
        self.file.append(&mut self.unsaved, true)
    }

    /// The indices of the contents with this size and these digests. One may be given twice.
    fn matches(&self, size: u64, digests: PackedDigests) -> impl Iterator<Item = usize> {
        let keys = digests.exact().map(|(algorithm, digest)| (algorithm, digest.into()));
        let indices = keys.filter_map(|key| self.by_digest.get(&key)).flatten().copied();
        indices.filter(move |&at| {
            let content = &self.contents[at].content;
            content.size == Some(size) && content.digests().agrees_with(digests) == Some(true)
        })
    }

    fn like(&self, content: &Fingerprint) -> impl Iterator<Item = usize> {
        self.matches(content.size.unwrap_or(0), content.digests()).unique()
    }

    /// The marks of some content.
    pub fn marks<'a>(&'a self, content: &'a Fingerprint) -> impl Iterator<Item = &'a LogEntry> {
        let marks = self.like(content).flat_map(|at| &self.contents[at].marks);
        marks.filter(|(origin, _)| !self.is_lifted(origin)).map(|(_, mark)| mark)
    }

    /// The paths at which suspect bytes were found, each with a record that they may be damage of.
    pub fn places(&self) -> HashMap<&[u8], &[u8]> {
        let marks = self.contents.iter().flat_map(|it| &it.marks);
        marks.map(|(origin, mark)| (&mark.path[..], &origin[..])).collect()
    }

    pub fn is_held_in_bulk(&self, path: &[u8]) -> bool {
        self.bulk.contains_key(path)
    }

    pub fn is_lifted(&self, path: &[u8]) -> bool {
        self.bulk.get(path).is_some_and(|&count| count <= self.bulk_limit)
    }

    /// The worst that was found of some content as damage of the record at `origin`.
    pub fn mark_on(&self, content: &Fingerprint, origin: &[u8]) -> Option<LogEvent> {
        let marks = self.like(content).filter_map(|at| self.contents[at].marks.get(origin));
        let marks = marks.filter(|_| !self.is_lifted(origin));
        marks.map(|mark| mark.event).find_or_first(|&event| event == LogEvent::Corrupt)
    }

    pub fn holds(&self, size: u64, digests: PackedDigests) -> bool {
        !self.contents.is_empty()
            && self.matches(size, digests).any(|at| !self.contents[at].marks.is_empty())
    }

    /// Whether the file at this path was found damaged, and has not been found sound since.
    pub fn is_unsettled(&self, path: &[u8]) -> bool {
        self.unsettled.contains(path) && !self.is_lifted(path)
    }

    pub fn has_unsettled(&self) -> bool {
        !self.unsettled.is_empty()
    }

    /// Keeps a path's record until its file is found sound, whatever the file holds now.
    pub fn unsettle(&mut self, path: &[u8]) {
        if !self.unsettled.contains(path) {
            self.add(&LogEntry::mark(LogEvent::Suspect, Fingerprint::default(), path, path));
        }
    }

    pub fn settle(&mut self, path: &[u8]) {
        if self.is_unsettled(path) {
            self.add(&LogEntry::about(LogEvent::Settled, path));
        }
    }

    /// Adds to `algorithms` what it takes to recognise all the suspect content.
    pub fn complete(&self, algorithms: &mut Algorithms) {
        for suspect in self.contents.iter().filter(|it| !it.marks.is_empty()) {
            let exact = || suspect.content.digests().algorithms.iter().filter(|one| one.is_exact());
            if !exact().any(|one| algorithms.contains(one)) {
                algorithms.extend(exact().next().copied());
            }
        }
    }
}

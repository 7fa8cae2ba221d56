//! `MANIFEST.suspects`: the bytes that were found damaged, and the records that they came from.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::entry::{Fingerprint, LogEntry, LogEvent};
use super::log::{self, LogFile, LogLines};
use super::sidecars::SUSPECTS;
use crate::core::error::{Error, Result};
use crate::core::record::{Algorithm, Algorithms};
use crate::fixity::verdict::PackedDigests;

pub struct Suspects {
    file: LogFile,
    /// Each is [`LogEvent::Corrupt`] or [`LogEvent::Suspect`], and `None` once it is accepted.
    marks: Vec<Option<LogEntry>>,
    /// The marks that have each digest.
    by_digest: HashMap<(Algorithm, Vec<u8>), Vec<usize>>,
    /// The paths whose files were found damaged, and have not had their recorded content since.
    unsettled: HashSet<Vec<u8>>,
    /// Whether it has damage that no update has made allowance for.
    pub is_damaged: bool,
    unsaved: LogLines,
}

impl Suspects {
    /// For a list that has none, or whose own have yet to be [read](Self::read).
    pub fn none(manifest: &Path) -> Self {
        let (marks, by_digest, unsettled, is_damaged, unsaved) = Default::default();
        let file = LogFile::beside(manifest, SUSPECTS);
        Self { file, marks, by_digest, unsettled, is_damaged, unsaved }
    }

    pub fn read(manifest: &Path) -> Result<Self> {
        let mut suspects = Self::none(manifest);
        LogFile::beside(manifest, SUSPECTS).read(|line| {
            match line.and_then(|(_, text)| LogEntry::parse(text)) {
                Some(entry) => _ = suspects.apply(&entry),
                None => suspects.is_damaged = true,
            }
        })?;
        Ok(suspects)
    }

    /// Forgets them all, for a manifest that begins afresh.
    pub fn remove(&mut self, manifest: &Path) -> Result<()> {
        if self.file.path.exists() {
            std::fs::remove_file(&self.file.path).map_err(Error::at(&self.file.path))?;
        }
        *self = Self::none(manifest);
        Ok(())
    }

    /// Returns whether it told anything new.
    fn apply(&mut self, entry: &LogEntry) -> bool {
        let (size, digests) = (entry.content.size.unwrap_or(0), entry.content.digests());
        let same: Vec<_> = self.matches(size, digests).map(|(index, _)| index).collect();
        match entry.event {
            LogEvent::Corrupt | LogEvent::Suspect => {
                let is_as_strong = |mark: &LogEntry| {
                    mark.other == entry.other
                        && [LogEvent::Corrupt, entry.event].contains(&mark.event)
                };
                let is_new =
                    !same.iter().any(|&at| self.marks[at].as_ref().is_some_and(is_as_strong));
                if is_new {
                    for key in keys(digests) {
                        self.by_digest.entry(key).or_default().push(self.marks.len());
                    }
                    self.marks.push(Some(entry.clone()));
                }
                entry.other.clone().is_some_and(|origin| self.unsettled.insert(origin)) || is_new
            }
            LogEvent::Accepted => {
                same.iter().for_each(|&index| self.marks[index] = None);
                !same.is_empty()
            }
            LogEvent::Settled => self.unsettled.remove(&entry.path),
            LogEvent::Noted => std::mem::take(&mut self.is_damaged),
            _ => false,
        }
    }

    /// Takes effect at once, and is written by the next [`save`](Self::save).
    pub fn add(&mut self, entry: &LogEntry) {
        if self.apply(entry) {
            entry.write(log::now(), &mut self.unsaved);
        }
    }

    /// Takes over another manifest's suspects.
    pub fn adopt(&mut self, other: &Self) {
        for mark in other.marks.iter().flatten() {
            self.add(mark);
            mark.other.iter().filter(|it| !other.is_unsettled(it)).for_each(|it| self.settle(it));
        }
    }

    pub fn save(&mut self) -> Result<()> {
        self.file.append(&mut self.unsaved, true)
    }

    fn matches(
        &self,
        size: u64,
        digests: PackedDigests,
    ) -> impl Iterator<Item = (usize, &LogEntry)> {
        let keys = keys(digests).take_while(|_| !self.by_digest.is_empty());
        let indices = keys.filter_map(|key| self.by_digest.get(&key)).flatten();
        let marks = indices.filter_map(|&index| Some((index, self.marks[index].as_ref()?)));
        marks.filter(move |(_, LogEntry { content, .. })| {
            content.size == Some(size) && content.digests().agrees_with(digests) == Some(true)
        })
    }

    /// What was found against some content. A mark may be given more than once.
    pub fn against<'a>(&'a self, content: &'a Fingerprint) -> impl Iterator<Item = &'a LogEntry> {
        self.matches(content.size.unwrap_or(0), content.digests()).map(|(_, mark)| mark)
    }

    pub fn holds(&self, size: u64, digests: PackedDigests) -> bool {
        !self.marks.is_empty() && self.matches(size, digests).next().is_some()
    }

    /// Whether the file at this path was found damaged, and has not been found sound since.
    pub fn is_unsettled(&self, path: &[u8]) -> bool {
        !self.unsettled.is_empty() && self.unsettled.contains(path)
    }

    pub fn settle(&mut self, path: &[u8]) {
        if self.is_unsettled(path) {
            self.add(&LogEntry::about(LogEvent::Settled, path));
        }
    }

    /// Adds to `algorithms` what it takes to recognise all the suspect content.
    pub fn complete(&self, algorithms: &mut Algorithms) {
        for mark in self.marks.iter().flatten() {
            let exact = || mark.content.digests().algorithms.iter().filter(|one| one.is_exact());
            if !exact().any(|one| algorithms.contains(one)) {
                algorithms.extend(exact().next().copied());
            }
        }
    }
}

fn keys(digests: PackedDigests) -> impl Iterator<Item = (Algorithm, Vec<u8>)> {
    let exact = digests.algorithms.iter().filter(|one| one.is_exact());
    exact.filter_map(move |&one| Some((one, digests.get(one)?.into())))
}

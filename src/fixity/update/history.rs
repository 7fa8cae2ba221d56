//! `MANIFEST.history`: keeps the records that an update replaces or drops, and finds them again.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;

use super::decide::Decider;
use super::rules::Decision;
use super::tracked;
use crate::core::error::Result;
use crate::fixity::attributes::{AttributeTable, Attributes};
use crate::fixity::collection::{Collection, Observations};
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::{CheckLog, HISTORY, LogEntry, LogEvent, VERIFIED};
use crate::fixity::verdict::{Content, Status};
use crate::list::DigestColumn;

/// A row's record, as the history keeps it.
pub fn entry(list: &LoadedList, columns: &[DigestColumn], row: usize, event: LogEvent) -> LogEntry {
    let other = match list.entries.content(row) {
        Content::Link(target) => Some(target.into()),
        Content::File { .. } => None,
    };
    LogEntry {
        event,
        content: list.fingerprint(row, columns),
        path: list.entries.path(row).into(),
        other,
    }
}

/// The records that the new manifest will not have as they are.
pub fn outgoing<'a>(
    decider: &'a Decider,
    columns: &'a [DigestColumn],
) -> impl Iterator<Item = LogEntry> {
    let (list, algorithms) = (decider.context.observed.list, &decider.context.observed.algorithms);
    let loses_digests = columns.iter().any(|column| !algorithms.contains(&column.likeliest()));
    decider.verdicts.iter().filter_map(move |verdict| {
        let row = verdict.row?;
        let entry = |event| entry(list, columns, row, event);
        match decider.decide(&verdict) {
            Decision::Accept => Some(entry(LogEvent::Replaced)),
            Decision::Prune | Decision::DropExcluded => Some(entry(LogEvent::Dropped)),
            // A link's line has no room for both its target and its new path.
            Decision::Move if list.entries.content(row).size().is_none() && list.is_manifest => {
                None
            }
            Decision::Move => Some(LogEntry {
                other: Some(verdict.finding.path.into()),
                ..entry(LogEvent::Moved)
            }),
            decision @ (Decision::Keep | Decision::KeepExcluded | Decision::Hold(_))
                if loses_digests =>
            {
                decider.record(&verdict, decision).map(|_| entry(LogEvent::Converted))
            }
            _ => None,
        }
    })
}

/// The attributes that the new manifest will not have as they are. A value that is only now tracked
/// replaces none.
pub fn outgoing_attributes<'a>(
    decider: &'a Decider,
    new: &'a AttributeTable,
) -> impl Iterator<Item = LogEntry> {
    let LoadedList { entries, attributes: old, settings, .. } = decider.context.observed.list;
    let now = |path: &[u8]| {
        new.find(path).and_then(|row| new.detail(row).only(&settings.tracked).stored())
    };
    let replaced = tracked::lacking(old, new).filter(move |&(path, then)| now(path) != Some(then));
    // A manifest has no line for a file that is not executable.
    let verdicts = decider.verdicts.iter().take_while(|_| !settings.tracked.is_empty());
    let now_executable = verdicts.filter_map(move |verdict| {
        let path = entries.path(verdict.row.filter(|_| verdict.finding.status != Status::Copied)?);
        let has_gained =
            now(verdict.finding.path)?.is_executable == Some(true) && old.find(path).is_none();
        has_gained.then(|| (path, Attributes::default()))
    });
    replaced.chain(now_executable).map(|(path, then)| attributes_entry(path, then))
}

/// The attributes that a path had, as the history keeps them.
pub fn attributes_entry(path: &[u8], attributes: Attributes) -> LogEntry {
    LogEntry {
        other: attributes.stored().map(|it| it.to_string().into()),
        ..LogEntry::about(LogEvent::Attributes, path)
    }
}

/// For each path that a file was moved to, the paths that files came from, latest first.
pub type Moves = HashMap<Vec<u8>, Vec<Vec<u8>>>;

pub fn moves(collection: &Collection) -> Result<Moves> {
    let mut origins = Moves::default();
    collection.log(HISTORY).read(|line| {
        if let Some(LogEntry { event: LogEvent::Moved, path, other: Some(to), .. }) =
            line.and_then(|(_, text)| LogEntry::parse(text))
        {
            origins.entry(to).or_default().insert(0, path);
        }
    })?;
    Ok(origins)
}

/// Gives the dates of verification to the records that have moved or have new digests.
pub fn carry_dates(decider: &Decider) -> Result<()> {
    let Observations { list, collection, .. } = decider.context.observed;
    let mut checks = CheckLog::new(collection.log(VERIFIED), &list.entries, b"");
    if !checks.path().exists() {
        return Ok(());
    }
    checks.read()?;
    for verdict in decider.verdicts.iter() {
        let decision @ (Decision::Move | Decision::Keep) = decider.decide(&verdict) else {
            continue;
        };
        let Some((new, row)) = decider.record(&verdict, decision).zip(verdict.row) else {
            continue;
        };
        if verdict.finding.from.is_some() || new.content != list.entries.content(row) {
            checks.carry(row, verdict.finding.path, new.content);
        }
    }
    checks.save()
}

/// The first record and attributes that each path lost. If its file has moved since, the path is the
/// present one.
#[derive(Default)]
pub struct Lost {
    pub records: BTreeMap<Vec<u8>, LogEntry>,
    pub attributes: BTreeMap<Vec<u8>, Attributes>,
    pub damaged_lines: usize,
}

/// What was lost at or after `since`.
pub fn lost_since(collection: &Collection, since: Timestamp) -> Result<Lost> {
    let mut lost = Lost::default();
    // A run's lines have one time, and give a moved file's attributes under its old path.
    let (mut run, mut moved) = (since, HashMap::<Vec<u8>, Vec<u8>>::default());
    collection.log(HISTORY).read(|line| {
        let Lost { records, attributes, damaged_lines } = &mut lost;
        if line.is_some_and(|(time, _)| time < since) {
            return;
        }
        let Some((time, entry)) =
            line.and_then(|(time, text)| Some((time, LogEntry::parse(text)?)))
        else {
            return *damaged_lines += 1;
        };
        if std::mem::replace(&mut run, time) != time {
            moved.clear();
        }
        match (entry.event, &entry.other) {
            (LogEvent::Replaced | LogEvent::Dropped, _) => {
                _ = records.entry(entry.path.clone()).or_insert(entry)
            }
            (LogEvent::Moved, Some(to)) if !records.contains_key(to) => {
                let event = records.get(&entry.path).map(|it| it.event);
                // What a dropped record had stays with it, and not with the file that took its path.
                if event != Some(LogEvent::Dropped) {
                    let (record, had) =
                        (records.remove(&entry.path), attributes.remove(&entry.path));
                    records.extend(record.map(|it| (to.clone(), it)));
                    attributes.extend(had.map(|it| (to.clone(), it)));
                }
                moved.insert(entry.path, to.clone());
            }
            (LogEvent::Attributes, words) => {
                let parse = |words: &Vec<u8>| Attributes::parse(str::from_utf8(words).ok()?);
                let path = moved.get(&entry.path).unwrap_or(&entry.path).clone();
                match words.as_ref().map_or(Some(Attributes::default()), parse) {
                    Some(had) => _ = attributes.entry(path).or_insert(had),
                    None => *damaged_lines += 1,
                }
            }
            _ => {}
        }
    })?;
    Ok(lost)
}

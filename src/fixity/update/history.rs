//! `MANIFEST.history`: keeps the records that an update replaces or drops, and finds them again.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;

use super::decide::Decider;
use super::rules::Decision;
use super::tracked;
use crate::core::error::Result;
use crate::fixity::attributes::AttributeTable;
use crate::fixity::collection::{Collection, Observations};
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::{CheckLog, HISTORY, LogEntry, LogEvent, VERIFIED};
use crate::fixity::verdict::Content;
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

/// The attributes that the new manifest will not have as they are.
pub fn outgoing_attributes<'a>(
    old: &'a AttributeTable,
    new: &'a AttributeTable,
) -> impl Iterator<Item = LogEntry> {
    tracked::lacking(old, new).map(|(path, attributes)| LogEntry {
        other: Some(attributes.to_string().into()),
        ..LogEntry::about(LogEvent::Attributes, path)
    })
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

/// For each path, the first record that it lost at or after `since`. If its file has moved since
/// then, the path is the present one. Also returns how many lines were damaged.
pub fn lost_since(
    collection: &Collection,
    since: Timestamp,
) -> Result<(BTreeMap<Vec<u8>, LogEntry>, usize)> {
    let (mut lost, mut damaged) = (BTreeMap::<_, LogEntry>::new(), 0);
    collection.log(HISTORY).read(|line| {
        if line.is_some_and(|(time, _)| time < since) {
            return;
        }
        let Some(entry) = line.and_then(|(_, text)| LogEntry::parse(text)) else {
            return damaged += 1;
        };
        match (entry.event, &entry.other) {
            (LogEvent::Replaced | LogEvent::Dropped, _) => {
                _ = lost.entry(entry.path.clone()).or_insert(entry)
            }
            (LogEvent::Moved, Some(to)) if !lost.contains_key(to) => {
                let is_replaced =
                    lost.get(&entry.path).is_some_and(|it| it.event == LogEvent::Replaced);
                let earlier = is_replaced.then(|| lost.remove(&entry.path)).flatten();
                lost.extend(earlier.map(|earlier| (to.clone(), earlier)));
            }
            _ => {}
        }
    })?;
    Ok((lost, damaged))
}

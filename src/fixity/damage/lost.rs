//! The recorded files that are not where they were, and the files that may be their damaged forms.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::core::names::{file_name, folders_above};
use crate::fixity::collection::Observations;
use crate::fixity::scope::{Coverage, TreeScope};
use crate::fixity::verdict::{Content, Inventory, Stamp, Status, Verdicts};
use crate::tree::{Entry, Filter, Selection, Tree};

/// What a file keeps when it is moved and damaged.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Likeness<'a> {
    Modified(u64),
    /// For a file whose mtime was not kept, as in a copy.
    SizeAndName(u64, &'a [u8]),
}

impl<'a> Likeness<'a> {
    pub fn of(path: &'a [u8], now: Stamp) -> [Self; 2] {
        [Self::Modified(now.modified), Self::SizeAndName(now.size, file_name(path))]
    }
}

#[derive(Default)]
pub struct LostRecords<'a> {
    pub by_likeness: HashMap<Likeness<'a>, LikeRows<'a>>,
    /// The rows whose content is gone from their paths, and was not found elsewhere.
    pub rows: HashSet<usize>,
    /// Those whose paths now hold other content.
    pub changed: HashSet<usize>,
    /// Those whose times were lost with a damaged state, so that any file may be theirs.
    pub untraceable: Vec<usize>,
    /// The likenesses that a file has matched, with its size if one of their rows has that too.
    pub matched: HashSet<(Likeness<'a>, Option<u64>)>,
}

/// Rows that have one likeness. A million files may share a time, so they are never searched.
#[derive(Default)]
pub struct LikeRows<'a> {
    pub all: Vec<usize>,
    pub by_name: HashMap<&'a [u8], usize>,
    pub by_size: HashMap<u64, usize>,
    pub contents: HashSet<Content<'a>>,
}

impl<'a> LostRecords<'a> {
    pub fn index(&mut self, likeness: Likeness<'a>, entries: &'a Inventory, row: usize) {
        let (like, content) = (self.by_likeness.entry(likeness).or_default(), entries.content(row));
        like.all.push(row);
        like.by_name.entry(file_name(entries.path(row))).or_insert(row);
        like.by_size.entry(content.size().unwrap_or(0)).or_insert(row);
        like.contents.insert(content);
    }

    /// The rows whose records must stay, since a suspect file may be any that it is like. A row
    /// that was only changed in place is left out if the suspect has the size of another.
    pub fn at_risk(&self, entries: &Inventory) -> impl Iterator<Item = usize> {
        let likenesses = self.matched.iter().map(|(likeness, _)| *likeness).unique();
        let rows = likenesses.flat_map(move |likeness| {
            let is_matched = move |size| self.matched.contains(&(likeness, size));
            self.by_likeness[&likeness].all.iter().filter(move |&&row| {
                !self.changed.contains(&row)
                    || is_matched(None)
                    || is_matched(entries.content(row).size())
            })
        });
        rows.chain(&self.untraceable).copied()
    }
}

/// The changed and missing rows whose times are on files outside `--only` that have no record of
/// that time. Such a file has not been read, and may be theirs: moved, and perhaps damaged.
pub fn gone_out_of_sight(
    observed: &Observations,
    verdicts: &Verdicts,
    scope: &TreeScope,
) -> Vec<usize> {
    let time = |row| observed.baselines.time(row);
    let gone =
        verdicts.iter().filter(|it| matches!(it.finding.status, Status::Changed | Status::Missing));
    let mut gone = gone.filter_map(|it| it.row.and_then(time).zip(it.row)).into_group_map();
    if gone.is_empty() {
        return Vec::new();
    }
    let everything = Selection { filter: Filter::default(), ..scope.selection.again() };
    let enters = |folder: &[u8]| !scope.selection.filter.excludes(folder);
    let mut rows = Vec::new();
    for walked in everything.in_tree(scope.tree.clone(), Some(&enters)) {
        let Ok(Entry { name, stat: Some(stat), left_out: None, .. }) = walked else { continue };
        let (path, now) = (&*name.relative(), Stamp::from(&*stat).modified);
        let then = || observed.list.entries.find(path).and_then(|row| observed.baselines.get(row));
        let is_stray = || then().is_none_or(|then| then.stamp.modified != now);
        if gone.contains_key(&now) && scope.coverage(path) == Coverage::Outside && is_stray() {
            rows.extend(gone.remove(&now).into_iter().flatten());
        }
    }
    rows
}

/// The missing rows whose files may still be there, behind a link or within an archive that this
/// walk did not enter.
pub fn out_of_reach(observed: &Observations, verdicts: &Verdicts, tree: &dyn Tree) -> Vec<usize> {
    let entries = &observed.list.entries;
    let is_hidden = |path: &[u8]| {
        folders_above(path).any(|above| match (entries.find(above), observed.fresh.find(above)) {
            (None, None) => false,
            (Some(row), None) if entries.content(row).size().is_some() => {
                tree.find(above, false).is_some()
            }
            _ => tree.find(path, true).is_some(),
        })
    };
    let missing = verdicts.iter().filter(|it| it.finding.status == Status::Missing);
    missing.filter(|it| is_hidden(it.finding.path)).filter_map(|it| it.row).collect()
}

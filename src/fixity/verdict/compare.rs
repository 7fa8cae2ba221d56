//! Compares what is found with what is listed, path by path.

use std::borrow::Cow;

use super::classes::Classes;
use super::content::{ColumnSet, Content};
use super::finding::Status;
use super::inventory::Inventory;
use super::table::{PathTable, TableCursor};
use super::verdicts::{Deviation, RowState, SameFileTest, Verdicts};
use crate::sys::Kind;
use crate::tree::composed;

/// The composed (NFC) spellings of a list's paths, where they differ from the paths themselves.
pub struct Aliases(PathTable<u32>);

impl Aliases {
    /// `respell` gives a second reading of a path, if it has one.
    pub fn new(listed: &Inventory, respell: impl Fn(&[u8]) -> Option<Vec<u8>>) -> Self {
        let mut table = PathTable::default();
        for (row, path) in listed.paths().enumerate() {
            if let Cow::Owned(alias) = composed(path) {
                table.push(&alias, &[], row as u32);
            }
            if let Some(respelt) = respell(path) {
                table.push(&composed(&respelt), &[], row as u32);
            }
        }
        table.sort();
        Self(table)
    }

    /// The row that `path` could be another spelling of.
    fn find(&self, listed: &Inventory, path: &[u8]) -> Option<usize> {
        let key = composed(path);
        let as_listed = if *key == *path { None } else { listed.find(&key) };
        as_listed.or_else(|| self.0.find(&key).map(|alias| *self.0.detail(alias) as usize))
    }
}

#[derive(Clone, Copy)]
pub struct MatchRules<'a> {
    /// The list's columns that found content has too.
    pub comparable: ColumnSet,
    /// Ignore whatever the list does not name.
    pub listed_only: bool,
    /// Whether the list would name a link if there had been one.
    pub lists_links: bool,
    /// Without these, names must match exactly.
    pub aliases: Option<&'a Aliases>,
}

/// Where a found path stands in the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowMatch {
    Listed(usize),
    /// Listed under another spelling. If that exact spelling is found too, this path is new.
    Aliased(usize),
    Unlisted,
}

/// What was found at a path.
#[derive(Clone, Copy)]
pub enum Seen<'a> {
    /// Content as it is now. Without digests it can differ from a record but never match one.
    Now(Content<'a>),
    /// Content as it was when it was last read, of a file that shows no sign of a change since.
    Earlier(Content<'a>),
    /// A device, pipe or socket.
    Special,
}

/// A comparison under way. Paths may be seen in any order, each at most once with its content.
pub struct Comparison<'a> {
    listed: &'a Inventory,
    rules: MatchRules<'a>,
    states: Vec<RowState>,
    deviations: PathTable<Deviation>,
    /// Unreadable files and folders, each with the reason as its body.
    failures: PathTable<()>,
    /// Built when first needed: a tree that is as listed never pays for it.
    classes: Option<Classes>,
    cursor: TableCursor,
    passed_over: usize,
}

impl<'a> Comparison<'a> {
    /// Only the rows that `is_selected` can be missing, or the origin of a move or a copy.
    pub fn new(
        listed: &'a Inventory,
        rules: MatchRules<'a>,
        is_selected: impl Fn(usize) -> bool,
    ) -> Self {
        let state = |row| if is_selected(row) { RowState::Absent } else { RowState::Unselected };
        Self {
            listed,
            rules,
            states: (0..listed.len()).map(state).collect(),
            deviations: PathTable::default(),
            failures: PathTable::default(),
            classes: None,
            cursor: TableCursor::default(),
            passed_over: 0,
        }
    }

    /// Looks a path up; quickest in sorted order. `None` if the rules ignore it.
    pub fn locate(&mut self, path: &[u8]) -> Option<RowMatch> {
        if let Some(row) = self.listed.seek(&mut self.cursor, path) {
            return Some(RowMatch::Listed(row));
        }
        match self.rules.aliases.and_then(|aliases| aliases.find(self.listed, path)) {
            Some(row) => Some(RowMatch::Aliased(row)),
            None => (!self.rules.listed_only).then_some(RowMatch::Unlisted),
        }
    }

    /// Takes note of a path, and says how it compares with its own record.
    pub fn see(&mut self, path: &[u8], place: RowMatch, seen: Seen) -> Status {
        let (found, kind) = match seen {
            Seen::Special => (None, Kind::Other),
            Seen::Now(link @ Content::Link(_)) => (Some(link), Kind::Symlink),
            Seen::Now(content) | Seen::Earlier(content) => (Some(content), Kind::File),
        };
        let is_link = kind == Kind::Symlink;
        let mut deviation = Deviation { kind, ..Deviation::new(Status::New, None) };
        if let RowMatch::Listed(row) | RowMatch::Aliased(row) = place {
            deviation.row = Some(row as u32);
            let agrees = found.map_or(Some(false), |it| self.listed.content(row).agrees_with(it));
            let state;
            (state, deviation.status) = match (agrees, seen) {
                (Some(true), Seen::Earlier(_)) => (RowState::MatchedEarlier, Status::Unchecked),
                (Some(true), _) => (RowState::Matched, Status::Ok),
                (Some(false), _) => (RowState::Deviates, Status::Changed),
                (None, _) => (RowState::Uncompared, Status::Unchecked),
            };
            deviation.is_aliased = place == RowMatch::Aliased(row);
            if !deviation.is_aliased {
                self.states[row] = state;
                if state != RowState::Deviates {
                    return deviation.status;
                }
            }
        } else if found.is_none() || (is_link && !self.rules.lists_links) {
            self.passed_over += 1;
            return deviation.status;
        }
        let listed = self.listed;
        deviation.class = found.and_then(|found| self.classes().find(listed, found));
        deviation.is_trivial = is_link || found.and_then(Content::size) == Some(0);
        self.deviations.push(path, &[], deviation);
        deviation.status
    }

    /// Takes note of a file that could not be read, or a folder that could not be listed in full.
    pub fn fail(&mut self, path: &[u8], reason: &str) {
        // A rolling audit sees a file in the walk before it reads it.
        if let Some(row) = self.listed.find(path)
            && self.states[row] == RowState::Uncompared
        {
            self.states[row] = RowState::Absent;
        }
        self.failures.push(path, reason.as_bytes(), ());
    }

    fn classes(&mut self) -> &Classes {
        let takes_part = |row| self.states[row] != RowState::Unselected;
        (self.classes)
            .get_or_insert_with(|| Classes::new(self.listed, self.rules.comparable, takes_part))
    }

    /// `is_same_file` is for a list whose digests are too short to show a move by themselves.
    pub fn finish(mut self, is_same_file: Option<&SameFileTest>) -> Verdicts<'a> {
        self.deviations.sort();
        self.settle_aliases();
        self.spread_failures();
        self.deviations.sort();
        if self.states.contains(&RowState::Absent) {
            self.classes();
        }
        let Self { listed, states, deviations, classes, passed_over, .. } = self;
        Verdicts { listed, states, deviations, classes, passed_over, holders: Vec::new() }
            .settled(is_same_file)
    }

    /// A row whose exact spelling was not found belongs to its first alias. Other aliases are new.
    fn settle_aliases(&mut self) {
        for index in 0..self.deviations.len() {
            let deviation = self.deviations.detail_mut(index);
            let Some(row) = deviation.row.filter(|_| deviation.is_aliased) else { continue };
            match &mut self.states[row as usize] {
                state @ RowState::Absent => *state = RowState::Deviates,
                _ => *deviation = Deviation { status: Status::New, row: None, ..*deviation },
            }
        }
        if self.rules.listed_only {
            self.deviations.retain(|_, deviation| deviation.row.is_some());
        }
    }

    /// Marks the listed files at or beneath each unreadable path as unreadable. If there are none,
    /// the path itself gets the finding.
    fn spread_failures(&mut self) {
        for (index, path) in self.failures.paths().enumerate() {
            let (reason, before) = (self.failures.body(index), self.deviations.len());
            for row in self.rules.rows_beneath(self.listed, path) {
                if self.states[row] == RowState::Absent {
                    self.states[row] = RowState::Deviates;
                    let deviation = Deviation::new(Status::Unreadable, Some(row));
                    self.deviations.push(self.listed.path(row), reason, deviation);
                }
            }
            if self.deviations.len() == before && !self.rules.listed_only {
                let path = if path.is_empty() { b"." } else { path };
                self.deviations.push(path, reason, Deviation::new(Status::Unreadable, None));
            }
        }
    }
}

impl<'a> MatchRules<'a> {
    /// For a list that is spelt as the tree is, and all of whose digests are exact.
    pub fn exact(listed_only: bool) -> Self {
        Self { comparable: ColumnSet::MAX, listed_only, lists_links: true, aliases: None }
    }

    /// The rows at or beneath a found folder, under any spelling that these rules allow.
    /// Some may be given twice.
    pub fn rows_beneath(
        &self,
        listed: &Inventory,
        folder: &[u8],
    ) -> impl Iterator<Item = usize> + use<'a> {
        let aliased = self.aliases.map(|Aliases(table)| {
            let key = composed(folder);
            listed.beneath(&key).chain(table.beneath(&key).map(|it| *table.detail(it) as usize))
        });
        listed.beneath(folder).chain(aliased.into_iter().flatten())
    }
}

//! A finished comparison: moves and copies worked out, and every finding in order.

use itertools::Itertools;

use super::classes::{Classes, ContentClass};
use super::content::Content;
use super::finding::{Finding, Note, Status};
use super::inventory::Inventory;
use super::moves::{self, MoveEnd};
use super::table::PathTable;
use crate::core::names;
use crate::sys::Kind;
use crate::tree::composed;

/// Is given a row that is gone and a path with its checksum, and says whether that shows a move.
pub type SameFileTest<'a> = dyn Fn(usize, &[u8]) -> bool + 'a;

/// What has been learnt about a listed row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RowState {
    Unselected,
    Absent,
    Matched,
    MatchedEarlier,
    /// Found, with nothing to compare.
    Uncompared,
    /// Its finding is made from a [`Deviation`].
    Deviates,
}

/// A path that is changed, unlisted, unreadable or spelt otherwise than in the list. The body of an
/// unreadable one says why.
#[derive(Clone, Copy)]
pub(super) struct Deviation {
    pub status: Status,
    /// The row at this path, or the one that it was moved or copied from.
    pub row: Option<u32>,
    pub class: Option<ContentClass>,
    /// Any special file is [`Kind::Other`].
    pub kind: Kind,
    pub is_aliased: bool,
    /// Empty files and links are alike by chance, so they can be moved but are never copies.
    pub is_trivial: bool,
}

impl Deviation {
    pub fn new(status: Status, row: Option<usize>) -> Self {
        let row = row.map(|row| row as u32);
        Self { status, row, class: None, kind: Kind::File, is_aliased: false, is_trivial: false }
    }

    /// How a changed path differs from its record, if not just in its bytes.
    pub fn note(self, listed: Content) -> Option<Note<'static>> {
        match (listed, self.kind) {
            (Content::File { .. }, Kind::File) => None,
            (Content::File { .. }, Kind::Symlink) => Some(Note::NowLink),
            (Content::Link(_), Kind::File) => Some(Note::NowFile),
            (Content::Link(_), Kind::Symlink) => Some(Note::LinkTarget),
            _ => Some(Note::NowSpecial),
        }
    }
}

pub struct Verdicts<'a> {
    /// How many unlisted links and special files were seen that the list could not have named.
    pub passed_over: usize,
    pub(super) listed: &'a Inventory,
    pub(super) states: Vec<RowState>,
    pub(super) deviations: PathTable<Deviation>,
    /// Absent if every selected path is as listed.
    pub(super) classes: Option<Classes>,
    /// For each class, a path that has its content now.
    pub(super) holders: Vec<Option<Holder>>,
}

#[derive(Clone, Copy)]
pub(super) enum Holder {
    Row(u32),
    Deviation(u32),
}

/// A finding, and its place in the list.
#[derive(Clone, Copy)]
pub struct Verdict<'a> {
    pub finding: Finding<'a>,
    /// The row at this path, or the one that it was moved or copied from.
    pub row: Option<usize>,
    /// False for a row that `--only` or an exclusion left out. No report shows it.
    pub is_selected: bool,
    /// The path holds content that the list has under no name.
    pub is_unknown_content: bool,
}

impl<'a> Verdicts<'a> {
    /// Works out the moves and copies.
    pub(super) fn settled(mut self, is_same_file: Option<&SameFileTest>) -> Self {
        if let Some(classes) = self.classes.take() {
            self.find_moves(&classes, is_same_file);
            self.find_holders(&classes);
            self.find_copies();
            self.classes = Some(classes);
        }
        self
    }

    fn find_moves(&mut self, classes: &Classes, is_same_file: Option<&SameFileTest>) {
        let gone = (0..self.listed.len())
            .filter(|&row| self.states[row] == RowState::Absent)
            .filter_map(|row| Some(MoveEnd::new(classes.of_row[row]?, row)));
        let come = (0..self.deviations.len())
            .filter(|&index| self.deviations.detail(index).status == Status::New)
            .filter_map(|index| Some(MoveEnd::new(self.deviations.detail(index).class?, index)));
        let gone = (gone.collect(), |row| self.listed.path(row));
        let come = (come.collect(), |index| self.deviations.path(index));
        for (row, index) in moves::pair(gone, come) {
            if is_same_file
                .is_some_and(|test| !test(row as usize, self.deviations.path(index as usize)))
            {
                self.deviations.detail_mut(index as usize).class = None;
                continue;
            }
            self.states[row as usize] = RowState::Deviates;
            let deviation = self.deviations.detail_mut(index as usize);
            (deviation.status, deviation.row) = (Status::Moved, Some(row));
        }
    }

    fn find_holders(&mut self, classes: &Classes) {
        self.holders = vec![None; self.listed.len()];
        for (row, state) in self.states.iter().enumerate() {
            if let (RowState::Matched | RowState::MatchedEarlier, Some(class)) =
                (state, classes.of_row[row])
            {
                self.holders[class as usize].get_or_insert(Holder::Row(row as u32));
            }
        }
        for index in 0..self.deviations.len() {
            if let Some(class) = self.deviations.detail(index).class {
                self.holders[class as usize].get_or_insert(Holder::Deviation(index as u32));
            }
        }
    }

    fn find_copies(&mut self) {
        for index in 0..self.deviations.len() {
            let deviation = self.deviations.detail_mut(index);
            if let (Status::New, Some(class), false) =
                (deviation.status, deviation.class, deviation.is_trivial)
            {
                let origin = match self.holders[class as usize] {
                    Some(Holder::Row(intact)) => intact,
                    _ => class,
                };
                (deviation.status, deviation.row) = (Status::Copied, Some(origin));
            }
        }
    }

    /// Every path of the list and the tree, in order. A move stands at its new path.
    pub fn iter(&self) -> impl Iterator<Item = Verdict<'_>> {
        let rows = (0..self.listed.len()).filter_map(|row| self.of_row(row));
        rows.merge_by(self.deviations(), |a, b| {
            names::order(a.finding.path, b.finding.path).is_lt()
        })
    }

    /// The verdicts that a report shows.
    pub fn selected(&self) -> impl Iterator<Item = Verdict<'_>> {
        self.iter().filter(|verdict| verdict.is_selected)
    }

    /// The verdicts on paths that are changed, unlisted, unreadable or spelt otherwise, in order.
    pub fn deviations(&self) -> impl Iterator<Item = Verdict<'_>> {
        (0..self.deviations.len()).map(|index| self.of_deviation(index))
    }

    fn of_row(&self, row: usize) -> Option<Verdict<'_>> {
        let status = match self.states[row] {
            RowState::Deviates => return None,
            RowState::Absent => Status::Missing,
            RowState::Matched => Status::Ok,
            RowState::MatchedEarlier | RowState::Uncompared | RowState::Unselected => {
                Status::Unchecked
            }
        };
        let mut finding = Finding::new(status, self.listed.path(row));
        if status == Status::Missing {
            finding.survives_at = self.survivor(row);
            finding.note = leaves_root(finding.path).then_some(Note::OutsideRoot);
        }
        let is_selected = self.states[row] != RowState::Unselected;
        Some(Verdict { finding, row: Some(row), is_selected, is_unknown_content: false })
    }

    fn survivor(&self, row: usize) -> Option<&[u8]> {
        let class = self.classes.as_ref()?.of_row[row]?;
        match self.holders[class as usize]? {
            _ if self.listed.content(row).size() == Some(0) => None,
            Holder::Row(row) => Some(self.listed.path(row as usize)),
            Holder::Deviation(index) => Some(self.deviations.path(index as usize)),
        }
    }

    fn of_deviation(&self, index: usize) -> Verdict<'_> {
        let deviation = self.deviations.detail(index);
        let row = deviation.row.map(|row| row as usize);
        let mut finding = Finding::new(deviation.status, self.deviations.path(index));
        match deviation.status {
            Status::Moved | Status::Copied => {
                finding.from = row.map(|row| self.listed.path(row));
                let is_respelt =
                    finding.from.is_some_and(|it| composed(it) == composed(finding.path));
                finding.note = is_respelt.then_some(Note::Accents);
            }
            Status::Unreadable => {
                finding.note = str::from_utf8(self.deviations.body(index)).ok().map(Note::Error);
            }
            Status::Changed => {
                finding.note = row.and_then(|row| deviation.note(self.listed.content(row)))
            }
            _ => {}
        }
        let is_unknown_content =
            matches!(deviation.status, Status::New | Status::Changed) && deviation.class.is_none();
        Verdict { finding, row, is_selected: true, is_unknown_content }
    }
}

/// Whether no walk could reach a listed path: it is absolute, begins with a drive or climbs.
pub fn leaves_root(path: &[u8]) -> bool {
    matches!(path, [] | [b'/', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', b'/', ..])
        || path.split(|&byte| byte == b'/').any(|component| component == b"..")
}

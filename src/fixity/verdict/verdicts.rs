//! A finished comparison: moves and copies worked out, and every finding in order.

use super::classes::Classes;
use super::compare::{Mark, Stray};
use super::finding::{Finding, Note, Status};
use super::inventory::Inventory;
use super::moves::{self, End, Side};
use super::table::PathTable;
use crate::core::names;

pub struct Verdicts<'a> {
    listed: &'a Inventory,
    marks: Vec<Mark>,
    strays: PathTable<Stray>,
    /// Absent if every selected path is as listed.
    classes: Option<Classes>,
    /// For each class, a path that has its content now.
    holders: Vec<Option<Holder>>,
}

#[derive(Clone, Copy)]
enum Holder {
    Row(u32),
    Stray(u32),
}

/// A finding, and its place in the list.
#[derive(Clone, Copy)]
pub struct Verdict<'a> {
    pub finding: Finding<'a>,
    /// The row at this path, or the one that it was moved or copied from.
    pub row: Option<usize>,
    /// If not, this is only a row that took no part, and no report shows it.
    pub is_selected: bool,
    /// The path holds content that the list has under no name.
    pub is_unknown_content: bool,
}

impl<'a> Verdicts<'a> {
    pub(super) fn new(
        listed: &'a Inventory,
        marks: Vec<Mark>,
        strays: PathTable<Stray>,
        classes: Option<Classes>,
    ) -> Self {
        let mut verdicts = Self { listed, marks, strays, classes: None, holders: Vec::new() };
        if let Some(classes) = &classes {
            verdicts.find_moves(classes);
            verdicts.find_holders(classes);
            verdicts.find_copies();
        }
        Self { classes, ..verdicts }
    }

    fn find_moves(&mut self, classes: &Classes) {
        let gone = (0..self.listed.len())
            .filter(|&row| self.marks[row] == Mark::Absent)
            .filter_map(|row| Some(End::new(classes.of_row(row)?, row)));
        let come = (0..self.strays.len())
            .filter(|&index| self.strays.detail(index).status == Status::New)
            .filter_map(|index| Some(End::new(self.strays.detail(index).class?, index)));
        let gone = Side { ends: gone.collect(), path: |row| self.listed.path(row) };
        let come = Side { ends: come.collect(), path: |index| self.strays.path(index) };
        for (row, index) in moves::pair(gone, come) {
            self.marks[row as usize] = Mark::Claimed;
            let stray = self.strays.detail_mut(index as usize);
            (stray.status, stray.row) = (Status::Moved, Some(row));
        }
    }

    fn find_holders(&mut self, classes: &Classes) {
        self.holders = vec![None; self.listed.len()];
        for (row, mark) in self.marks.iter().enumerate() {
            if let (Mark::Matched | Mark::MatchedEarlier, Some(class)) = (mark, classes.of_row(row))
            {
                self.holders[class as usize].get_or_insert(Holder::Row(row as u32));
            }
        }
        for index in 0..self.strays.len() {
            if let Some(class) = self.strays.detail(index).class {
                self.holders[class as usize].get_or_insert(Holder::Stray(index as u32));
            }
        }
    }

    fn find_copies(&mut self) {
        for index in 0..self.strays.len() {
            let stray = self.strays.detail_mut(index);
            if let (Status::New, Some(class), false) = (stray.status, stray.class, stray.is_trivial)
            {
                let origin = match self.holders[class as usize] {
                    Some(Holder::Row(intact)) => intact,
                    _ => class,
                };
                (stray.status, stray.row) = (Status::Copied, Some(origin));
            }
        }
    }

    /// Every path of the list and the tree, in order. A move stands at its new path.
    pub fn iter(&self) -> impl Iterator<Item = Verdict<'_>> {
        let mut rows = (0..self.listed.len()).filter_map(|row| self.of_row(row)).peekable();
        let mut strays = self.irregular().peekable();
        std::iter::from_fn(move || {
            let Some(stray) = strays.peek() else { return rows.next() };
            let is_first =
                |row: &Verdict| names::order(row.finding.path, stray.finding.path).is_lt();
            rows.next_if(is_first).or_else(|| strays.next())
        })
    }

    /// The found paths that are not simply as listed, in order.
    pub fn irregular(&self) -> impl Iterator<Item = Verdict<'_>> {
        (0..self.strays.len()).map(|index| self.of_stray(index))
    }

    fn of_row(&self, row: usize) -> Option<Verdict<'_>> {
        let status = match self.marks[row] {
            Mark::Claimed => return None,
            Mark::Absent => Status::Missing,
            Mark::Matched => Status::Ok,
            Mark::MatchedEarlier | Mark::Uncompared | Mark::Unselected => Status::Unchecked,
        };
        let mut finding = Finding::new(status, self.listed.path(row));
        if status == Status::Missing {
            finding.survives_at = self.survivor(row);
            finding.note = leaves_root(finding.path).then_some(Note::OutsideRoot);
        }
        let is_selected = self.marks[row] != Mark::Unselected;
        Some(Verdict { finding, row: Some(row), is_selected, is_unknown_content: false })
    }

    fn survivor(&self, row: usize) -> Option<&[u8]> {
        let class = self.classes.as_ref()?.of_row(row)?;
        match self.holders[class as usize]? {
            _ if self.listed.content(row).size() == Some(0) => None,
            Holder::Row(row) => Some(self.listed.path(row as usize)),
            Holder::Stray(index) => Some(self.strays.path(index as usize)),
        }
    }

    fn of_stray(&self, index: usize) -> Verdict<'_> {
        let stray = self.strays.detail(index);
        let row = stray.row.map(|row| row as usize);
        let mut finding = Finding::new(stray.status, self.strays.path(index));
        match stray.status {
            Status::Moved | Status::Copied => finding.from = row.map(|row| self.listed.path(row)),
            Status::Unreadable => {
                finding.note = str::from_utf8(self.strays.body(index)).ok().map(Note::Error);
            }
            _ => finding.note = stray.difference.map(|difference| difference.note()),
        }
        let is_unknown_content =
            matches!(stray.status, Status::New | Status::Changed) && stray.class.is_none();
        Verdict { finding, row, is_selected: true, is_unknown_content }
    }
}

/// Whether no walk could reach a listed path: it is absolute, begins with a drive or climbs.
pub fn leaves_root(path: &[u8]) -> bool {
    matches!(path, [] | [b'/', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', b'/', ..])
        || path.split(|&byte| byte == b'/').any(|component| component == b"..")
}

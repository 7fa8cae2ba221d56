//! Decides which record, if any, the manifest is to have for each path.

use std::cell::{Cell, LazyCell};
use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::damage::{Unrecorded, damaged_moves};
use super::records::{Record, Records};
use super::scan::Found;
use crate::fixity::manifest::Observation;
use crate::fixity::verdict::{
    Baseline, Change, Cursor, Inventory, PathTable, Status, Trust, Verdict, Verdicts, Witnesses,
};
use crate::jobs::fixity::Action;
use crate::jobs::fixity::baselines::Baselines;
use crate::jobs::fixity::scope::{self, Scope};

pub struct Policy<'a> {
    pub accept: bool,
    pub accepted: &'a HashSet<Vec<u8>>,
    pub prune: bool,
    /// The old records are another tool's, so leaving out an excluded one loses nothing.
    pub is_adopting: bool,
    /// The state was made in another folder: this tree is a copy.
    pub is_other_root: bool,
}

pub struct Decision<'a> {
    pub record: Option<Record<'a>>,
    action: Option<Action>,
}

/// What the decisions come to.
#[derive(Default)]
pub struct Tally {
    /// Whether any record is added; replaced or dropped; or is kept with another baseline.
    pub adds: bool,
    pub supersedes: bool,
    pub restamps: bool,
    /// Some file was read, so the state has a journal even if no record changes.
    pub has_read: bool,
    /// Changed, corrupt and missing files whose old records stay.
    pub unresolved: u64,
    /// Records that stay although they are excluded.
    pub dormant: u64,
    /// Records that must stay, but lack something that the manifest is to have.
    pub unwritable: u64,
    /// Files are missing, and the tree has none of the listed ones.
    pub has_lost_everything: bool,
}

pub struct Decider<'a> {
    policy: Policy<'a>,
    entries: &'a Inventory,
    scope: &'a Scope,
    baselines: &'a Baselines<'a>,
    fresh: PathTable<Option<Baseline>>,
    cursor: Cell<Cursor>,
    /// For each row whose path now holds another file's content.
    changes: HashMap<usize, Change>,
    /// Both paths of each file that seems to have been moved and damaged.
    damaged_moves: HashSet<Vec<u8>>,
    unrecorded: Unrecorded<'a>,
    is_withdrawn: bool,
}

impl<'a> Decider<'a> {
    pub fn new(
        policy: Policy<'a>,
        entries: &'a Inventory,
        scope: &'a Scope,
        baselines: &'a Baselines<'a>,
        unrecorded: Unrecorded<'a>,
        found: Found,
        verdicts: &Verdicts,
    ) -> Self {
        let Found { fresh, is_restamped } = found;
        let witnesses = LazyCell::new(|| Witnesses::new(is_restamped.iter().copied()));
        let was_copied = |path: &[u8]| policy.is_other_root || witnesses.say_copied(entries, path);
        let judge = |Verdict { finding, row, .. }| {
            let row =
                row.filter(|_| finding.status == Status::Changed && finding.note.is_none())?;
            let now = fresh.detail(fresh.find(finding.path)?).as_ref()?.stamp;
            let (size, then) = (entries.content(row).size(), baselines.get(row));
            Some((row, Change::judge(size, then, now, || was_copied(finding.path))))
        };
        let changes = verdicts.irregular().filter_map(judge).collect();
        let cursor = Cell::default();
        let damaged_moves =
            damaged_moves(verdicts, entries, baselines, &fresh, policy.accepted, was_copied);
        Self {
            policy,
            entries,
            scope,
            baselines,
            fresh,
            cursor,
            changes,
            damaged_moves,
            unrecorded,
            is_withdrawn: false,
        }
    }

    pub fn decide(&self, verdict: &Verdict) -> Decision<'_> {
        let (path, status) = (verdict.finding.path, verdict.finding.status);
        let plain = |record| Decision { record, action: None };
        let suspect = |record| Decision { record, action: Some(Action::NeedsAcceptFile) };
        let Some(row) = verdict.row else {
            let is_damaged = status == Status::New && self.seems_damaged(path);
            return if is_damaged { suspect(None) } else { plain(self.fresh_record(path)) };
        };
        let baseline = self.baselines.get(row);
        let keep = |baseline| Some(Record::Kept { row, baseline });
        let doubted = baseline.and_then(Baseline::doubted);
        match status {
            _ if !verdict.is_selected => plain(match self.policy {
                Policy { prune, is_adopting, .. }
                    if (prune || is_adopting) && self.scope.excludes(path) =>
                {
                    None
                }
                Policy { is_other_root: true, .. } => keep(doubted),
                _ => keep(baseline),
            }),
            Status::Changed => self.decide_change(path, row),
            Status::Missing if self.damaged_moves.contains(path) => suspect(keep(doubted)),
            Status::Missing if self.policy.prune => {
                Decision { record: None, action: Some(Action::Pruned) }
            }
            Status::Missing => Decision { record: keep(doubted), action: Some(Action::NeedsPrune) },
            Status::Unreadable => plain(keep(doubted)),
            // A file that is vouched for has not been touched, wherever it was meanwhile.
            _ => plain(
                self.fresh_record(path)
                    .or(keep(baseline.map(|one| Baseline { trust: Trust::Sound, ..one }))),
            ),
        }
    }

    fn decide_change(&self, path: &[u8], row: usize) -> Decision<'_> {
        let change = match self.changes.get(&row).copied().unwrap_or(Change::Edit) {
            Change::Edit if self.seems_damaged(path) => Change::Suspect,
            change => change,
        };
        let fresh = self.fresh_record(path);
        if (self.policy.accept && change == Change::Edit) || self.policy.accepted.contains(path) {
            return Decision { record: fresh, action: Some(Action::Accepted) };
        }
        let size = |baseline: Baseline| baseline.stamp.size;
        let baseline = self.baselines.get(row).and_then(|then| match (change, fresh) {
            (Change::Corrupt, _) => Some(Baseline { trust: Trust::Rotten, ..then }),
            (Change::Edit, Some(Record::File { baseline: now, .. })) if size(now) == size(then) => {
                Some(then)
            }
            _ => then.doubted(),
        });
        let action =
            if change == Change::Edit { Action::NeedsAccept } else { Action::NeedsAcceptFile };
        Decision { record: Some(Record::Kept { row, baseline }), action: Some(action) }
    }

    /// Whether what looks like a new or edited file may be another's rot, or its own.
    fn seems_damaged(&self, path: &[u8]) -> bool {
        self.damaged_moves.contains(path) || self.contradiction(path).is_some()
    }

    fn contradiction(&self, path: &[u8]) -> Option<Observation<'a>> {
        let contradiction = self.unrecorded.contradiction(path, &self.fresh);
        contradiction.filter(|_| !self.policy.accepted.contains(path))
    }

    /// The observations of unrecorded content that the next update will need: those that show a
    /// file to be corrupt, and those of paths that this one did not look at.
    pub fn evidence(&self, verdicts: &Verdicts) -> Vec<Observation<'a>> {
        let is_held_back =
            |verdict: &Verdict| self.decide(verdict).action == Some(Action::NeedsAcceptFile);
        let suspects = verdicts.irregular().filter(is_held_back);
        let all = self.unrecorded.observations;
        let is_unseen =
            |one: &Observation| !self.scope.selects(one.path) && !self.scope.excludes(one.path);
        let unseen = (0..all.len()).map(|index| all.get(index)).filter(is_unseen);
        suspects.filter_map(|one| self.contradiction(one.finding.path)).chain(unseen).collect()
    }

    fn fresh_record(&self, path: &[u8]) -> Option<Record<'_>> {
        let mut cursor = self.cursor.get();
        let index = self.fresh.seek(&mut cursor, path);
        self.cursor.set(cursor);
        let body = self.fresh.body(index?);
        Some(match *self.fresh.detail(index?) {
            Some(baseline) => Record::File { packed: body, baseline },
            None => Record::Link(body),
        })
    }

    pub fn tally(&self, verdicts: &Verdicts, records: &Records, root: &Path) -> Tally {
        let (mut tally, mut is_any_missing, mut is_any_there) = (Tally::default(), false, false);
        for verdict in verdicts.iter() {
            let Decision { record, action } = self.decide(&verdict);
            let (status, path) = (verdict.finding.status, verdict.finding.path);
            tally.adds |= matches!(status, Status::New | Status::Copied) && record.is_some();
            tally.supersedes |= status == Status::Moved
                || action == Some(Action::Accepted)
                || (verdict.row.is_some() && record.is_none());
            tally.unresolved += u64::from(action.is_some_and(Action::keeps_record));
            match record {
                Some(Record::Kept { row, baseline }) => {
                    tally.restamps |= baseline != self.baselines.get(row);
                    tally.dormant += u64::from(!verdict.is_selected && self.scope.excludes(path));
                    tally.unwritable += u64::from(!records.can_write(row));
                }
                Some(Record::File { .. } | Record::Link(_)) | None => {}
            }
            is_any_missing |= status == Status::Missing;
            is_any_there = is_any_there || self.shows_the_tree(&verdict, root);
        }
        tally.has_read = (0..self.fresh.len()).any(|index| self.fresh.detail(index).is_some());
        Tally { has_lost_everything: is_any_missing && !is_any_there, ..tally }
    }

    /// Whether a finding shows that the root holds the listed tree. Any empty file, such as the
    /// marker in a bare mount point, passes for a listed empty one that has moved.
    fn shows_the_tree(&self, verdict: &Verdict, root: &Path) -> bool {
        let Some(row) = verdict.row else { return false };
        match verdict.finding.status {
            _ if !verdict.is_selected => {
                !self.scope.excludes(verdict.finding.path)
                    && scope::exists(root, verdict.finding.path)
            }
            Status::Moved => self.entries.content(row).size() != Some(0),
            status => status != Status::Missing,
        }
    }

    /// Says that nothing was written after all, so no finding may claim that it was recorded.
    pub fn withdraw(&mut self) {
        self.is_withdrawn = true;
    }

    /// Adds to a finding what was done about it, and whether a change is corruption.
    pub fn annotate(&self, verdict: &mut Verdict) {
        if !matches!(verdict.finding.status, Status::Changed | Status::Missing | Status::New) {
            return;
        }
        let action = self.decide(verdict).action;
        verdict.finding.action =
            action.filter(|action| !self.is_withdrawn || action.keeps_record());
        if verdict.row.and_then(|row| self.changes.get(&row)) == Some(&Change::Corrupt) {
            verdict.finding.status = Status::Corrupt;
        }
    }
}

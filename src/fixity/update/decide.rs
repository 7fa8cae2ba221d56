//! Decides which record, if any, the manifest is to have for each path.

use std::cell::{Cell, LazyCell};
use std::io;

use foldhash::{HashMap, HashSet};

use super::context::UpdateContext;
use super::damage::{contradiction, damaged_moves};
use crate::core::record::Algorithm;
use crate::fixity::manifest::{Observation, PriorState};
use crate::fixity::scope::Coverage;
use crate::fixity::verdict::{
    Action, Baseline, Change, Content, CopyEvidence, Status, TableCursor, Trust, Verdict, Verdicts,
    leaves_root, rearrange, unpack,
};
use crate::list::DigestColumn;

/// A path's record in the new manifest.
#[derive(Clone, Copy)]
pub struct NewRecord<'a> {
    /// The row of an old record that is kept. Its content is still in the list's columns.
    pub kept: Option<usize>,
    content: Content<'a>,
    pub baseline: Option<Baseline>,
}

/// What the user asked for.
pub struct UpdatePolicy<'a> {
    pub accepts_edits: bool,
    pub prunes_missing: bool,
    pub drops_excluded: bool,
    pub coverage: &'a dyn Fn(&[u8]) -> Coverage,
}

/// What an update does with one path.
#[derive(Clone, Copy)]
pub enum Decision<'a> {
    /// It has no record and gets none, as it could not be read.
    Skip,
    /// It is new, or a copy.
    Add(NewRecord<'a>),
    /// It takes over the record of a path that is gone.
    Move(NewRecord<'a>),
    /// Its content is as recorded, or is not known to differ.
    Keep(NewRecord<'a>),
    /// It is excluded, and keeps its record until that is pruned.
    KeepExcluded(NewRecord<'a>),
    /// It is excluded, and loses its record.
    DropExcluded,
    /// Its change is recorded. A device, pipe or socket gets no record.
    Accept(Option<NewRecord<'a>>),
    /// It is missing, and loses its record.
    Prune,
    /// It differs, and the manifest stays as it was until the user gives the option named.
    Hold(Option<NewRecord<'a>>, Action),
}

impl<'a> Decision<'a> {
    pub fn record(self) -> Option<NewRecord<'a>> {
        match self {
            Self::Add(it) | Self::Move(it) | Self::Keep(it) | Self::KeepExcluded(it) => Some(it),
            Self::Accept(record) | Self::Hold(record, _) => record,
            Self::Skip | Self::DropExcluded | Self::Prune => None,
        }
    }
}

/// Makes each decision when it is asked for, so that a million of them take no memory.
pub struct Decider<'a> {
    pub context: UpdateContext<'a>,
    pub verdicts: &'a Verdicts<'a>,
    /// The list's column for each of the new manifest's algorithms.
    layout: Vec<Option<usize>>,
    policy: UpdatePolicy<'a>,
    cursor: Cell<TableCursor>,
    /// Why each changed file has changed, by row.
    changes: HashMap<usize, Change>,
    /// Both paths of each file that seems to have been moved and damaged.
    damaged_moves: HashSet<Vec<u8>>,
}

impl<'a> Decider<'a> {
    /// `columns` are the list's, as the scan settled them.
    pub fn new(
        mut context: UpdateContext<'a>,
        verdicts: &'a Verdicts<'a>,
        columns: &[DigestColumn],
        policy: UpdatePolicy<'a>,
    ) -> Self {
        context.fresh.sort();
        let is_restamped = std::mem::take(&mut context.is_restamped);
        let UpdateContext { list, baselines, fresh, .. } = &context;
        let (entries, is_other_root) = (&list.entries, context.prior == PriorState::Other);
        let evidence = LazyCell::new(|| CopyEvidence::new(is_restamped.iter().copied()));
        let was_copied = |path: &[u8]| is_other_root || evidence.was_copied(entries, path);
        let judge = |Verdict { finding, row, .. }| {
            let row =
                row.filter(|_| finding.status == Status::Changed && finding.note.is_none())?;
            let now = fresh.detail(fresh.find(finding.path)?).as_ref()?.stamp;
            let (size, then) = (entries.content(row).size(), baselines.get(row));
            Some((row, Change::judge(size, then, now, || was_copied(finding.path))))
        };
        let changes = verdicts.deviations().filter_map(judge).collect();
        let damaged_moves = damaged_moves(&context, verdicts, was_copied);
        let column = |&algorithm: &Algorithm| {
            let column = columns.iter().position(|column| column.possible().eq([algorithm]));
            column.filter(|_| list.is_manifest || algorithm.is_exact())
        };
        let layout = context.algorithms.iter().map(column).collect();
        Self { context, verdicts, layout, policy, cursor: Cell::default(), changes, damaged_moves }
    }

    pub fn decide(&self, verdict: &Verdict) -> Decision<'_> {
        let (path, status) = (verdict.finding.path, verdict.finding.status);
        let Some(row) = verdict.row else {
            if status == Status::New && self.seems_damaged(path) {
                return Decision::Hold(None, Action::NeedsAcceptFile);
            }
            return self.fresh_record(path).map_or(Decision::Skip, Decision::Add);
        };
        let baseline = self.context.baselines.get(row);
        let old = |baseline| self.old_record(row, baseline);
        let doubted = old(baseline.and_then(Baseline::doubted));
        if !verdict.is_selected {
            let is_other_root = self.context.prior == PriorState::Other;
            let record = if is_other_root { doubted } else { old(baseline) };
            return match ((self.policy.coverage)(path), self.policy.drops_excluded) {
                (Coverage::Excluded, true) => Decision::DropExcluded,
                (Coverage::Excluded, false) => Decision::KeepExcluded(record),
                _ => Decision::Keep(record),
            };
        }
        // A file whose stamp is as it was has not been touched, even if it was missing meanwhile.
        let sound = old(baseline.map(|one| Baseline { trust: Trust::Sound, ..one }));
        let current = || self.fresh_record(path).unwrap_or(sound);
        match status {
            Status::Changed => self.decide_change(path, row),
            Status::Missing if self.damaged_moves.contains(path) => {
                Decision::Hold(Some(doubted), Action::NeedsAcceptFile)
            }
            Status::Missing if self.policy.prunes_missing => Decision::Prune,
            Status::Missing => Decision::Hold(Some(doubted), Action::NeedsPrune),
            Status::Unreadable => Decision::Keep(doubted),
            Status::Moved => Decision::Move(current()),
            Status::Copied => Decision::Add(current()),
            _ => Decision::Keep(current()),
        }
    }

    fn decide_change(&self, path: &[u8], row: usize) -> Decision<'_> {
        let change = match self.changes.get(&row).copied().unwrap_or(Change::Edit) {
            Change::Edit if self.seems_damaged(path) => Change::Suspect,
            change => change,
        };
        let fresh = self.fresh_record(path);
        let needs = match change {
            _ if self.context.accepted.contains(path) => return Decision::Accept(fresh),
            Change::Edit if self.policy.accepts_edits => return Decision::Accept(fresh),
            Change::Edit => Action::NeedsAccept,
            Change::Suspect | Change::Corrupt => Action::NeedsAcceptFile,
        };
        let size = fresh.and_then(|now| now.content.size());
        let baseline = self.context.baselines.get(row).and_then(|then| match change {
            Change::Corrupt => Some(Baseline { trust: Trust::Rotten, ..then }),
            // With a doubted baseline, the next update would take this edit for damage.
            Change::Edit if size == Some(then.stamp.size) => Some(then),
            Change::Edit | Change::Suspect => then.doubted(),
        });
        Decision::Hold(Some(self.old_record(row, baseline)), needs)
    }

    /// Whether what looks like a new or edited file may be a damaged one.
    fn seems_damaged(&self, path: &[u8]) -> bool {
        self.damaged_moves.contains(path) || contradiction(&self.context, path).is_some()
    }

    /// The observations of unrecorded content that the next update will need: those that show a
    /// file to be corrupt, and those of paths that this one did not look at.
    pub fn evidence(&self) -> impl Iterator<Item = Observation<'_>> {
        let is_suspect =
            |one: &Verdict| matches!(self.decide(one), Decision::Hold(_, Action::NeedsAcceptFile));
        let suspects = self.verdicts.deviations().filter(is_suspect);
        let is_unseen = |one: &Observation| (self.policy.coverage)(one.path) == Coverage::Outside;
        let unseen = self.context.unrecorded.iter().filter(is_unseen);
        suspects.filter_map(|one| contradiction(&self.context, one.finding.path)).chain(unseen)
    }

    fn old_record(&self, row: usize, baseline: Option<Baseline>) -> NewRecord<'_> {
        NewRecord { kept: Some(row), content: self.context.list.entries.content(row), baseline }
    }

    fn fresh_record(&self, path: &[u8]) -> Option<NewRecord<'_>> {
        let mut cursor = self.cursor.get();
        let index = self.context.fresh.seek(&mut cursor, path);
        self.cursor.set(cursor);
        let (body, baseline) =
            (self.context.fresh.body(index?), *self.context.fresh.detail(index?));
        let file = |now: Baseline| Content::File { size: Some(now.stamp.size), digests: body };
        Some(NewRecord {
            kept: None,
            content: baseline.map_or(Content::Link(body), file),
            baseline,
        })
    }

    /// Whether an old record has all that the new manifest needs.
    pub fn can_write(&self, row: usize) -> bool {
        let UpdateContext { list, algorithms, .. } = &self.context;
        let Content::File { size, digests } = list.entries.content(row) else { return true };
        let has_digest = |column| unpack(digests).nth(column).flatten().is_some();
        let has = |(algorithm, column): (&Algorithm, &Option<usize>)| {
            column.is_some_and(|column| !algorithm.is_exact() || has_digest(column))
        };
        size.is_some()
            && algorithms.iter().zip(&self.layout).all(has)
            && (list.is_manifest || !leaves_root(list.entries.path(row)))
    }

    /// Gives `each` every record of the new manifest, in order and in the new columns.
    pub fn each_record(
        &self,
        mut each: impl FnMut(&[u8], Content, Option<Baseline>) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut buffer = Vec::new();
        for verdict in self.verdicts.iter() {
            let Some(mut record) = self.decide(&verdict).record() else { continue };
            if let (Some(_), Content::File { digests, .. }) = (record.kept, &mut record.content) {
                *digests = rearrange(digests, &self.layout, &mut buffer);
            }
            each(verdict.finding.path, record.content, record.baseline)?;
        }
        Ok(())
    }

    /// Adds to a finding what was decided, and whether a change is corruption.
    pub fn annotate(&self, verdict: &mut Verdict) {
        if matches!(verdict.finding.status, Status::Changed | Status::Missing | Status::New) {
            verdict.finding.action = match self.decide(verdict) {
                Decision::Accept(_) => Some(Action::Accepted),
                Decision::Prune => Some(Action::Pruned),
                Decision::Hold(_, needs) => Some(needs),
                _ => None,
            };
            if verdict.row.and_then(|row| self.changes.get(&row)) == Some(&Change::Corrupt) {
                verdict.finding.status = Status::Corrupt;
            }
        }
    }
}

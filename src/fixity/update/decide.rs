//! Decides which record, if any, the manifest is to have for each path.

use std::cell::{Cell, LazyCell};
use std::io;

use foldhash::HashSet;
use itertools::Itertools;

use super::context::UpdateContext;
use crate::core::error::Result;
use crate::core::record::Algorithm;
use crate::fixity::damage::{Damage, DamageSearch, contradiction, gone_out_of_sight};
use crate::fixity::evidence::DamageEvidence;
use crate::fixity::manifest::{LogEntry, LogEvent, Observation, PriorState};
use crate::fixity::scope::{self, Coverage};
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
    pub content: Content<'a>,
    pub baseline: Option<Baseline>,
}

/// What the user asked for.
pub struct UpdatePolicy {
    pub accepts_edits: bool,
    pub prunes_missing: bool,
    pub drops_excluded: bool,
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
    pub(super) policy: UpdatePolicy,
    cursor: Cell<TableCursor>,
    pub damage: Damage,
    /// The paths whose records the user has given up: those of `--accept-file`, and those that the
    /// files which it names were suspected of being damage of.
    given_up: HashSet<Vec<u8>>,
}

impl<'a> Decider<'a> {
    /// `columns` are the list's, as the scan settled them.
    pub fn new(
        mut context: UpdateContext<'a>,
        verdicts: &'a Verdicts<'a>,
        columns: &[DigestColumn],
        policy: UpdatePolicy,
    ) -> Self {
        context.evidence.fresh.sort();
        let is_restamped = std::mem::take(&mut context.is_restamped);
        let UpdateContext { evidence, accepted, scope, .. } = &context;
        let (list, is_other_root) = (evidence.list, evidence.state.prior == PriorState::Other);
        let copies = LazyCell::new(|| CopyEvidence::new(is_restamped.iter().copied()));
        let was_copied = |path: &[u8]| is_other_root || copies.was_copied(&list.entries, path);
        let (tree, was_copied) = (&*scope.tree, Some(&was_copied as _));
        let mut damage = DamageSearch { evidence, verdicts, tree, accepted, was_copied }.run();
        if (policy.accepts_edits || policy.prunes_missing)
            && !scope.selection.filter.only().is_empty()
        {
            let gone = gone_out_of_sight(evidence, verdicts, scope).into_iter();
            damage.origins.extend(gone.filter(|&row| !accepted.contains(list.entries.path(row))));
        }
        let origins = accepted.iter().filter_map(|path| evidence.recognised(path)).unique();
        let origins = origins.flat_map(|content| evidence.suspects.against(content));
        let given_up =
            origins.filter_map(|mark| mark.other.clone()).chain(accepted.clone()).collect();
        let column = |&algorithm: &Algorithm| {
            let column = columns.iter().position(|column| column.possible().eq([algorithm]));
            column.filter(|_| list.is_manifest || algorithm.is_exact())
        };
        let layout = evidence.algorithms.iter().map(column).collect();
        Self { context, verdicts, layout, policy, cursor: Cell::default(), damage, given_up }
    }

    pub fn decide(&self, verdict: &Verdict) -> Decision<'_> {
        let (path, status) = (verdict.finding.path, verdict.finding.status);
        let Some(row) = verdict.row.filter(|_| status != Status::Copied) else {
            if self.damage.content.contains_key(path) && !self.context.accepted.contains(path) {
                return Decision::Hold(None, Action::NeedsAcceptFile);
            }
            return self.fresh_record(path).map_or(Decision::Skip, Decision::Add);
        };
        let baseline = self.context.evidence.baselines.get(row);
        let old = |baseline| self.old_record(row, baseline);
        let doubted = old(baseline.map(Baseline::doubted));
        if !verdict.is_selected {
            let is_other_root = self.context.evidence.state.prior == PriorState::Other;
            let record = if is_other_root { doubted } else { old(baseline) };
            let is_dropped = self.policy.drops_excluded && !self.is_in_doubt(row);
            return match (self.context.scope.coverage(path), is_dropped) {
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
            Status::Missing if self.is_in_doubt(row) => {
                Decision::Hold(Some(doubted), Action::NeedsAcceptFile)
            }
            Status::Missing if self.policy.prunes_missing => Decision::Prune,
            Status::Missing => {
                let baseline =
                    doubted.baseline.map(|one| Baseline { trust: Trust::Doubted, ..one });
                Decision::Hold(Some(old(baseline)), Action::NeedsPrune)
            }
            Status::Unreadable => Decision::Keep(doubted),
            Status::Moved => Decision::Move(current()),
            _ => Decision::Keep(current()),
        }
    }

    /// Whether a row's record may be all that is left of a file that was damaged.
    fn is_in_doubt(&self, row: usize) -> bool {
        let evidence = &self.context.evidence;
        let is_lost = evidence.baselines.get(row).is_some_and(|then| then.trust == Trust::Lost);
        self.damage.origins.contains(&row)
            || ((is_lost || evidence.is_unsettled(row))
                && !self.given_up.contains(evidence.list.entries.path(row)))
    }

    fn decide_change(&self, path: &[u8], row: usize) -> Decision<'_> {
        let change = match self.damage.content.get(path) {
            Some(&change) => change,
            None if self.is_in_doubt(row) => Change::Suspect,
            None => Change::Edit,
        };
        let fresh = self.fresh_record(path);
        let needs = match change {
            _ if self.context.accepted.contains(path) => return Decision::Accept(fresh),
            Change::Edit if self.policy.accepts_edits => return Decision::Accept(fresh),
            Change::Edit => Action::NeedsAccept,
            Change::Suspect | Change::Corrupt => Action::NeedsAcceptFile,
        };
        let size = fresh.and_then(|now| now.content.size());
        let baseline = self.context.evidence.baselines.get(row).map(|then| match change {
            Change::Corrupt => Baseline { trust: Trust::Rotten, ..then },
            // With a doubted baseline, the next update would take this edit for damage.
            Change::Edit if size == Some(then.stamp.size) => then,
            Change::Edit | Change::Suspect => then.doubted(),
        });
        Decision::Hold(Some(self.old_record(row, baseline)), needs)
    }

    /// The observations of unrecorded content that the next update will need: those that show a
    /// file to be corrupt, and those of paths that this one did not look at.
    pub fn unrecorded(&self) -> impl Iterator<Item = Observation<'_>> {
        let UpdateContext { evidence, scope, accepted, .. } = &self.context;
        let held = self.verdicts.deviations().map(|verdict| verdict.finding.path);
        let held =
            held.filter(|&path| self.damage.content.contains_key(path) && !accepted.contains(path));
        let is_unseen = |one: &Observation| scope.coverage(one.path) == Coverage::Outside;
        held.filter_map(|path| contradiction(evidence, path))
            .chain(evidence.unrecorded.iter().filter(is_unseen))
    }

    /// Adds what this update has found to the suspects, before anything else is written.
    pub fn save_marks(&mut self) -> Result<()> {
        let evidence = &mut self.context.evidence;
        self.damage.marks.iter().for_each(|mark| evidence.suspects.add(mark));
        evidence.save_suspects()
    }

    /// What the suspects are to forget, once the manifest and its state are written.
    pub fn acquittals(&self) -> Vec<LogEntry> {
        let UpdateContext { evidence, accepted, .. } = &self.context;
        let accept = |path: &Vec<u8>| {
            Some(LogEntry {
                content: evidence.fingerprint(path)?,
                ..LogEntry::about(LogEvent::Accepted, path)
            })
        };
        let restored = self.damage.restored.iter().map(|&row| evidence.list.entries.path(row));
        let is_free = |path: &&[u8]| {
            accepted.contains(*path)
                || evidence.list.entries.find(path).is_none_or(|row| {
                    !self.damage.origins.contains(&row)
                        && !scope::exists(&*self.context.scope.tree, path)
                })
        };
        // A path that has only now been given a record owes nothing to an earlier one.
        let added = self
            .verdicts
            .deviations()
            .filter(|it| matches!(self.decide(it), Decision::Add(_) | Decision::Move(_)));
        let added =
            added.map(|it| it.finding.path).filter(|path| evidence.suspects.is_unsettled(path));
        let settled =
            restored.chain(self.given_up.iter().map(Vec::as_slice).filter(is_free)).chain(added);
        let settled = settled.map(|path| LogEntry::about(LogEvent::Settled, path));
        accepted
            .iter()
            .filter_map(accept)
            .chain(settled)
            .chain([LogEntry::about(LogEvent::Noted, b"")])
            .collect()
    }

    fn old_record(&self, row: usize, baseline: Option<Baseline>) -> NewRecord<'_> {
        NewRecord {
            kept: Some(row),
            content: self.context.evidence.list.entries.content(row),
            baseline,
        }
    }

    fn fresh_record(&self, path: &[u8]) -> Option<NewRecord<'_>> {
        let mut cursor = self.cursor.get();
        let index = self.context.evidence.fresh.seek(&mut cursor, path);
        self.cursor.set(cursor);
        let (body, baseline) =
            (self.context.evidence.fresh.body(index?), *self.context.evidence.fresh.detail(index?));
        let file = |now: Baseline| Content::File { size: Some(now.stamp.size), digests: body };
        Some(NewRecord {
            kept: None,
            content: baseline.map_or(Content::Link(body), file),
            baseline,
        })
    }

    /// Whether an old record has all that the new manifest needs.
    pub fn can_write(&self, row: usize) -> bool {
        let DamageEvidence { list, algorithms, .. } = &self.context.evidence;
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
        if matches!(
            verdict.finding.status,
            Status::Changed | Status::Missing | Status::New | Status::Copied
        ) {
            verdict.finding.action = match self.decide(verdict) {
                Decision::Accept(_) => Some(Action::Accepted),
                Decision::Prune => Some(Action::Pruned),
                Decision::Hold(_, needs) => Some(needs),
                _ => None,
            };
            if self.damage.content.get(verdict.finding.path) == Some(&Change::Corrupt) {
                verdict.finding.status = Status::Corrupt;
            }
        }
    }
}

//! Decides which record, if any, the manifest is to have for each path.

use std::cell::{Cell, LazyCell};
use std::io;

use foldhash::HashSet;
use itertools::Itertools;

use super::context::UpdateContext;
use super::rules::{self, Decision, PathState, UpdatePolicy};
use crate::core::error::Result;
use crate::core::names::folders_above;
use crate::core::record::{Algorithm, unpack};
use crate::fixity::collection::{EachRecord, Observations};
use crate::fixity::damage::{
    Change, Damage, DamageSearch, EditClues, contradiction, gone_out_of_sight, out_of_reach,
};
use crate::fixity::manifest::{CheckLog, LogEntry, LogEvent, Observation, PriorState, VERIFIED};
use crate::fixity::scope::{self, Coverage};
use crate::fixity::verdict::{
    Action, Baseline, Content, CopyDetector, Finding, Status, TableCursor, Trust, Verdict,
    Verdicts, leaves_root, rearrange,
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
        context.observed.fresh.sort();
        let is_restamped = std::mem::take(&mut context.is_restamped);
        let UpdateContext { observed, accepted, scope, .. } = &context;
        let (list, is_other_root) = (observed.list, observed.state.prior == PriorState::Other);
        let copies = LazyCell::new(|| CopyDetector::new(is_restamped.iter().copied()));
        let was_copied = |path: &[u8]| is_other_root || copies.was_copied(&list.entries, path);
        let collection = observed.collection;
        let checks = LazyCell::new(|| {
            let mut checks =
                CheckLog::new(collection.log(VERIFIED), &list.entries, &collection.root_id);
            // Without the dates, the recorded ctime is still there to go by.
            _ = checks.read();
            checks
        });
        let verified = |row| i64::try_from(checks.get(row).verified()?.as_nanosecond()).ok();
        let (tree, clues) =
            (&*scope.tree, Some(EditClues { was_copied: &was_copied, verified: &verified }));
        let mut damage = DamageSearch { observed, verdicts, tree, accepted, clues }.run();
        drop(checks);
        if policy.prunes_missing {
            let hidden = out_of_reach(observed, verdicts, tree).into_iter();
            damage.origins.extend(hidden.filter(|&row| !context.names(list.entries.path(row))));
        }
        if (policy.accepts_edits || policy.prunes_missing)
            && !scope.selection.filter.only().is_empty()
        {
            let gone = gone_out_of_sight(observed, verdicts, scope).into_iter();
            damage.origins.extend(gone.filter(|&row| !accepted.contains(list.entries.path(row))));
        }
        let origins = accepted.iter().filter_map(|path| observed.recognised(path)).unique();
        let origins = origins.flat_map(|content| observed.suspects.marks(content));
        let given_up =
            origins.filter_map(|mark| mark.other.clone()).chain(accepted.clone()).collect();
        let column = |&algorithm: &Algorithm| {
            let column = columns.iter().position(|column| column.possible().eq([algorithm]));
            column.filter(|_| list.is_manifest || algorithm.is_exact())
        };
        let layout = observed.algorithms.iter().map(column).collect();
        Self { context, verdicts, layout, policy, cursor: Cell::default(), damage, given_up }
    }

    pub fn decide(&self, verdict: &Verdict) -> Decision {
        let Finding { path, status, .. } = verdict.finding;
        let change = || self.damage.content.get(path).copied().unwrap_or(Change::Edit);
        let is_in_doubt = || verdict.row.is_some_and(|row| self.is_in_doubt(row));
        let state = match status {
            _ if !verdict.is_selected
                && self.context.scope.coverage(path) == Coverage::Excluded =>
            {
                PathState::Excluded { is_in_doubt: is_in_doubt() }
            }
            Status::New | Status::Copied => PathState::Unlisted(change()),
            Status::Changed => PathState::Changed { change: change(), is_in_doubt: is_in_doubt() },
            Status::Missing => PathState::Missing { is_in_doubt: is_in_doubt() },
            Status::Moved => PathState::Moved,
            _ => PathState::Same,
        };
        rules::decide(state, self.context.accepted.contains(path), &self.policy)
    }

    /// Whether a row's record may be all that is left of a file that was damaged.
    fn is_in_doubt(&self, row: usize) -> bool {
        let observed = &self.context.observed;
        let is_lost = observed.baselines.get(row).is_some_and(|then| then.trust == Trust::Lost);
        self.damage.origins.contains(&row)
            || ((is_lost || observed.is_unsettled(row))
                && !self.given_up.contains(observed.list.entries.path(row)))
    }

    /// The record that a decision leaves a path with.
    pub fn record(&self, verdict: &Verdict, decision: Decision) -> Option<NewRecord<'_>> {
        let (observed, Finding { path, status, .. }) = (&self.context.observed, verdict.finding);
        let is_as_recorded = verdict.is_selected && status != Status::Unreadable;
        let fresh = match decision {
            Decision::Add | Decision::Accept => return self.fresh_record(path),
            Decision::Prune | Decision::DropExcluded => return None,
            Decision::Keep | Decision::Move if is_as_recorded => self.fresh_record(path),
            _ => None,
        };
        let row = verdict.row.filter(|_| status != Status::Copied)?;
        let size_now = || observed.found(path).map(|(now, _)| now.size);
        let baseline = observed.baselines.get_or_unknown(row).map(|then| match decision {
            _ if !verdict.is_selected && observed.state.prior != PriorState::Other => then,
            // A file whose stamp is as it was has not been touched, even if it was missing meanwhile.
            Decision::Keep | Decision::Move if is_as_recorded => {
                Baseline { trust: Trust::Sound, ..then }
            }
            Decision::Hold(_) if observed.suspects.is_held_in_bulk(path) => then,
            // With a doubted baseline, the next update would take this edit for damage.
            Decision::Hold(Action::NeedsAccept) if size_now() == Some(then.stamp.size) => then,
            Decision::Hold(Action::NeedsPrune) => {
                Baseline { trust: Trust::Doubted, ..then.doubted() }
            }
            _ => then.doubted(),
        });
        fresh.or(Some(NewRecord {
            kept: Some(row),
            content: observed.list.entries.content(row),
            baseline,
        }))
    }

    /// The observations of unrecorded content that the next update will need: those that show a
    /// file to be corrupt, and those of paths that this one did not look at.
    pub fn unrecorded(&self) -> impl Iterator<Item = Observation<'_>> {
        let UpdateContext { observed, scope, accepted, .. } = &self.context;
        let held = self.verdicts.deviations().map(|verdict| verdict.finding.path);
        let held =
            held.filter(|&path| self.damage.content.contains_key(path) && !accepted.contains(path));
        let is_unseen = |one: &Observation| scope.coverage(one.path) == Coverage::Outside;
        held.filter_map(|path| contradiction(observed, path))
            .chain(observed.unrecorded.iter().filter(is_unseen))
    }

    /// The findings that count against `--max-changes`. A file that was named does not. A missing
    /// one that is not being pruned does if `counts_missing` says so.
    pub fn changes(&self, counts_missing: impl Fn(&[u8]) -> bool) -> Vec<Finding<'a>> {
        let counts = |verdict: &Verdict| match self.decide(verdict) {
            Decision::Accept | Decision::Prune => true,
            // Another tool's list stays as it is, so leaving its records out loses nothing.
            Decision::DropExcluded => self.policy.prunes_missing,
            Decision::Hold(Action::NeedsPrune) => counts_missing(verdict.finding.path),
            _ => false,
        };
        let changes = self.verdicts.iter().filter(counts).map(|verdict| verdict.finding);
        changes.filter(|finding| !self.context.names(finding.path)).collect()
    }

    /// Holds the `changes` that were too many, or a later run would take them once enough of the
    /// others are restored. A new file may be the encrypted form of a missing one, if it lies beside
    /// one or there are about as many.
    pub fn hold_changes(&mut self, changes: &[Finding]) -> Result<()> {
        let count = changes.len();
        let parent = |path| folders_above(path).next().unwrap_or_default();
        let missing = changes.iter().filter(|finding| finding.status == Status::Missing);
        let emptied: HashSet<_> = missing.clone().map(|finding| parent(finding.path)).collect();
        let is_new = |it: &Verdict| it.is_unknown_content && self.decide(it) == Decision::Add;
        let new = self.verdicts.deviations().filter(is_new).map(|verdict| verdict.finding.path);
        let mut held = Vec::from_iter(new.filter(|path| !self.context.names(path)));
        if missing.clone().count() < count.div_ceil(2) || held.len() < missing.count() / 2 {
            held.retain(|path| emptied.contains(parent(path)));
        }
        held.extend(changes.iter().filter(|it| it.status != Status::Unchecked).map(|it| it.path));
        let observed = &mut self.context.observed;
        for path in held {
            let content = observed.fingerprint(path).unwrap_or_default();
            observed.suspects.add_for_later_runs(&LogEntry::mark(
                LogEvent::Suspect,
                content,
                path,
                path,
            ));
            observed.suspects.add_for_later_runs(&LogEntry::bulk(path, Some(count as u64)));
        }
        observed.save_suspects()
    }

    /// Adds what this update has found to the suspects, before anything else is written.
    pub fn save_marks(&mut self) -> Result<()> {
        let observed = &mut self.context.observed;
        self.damage.marks.iter().for_each(|mark| observed.suspects.add(mark));
        observed.save_suspects()
    }

    /// What the suspects are to forget, once the manifest and its state are written.
    pub fn marks_to_clear(&self) -> Vec<LogEntry> {
        let UpdateContext { observed, accepted, .. } = &self.context;
        let is_lifted = |it: &Verdict| {
            observed.suspects.is_lifted(it.finding.path)
                && !matches!(self.decide(it), Decision::Hold(_))
        };
        let lifted = self.verdicts.selected().take_while(|_| observed.suspects.bulk_limit > 0);
        let lifted: Vec<_> = lifted.filter(is_lifted).map(|it| it.finding.path).collect();
        let accept = |path: &[u8]| {
            Some(LogEntry {
                content: observed.fingerprint(path)?,
                ..LogEntry::about(LogEvent::Accepted, path)
            })
        };
        let restored = self.damage.restored.iter().map(|&row| observed.list.entries.path(row));
        let is_free = |path: &&[u8]| {
            accepted.contains(*path)
                || observed.list.entries.find(path).is_none_or(|row| {
                    !self.damage.origins.contains(&row)
                        && !scope::exists(&*self.context.scope.tree, path)
                })
        };
        // A path that has only now been given a record owes nothing to an earlier one.
        let added = self
            .verdicts
            .deviations()
            .filter(|it| matches!(self.decide(it), Decision::Add | Decision::Move));
        let added =
            added.map(|it| it.finding.path).filter(|path| observed.suspects.is_unsettled(path));
        let settled = restored
            .chain(self.given_up.iter().map(Vec::as_slice).filter(is_free))
            .chain(added)
            .chain(lifted.iter().copied());
        let settled = settled.map(|path| LogEntry::about(LogEvent::Settled, path));
        accepted
            .iter()
            .map(Vec::as_slice)
            .chain(lifted.iter().copied())
            .filter_map(accept)
            .chain(settled)
            .chain([LogEntry::about(LogEvent::Noted, b"")])
            .collect()
    }

    fn fresh_record(&self, path: &[u8]) -> Option<NewRecord<'_>> {
        let (fresh, mut cursor) = (&self.context.observed.fresh, self.cursor.get());
        let index = fresh.seek(&mut cursor, path);
        self.cursor.set(cursor);
        let (body, baseline) = (fresh.body(index?), *fresh.detail(index?));
        let file = |now: Baseline| Content::File { size: Some(now.stamp.size), digests: body };
        Some(NewRecord {
            kept: None,
            content: baseline.map_or(Content::Link(body), file),
            baseline,
        })
    }

    /// Whether an old record has all that the new manifest needs.
    pub fn can_write(&self, row: usize) -> bool {
        let Observations { list, algorithms, .. } = &self.context.observed;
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
    pub fn each_record(&self, each: &mut EachRecord) -> io::Result<()> {
        for verdict in self.verdicts.iter() {
            let Some(mut record) = self.record(&verdict, self.decide(&verdict)) else { continue };
            let arranged;
            if let (Some(_), Content::File { digests, .. }) = (record.kept, &mut record.content) {
                arranged = rearrange(digests, &self.layout);
                *digests = arranged.packed();
            }
            each(verdict.finding.path, record.content, record.baseline)?;
        }
        Ok(())
    }

    /// Adds to a finding what was decided, and whether a change is corruption.
    pub fn annotate(&self, verdict: &mut Verdict) {
        verdict.finding.action = match self.decide(verdict) {
            Decision::Accept => Some(Action::Accepted),
            Decision::Prune => Some(Action::Pruned),
            Decision::Hold(needs) => Some(needs),
            _ => None,
        };
        self.damage.diagnose(&mut verdict.finding);
    }
}

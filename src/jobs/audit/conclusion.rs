//! What an audit does once its scan has ended.

use foldhash::HashSet;
use itertools::Itertools;

use super::Audit;
use crate::core::error::{Error, Result};
use crate::engine::Engine;
use crate::fixity::audit::AuditNotes;
use crate::fixity::collection::Observations;
use crate::fixity::columns::ColumnResolver;
use crate::fixity::damage::{Damage, DamageSearch};
use crate::fixity::line_endings;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::PriorState;
use crate::fixity::placement::{self, RootFit};
use crate::fixity::rolling::AuditSchedule;
use crate::fixity::scope::TreeScope;
use crate::fixity::tracking::Tracking;
use crate::fixity::verdict::{Note, Status, Summary, Verdict, Verdicts, VerifiedDates};
use crate::jobs::event::{Event, Listener, Standing};
use crate::jobs::findings::{self, remark};
use crate::jobs::intake;
use crate::jobs::repair::{Repair, Repairs};
use crate::tree::Tree;

impl Audit {
    /// Stores what the scan found, repairs what it can, and reports.
    pub(super) fn conclude(
        &self,
        engine: &Engine,
        scope: &TreeScope,
        mut notes: AuditNotes,
        (verdicts, mut resolver): (Verdicts, ColumnResolver),
        replica: Option<&dyn Tree>,
        listener: &mut Listener,
    ) -> Result<Summary> {
        let (list, tree) = (notes.observed.list, &*scope.tree);
        notes.observed.fresh.sort();
        let damage = find_damage(&mut notes.observed, &verdicts, scope);
        if let Err(error) = notes.observed.save_suspects() {
            remark(listener, [error.to_string()])?;
        }
        let unread = notes.schedule.as_ref().map(AuditSchedule::unread_sizes).unwrap_or_default();
        let is_unsure =
            |row| list.entries.content(row).size().is_some_and(|it| unread.contains(&it));
        let diagnose = |verdict: &mut Verdict| damage.diagnose(&mut verdict.finding);
        let mut repairs = Repairs::default();
        if let Some(replica) = replica {
            let candidates =
                verdicts.selected().update(diagnose).filter(|it| match it.finding.status {
                    Status::Missing => !it.row.is_some_and(is_unsure),
                    status => status == Status::Corrupt,
                });
            let (observed, columns) = (&notes.observed, &resolver.columns[..]);
            repairs = Repair { engine, scope, replica, observed, columns }
                .run(&verdicts, candidates, listener)?;
            settle(&mut notes.observed, repairs.rows.iter().copied());
            // Failing to write this only leaves the files in doubt until they are next read.
            _ = notes.observed.save_suspects();
        }
        let refine = |verdict: &mut Verdict| {
            diagnose(verdict);
            verdict.is_selected &= !repairs.drafts.contains(verdict.finding.path);
            let is_copy = verdict.finding.status == Status::Copied;
            if verdict.row.is_some_and(|row| repairs.rows.contains(&row)) && !is_copy {
                (verdict.finding.status, verdict.finding.survives_at) = (Status::Repaired, None);
            }
        };
        notes.date_findings(verdicts.selected().update(refine), is_unsure)?;

        intake::send_log(&scope.selection.log, listener)?;
        remark(listener, findings::passed_over(&verdicts))?;
        let converted = match self.quick {
            true => Default::default(),
            false => line_endings::find(engine, tree, &list.entries, &verdicts, &mut resolver)?,
        };
        let refined = verdicts.selected().update(|verdict| {
            refine(verdict);
            line_endings::annotate(verdict, &converted);
        });
        let mut summary = self.send_findings(list, scope, &verdicts, refined, listener)?;
        remark(listener, self.doubt(list, &resolver, &summary, notes.read))?;
        if let Some(checks) = notes.checks.as_ref().filter(|_| self.quota.is_some()) {
            let rows = verdicts.selected().filter(|it| it.finding.status != Status::Copied);
            let dates = rows.filter_map(|verdict| Some(checks.get(verdict.row?).verified()));
            summary.dates = Some(VerifiedDates::of(dates));
        }
        if summary.total() == 0 || (self.quick && summary.count(Status::Unchecked) > 0) {
            listener(Event::Conclusion(Standing::Read))?;
        }
        summary.is_of_repair = replica.is_some();
        let caveat = self.quick.then_some("no content was verified");
        listener(Event::Summary { counts: &summary, caveat })?;
        match repairs.has_failed {
            true => Err(Error::Refused("some files could not be repaired".into())),
            false => Ok(summary),
        }
    }

    /// Sends the `refined` verdicts, with what differs in the tracked attributes, and counts them.
    fn send_findings<'a>(
        &self,
        list: &LoadedList,
        scope: &TreeScope,
        verdicts: &Verdicts,
        refined: impl Iterator<Item = Verdict<'a>>,
        listener: &mut Listener,
    ) -> Result<Summary> {
        let mut tracking = Tracking::of_tree(list, scope, &list.settings.tracked);
        tracking.folders.retain(|(_, note)| !self.listed_only || *note != Note::FolderNew);
        remark(listener, findings::uncompared(&tracking, verdicts))?;
        let summary = findings::send(tracking.apply(refined, |_, _| None), listener)?;
        let is_of_empty_tree = list.is_manifest
            && list.entries.is_empty()
            && scope.selection.filter.selects_everything();
        if summary.total() == 0 && !is_of_empty_tree {
            return Err(Error::Refused("nothing was audited: no file is selected".into()));
        }
        Ok(summary)
    }

    /// Why the findings may prove less than they seem to.
    fn doubt(
        &self,
        list: &LoadedList,
        resolver: &ColumnResolver,
        summary: &Summary,
        read: usize,
    ) -> Option<String> {
        if !self.quick {
            return findings::doubt(list, resolver, summary).filter(|_| read > 0);
        }
        let has_sizes =
            (0..list.entries.len()).any(|row| list.entries.content(row).size().is_some());
        let compared = if has_sizes { "names and sizes" } else { "names (the list has no sizes)" };
        Some(format!("--quick compared only {compared}: no content was verified"))
    }
}

/// Finds the damage in a tree whose manifest has a state, and adds it to the suspects.
fn find_damage(observed: &mut Observations, verdicts: &Verdicts, scope: &TreeScope) -> Damage {
    if !observed.is_kept() {
        return Damage::default();
    }
    let (tree, accepted) = (&*scope.tree, &HashSet::default());
    let damage = DamageSearch { observed, verdicts, tree, accepted, was_copied: None }.run();
    if !damage.marks.is_empty() && placement::root_fit(observed, verdicts, scope) != RootFit::Wrong
    {
        damage.marks.iter().for_each(|mark| observed.suspects.add(mark));
    }
    settle(observed, damage.restored.iter().copied());
    damage
}

/// Notes that rows' files are sound again. Those of a replica say nothing about the original's.
fn settle(observed: &mut Observations, rows: impl Iterator<Item = usize>) {
    for row in rows.filter(|_| observed.state.prior == PriorState::Same) {
        observed.suspects.settle(observed.list.entries.path(row));
    }
}

//! What an audit does once its scan has ended.

use foldhash::HashSet;
use itertools::Itertools;

use super::Audit;
use super::repairing::{self, Replicas};
use super::resolving::Unresolved;
use crate::core::atomic::behind_links;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{EXCLUDE, QUICK, UNTRACK, hint};
use crate::engine::Engine;
use crate::fixity::audit::AuditNotes;
use crate::fixity::collection::{Discrepancies, Observations};
use crate::fixity::columns::ColumnResolver;
use crate::fixity::damage::{Damage, DamageSearch};
use crate::fixity::line_endings;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::{PriorState, WITH_SIDECARS};
use crate::fixity::placement::{self, RootFit};
use crate::fixity::rolling::AuditSchedule;
use crate::fixity::scope::TreeScope;
use crate::fixity::tracking::Tracking;
use crate::fixity::verdict::{Finding, Note, Status, Summary, Verdict, Verdicts, VerifiedDates};
use crate::jobs::advice;
use crate::jobs::event::{Event, Listener, Standing};
use crate::jobs::findings::{self, remark};
use crate::jobs::intake::Intake;
use crate::jobs::repair::{Repair, Repairs};

impl Audit {
    /// Stores what the scan found, repairs what it can, and reports.
    pub(super) fn conclude(
        &self,
        engine: &Engine,
        scope: &TreeScope,
        mut notes: AuditNotes,
        (verdicts, mut resolver): (Verdicts, ColumnResolver),
        replicas: &Replicas,
        listener: &mut Listener,
    ) -> Result<Summary> {
        let (list, tree) = (notes.observed.list, &*scope.tree);
        notes.observed.fresh.sort();
        let damage = find_damage(&mut notes.observed, &verdicts, scope);
        let Discrepancies { conflicts, intact } = notes.observed.discrepancies(&verdicts, tree);
        remark(listener, advice::lost_lines(notes.observed.collection, intact))?;
        if !conflicts.is_empty() {
            listener(Event::fault(&advice::out_of_step(notes.observed.collection, &conflicts)))?;
        } else if self.has_sidecars(list) {
            repairing::hold_unrestored(&mut notes, scope, &verdicts);
        }
        if let Err(error) = notes.observed.save_suspects() {
            remark(listener, [error.to_string()])?;
        }
        let unread = notes.schedule.as_ref().map(AuditSchedule::unread_sizes).unwrap_or_default();
        let is_unsure =
            |row| list.entries.content(row).size().is_some_and(|it| unread.contains(&it));
        let mut left = Unresolved::default();
        left.conditions
            .extend(replicas.absent.iter().map(|it| format!("{} is mounted", names::shown(it))));
        let mut repairs = Repairs::default();
        if !self.replicas.is_empty() && conflicts.is_empty() {
            let mut wanted = repairing::wanted(&notes, scope, &verdicts, is_unsure);
            let has_missing = wanted.iter().any(|it| it.stamp.is_none());
            let absent = has_missing.then(|| repairing::absent_folders(&notes, scope, &verdicts));
            for folder in absent.into_iter().flatten() {
                let name = self.shown_folder(&folder);
                let doubt = "is it the right folder, and is it mounted?";
                remark(
                    listener,
                    [format!(
                        "{name} lacks its recorded files, so none is restored there; {doubt}"
                    )],
                )?;
                left.waiting.extend(list.entries.beneath(&folder));
                left.conditions.push(format!("{name} is mounted"));
            }
            wanted.retain(|it| !left.waiting.contains(&it.row));
            if !wanted.is_empty() {
                let (observed, columns) = (&notes.observed, &resolver.columns[..]);
                let repair = Repair { engine, scope, replicas: &replicas.open, observed, columns };
                repairs = repair.run(&verdicts, &wanted, listener)?;
                let mut missing =
                    wanted.iter().filter(|it| it.stamp.is_none() && repairs.rows.contains(&it.row));
                notes.date(|checks| {
                    missing.try_for_each(|it| checks.record(it.row, Status::Missing))
                })?;
                self.note_repairs(&mut notes.observed, &mut repairs, listener)?;
            }
            repairs.removed.extend(repairing::set_aside(&notes, scope, &verdicts, listener)?);
            let unsourced =
                if replicas.absent.is_empty() { &mut left.lacking } else { &mut left.waiting };
            unsourced.extend(&repairs.lacking);
            left.waiting.extend(&repairs.failed);
            left.conditions
                .extend((!repairs.failed.is_empty()).then(|| "the files can be written".into()));
        }
        // A file that was put back where it had been moved from leaves a copy behind.
        let is_moved_back = |it: &Verdict| {
            it.finding.status == Status::Moved
                && it.row.is_some_and(|row| repairs.rows.contains(&row))
        };
        let moved_back =
            verdicts.deviations().take_while(|_| !repairs.rows.is_empty()).filter(is_moved_back);
        let moved_back =
            Vec::from_iter(moved_back.sorted_by_key(|verdict| verdict.row).filter_map(|verdict| {
                Some(Verdict {
                    finding: Finding::new(Status::Repaired, verdict.finding.from?),
                    ..verdict
                })
            }));
        let refined = || {
            let all = verdicts.selected().filter(|it| !repairs.removed.contains(it.finding.path));
            let all = all.update(|Verdict { finding, row, .. }| {
                damage.diagnose(finding);
                match finding.status {
                    _ if !row.is_some_and(|row| repairs.rows.contains(&row)) => {}
                    Status::Moved | Status::Copied => finding.status = Status::Copied,
                    _ => *finding = Finding::new(Status::Repaired, finding.path),
                }
            });
            all.merge_by(moved_back.iter().copied(), |a, b| {
                names::order(a.finding.path, b.finding.path).is_le()
            })
        };
        notes.date_findings(refined(), is_unsure)?;

        Intake::new(&scope.selection.log, listener).finish_scan(verdicts.passed_over, None)?;
        let converted = match self.quick {
            true => Default::default(),
            false => line_endings::find(engine, tree, &list.entries, &verdicts, &mut resolver)?,
        };
        let algorithms = findings::of_columns(&resolver.columns);
        let refined = refined().update(|verdict| {
            line_endings::annotate(verdict, &converted);
            let found = |path: &[u8]| findings::as_read(&notes.observed, path);
            findings::add_digests(verdict, &list.entries, algorithms.as_ref(), found);
        });
        left.suspect = notes.observed.suspects.places();
        damage.content.keys().for_each(|path| _ = left.suspect.entry(path).or_insert(path));
        let mut has_side_file = false;
        let mut note = |verdict: &Verdict| match self.is_unsigned_side_file(&verdict.finding) {
            true => has_side_file = true,
            false => left.add(verdict, &notes, scope, &self.allowed),
        };
        let mut summary =
            self.send_findings(list, scope, &verdicts, refined, &mut note, listener)?;
        if has_side_file {
            let advice = format!("delete them, {EXCLUDE} them, or keep it outside the tree");
            let name = list.name();
            remark(listener, [format!("no signature covers the side files of {name}; {advice}")])?;
        }
        remark(listener, self.doubt(list, &resolver, &summary, notes.read))?;
        if let Some(checks) = notes.checks.as_ref().filter(|_| self.quota.is_some()) {
            let rows = verdicts.selected().filter(|it| it.finding.status != Status::Copied);
            let dates = rows.filter_map(|verdict| Some(checks.get(verdict.row?).verified()));
            summary.dates = Some(VerifiedDates::of(dates));
        }
        if summary.total() == 0 || (self.quick && summary.count(Status::Unchecked) > 0) {
            listener(Event::Conclusion(Standing::Read))?;
        }
        if left.unread_damage > 0 {
            let files = findings::counted(left.unread_damage, "file");
            listener(Event::fault(&format!(
                "an earlier run holds {files} as suspect that this one has not read"
            )))?;
        }
        summary.is_of_repair = !self.replicas.is_empty();
        let caveat = self.quick.then_some("no content was verified");
        listener(Event::Summary { counts: &summary, caveat })?;
        if !conflicts.is_empty() {
            advice::advise_rebuild(listener, &self.command, notes.observed.collection, &self.root)?;
        } else if !is_other_tree(&summary, &notes.observed, &verdicts, scope)
            || !left.conditions.is_empty()
        {
            self.advise(left, &notes, listener)?;
        }
        Ok(summary)
    }

    fn is_unsigned_side_file(&self, finding: &Finding) -> bool {
        if self.pubkey.is_none() || finding.status != Status::New {
            return false;
        }
        let list = behind_links(&self.list);
        let own = names::bytes(list.file_name().unwrap_or_default());
        let suffix = names::file_name(finding.path).strip_prefix(own);
        WITH_SIDECARS[1..].iter().any(|it| Some(it.as_bytes()) == suffix)
    }

    /// Settles the files that were repaired, and holds those that were written wrong.
    fn note_repairs(
        &self,
        observed: &mut Observations,
        repairs: &mut Repairs,
        listener: &mut Listener,
    ) -> Result<()> {
        if !self.has_sidecars(observed.list) {
            return Ok(());
        }
        settle(observed, repairs.rows.iter().copied());
        for (row, content) in repairs.miswritten.drain(..) {
            repairing::hold(observed, row, content);
        }
        remark(listener, observed.save_suspects().err().map(|error| error.to_string()))
    }

    /// Sends the `refined` verdicts, with what differs in the tracked attributes, and counts them.
    fn send_findings<'a>(
        &self,
        list: &LoadedList,
        scope: &TreeScope,
        verdicts: &Verdicts,
        refined: impl Iterator<Item = Verdict<'a>>,
        note: &mut dyn FnMut(&Verdict),
        listener: &mut Listener,
    ) -> Result<Summary> {
        let tracked = &list.settings.tracked - &self.untracked;
        let mut tracking = Tracking::of_tree(list, scope, &tracked);
        tracking.folders.retain(|(_, note)| !self.listed_only || *note != Note::FolderNew);
        if let Some(text) = findings::uncompared(&tracking, verdicts, &tracked) {
            let what = tracked.iter().join(",");
            let advice = hint(format!("; `audit {UNTRACK} {what}` leaves them out"));
            listener(Event::incomplete(&format!("{text}{advice}")))?;
        }
        let summary = findings::send(tracking.apply(refined, |_, _| None).inspect(note), listener)?;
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
        Some(format!("{QUICK} compared only {compared}: no content was verified"))
    }
}

/// Whether the root seems not to be the list's tree, so that neither restoring nor recording is right.
fn is_other_tree(
    summary: &Summary,
    observed: &Observations,
    verdicts: &Verdicts,
    scope: &TreeScope,
) -> bool {
    observed.is_kept()
        && !summary.is_verified()
        && placement::root_fit(observed, verdicts, scope) == RootFit::Wrong
}

/// Finds the damage in a tree whose manifest has a state, and adds it to the suspects.
fn find_damage(observed: &mut Observations, verdicts: &Verdicts, scope: &TreeScope) -> Damage {
    if !observed.is_kept() {
        return Damage::default();
    }
    let (tree, accepted) = (&*scope.tree, &HashSet::default());
    let damage = DamageSearch { observed, verdicts, tree, accepted, clues: None }.run();
    if !damage.marks.is_empty() && placement::root_fit(observed, verdicts, scope) != RootFit::Wrong
    {
        damage.marks.iter().for_each(|mark| observed.mark(mark));
    }
    settle(observed, damage.restored.iter().copied());
    damage
}

/// Notes that rows' files are sound again. Those of a replica say nothing about the original's.
fn settle(observed: &mut Observations, rows: impl Iterator<Item = usize>) {
    for row in rows.filter(|_| observed.state.prior != PriorState::Other) {
        observed.suspects.settle(observed.list.entries.path(row));
    }
}

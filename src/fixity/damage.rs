//! The one rule for which content may be damage, and which records it may be damage of.
//!
//! `docs/audit.md` gives it in words.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::evidence::DamageEvidence;
use super::manifest::{Fingerprint, LogEntry, LogEvent, Observation};
use super::paths::PathTest;
use super::scope::{Coverage, TreeScope};
use super::verdict::{
    Baseline, Change, Content, Finding, PackedDigests, Stamp, Status, Trust, Verdict, Verdicts,
};
use crate::core::names::file_name;
use crate::tree::{Entry, Filter, Selection, Tree};

/// What a file keeps when it is moved and damaged.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Likeness<'a> {
    Modified(u64),
    /// For a record whose time may have been lost, as in a copy.
    SizeAndName(u64, &'a [u8]),
}

#[derive(Default)]
pub struct Damage {
    /// The paths whose content must not become a record, each [`Change::Suspect`] or worse.
    pub content: HashMap<Vec<u8>, Change>,
    /// The rows whose files may have been moved and damaged, so that their records must stay.
    pub origins: HashSet<usize>,
    /// The rows that were unsettled, and whose files are sound again.
    pub restored: Vec<usize>,
    /// What `MANIFEST.suspects` is to remember.
    pub marks: Vec<LogEntry>,
}

/// What [`Damage`] is worked out from.
pub struct DamageSearch<'a> {
    pub evidence: &'a DamageEvidence<'a>,
    pub verdicts: &'a Verdicts<'a>,
    pub tree: &'a dyn Tree,
    /// The paths of `--accept-file`.
    pub accepted: &'a HashSet<Vec<u8>>,
    /// Whether the times near a path may come from copying. An audit has `None`: it finds damage,
    /// but need not ask what else lacks the signs of an edit.
    pub was_copied: Option<PathTest<'a>>,
}

/// How bad some content is, and the row that it may be damage of.
type Blame = (Change, Option<usize>);

/// What the suspects have against some content, wherever it lies.
#[derive(Default)]
struct Charge {
    /// It must not become a record.
    holds: bool,
    /// The rows that it may be damage of, and whose files are gone.
    lost: Vec<usize>,
}

/// The rows whose files are not where they were.
#[derive(Default)]
struct Absentees<'a> {
    by_likeness: HashMap<Likeness<'a>, LikeRows<'a>>,
    rows: HashSet<usize>,
    /// Those whose paths now hold other content.
    changed: HashSet<usize>,
    /// Those whose times were lost with a damaged state, so that any file may be theirs.
    untraceable: Vec<usize>,
}

/// Rows that have one likeness. A million files may share a time, so they are never searched.
#[derive(Default)]
struct LikeRows<'a> {
    all: Vec<usize>,
    by_name: HashMap<&'a [u8], usize>,
    by_size: HashMap<u64, usize>,
    contents: HashSet<Content<'a>>,
}

impl<'a> DamageSearch<'a> {
    pub fn run(&self) -> Damage {
        let mut damage = Damage::default();
        let absent = self.absentees(&mut damage);
        let (mut met, mut charges) = (HashSet::default(), HashMap::default());
        for verdict in self.verdicts.deviations() {
            let Verdict { finding, row, .. } = verdict;
            if matches!(finding.status, Status::Ok | Status::Unchecked) {
                continue;
            }
            let Some((now, digests)) = self.evidence.found(finding.path) else { continue };
            let own = row.filter(|_| finding.status == Status::Changed);
            let is_accepted = self.accepted.contains(finding.path);
            let mut blame = self.recognise(&verdict, &absent, &mut charges);
            blame.extend(
                own.and_then(|row| self.judge_in_place(finding.path, row, now)).map(|it| (it, own)),
            );
            for likeness in likenesses(finding.path, now).into_iter().filter(|_| !is_accepted) {
                let Some(rows) = absent.by_likeness.get(&likeness) else { continue };
                if let Some(row) = self.origin_among(rows, &verdict, now, digests) {
                    blame.push((Change::Suspect, Some(row)));
                    met.insert((
                        likeness,
                        Some(now.size).filter(|it| rows.by_size.contains_key(it)),
                    ));
                }
            }
            let mut mark = |change, origin: &[u8]| {
                damage
                    .marks
                    .extend(self.mark(finding.path, change, origin).filter(|_| !is_accepted));
            };
            for (change, row) in blame.iter().filter_map(|&(change, row)| Some((change, row?))) {
                mark(change, self.evidence.list.entries.path(row));
                damage.origins.insert(row);
            }
            if contradiction(self.evidence, finding.path).is_some() {
                mark(Change::Suspect, finding.path);
                blame.push((Change::Suspect, None));
            }
            if absent.untraceable.iter().any(|&row| own != Some(row)) {
                blame.push((Change::Suspect, None));
            }
            // A moved file's content is a record already. Only the other record is at risk.
            if let Some((worst, _)) =
                blame.into_iter().max().filter(|_| finding.status != Status::Moved)
            {
                damage.content.insert(finding.path.into(), worst);
            }
        }
        // A suspect may be any of the files that it is like. But one that has only been changed
        // where it stands is let off, if the suspect has the size of another.
        for likeness in met.iter().map(|(likeness, _)| *likeness).unique() {
            let is_met = |size| met.contains(&(likeness, size));
            damage.origins.extend(absent.by_likeness[&likeness].all.iter().filter(|&&row| {
                !absent.changed.contains(&row)
                    || is_met(None)
                    || is_met(self.evidence.list.entries.content(row).size())
            }));
        }
        damage.origins.extend(absent.untraceable);
        damage
    }

    /// The entry that holds a file's bytes to be damage of the record at `origin`.
    fn mark(&self, path: &[u8], change: Change, origin: &[u8]) -> Option<LogEntry> {
        let event = if change == Change::Corrupt { LogEvent::Corrupt } else { LogEvent::Suspect };
        let content = self.evidence.fingerprint(path)?;
        Some(LogEntry { event, content, path: path.into(), other: Some(origin.into()) })
    }

    /// Judges a changed file by its own record. `None` for an edit.
    fn judge_in_place(&self, path: &[u8], row: usize, now: Stamp) -> Option<Change> {
        let DamageEvidence { list, baselines, .. } = self.evidence;
        let Content::File { size, .. } = list.entries.content(row) else { return None };
        let was_copied = || self.was_copied.is_some_and(|test| test(path));
        let keeps_time = baselines.time(row) == Some(now.modified);
        match Change::judge(size, baselines.get(row), now, was_copied) {
            Change::Corrupt => Some(Change::Corrupt),
            _ if self.evidence.is_unsettled(row) => Some(Change::Suspect),
            Change::Suspect if self.was_copied.is_some() || keeps_time => Some(Change::Suspect),
            _ => None,
        }
    }

    /// Judges a file by what was found against its bytes before. `charges` keeps what holds for
    /// every file with those bytes.
    fn recognise(
        &self,
        verdict: &Verdict,
        absent: &Absentees,
        charges: &mut HashMap<&'a Fingerprint, Charge>,
    ) -> Vec<Blame> {
        let (evidence, Finding { path, status, .. }) = (self.evidence, verdict.finding);
        let Some(content) = evidence.recognised(path).filter(|_| status != Status::Moved) else {
            return Vec::new();
        };
        let is_common = content.size == Some(0) || !verdict.is_unknown_content;
        let charge =
            charges.entry(content).or_insert_with(|| self.charge(content, is_common, absent));
        let own = verdict.row.filter(|_| status == Status::Changed);
        let of_own = own.and_then(|row| {
            let event = evidence.suspects.verdict_on(content, evidence.list.entries.path(row))?;
            let is_corrupt = event == LogEvent::Corrupt && evidence.is_unsettled(row);
            Some(if is_corrupt { Change::Corrupt } else { Change::Suspect })
        });
        let change = of_own.or(charge.holds.then_some(Change::Suspect));
        let mut blame = Vec::from_iter(change.map(|change| (change, own)));
        if !self.accepted.contains(path) {
            // Once is enough to keep their records.
            blame.extend(charge.lost.drain(..).map(|row| (Change::Suspect, Some(row))));
        }
        blame
    }

    /// No bytes at all, or those of a sound record, are common, and innocent in themselves. They are
    /// held only while they may stand in for a damaged file that is gone.
    fn charge(&self, content: &Fingerprint, is_common: bool, absent: &Absentees) -> Charge {
        let mut charge = Charge::default();
        let origins = self.evidence.suspects.against(content).filter_map(|it| it.other.as_ref());
        for origin in origins.filter(|origin| !self.gives_up(origin)) {
            let lost =
                self.evidence.list.entries.find(origin).filter(|it| absent.rows.contains(it));
            if !is_common || lost.is_some_and(|row| self.evidence.is_unsettled(row)) {
                charge.holds = true;
                charge.lost.extend(lost);
            }
        }
        charge
    }

    /// Whether `--accept-file` names a missing file. That vouches for whatever became of it.
    fn gives_up(&self, path: &[u8]) -> bool {
        self.accepted.contains(path) && self.tree.find(path, false).is_none()
    }

    fn keeps_time(&self, verdict: &Verdict, now: Stamp) -> bool {
        let then = verdict.row.and_then(|row| self.evidence.baselines.time(row));
        then == Some(now.modified)
    }

    /// A file that has the time of its own record needs no other explanation.
    fn is_explained(&self, verdict: &Verdict, now: Stamp) -> bool {
        let keeps_name = |row| {
            file_name(self.evidence.list.entries.path(row)) == file_name(verdict.finding.path)
        };
        match (verdict.finding.status, verdict.row) {
            (Status::Moved, Some(row)) => self.keeps_time(verdict, now) || keeps_name(row),
            (Status::Changed, _) => self.keeps_time(verdict, now),
            _ => false,
        }
    }

    /// The row that a file may be a damaged form of, among those that it resembles.
    fn origin_among(
        &self,
        rows: &LikeRows,
        verdict: &Verdict,
        now: Stamp,
        digests: PackedDigests,
    ) -> Option<usize> {
        let (list, keeps_time) = (self.evidence.list, self.keeps_time(verdict, now));
        let name = file_name(verdict.finding.path);
        let mut buffer = Vec::new();
        let digests = digests.arrange(list.columns.iter().map(|it| it.likeliest()), &mut buffer);
        // A record's own content shows a sound move, such as one into `--only`.
        if self.is_explained(verdict, now)
            || rows.contents.contains(&Content::File { size: Some(now.size), digests })
        {
            return None;
        }
        // So does a copy that has its original's time, unless it stands in for a like file.
        let any = rows.all.iter().take(if keeps_time { 0 } else { 2 });
        let closest = rows.by_name.get(name).into_iter().chain(rows.by_size.get(&now.size));
        closest.chain(any).copied().find(|&row| Some(row) != verdict.row)
    }

    /// Whether a file's time is still at its path, or has gone with it to where it was moved.
    fn is_accounted_for(&self, path: &[u8], time: Option<u64>, is_selected: bool) -> bool {
        match self.evidence.found(path) {
            Some((now, _)) => Some(now.modified) == time,
            None if is_selected => false,
            None => {
                self.tree.find(path, true).and_then(|entry| entry.stat).is_some_and(|stat| {
                    time.is_none_or(|time| time == Stamp::from(&*stat).modified)
                })
            }
        }
    }

    fn absentees(&self, damage: &mut Damage) -> Absentees<'a> {
        let DamageEvidence { list, baselines, .. } = self.evidence;
        let found = self.verdicts.deviations().filter_map(|verdict| {
            let (path, now) = (verdict.finding.path, self.evidence.found(verdict.finding.path)?.0);
            // A renamed folder may hold a million of these.
            let is_plain_move =
                verdict.finding.status == Status::Moved && self.is_explained(&verdict, now);
            (!is_plain_move).then(|| likenesses(path, now))
        });
        let sought: HashSet<_> = found.flatten().take_while(|_| !list.entries.is_empty()).collect();
        let mut absent = Absentees::default();
        for Verdict { finding, row, is_selected, .. } in self.verdicts.iter() {
            let Some(row) = row.filter(|_| finding.status != Status::Copied) else { continue };
            let (path, then) = (list.entries.path(row), baselines.get(row));
            let is_unsettled = self.evidence.is_unsettled(row);
            let is_sound = match finding.status {
                Status::Unchecked => is_unsettled && self.evidence.found(path).is_some(),
                status => status.is_match(),
            };
            if is_unsettled && is_sound {
                damage.restored.push(row);
            }
            let Some(size) = list.entries.content(row).size() else { continue };
            let is_there =
                matches!(finding.status, Status::Ok | Status::Unchecked | Status::Unreadable);
            if (is_selected && is_there) || sought.is_empty() || self.gives_up(path) {
                continue;
            }
            let time = then.and_then(|then| then.stamp.time());
            let is_trusted = then.is_some_and(Baseline::is_trusted);
            let by_name = !matches!(finding.status, Status::Moved | Status::Changed)
                && self.was_copied.is_some_and(|test| !is_trusted || test(path));
            let keys = [
                time.map(Likeness::Modified),
                by_name.then(|| Likeness::SizeAndName(size, file_name(path))),
            ];
            let keys = keys.into_iter().flatten().filter(|key| sought.contains(key));
            let is_untraceable = then.is_some_and(|then| then.trust == Trust::Lost)
                && finding.status != Status::Moved
                && self.was_copied.is_some()
                && !self.accepted.contains(path);
            let is_wanted = is_unsettled || is_untraceable || finding.status == Status::Missing;
            if (!is_wanted && keys.clone().next().is_none())
                || self.is_accounted_for(finding.path, time, is_selected)
            {
                continue;
            }
            absent.rows.extend((finding.status != Status::Moved).then_some(row));
            absent.changed.extend((finding.status == Status::Changed).then_some(row));
            absent.untraceable.extend(is_untraceable.then_some(row));
            for key in keys {
                let rows = absent.by_likeness.entry(key).or_default();
                rows.all.push(row);
                rows.by_name.entry(file_name(path)).or_insert(row);
                rows.by_size.entry(size).or_insert(row);
                rows.contents.insert(list.entries.content(row));
            }
        }
        absent
    }
}

fn likenesses(path: &[u8], now: Stamp) -> [Likeness<'_>; 2] {
    [Likeness::Modified(now.modified), Likeness::SizeAndName(now.size, file_name(path))]
}

/// The changed and missing rows whose times are on files outside `--only` that have no record of
/// that time. Such a file has not been read, and may be theirs: moved, and perhaps damaged.
pub fn gone_out_of_sight(
    evidence: &DamageEvidence,
    verdicts: &Verdicts,
    scope: &TreeScope,
) -> Vec<usize> {
    let time = |row| evidence.baselines.time(row);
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
        let then = || evidence.list.entries.find(path).and_then(|row| evidence.baselines.get(row));
        let is_stray = || then().is_none_or(|then| then.stamp.modified != now);
        if gone.contains_key(&now) && scope.coverage(path) == Coverage::Outside && is_stray() {
            rows.extend(gone.remove(&now).into_iter().flatten());
        }
    }
    rows
}

/// An observation that the manifest lacks, as after a checkout of an older one, and that shows the
/// file at its path to be damaged: it has the file's time, or is marked rotten, and other digests.
pub fn contradiction<'a>(evidence: &'a DamageEvidence, path: &[u8]) -> Option<Observation<'a>> {
    let mut history = evidence.unrecorded.history(path).peekable();
    history.peek()?;
    let (now, digests) = evidence.found(path)?;
    // The oldest counts, since a later one may be of the damage itself.
    let mut then = history.find(|Observation { baseline: then, .. }| {
        then.trust == Trust::Rotten
            || (then.stamp.time() == Some(now.modified) && then.trust != Trust::Racy)
    })?;
    then.baseline.trust = Trust::Rotten;
    (then.digests.agrees_with(digests) == Some(false)).then_some(then)
}

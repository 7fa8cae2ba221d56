//! Gathers the facts about each file that is not as recorded, and applies the rules to them.

use foldhash::{HashMap, HashSet};

use super::lost::{Likeness, LostRecords};
use super::rules::{Change, Facts, judge, shows_edit};
use crate::core::names::file_name;
use crate::fixity::collection::Observations;
use crate::fixity::manifest::{Fingerprint, LogEntry, LogEvent, Observation};
use crate::fixity::paths::PathTest;
use crate::fixity::verdict::{
    Content, Finding, PackedDigests, Stamp, Status, Trust, Verdict, Verdicts,
};
use crate::tree::Tree;

#[derive(Default)]
pub struct Damage {
    /// The paths whose content must not become a record, each suspect or corrupt.
    pub content: HashMap<Vec<u8>, Change>,
    /// The rows whose files may have been damaged, so that their records must stay.
    pub origins: HashSet<usize>,
    /// The rows that were unsettled, and whose files are sound again.
    pub restored: Vec<usize>,
    /// What `MANIFEST.suspects` is to remember.
    pub marks: Vec<LogEntry>,
}

impl Damage {
    /// Calls a changed file `corrupt` if it is.
    pub fn diagnose(&self, finding: &mut Finding) {
        if finding.status == Status::Changed
            && self.content.get(finding.path) == Some(&Change::Corrupt)
        {
            finding.status = Status::Corrupt;
        }
    }
}

pub struct DamageSearch<'a> {
    pub observed: &'a Observations<'a>,
    pub verdicts: &'a Verdicts<'a>,
    pub tree: &'a dyn Tree,
    /// The paths of `--accept-file`.
    pub accepted: &'a HashSet<Vec<u8>>,
    /// An audit has `None`: it finds damage, but need not ask what else lacks the proof of an edit.
    pub clues: Option<EditClues<'a>>,
}

/// What an update knows of a changed file besides its own stamp.
#[derive(Clone, Copy)]
pub struct EditClues<'a> {
    /// Whether the times near a path may come from copying.
    pub was_copied: PathTest<'a>,
    /// When an audit last matched a row's file, in nanoseconds since 1970.
    pub verified: &'a dyn Fn(usize) -> Option<i64>,
}

/// What the suspects say of some bytes, wherever they lie.
#[derive(Default)]
struct SuspectMatch {
    is_suspect: bool,
    /// The rows that they may be damage of, and whose files are gone.
    lost_rows: Vec<usize>,
}

impl<'a> DamageSearch<'a> {
    pub fn run(&self) -> Damage {
        let (observed, entries) = (self.observed, &self.observed.list.entries);
        let mut damage = Damage { restored: self.restored(), ..Damage::default() };
        let mut lost = self.lost_records();
        let mut matches = HashMap::<&Fingerprint, SuspectMatch>::default();
        for verdict in self.verdicts.deviations() {
            let Finding { path, status, .. } = verdict.finding;
            let is_as_recorded = matches!(status, Status::Ok | Status::Unchecked);
            let Some((now, digests)) = observed.found(path).filter(|_| !is_as_recorded) else {
                continue;
            };
            let own = verdict.row.filter(|_| status == Status::Changed);
            let mut facts = own.map(|row| self.facts_in_place(row, now)).unwrap_or_default();
            // The other records that it may be damage of.
            let mut others = Vec::new();
            let is_accepted = self.accepted.contains(path);
            if let Some(content) = observed.recognised(path).filter(|_| status != Status::Moved) {
                let is_common = content.size == Some(0) || !verdict.is_unknown_content;
                let known = matches
                    .entry(content)
                    .or_insert_with(|| self.look_up(content, is_common, &lost));
                let mark =
                    own.and_then(|row| observed.suspects.mark_on(content, entries.path(row)));
                facts.was_found_corrupt = mark == Some(LogEvent::Corrupt) && facts.is_unsettled;
                facts.has_suspect_bytes = mark.is_some() || known.is_suspect;
                if !is_accepted {
                    // Once is enough to keep their records.
                    others.append(&mut known.lost_rows);
                }
            }
            if !is_accepted && !self.is_explained(&verdict, now) {
                others.extend(self.resembled(&mut lost, &verdict, now, digests));
            }
            let in_place = own.map(|row| (row, judge(facts))).filter(|it| it.1 != Change::Edit);
            let blamed =
                in_place.into_iter().chain(others.iter().map(|&row| (row, Change::Suspect)));
            damage.origins.extend(blamed.clone().map(|(row, _)| row));
            let is_contradicted = contradiction(observed, path).is_some();
            let origins = blamed.map(|(row, change)| (entries.path(row), change));
            for (origin, change) in
                origins.chain(is_contradicted.then_some((path, Change::Suspect)))
            {
                let event =
                    if change == Change::Corrupt { LogEvent::Corrupt } else { LogEvent::Suspect };
                let content = observed.fingerprint(path).filter(|_| !is_accepted);
                damage.marks.extend(content.map(|it| LogEntry::mark(event, it, path, origin)));
            }
            facts.may_be_another = !others.is_empty()
                || is_contradicted
                || lost.untraceable.iter().any(|&row| own != Some(row));
            // A moved file's content is a record already. Only the other record is at risk.
            if judge(facts) != Change::Edit && status != Status::Moved {
                damage.content.insert(path.into(), judge(facts));
            }
        }
        damage.origins.extend(lost.at_risk(entries));
        damage
    }

    /// What a changed file's own record shows.
    fn facts_in_place(&self, row: usize, now: Stamp) -> Facts {
        if let Content::Link(_) = self.observed.list.entries.content(row) {
            return Facts::default();
        }
        Facts {
            is_unsettled: self.observed.is_unsettled(row),
            lacks_proof: self.lacks_proof(row, now),
            ..Facts::of_times(self.observed.baselines.get(row), now)
        }
    }

    /// Whether nothing shows a file to be an edit of a row's. A list without sizes shows nothing.
    fn lacks_proof(&self, row: usize, now: Stamp) -> bool {
        let Some(EditClues { was_copied, verified }) = self.clues else { return false };
        let was_copied = || was_copied(self.observed.list.entries.path(row));
        let then = self.observed.baselines.get_or_unknown(row);
        !then.is_some_and(|then| shows_edit(then, verified(row), now, was_copied))
    }

    /// Empty content and that of a sound record are common. They are suspect only while they may
    /// stand in for a damaged file that is gone.
    fn look_up(&self, content: &Fingerprint, is_common: bool, lost: &LostRecords) -> SuspectMatch {
        let mut found = SuspectMatch::default();
        let origins = self.observed.suspects.marks(content).filter_map(|it| it.other.as_ref());
        for origin in origins.filter(|origin| !self.gives_up(origin)) {
            let row = self.observed.list.entries.find(origin).filter(|it| lost.rows.contains(it));
            if !is_common || row.is_some_and(|row| self.observed.is_unsettled(row)) {
                found.is_suspect = true;
                found.lost_rows.extend(row);
            }
        }
        found
    }

    /// Whether `--accept-file` names a missing file. That covers whatever became of it.
    fn gives_up(&self, path: &[u8]) -> bool {
        self.accepted.contains(path) && self.tree.find(path, false).is_none()
    }

    fn keeps_mtime(&self, verdict: &Verdict, now: Stamp) -> bool {
        verdict.row.and_then(|row| self.observed.baselines.time(row)) == Some(now.modified)
    }

    /// A file with its own record's mtime, or one moved under its own name, is no other file.
    fn is_explained(&self, verdict: &Verdict, now: Stamp) -> bool {
        let Finding { status, path, from, .. } = verdict.finding;
        let keeps_name = status == Status::Moved && from.map(file_name) == Some(file_name(path));
        keeps_name
            || (matches!(status, Status::Moved | Status::Changed) && self.keeps_mtime(verdict, now))
    }

    /// For each likeness of a file, the closest lost record that shares it.
    fn resembled(
        &self,
        lost: &mut LostRecords<'a>,
        verdict: &Verdict<'a>,
        now: Stamp,
        digests: PackedDigests,
    ) -> Vec<usize> {
        let (path, columns, size) = (verdict.finding.path, &self.observed.list.columns, now.size);
        let mut found = Vec::new();
        for likeness in Likeness::of(path, now) {
            let Some(rows) = lost.by_likeness.get(&likeness) else { continue };
            let digests = digests.arrange(columns.iter().map(|it| it.likeliest()));
            // A record's own content shows a sound move, such as one into `--only`.
            if rows.contents.contains(&Content::file(now.size, &digests)) {
                continue;
            }
            // A copy with its original's mtime is not suspect, unless a lost record has its name or
            // size. Two rows are enough to find one that is not the file's own.
            let any = rows.all.iter().take(if self.keeps_mtime(verdict, now) { 0 } else { 2 });
            let same_size = rows.by_size.get(&size);
            let mut closest =
                rows.by_name.get(file_name(path)).into_iter().chain(same_size).chain(any);
            // An edit after a rename keeps the inode. A copy's new mtime proves nothing.
            let is_edit = |row| {
                matches!(likeness, Likeness::SizeAndName(..))
                    && self
                        .observed
                        .baselines
                        .get(row)
                        .is_some_and(|it| it.stamp.inode == now.inode)
                    && !self.lacks_proof(row, now)
            };
            if let Some(&row) = closest.find(|&&row| Some(row) != verdict.row && !is_edit(row)) {
                found.push(row);
                lost.matched.insert((likeness, same_size.map(|_| now.size)));
            }
        }
        found
    }

    /// Whether a file's mtime is still at its path, or has gone with it to where it was moved.
    fn is_accounted_for(&self, path: &[u8], time: Option<u64>, is_selected: bool) -> bool {
        match self.observed.found(path) {
            Some((now, _)) => Some(now.modified) == time,
            None if is_selected => false,
            None => {
                self.tree.find(path, true).and_then(|entry| entry.stat).is_some_and(|stat| {
                    time.is_none_or(|time| time == Stamp::from(&*stat).modified)
                })
            }
        }
    }

    fn restored(&self) -> Vec<usize> {
        let is_sound = |Verdict { finding, .. }: &Verdict| match finding.status {
            Status::Unchecked => self.observed.found(finding.path).is_some(),
            status => status.is_match() && status != Status::Copied,
        };
        let all = self.verdicts.iter().take_while(|_| self.observed.suspects.has_unsettled());
        let unsettled = all.filter(|it| it.row.is_some_and(|row| self.observed.is_unsettled(row)));
        unsettled.filter(is_sound).filter_map(|verdict| verdict.row).collect()
    }

    /// Only the likenesses that some file has are indexed.
    fn lost_records(&self) -> LostRecords<'a> {
        let Observations { list, baselines, .. } = self.observed;
        let found = self.verdicts.deviations().filter_map(|verdict| {
            let (path, now) = (verdict.finding.path, self.observed.found(verdict.finding.path)?.0);
            // A renamed folder may hold a million of these.
            let is_plain_move =
                verdict.finding.status == Status::Moved && self.is_explained(&verdict, now);
            (!is_plain_move).then(|| Likeness::of(path, now))
        });
        let sought: HashSet<_> = found.flatten().take_while(|_| !list.entries.is_empty()).collect();
        let mut lost = LostRecords::default();
        for Verdict { finding, row, is_selected, .. } in
            self.verdicts.iter().take_while(|_| !sought.is_empty())
        {
            let Some(row) = row.filter(|_| finding.status != Status::Copied) else { continue };
            let (path, then) = (list.entries.path(row), baselines.get(row));
            let Some(size) = list.entries.content(row).size() else { continue };
            let is_there =
                matches!(finding.status, Status::Ok | Status::Unchecked | Status::Unreadable);
            if (is_selected && is_there) || self.gives_up(path) {
                continue;
            }
            let time = baselines.time(row);
            let by_name =
                !matches!(finding.status, Status::Moved | Status::Changed) && self.clues.is_some();
            let keys = [
                time.map(Likeness::Modified),
                by_name.then(|| Likeness::SizeAndName(size, file_name(path))),
            ];
            let keys = keys.into_iter().flatten().filter(|key| sought.contains(key));
            let is_untraceable = then.is_some_and(|then| then.trust == Trust::Lost)
                && finding.status != Status::Moved
                && self.clues.is_some()
                && !self.accepted.contains(path);
            let is_wanted = self.observed.is_unsettled(row)
                || is_untraceable
                || finding.status == Status::Missing
                || keys.clone().next().is_some();
            if is_wanted && !self.is_accounted_for(finding.path, time, is_selected) {
                lost.rows.extend((finding.status != Status::Moved).then_some(row));
                lost.changed.extend((finding.status == Status::Changed).then_some(row));
                lost.untraceable.extend(is_untraceable.then_some(row));
                keys.for_each(|key| lost.index(key, &list.entries, row));
            }
        }
        lost
    }
}

/// Marks a file that differs from its record, if its time shows it to be corrupt. It does not wait
/// for the end of the scan, so that a kill does not lose the mark.
pub fn mark_if_corrupt(observed: &mut Observations, now: Observation, row: usize) -> bool {
    let stamp = now.baseline.stamp;
    let is_corrupt = judge(Facts::of_times(observed.baselines.get(row), stamp)) == Change::Corrupt;
    if is_corrupt {
        let (content, origin) =
            (Fingerprint::of(stamp.size, now.digests), observed.list.entries.path(row));
        observed.mark(&LogEntry::mark(LogEvent::Corrupt, content, now.path, origin));
    }
    is_corrupt
}

/// An observation that the manifest lacks, as after a checkout of an older one, and that shows the
/// file at its path to be damaged: it has other digests, and the file has its mtime or is unsettled.
pub fn contradiction<'a>(observed: &'a Observations, path: &[u8]) -> Option<Observation<'a>> {
    let mut history = observed.unrecorded.history(path).peekable();
    history.peek()?;
    let (now, digests) = observed.found(path)?;
    // The oldest counts, since a later one may be of the damage itself.
    let then = history.find(|then| {
        observed.suspects.is_unsettled(path)
            || judge(Facts::of_times(Some(then.baseline), now)) == Change::Corrupt
    })?;
    (then.digests.agrees_with(digests) == Some(false)).then_some(then)
}

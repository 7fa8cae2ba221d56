//! Chooses what a rolling audit reads: the files that have waited longest, until its quota is spent.
//!
//! Files that failed their last check, may have been moved, or are new since then go first, but
//! take about half of the quota at most. So however the collection grows, the others' turn comes.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};

use super::collection::Observations;
use super::manifest::{self, CheckLog};
use super::scan::Visit;
use super::scope::{Coverage, TreeScope, Walked};
use super::verdict::{Content, RowMatch, Seen, Stamp, Status};
use crate::core::error::Result;
use crate::core::names::file_name;
use crate::sys::Kind;
use crate::tree::Entry;

/// Opening a file takes about as long as reading this many bytes.
const FILE_COST: u64 = 64 << 10;
/// The engine finishes what it is given, so under a time limit it is given little at a time. A
/// batch is at most this much at first, and then a multiple of the one before.
const FIRST_BATCH: u64 = 4 << 20;
const GROWTH: u64 = 8;
const LONGEST_BATCH: Duration = Duration::from_secs(60);
const BATCH_FILES: usize = 20_000;

/// How much a rolling audit may read. It stops at whichever limit comes first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quota {
    pub time: Option<Duration>,
    /// A share of the selected bytes, as a numerator and a denominator.
    pub portion: Option<(u64, u64)>,
}

#[derive(Clone, Copy)]
enum Waiting {
    Row(u32),
    /// An index of [`AuditSchedule::unlisted`]. It has the size of a missing file.
    Unlisted(u32),
}

impl Waiting {
    /// Sorts files in the order of their paths, which is near to their order on the disk.
    fn index(self) -> u32 {
        let (Self::Row(index) | Self::Unlisted(index)) = self;
        index
    }
}

#[derive(Clone, Copy)]
struct Turn {
    /// When it began to wait, in microseconds since 1970.
    since: i64,
    size: u64,
    file: Waiting,
    is_taken: bool,
    /// It failed or may have moved, so reading it again does not advance the audit.
    is_repeat: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SchedulePhase {
    Walking,
    Reading,
    /// The unlisted files that were not read are being reported.
    Done,
}

pub struct AuditSchedule<'a> {
    scope: &'a TreeScope,
    quota: Quota,
    began: Instant,
    phase: SchedulePhase,
    is_present: Vec<bool>,
    unlisted: Vec<Option<Entry>>,
    /// Oldest first.
    turns: Vec<Turn>,
    /// Indices of `turns`: those that go first, and the next of the rest.
    urgent: VecDeque<usize>,
    next: usize,
    /// Bytes: the portion, what has been read of it, and what the urgent files have taken.
    portion: u64,
    spent: u64,
    urgent_bytes: u64,
    /// When the last batch began, and its cost.
    last_batch: Option<(Instant, u64)>,
}

impl<'a> AuditSchedule<'a> {
    pub fn new(scope: &'a TreeScope, rows: usize, quota: Quota, began: Instant) -> Self {
        Self {
            scope,
            quota,
            began,
            phase: SchedulePhase::Walking,
            is_present: vec![false; rows],
            unlisted: Vec::new(),
            turns: Vec::new(),
            urgent: VecDeque::new(),
            next: 0,
            portion: u64::MAX,
            spent: 0,
            urgent_bytes: 0,
            last_batch: None,
        }
    }

    pub fn visit(&mut self, entry: &Entry, place: RowMatch) -> Visit<'static> {
        match (self.phase, place) {
            (SchedulePhase::Reading, _) => return Visit::Read,
            (SchedulePhase::Walking, RowMatch::Listed(row)) => self.is_present[row] = true,
            (SchedulePhase::Walking, _) => {
                self.unlisted.push(Some(entry.clone()));
                return Visit::Later;
            }
            (SchedulePhase::Done, _) => {}
        }
        Visit::Skip(Seen::Now(Content::File { size: None, digests: &[] }))
    }

    /// The sizes of the unlisted files that were not read. A missing file may be one of those.
    pub fn unread_sizes(&self) -> HashSet<u64> {
        let is_unread = |turn: &&Turn| !turn.is_taken && matches!(turn.file, Waiting::Unlisted(_));
        self.turns.iter().filter(is_unread).map(|turn| turn.size).collect()
    }

    pub fn next_batch(
        &mut self,
        observed: &Observations,
        checks: &mut CheckLog,
    ) -> Result<Option<Vec<Walked>>> {
        match self.phase {
            SchedulePhase::Walking => self.plan(observed, checks)?,
            SchedulePhase::Reading => checks.flush()?,
            SchedulePhase::Done => return Ok(None),
        }
        let mut files = self.take_batch();
        if files.is_empty() {
            self.phase = SchedulePhase::Done;
            return Ok(Some(self.unlisted.drain(..).flatten().map(Ok).collect()));
        }
        files.sort_unstable_by_key(|file| file.index());
        let (tree, follows) = (&self.scope.tree, self.scope.selection.follow_links);
        let entry = |file| match file {
            Waiting::Row(row) => {
                let entry = tree.find(observed.list.entries.path(row as usize), follows);
                let entry = entry.filter(|entry| entry.kind == Kind::File);
                entry.map(|entry| if follows { entry } else { entry.without_links() })
            }
            Waiting::Unlisted(index) => self.unlisted[index as usize].take(),
        };
        Ok(Some(files.into_iter().filter_map(entry).map(Ok).collect()))
    }

    fn plan(&mut self, observed: &Observations, checks: &mut CheckLog) -> Result<()> {
        self.phase = SchedulePhase::Reading;
        let (entries, now) = (&observed.list.entries, manifest::now());
        // A date in the future comes from a wrong clock, and must not excuse its file until then.
        let since = |checks: &CheckLog, row| {
            Some(checks.get(row).since).filter(|&it| it <= now.as_microsecond()).unwrap_or(0)
        };
        let (mut absent, mut total) = (Vec::new(), 0u128);
        self.turns.reserve_exact(entries.len());
        for row in 0..entries.len() {
            let Some(size) = entries.content(row).size() else { continue };
            if !self.is_present[row] && self.scope.coverage(entries.path(row)) != Coverage::Checked
            {
                continue;
            }
            if checks.get(row).since == 0 {
                checks.record_at(row, now, Status::Unchecked)?;
            }
            total += u128::from(size.max(1));
            let status = checks.get(row).status;
            let is_repeat =
                !(status.is_match() || status == Status::Unchecked) || observed.is_unsettled(row);
            let (since, file) = (since(checks, row), Waiting::Row(row as u32));
            match self.is_present[row] {
                true => self.turns.push(Turn { since, size, file, is_taken: false, is_repeat }),
                false => absent.push((row, size, since)),
            }
        }
        checks.flush()?;
        self.add_possible_moves(observed, &absent);
        self.turns.sort_unstable_by_key(|turn| (turn.since, turn.file.index()));

        let was_read = |turn: &Turn| match turn.file {
            Waiting::Row(row) => checks.get(row as usize).status != Status::Unchecked,
            Waiting::Unlisted(_) => false,
        };
        let first_read = self.turns.iter().position(was_read).unwrap_or(self.turns.len());
        let repeats = (0..self.turns.len()).filter(|&at| self.turns[at].is_repeat);
        let is_newcomer = |&at: &usize| !was_read(&self.turns[at]) && !self.turns[at].is_repeat;
        self.urgent = repeats.chain((first_read..self.turns.len()).filter(is_newcomer)).collect();
        if let Some((numerator, denominator)) = self.quota.portion {
            let bytes = total.saturating_mul(numerator.into()).div_ceil(denominator.into());
            self.portion = bytes.try_into().unwrap_or(u64::MAX);
        }
        Ok(())
    }

    /// Gives each unlisted file that may be a missing one the turn of the likeliest such file.
    fn add_possible_moves(&mut self, observed: &Observations, absent: &[(usize, u64, i64)]) {
        let mut since_by = HashMap::default();
        for &(row, size, since) in absent {
            let time = observed.baselines.get(row).map(|then| then.stamp.modified);
            for key in move_keys(size, time, observed.list.entries.path(row)) {
                since_by.entry(key).and_modify(|it| *it = since.min(*it)).or_insert(since);
            }
        }
        for (index, entry) in
            self.unlisted.iter().flatten().enumerate().take_while(|_| !absent.is_empty())
        {
            let path = entry.name.relative();
            let Some(stat) = self.scope.tree.find(&path, true).and_then(|it| it.stat) else {
                continue;
            };
            let size = stat.size;
            let keys = move_keys(size, Some(Stamp::from(&*stat).modified), &path);
            if let Some(since) = keys.iter().find_map(|key| since_by.get(key).copied()) {
                let file = Waiting::Unlisted(index as u32);
                self.turns.push(Turn { since, size, file, is_taken: false, is_repeat: true });
            }
        }
    }

    fn take_batch(&mut self) -> Vec<Waiting> {
        let left = self.quota.time.map(|time| time.saturating_sub(self.began.elapsed()));
        let is_late = left.zip(self.quota.time).is_some_and(|(left, time)| left <= time / 2);
        // What can be read in a given time, at the rate of the last batch.
        let last = self.last_batch.map(|(began, cost)| (began.elapsed().as_secs_f64(), cost));
        let readable = |time: Duration| {
            last.map(|(took, cost)| (cost as f64 * time.as_secs_f64() / took) as u64)
        };
        let room = match (left, last) {
            (None, _) => u64::MAX,
            (Some(Duration::ZERO), _) => 0,
            (Some(_), None) => FIRST_BATCH,
            (Some(left), Some((_, cost))) => {
                readable(LONGEST_BATCH.min(left / 2)).unwrap_or(0).min(cost.saturating_mul(GROWTH))
            }
        };
        let (mut files, mut cost) = (Vec::new(), 0u64);
        while files.len() < BATCH_FILES {
            let is_urgent = !self.urgent.is_empty()
                && (self.urgent_bytes == 0 || (!is_late && self.urgent_bytes < self.portion / 2));
            let at = if is_urgent {
                self.urgent[0]
            } else {
                self.urgent.clear();
                let Some(at) = (self.next..self.turns.len()).find(|&at| !self.turns[at].is_taken)
                else {
                    break;
                };
                at
            };
            let turn = &mut self.turns[at];
            let file_cost = turn.size.saturating_add(FILE_COST);
            // The oldest file is read whatever the quota, so one that is too large for a night is
            // left for the next, which it begins.
            let is_too_long = is_late && left.and_then(readable).is_none_or(|it| it < file_cost);
            let is_spent =
                !is_urgent && self.next > 0 && (self.spent >= self.portion || is_too_long);
            if is_spent || (!files.is_empty() && cost.saturating_add(file_cost) > room) {
                break;
            }
            if is_urgent {
                self.urgent.pop_front();
                self.urgent_bytes = self.urgent_bytes.saturating_add(turn.size.max(1));
            } else {
                self.next = at + 1;
            }
            if !(is_urgent && turn.is_repeat) {
                self.spent = self.spent.saturating_add(turn.size.max(1));
            }
            turn.is_taken = true;
            cost = cost.saturating_add(file_cost);
            files.push(turn.file);
        }
        self.last_batch = Some((Instant::now(), cost));
        files
    }
}

/// What a file may have kept through a move: its size, and perhaps its time and its name.
type MoveKey<'a> = (u64, Option<u64>, Option<&'a [u8]>);

/// A file's keys, from the one that shows most to the one that shows least.
fn move_keys(size: u64, time: Option<u64>, path: &[u8]) -> [MoveKey<'_>; 4] {
    let name = Some(file_name(path));
    [(size, time, name), (size, time, None), (size, None, name), (size, None, None)]
}

//! `MANIFEST.verified`: when an audit last read each file, and what it found.
//!
//! A line counts only for the root that was audited, and only while the path has the same record.
//! So losing a line, or keeping a stale one, can only make a file look overdue.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use jiff::Timestamp;

use super::log::{self, LogFile, LogLine, LogLines, word};
use crate::core::error::Result;
use crate::fixity::verdict::{Content, Inventory, Recorded, Status, TableCursor};

/// A kill loses the dates of at most this long, and a power cut those of the longer time.
const FLUSH_INTERVAL: Duration = Duration::from_millis(20);
const SYNC_INTERVAL: Duration = Duration::from_secs(10);
/// A file this small is not worth compacting.
const SLACK_LINES: usize = 1000;
/// How many rows' lines a compaction holds before it writes them.
const ROWS_AT_ONCE: usize = 4096;

/// What is known of one file. Times are microseconds since 1970, and 0 for never.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, packed)]
pub struct LastCheck {
    verified: i64,
    /// When it was last looked at; or, while it is `unchecked`, when it began to wait.
    pub since: i64,
    pub status: Status,
}

impl LastCheck {
    const NEVER: Self = Self { verified: 0, since: 0, status: Status::Unchecked };

    /// When it was last read whole and matched its record.
    pub fn verified(self) -> Option<Timestamp> {
        Timestamp::from_microsecond(self.verified).ok().filter(|_| self.verified != 0)
    }

    pub fn checked(self) -> Option<Timestamp> {
        Timestamp::from_microsecond(self.since).ok().filter(|_| self.status != Status::Unchecked)
    }

    fn then(self, time: Timestamp, status: Status) -> Self {
        let since = time.as_microsecond();
        Self { verified: if status.is_match() { since } else { self.verified }, since, status }
    }
}

/// The last time that a file failed, and the last that it was repaired. Few files have either.
#[derive(Clone, Copy, Default)]
pub struct Incidents {
    pub failed: Option<(Timestamp, Status)>,
    pub repaired: Option<Timestamp>,
}

impl Incidents {
    /// All that is known of a file whose last check is `last`, oldest first.
    pub fn with(self, last: LastCheck) -> Vec<(Timestamp, Status)> {
        let since = Timestamp::from_microsecond(last.since).ok().filter(|_| last.since != 0);
        let earlier = [
            self.failed,
            self.repaired.zip(Some(Status::Repaired)),
            last.verified().zip(Some(Status::Ok)),
        ];
        let earlier = earlier.into_iter().flatten().filter(|&(time, status)| {
            Some(time) != since && (status != Status::Ok || Some(time) != self.repaired)
        });
        let mut checks = Vec::from_iter(earlier);
        checks.sort_unstable();
        checks.extend(since.zip(Some(last.status)));
        checks
    }
}

/// One line of `audit --history`.
pub struct HistoryLine<'a> {
    pub path: &'a [u8],
    pub record: Option<Recorded<'a>>,
    pub last: LastCheck,
    pub incidents: Incidents,
}

/// The last check of each of a manifest's rows.
pub struct CheckLog<'a> {
    entries: &'a Inventory,
    file: LogFile,
    root: u32,
    /// By root. Empty until the file is read.
    checks: BTreeMap<u32, Vec<LastCheck>>,
    /// By root and row.
    incidents: HashMap<(u32, usize), Incidents>,
    cursor: TableCursor,
    lines: usize,
    pub is_damaged: bool,
    unsaved: LogLines,
    flushed: Instant,
    synced: Instant,
}

impl<'a> CheckLog<'a> {
    pub fn new(file: LogFile, entries: &'a Inventory, root_id: &[u8]) -> Self {
        Self {
            entries,
            file,
            root: crc32fast::hash(root_id),
            checks: BTreeMap::new(),
            incidents: HashMap::default(),
            cursor: TableCursor::default(),
            lines: 0,
            is_damaged: false,
            unsaved: LogLines::default(),
            flushed: Instant::now(),
            synced: Instant::now(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn read(&mut self) -> Result<()> {
        self.file.clone().read(|line| self.apply(line))
    }

    /// As [`read`](Self::read), and rewrites the file if it is damaged or mostly out of date.
    pub fn read_and_compact(&mut self) -> Result<()> {
        self.file.clone().compact(self, Self::apply, |log| {
            let live = log.checks.len() * log.entries.len() + 2 * log.incidents.len();
            let parts = (0..log.entries.len()).step_by(ROWS_AT_ONCE).map(|first| {
                let mut lines = LogLines::default();
                for row in (first..log.entries.len()).take(ROWS_AT_ONCE) {
                    log.restate(&mut lines, row, log.entries.path(row), log.entries.content(row));
                }
                lines
            });
            (log.is_damaged || log.lines > 2 * live + SLACK_LINES).then_some(parts)
        })?;
        // A file that has only now been made is empty, which is no damage.
        self.is_damaged &= self.lines > 1;
        Ok(())
    }

    fn apply(&mut self, line: LogLine) {
        self.lines += 1;
        let parsed = line.and_then(|(time, mut text)| {
            let status = word(&mut text)?;
            let status = *Status::ALL.iter().find(|one| one.name() == status)?;
            let mut key = || u32::from_str_radix(word(&mut text)?, 16).ok();
            Some((time, status, key()?, key()?, text.strip_prefix(b"./")?))
        });
        let Some((time, status, root, record, path)) = parsed else {
            return self.is_damaged = true;
        };
        let row = self.entries.seek(&mut self.cursor, path);
        if let Some(row) = row.filter(|&row| record_key(self.entries.content(row)) == record) {
            self.set(root, row, time, status);
        }
    }

    fn set(&mut self, root: u32, row: usize, time: Timestamp, status: Status) {
        let never = || vec![LastCheck::NEVER; self.entries.len()];
        let check = &mut self.checks.entry(root).or_insert_with(never)[row];
        // Another audit may have read the file since this line's writer found it waiting.
        if status != Status::Unchecked || check.since == 0 {
            *check = check.then(time, status);
        }
        if status == Status::Repaired {
            self.incidents.entry((root, row)).or_default().repaired = Some(time);
        } else if !status.is_match() && status != Status::Unchecked {
            self.incidents.entry((root, row)).or_default().failed = Some((time, status));
        }
    }

    pub fn incidents(&self, row: usize) -> Incidents {
        self.incidents.get(&(self.root, row)).copied().unwrap_or_default()
    }

    pub fn is_only_of_other_roots(&self) -> bool {
        !self.checks.is_empty() && !self.checks.contains_key(&self.root)
    }

    pub fn get(&self, row: usize) -> LastCheck {
        self.checks.get(&self.root).map_or(LastCheck::NEVER, |checks| checks[row])
    }

    /// Gives what is known of a row to a record that takes its place.
    pub fn carry(&mut self, row: usize, path: &[u8], content: Content) {
        let mut lines = std::mem::take(&mut self.unsaved);
        self.restate(&mut lines, row, path, content);
        self.unsaved = lines;
    }

    fn restate(&self, lines: &mut LogLines, row: usize, path: &[u8], content: Content) {
        for (&root, checks) in self.checks.iter().filter(|(_, checks)| checks[row].since != 0) {
            let incidents = self.incidents.get(&(root, row)).copied().unwrap_or_default();
            for (time, status) in incidents.with(checks[row]) {
                write_line(lines, (time, status, root), path, content);
            }
        }
    }

    /// Notes what was found of a row just now.
    pub fn record(&mut self, row: usize, status: Status) -> Result<()> {
        self.record_at(row, log::now(), status)
    }

    pub fn record_at(&mut self, row: usize, time: Timestamp, status: Status) -> Result<()> {
        self.set(self.root, row, time, status);
        let (path, content) = (self.entries.path(row), self.entries.content(row));
        write_line(&mut self.unsaved, (time, status, self.root), path, content);
        if self.flushed.elapsed() >= FLUSH_INTERVAL { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        let syncs = self.synced.elapsed() >= SYNC_INTERVAL && !self.unsaved.as_slice().is_empty();
        self.file.append(&mut self.unsaved, syncs)?;
        self.flushed = Instant::now();
        if syncs {
            self.synced = self.flushed;
        }
        Ok(())
    }

    pub fn save(&mut self) -> Result<()> {
        self.file.append(&mut self.unsaved, true)
    }
}

fn write_line(
    lines: &mut LogLines,
    (time, status, root): (Timestamp, Status, u32),
    path: &[u8],
    content: Content,
) {
    lines.push(
        time,
        format_args!("{} {root:08x} {:08x} ./", status.name(), record_key(content)),
        path,
    );
}

/// Tells a path's record from the others that it has had.
fn record_key(content: Content) -> u32 {
    let (Content::File { digests: bytes, .. } | Content::Link(bytes)) = content;
    crc32fast::hash(bytes)
}

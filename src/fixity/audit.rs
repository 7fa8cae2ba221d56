//! What an audit reads, and what it notes as it goes, so that an interruption loses none of it.

use std::io;
use std::time::{Duration, Instant};

use foldhash::HashSet;

use super::collection::Observations;
use super::damage::mark_if_corrupt;
use super::manifest::{CheckLog, Observation};
use super::rolling::AuditSchedule;
use super::scan::{ScanVisitor, Visit};
use super::scope::Walked;
use super::verdict::{Content, RowMatch, Seen, Status, Verdict};
use crate::core::error::Result;
use crate::sys;
use crate::tree::{Entry, Filter};

/// A failure is announced within this time. An audit that ends sooner leaves it to the report.
const PATIENCE: Duration = Duration::from_millis(100);

/// What an audit has learnt besides its verdicts.
pub struct AuditNotes<'a> {
    pub observed: Observations<'a>,
    /// `None` if dates are not kept, or have proved impossible to write.
    pub checks: Option<CheckLog<'a>>,
    pub schedule: Option<AuditSchedule<'a>>,
    /// How many files this run has hashed.
    pub read: usize,
    /// The rows whose files the medium failed to give.
    pub bad_media: HashSet<usize>,
    /// Whether to keep what was read of the files that are not as listed.
    pub keeps_digests: bool,
    /// What `--restore` selects.
    pub restore: Option<Filter>,
}

impl AuditNotes<'_> {
    pub fn restores(&self, path: &[u8]) -> bool {
        self.restore.as_ref().is_some_and(|filter| filter.selects(path))
    }

    /// Writes dates. A rolling audit would read the same files every night without them, so it
    /// fails. Any other goes on, as it must on a read-only disk.
    pub fn date(&mut self, write: impl FnOnce(&mut CheckLog) -> Result<()>) -> Result<()> {
        let written = self.checks.as_mut().map_or(Ok(()), write);
        if written.is_err() && self.schedule.is_none() {
            self.checks = None;
            return Ok(());
        }
        written
    }

    /// Dates the findings that only the end of the scan has shown. A missing file that `is_unsure`
    /// may be among the unlisted ones that were not read.
    pub fn date_findings<'v>(
        &mut self,
        verdicts: impl Iterator<Item = Verdict<'v>>,
        is_unsure: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let entries = &self.observed.list.entries;
        self.date(|checks| {
            for Verdict { finding, row, .. } in verdicts {
                let Some(row) = row else { continue };
                match finding.status {
                    // A file's date was noted when it was read.
                    Status::Ok if matches!(entries.content(row), Content::File { .. }) => {}
                    Status::Unchecked | Status::Copied => {}
                    Status::Missing if is_unsure(row) => {}
                    Status::Moved => checks.record(row, Status::Ok)?,
                    status => checks.record(row, status)?,
                }
            }
            checks.save()
        })
    }
}

pub struct AuditVisitor<'a, 'b> {
    notes: &'b mut AuditNotes<'a>,
    /// Compare sizes, and read nothing.
    is_quick: bool,
    announce: &'b mut dyn FnMut(&[u8], Status) -> Result<()>,
    failed_rows: HashSet<usize>,
    unannounced: Vec<(Vec<u8>, Status)>,
    announced_at: Instant,
}

impl<'a, 'b> AuditVisitor<'a, 'b> {
    /// `announce` is given the failures of an audit that goes on for long after it met them.
    pub fn new(
        notes: &'b mut AuditNotes<'a>,
        is_quick: bool,
        announce: &'b mut dyn FnMut(&[u8], Status) -> Result<()>,
    ) -> Self {
        let (failed_rows, unannounced) = (HashSet::default(), Vec::new());
        Self { notes, is_quick, announce, failed_rows, unannounced, announced_at: Instant::now() }
    }

    fn differs(&mut self, now: Observation, row: usize) -> Result<()> {
        if !self.failed_rows.insert(row) {
            return Ok(());
        }
        let is_corrupt = mark_if_corrupt(&mut self.notes.observed, now, row);
        let status = if is_corrupt { Status::Corrupt } else { Status::Changed };
        self.unannounced.push((now.path.into(), status));
        self.notes.date(|checks| checks.record(row, status))
    }

    fn announce_all(&mut self) -> Result<()> {
        if !self.unannounced.is_empty() {
            // If this fails, so does the last attempt, which is reported.
            _ = self.notes.observed.save_suspects();
        }
        self.announced_at = Instant::now();
        self.unannounced.drain(..).try_for_each(|(path, status)| (self.announce)(&path, status))
    }

    fn announce_if_due(&mut self) -> Result<()> {
        let is_due = !self.unannounced.is_empty() && self.announced_at.elapsed() >= PATIENCE;
        if is_due { self.announce_all() } else { Ok(()) }
    }
}

impl ScanVisitor for AuditVisitor<'_, '_> {
    /// What a checkpoint holds was read by this same audit.
    const RESUMED_IS_VERIFIED: bool = true;

    fn visit(&mut self, entry: &Entry, path: &[u8], place: RowMatch) -> Visit<'_> {
        if place != RowMatch::Unlisted && self.notes.restores(path) {
            return Visit::Reread;
        }
        match (&mut self.notes.schedule, place) {
            _ if self.is_quick => {
                Visit::Skip(Seen::Now(Content::File { size: entry.size(), digests: &[] }))
            }
            (Some(schedule), _) => schedule.visit(entry, place),
            // Another run may have found it damaged since the checkpoint was written.
            (None, RowMatch::Listed(row)) if self.notes.observed.is_unsettled(row) => Visit::Reread,
            (None, _) => Visit::Read,
        }
    }

    fn hashed(&mut self, now: Observation, row: usize, is_intact: bool) -> Result<()> {
        match is_intact {
            true => self.notes.date(|checks| checks.record(row, Status::Ok))?,
            false => self.differs(now, row)?,
        }
        self.announce_if_due()
    }

    fn file(
        &mut self,
        now: Observation,
        place: RowMatch,
        status: Status,
        is_resumed: bool,
    ) -> Result<()> {
        self.notes.read += usize::from(!is_resumed);
        if let (Status::Changed, RowMatch::Listed(row)) = (status, place) {
            self.differs(now, row)?;
        }
        if status != Status::Ok && self.notes.keeps_digests {
            self.notes.observed.add(now, status);
        }
        self.announce_if_due()
    }

    fn unreadable(&mut self, path: &[u8], place: RowMatch, error: &io::Error) -> Result<()> {
        if let RowMatch::Listed(row) = place {
            self.notes.bad_media.extend(sys::is_media_error(error).then_some(row));
            self.notes.date(|checks| checks.record(row, Status::Unreadable))?;
        }
        self.unannounced.push((path.into(), Status::Unreadable));
        self.announce_if_due()
    }

    fn idle(&mut self) -> Result<()> {
        self.notes.date(|checks| checks.flush())?;
        self.announce_all()
    }

    fn next_batch(&mut self) -> Result<Option<Vec<Walked>>> {
        let AuditNotes { schedule: Some(schedule), checks: Some(checks), observed, .. } =
            self.notes
        else {
            return Ok(None);
        };
        schedule.next_batch(observed, checks)
    }

    fn recorded_time(&self, row: usize) -> Option<u64> {
        self.notes.observed.baselines.time(row)
    }
}

//! Hands each event to a format, or to stderr.

use std::path::Path;

use super::describe::{AllowedResult, Describe, ReportWriter, Totals};
use super::formats::{FORMATS, ReportFormat};
use super::results::{check, compare, copy, fixity, image, triage};
use crate::core::error::Result;
use crate::core::own_file::OwnFile;
use crate::core::text::Output;
use crate::jobs::event::compare::CompareMode;
use crate::jobs::event::{Event, Notice};
use crate::list::write::ListWriter;

/// Which files are printed. The totals count all.
pub enum Show {
    All,
    Failures,
    Statuses(Vec<String>),
    /// Not even the totals or the notices.
    Nothing,
}

/// The listener that prints.
pub struct Printer<'a> {
    pub show: Show,
    /// Statuses that are shown as failures are, and are none.
    pub allowed: Vec<&'static str>,
    out: Output,
    writer: Box<dyn ReportWriter>,
    list_writer: Option<Box<dyn ListWriter>>,
    notices: &'a dyn Fn(Notice),
    has_started: bool,
    mode: CompareMode,
    groups: u64,
}

impl<'a> Printer<'a> {
    pub fn new(out: Output, format: ReportFormat, notices: &'a dyn Fn(Notice)) -> Self {
        let (show, writer) = (Show::All, (format.writer)());
        let (allowed, list_writer, has_started, mode, groups) = Default::default();
        Self { show, allowed, out, writer, list_writer, notices, has_started, mode, groups }
    }

    /// For a hashing run, whose formats are those of lists.
    pub fn listing(out: Output, writer: Box<dyn ListWriter>, notices: &'a dyn Fn(Notice)) -> Self {
        Self { list_writer: Some(writer), ..Self::new(out, FORMATS[0], notices) }
    }

    /// The files being written, which a walk must skip.
    pub fn own_files(&self) -> Vec<OwnFile> {
        self.out.own_files().to_vec()
    }

    /// A fact about the run, for the formats that have a place for one.
    pub fn about(&mut self, label: &str, value: &[u8]) {
        self.writer.about(label, value);
    }

    /// The folder that the results' paths are relative to.
    pub fn root(&mut self, root: &Path) {
        self.writer.root(root);
    }

    pub fn print(&mut self, event: Event) -> Result<()> {
        match event {
            _ if matches!(self.show, Show::Nothing) => Ok(()),
            Event::Notice(notice) => {
                // Results go out first, in case both streams lead to one place.
                self.out.flush()?;
                self.writer.notice(notice);
                (self.notices)(notice);
                Ok(())
            }
            Event::Idle => self.out.flush(),
            Event::Listing(event) => match &mut self.list_writer {
                Some(writer) => writer.write(&mut self.out, event),
                None => Ok(()),
            },
            Event::Finding(finding) => {
                self.start(fixity::columns)?;
                self.result(finding)
            }
            Event::Summary { counts, caveat } => {
                self.start(fixity::columns)?;
                self.totals(&fixity::totals(counts, caveat)).map(drop)
            }
            Event::LastCheck(check) => {
                self.start(fixity::history_columns)?;
                self.result(check)
            }
            Event::TriageStarted { digests, times } => {
                self.start(|| triage::columns(digests, times))
            }
            Event::Classified(file) => self.result(file),
            Event::Tally(tally) => self.totals(&triage::totals(tally)).map(drop),
            Event::CompareStarted(mode) => {
                self.mode = mode;
                self.start(|| compare::columns(mode))
            }
            Event::Pair { a, b, score } => {
                self.result(&compare::MatchedPair { a, b, score, mode: self.mode })
            }
            Event::Group(labels) => {
                self.groups += 1;
                self.result(&compare::MatchedGroup { labels, number: self.groups, mode: self.mode })
            }
            Event::Checked(file) => {
                self.start(check::columns)?;
                self.result(file)
            }
            Event::CopyStarted => self.start(copy::columns),
            Event::Copied(result) => self.result(result),
            Event::CopyEnded(totals) => {
                // A format with no place for totals has none for the verdict.
                match self.totals(&copy::totals(totals))? {
                    true => self.result(totals),
                    false => self.print(Event::remark(&copy::verdict(totals))),
                }
            }
            Event::Image(report) => {
                self.start(image::columns)?;
                self.result(report)
            }
        }
    }

    /// Only this can say that the whole report was written.
    pub fn finish(mut self) -> Result<()> {
        self.writer.finish(&mut self.out)?;
        self.out.finish()
    }

    fn start(&mut self, columns: impl FnOnce() -> Vec<String>) -> Result<()> {
        if std::mem::replace(&mut self.has_started, true) {
            return Ok(());
        }
        self.writer.start(&mut self.out, columns())
    }

    fn result(&mut self, result: &dyn Describe) -> Result<()> {
        let is_shown = result.headline().is_none_or(|headline| match &self.show {
            Show::All => true,
            Show::Nothing => false,
            Show::Failures => headline.is_failure,
            Show::Statuses(statuses) => statuses.iter().any(|status| status == headline.status),
        });
        match result.headline() {
            _ if !is_shown => Ok(()),
            Some(it) if self.allowed.contains(&it.status) => {
                self.writer.result(&mut self.out, &AllowedResult(result))
            }
            _ => self.writer.result(&mut self.out, result),
        }
    }

    /// Returns whether the format has a place for them.
    fn totals(&mut self, totals: &Totals) -> Result<bool> {
        let is_written = self.writer.totals(&mut self.out, totals)?;
        self.out.flush()?;
        if is_written {
            Ok(true)
        } else {
            self.print(Event::remark(&totals.sentence)).map(|()| false)
        }
    }
}

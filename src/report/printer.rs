//! Counts each event, and hands it to a format or to stderr.

use std::path::Path;

use super::describe::{Describe, ReportWriter, Totals};
use super::formats::ReportFormat;
use super::results::{check, compare, copy, fixity, image, index, triage};
use crate::core::error::{Error, Result};
use crate::core::own_file::OwnFile;
use crate::core::text::Output;
use crate::jobs::event::compare::CompareMode;
use crate::jobs::event::{Event, Notice, NoticeKind, Standing};
use crate::jobs::tally::{Exit, Tally};
#[cfg(feature = "cli")]
use crate::{core::text::Spelling, list::write::ListWriter, report::formats::FORMATS};

/// The listener that prints.
pub struct Printer<'a> {
    /// Whether the files that are in order are printed too. The totals count all.
    pub shows_passes: bool,
    /// If present, the files with these statuses are printed, and no others.
    pub shows_only: Option<Vec<String>>,
    /// Nothing is shown on stdout or stderr. A list, or a report to a file, is still written.
    pub is_quiet: bool,
    tally: Tally,
    out: Output,
    writer: Box<dyn ReportWriter>,
    #[cfg(feature = "cli")]
    list_writer: Option<Box<dyn ListWriter>>,
    notices: &'a dyn Fn(Notice),
    is_for_list: bool,
    has_started: bool,
    /// Whether the format has been given a gap or a fault.
    has_shown_failure: bool,
    mode: CompareMode,
    groups: u64,
}

impl<'a> Printer<'a> {
    pub fn new(out: Output, format: ReportFormat, notices: &'a dyn Fn(Notice)) -> Self {
        Self {
            shows_passes: true,
            shows_only: None,
            is_quiet: false,
            tally: Tally::default(),
            out,
            writer: (format.writer)(),
            #[cfg(feature = "cli")]
            list_writer: None,
            notices,
            is_for_list: false,
            has_started: false,
            has_shown_failure: false,
            mode: CompareMode::default(),
            groups: 0,
        }
    }

    /// Runs a job, and ends its report whatever becomes of it. This is the only way to a status.
    /// An error comes back for stderr once it stands in the report.
    pub fn run(mut self, job: impl FnOnce(&mut Self) -> Result<()>) -> Result<Exit> {
        let Some(error) = job(&mut self).err().or_else(|| self.tally.shortfall()) else {
            return self.finish();
        };
        if !matches!(error, Error::Output(_)) {
            // If the report fails too, the first error is still the one to tell.
            _ = self.stop(&error);
        }
        Err(error)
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
        let standing = self.tally.count(event);
        match event {
            _ if self.is_quiet && !self.is_for_list && self.out.target().is_none() => Ok(()),
            Event::Message(_) if self.is_quiet => Ok(()),
            Event::Conclusion(_) | Event::Allow(_) | Event::LeftOut(_) => Ok(()),
            Event::Notice(notice) => {
                self.has_shown_failure |= standing.is_failure();
                self.writer.notice(&mut self.out, notice)?;
                self.print(Event::Message(notice))
            }
            Event::Message(notice) => {
                // Results go out first, in case both streams lead to one place.
                self.out.flush()?;
                (self.notices)(notice);
                Ok(())
            }
            #[cfg(feature = "cli")]
            Event::Merged(line, terminator) => {
                let spelling = if self.out.is_terminal() { Spelling::Shown } else { Spelling::Raw };
                spelling.name(self.out.line(), line);
                self.out.end_with(terminator)
            }
            Event::Idle => self.out.flush(),
            #[cfg(feature = "cli")]
            Event::Listing(event) => match &mut self.list_writer {
                Some(writer) => writer.write(&mut self.out, event),
                None => Ok(()),
            },
            Event::Finding(finding) => {
                self.start(fixity::columns)?;
                self.result(finding, standing)
            }
            Event::Summary { counts, caveat } => {
                self.start(fixity::columns)?;
                self.totals(&fixity::totals(counts, caveat)).map(drop)
            }
            Event::LastCheck(check) => {
                self.start(fixity::history_columns)?;
                self.result(check, standing)
            }
            Event::TriageStarted { digests, times } => {
                self.start(|| triage::columns(digests, times))
            }
            Event::Classified(file) => self.result(file, standing),
            Event::TriageEnded(counts) => self.totals(&triage::totals(counts)).map(drop),
            Event::CompareStarted(mode) => {
                self.mode = mode;
                self.start(|| compare::columns(mode))
            }
            Event::Pair { a, b, score } => {
                self.result(&compare::MatchedPair { a, b, score, mode: self.mode }, standing)
            }
            Event::Group(labels) => {
                self.groups += 1;
                self.result(
                    &compare::MatchedGroup { labels, number: self.groups, mode: self.mode },
                    standing,
                )
            }
            Event::Checked(file) => {
                self.start(check::columns)?;
                self.result(file, standing)
            }
            Event::CopyStarted(digests) => self.start(|| copy::columns(digests)),
            Event::Copied(result) => self.result(result, standing),
            Event::CopyEnded(totals) => {
                // A format with no place for totals has none for the verdict.
                match self.totals(&copy::totals(totals))? {
                    true => self.result(totals, standing),
                    false => self.print(Event::message(None, &copy::verdict(totals))),
                }
            }
            Event::Indexed(path, summary) => {
                self.start(index::columns)?;
                self.result(&index::DescribedIndex { path, summary }, Standing::Matched)
            }
            Event::Image(report) => {
                self.start(image::columns)?;
                self.result(report, standing)
            }
        }
    }

    fn finish(mut self) -> Result<Exit> {
        let exit = self.tally.exit();
        if exit != Exit::Passed && !self.has_shown_failure && !self.is_for_list {
            let kind =
                failure(exit, "the run failed over something that this report does not list");
            self.writer.notice(&mut self.out, Notice { name: None, kind })?;
        }
        // A whole list has nothing but its rows.
        if !self.is_for_list || self.tally.has_gaps() {
            self.writer.finish(&mut self.out, &self.tally)?;
        }
        self.out.finish().map(|()| exit)
    }

    /// A report replaces its file even now, lest an earlier, green one be taken for this run's. A
    /// list leaves its file as it was.
    pub fn stop(mut self, error: &Error) -> Result<()> {
        let text = error.to_string();
        let notice = Notice { name: None, kind: failure(Exit::of_error(error), &text) };
        self.tally.count(Event::Notice(notice));
        self.writer.error(&mut self.out, notice)?;
        self.writer.finish(&mut self.out, &self.tally)?;
        if self.is_for_list { Ok(()) } else { self.out.finish() }
    }

    fn start(&mut self, columns: impl FnOnce() -> Vec<String>) -> Result<()> {
        if std::mem::replace(&mut self.has_started, true) {
            return Ok(());
        }
        self.writer.start(&mut self.out, columns())
    }

    fn result(&mut self, result: &dyn Describe, standing: Standing) -> Result<()> {
        let is_shown = result.headline().is_none_or(|headline| match &self.shows_only {
            None => self.shows_passes || standing.is_failure() || standing == Standing::Allowed,
            Some(statuses) => statuses.iter().any(|status| status == headline.status),
        });
        self.has_shown_failure |= is_shown && standing.is_failure();
        if is_shown { self.writer.result(&mut self.out, result, standing) } else { Ok(()) }
    }

    /// Returns whether the format has a place for them.
    fn totals(&mut self, totals: &Totals) -> Result<bool> {
        let is_written = self.writer.totals(&mut self.out, totals)?;
        self.out.flush()?;
        if is_written {
            Ok(true)
        } else {
            self.print(Event::message(None, &totals.sentence)).map(|()| false)
        }
    }
}

/// What only the program prints.
#[cfg(feature = "cli")]
impl<'a> Printer<'a> {
    /// For a hashing run, whose formats are those of lists.
    pub fn listing(out: Output, writer: Box<dyn ListWriter>, notices: &'a dyn Fn(Notice)) -> Self {
        let ending = writer.ends_as().and_then(ReportFormat::named).unwrap_or(FORMATS[0]);
        Self { list_writer: Some(writer), ..Self::new(out, ending, notices).for_list() }
    }

    /// The output is a list, so a run that stops must not replace its file.
    pub fn for_list(self) -> Self {
        Self { is_for_list: true, ..self }
    }

    pub fn is_passing(&self) -> bool {
        self.tally.exit() == Exit::Passed
    }
}

fn failure(exit: Exit, text: &str) -> NoticeKind<'_> {
    if exit == Exit::Findings { NoticeKind::Fault(text) } else { NoticeKind::Incomplete(text) }
}

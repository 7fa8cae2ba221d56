//! `-a`: every file must be known under its name, and every known entry must be met.

use super::known::UsageTracker;
use super::policy::{RowPolicy, line};
use super::rules::MatchVerdict;
use super::scope::AuditScope;
use crate::core::error::Result;
use crate::core::record::Record;
use crate::core::text::Part::{Name, Status, Text};
use crate::core::text::Tone;
use crate::jobs::event::Listener;
use crate::list::write::Row;

/// How an audit is reported.
#[derive(Clone, Copy, Debug)]
pub struct AuditStyle<'a> {
    /// Who signs the verdict.
    pub program: &'a str,
    /// 1 adds the counts, 2 the findings, 3 the files that are in order.
    pub verbosity: u8,
}

#[derive(Debug, Default)]
struct AuditCounts {
    matched: u64,
    partial: u64,
    moved: u64,
    new: u64,
    missing: u64,
}

pub struct Auditor<'a> {
    style: AuditStyle<'a>,
    scope: AuditScope<'a>,
    tracker: UsageTracker<'a>,
    counts: AuditCounts,
}

impl<'a> Auditor<'a> {
    pub fn new(tracker: UsageTracker<'a>, style: AuditStyle<'a>, scope: AuditScope<'a>) -> Self {
        Self { style, scope, tracker, counts: AuditCounts::default() }
    }

    fn report_counts(&self, listener: &mut Listener) -> Result<()> {
        let AuditCounts { matched, partial, moved, new, missing } = self.counts;
        let mut report =
            |label: &str, count| listener(line(&[Text(&format!("{label:>23}: {count}"))]));
        if self.style.verbosity >= 2 {
            report("Input files examined", matched + partial + moved + new)?;
            report("Known files expecting", self.tracker.known.set.count()?)?;
        }
        report("Files matched", matched)?;
        report("Files partially matched", partial)?;
        report("Files moved", moved)?;
        report("New files found", new)?;
        report("Known files not found", missing)
    }
}

impl RowPolicy for Auditor<'_> {
    fn row(&mut self, listener: &mut Listener, row: &Row, record: Option<&Record>) -> Result<()> {
        let verdict = self.tracker.look_up(row, record)?;
        let known = Some(Name(&self.tracker.known_name));
        let (count, shown_from, words, known) = match verdict {
            None => (&mut self.counts.new, 2, ": No match", None),
            Some(MatchVerdict::Ok) => (&mut self.counts.matched, 3, ": Ok", None),
            Some(MatchVerdict::Moved) => (&mut self.counts.moved, 2, ": Moved from ", known),
            Some(_) => (&mut self.counts.partial, 0, ": Hash collision with ", known),
        };
        *count += 1;
        if self.style.verbosity < shown_from {
            return Ok(());
        }
        listener(line(&[Name(&self.tracker.name), Text(words), known.unwrap_or(Text(""))]))
    }

    fn argument(&mut self, name: &[u8]) {
        self.scope.arguments.insert(name.to_vec());
    }

    fn conclude(&mut self, listener: &mut Listener, unread: u64) -> Result<bool> {
        self.tracker.unused(|name| {
            if !self.scope.leaves_out(name) {
                self.counts.missing += 1;
                if self.style.verbosity >= 2 {
                    listener(line(&[Name(name), Text(": Known file not used")]))?;
                }
            }
            Ok(())
        })?;
        let AuditCounts { matched, partial, moved, new, missing } = self.counts;
        let is_faultless = partial + moved + new + missing + unread == 0;
        let passed = is_faultless && matched > 0 && self.tracker.known.is_complete;
        let verdict = if passed {
            Status("Audit passed", Tone::Good)
        } else {
            Status("Audit failed", Tone::Bad)
        };
        listener(line(&[Text(self.style.program), Text(": "), verdict]))?;
        if self.style.verbosity >= 1 {
            self.report_counts(listener)?;
        }
        Ok(passed)
    }
}

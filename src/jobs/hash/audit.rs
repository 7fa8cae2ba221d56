//! `-a`: every file must be known under its name, and every known entry must be met.

use super::known::{Known, Ledger};
use super::rules::Verdict;
use super::scope::Scope;
use super::{Policy, Sink};
use crate::core::error::Result;
use crate::core::record::{Algorithms, Record};
use crate::core::text::Part::{Name, Text};
use crate::list::write::Row;

/// How an audit is reported.
#[derive(Clone, Copy, Debug)]
pub struct Audit<'a> {
    /// Who signs the verdict.
    pub program: &'a str,
    /// 1 adds the counts, 2 the findings, 3 the files that are in order.
    pub verbosity: u8,
}

#[derive(Debug, Default)]
struct Counts {
    matched: u64,
    partial: u64,
    moved: u64,
    new: u64,
    missing: u64,
}

pub struct Auditor<'a> {
    known: &'a Known,
    audit: Audit<'a>,
    scope: Scope<'a>,
    ledger: Ledger<'a>,
    counts: Counts,
}

impl<'a> Auditor<'a> {
    pub fn new(
        known: &'a Known,
        columns: &'a Algorithms,
        audit: Audit<'a>,
        scope: Scope<'a>,
    ) -> Self {
        Self { known, audit, scope, ledger: Ledger::new(known, columns), counts: Counts::default() }
    }

    fn report_counts(&self, sink: &mut Sink) -> Result<()> {
        let Counts { matched, partial, moved, new, missing } = self.counts;
        let mut report =
            |label: &str, count| sink.report(&[Text(&format!("{label:>23}: {count}"))]);
        if self.audit.verbosity >= 2 {
            report("Input files examined", matched + partial + moved + new)?;
            report("Known files expecting", self.known.set.count()?)?;
        }
        report("Files matched", matched)?;
        report("Files partially matched", partial)?;
        report("Files moved", moved)?;
        report("New files found", new)?;
        report("Known files not found", missing)
    }
}

impl Policy for Auditor<'_> {
    fn row(&mut self, sink: &mut Sink, row: &Row, record: Option<&Record>) -> Result<()> {
        let verdict = self.ledger.look_up(row, record)?;
        let known = Some(Name(&self.ledger.known_name));
        let (count, shown_from, words, known) = match verdict {
            None => (&mut self.counts.new, 2, ": No match", None),
            Some(Verdict::Ok) => (&mut self.counts.matched, 3, ": Ok", None),
            Some(Verdict::Moved) => (&mut self.counts.moved, 2, ": Moved from ", known),
            Some(_) => (&mut self.counts.partial, 0, ": Hash collision with ", known),
        };
        *count += 1;
        if self.audit.verbosity < shown_from {
            return Ok(());
        }
        sink.report(&[Name(&self.ledger.name), Text(words), known.unwrap_or(Text(""))])
    }

    fn argument(&mut self, name: &[u8]) {
        self.scope.add_argument(name);
    }

    fn conclude(&mut self, sink: &mut Sink, unread: u64) -> Result<bool> {
        let mut missing = 0;
        self.ledger.unused(|name| {
            if !self.scope.leaves_out(name) {
                missing += 1;
                if self.audit.verbosity >= 2 {
                    sink.report(&[Name(name), Text(": Known file not used")])?;
                }
            }
            Ok(())
        })?;
        self.counts.missing = missing;
        let Counts { matched, partial, moved, new, .. } = self.counts;
        let is_faultless = partial + moved + new + missing + unread == 0;
        let passed = is_faultless && matched > 0 && self.known.is_complete;
        let verdict = if passed { ": Audit passed" } else { ": Audit failed" };
        sink.report(&[Text(self.audit.program), Text(verdict)])?;
        if self.audit.verbosity >= 1 {
            self.report_counts(sink)?;
        }
        Ok(passed)
    }
}

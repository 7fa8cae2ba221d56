//! Turns the engine's results into named rows, and hands them to a policy.

use std::borrow::Cow;
use std::io;

use super::inputs::NamedInput;
use super::policy::RowPolicy;
use crate::core::error::{Result, describe};
use crate::core::record::{Algorithm, Algorithms, Digests, Record};
use crate::digest::similarity::why_absent;
use crate::engine::{Consumer, Hashed, Outcome, Plan};
use crate::jobs::event::{Event, Listener, NoticeKind};
use crate::list::write::{ListEvent, Row};
use crate::sys::Kind;
use crate::tree::Selected;

#[derive(Clone, Copy, Debug, Default)]
pub struct HashTotals {
    /// Inputs that were read or listed.
    pub done: u64,
    pub unread: u64,
    /// An audit failed, or matching left a known entry unused.
    pub failed: bool,
}

pub struct RowMaker<'a, 'l> {
    plan: &'a Plan,
    /// Those of the plan's digests that are printed.
    columns: &'a Algorithms,
    policy: &'a mut dyn RowPolicy,
    listener: &'a mut Listener<'l>,
    /// Room to build names in.
    name: Vec<u8>,
    /// The digests of the start of the input in hand, for md5deep's triage format.
    head: Option<Digests>,
    totals: HashTotals,
}

impl<'a, 'l> RowMaker<'a, 'l> {
    pub fn new(
        plan: &'a Plan,
        columns: &'a Algorithms,
        policy: &'a mut dyn RowPolicy,
        listener: &'a mut Listener<'l>,
    ) -> Self {
        let (name, head, totals) = Default::default();
        Self { plan, columns, policy, listener, name, head, totals }
    }

    pub fn conclude(self) -> Result<HashTotals> {
        let passed = self.policy.conclude(self.listener, self.totals.unread)?;
        (self.listener)(Event::Listing(ListEvent::End))?;
        Ok(HashTotals { failed: !passed, ..self.totals })
    }

    /// An input that was hashed or, without `hashed`, one that is too large to be.
    fn complete(&mut self, input: &NamedInput, size: u64, hashed: Option<&Hashed>) -> Result<()> {
        let record = hashed.map(|hashed| &hashed.record);
        let digests = record.map(|record| self.printed(record));
        let head = self.head.take();
        let mut whole = input.row(&mut self.name);
        whole.stat = hashed.and_then(|hashed| hashed.stat.as_ref()).or(whole.stat);
        (whole.size, whole.digests, whole.head) = (size, digests.as_deref(), head.as_ref());
        let was_cut = self.plan.piece_size.is_some() && record.is_some();
        if !was_cut {
            record.map_or(Ok(()), |it| explain_absences(self.plan, self.listener, &whole, it))?;
            self.policy.row(self.listener, &whole, record)?;
        }
        self.totals.done += 1;
        (self.listener)(Event::Listing(ListEvent::InputDone { whole: &whole, was_cut }))
    }

    fn fail(&mut self, input: &NamedInput, error: &io::Error) -> Result<()> {
        self.totals.unread += 1;
        self.head = None;
        let (name, reason) = (input.full_name(&mut self.name), &describe(error));
        (self.listener)(Event::Listing(ListEvent::InputFailed { name, reason }))?;
        (self.listener)(Event::about(name, NoticeKind::Unread(error)))
    }

    fn remark(&mut self, input: &NamedInput, text: &str) -> Result<()> {
        (self.listener)(Event::about(input.full_name(&mut self.name), NoticeKind::Remark(text)))
    }

    fn not_read(&mut self, input: &NamedInput, selected: &Selected) -> Result<()> {
        match selected {
            Selected::Root(_) => {
                let name = input.full_name(&mut self.name);
                self.policy.argument(name);
                (self.listener)(Event::Listing(ListEvent::Argument(name)))
            }
            Selected::Empty(_) => (self.listener)(Event::Listing(ListEvent::EmptyArgument)),
            Selected::TooLarge(_, size) => self.complete(input, *size, None),
            Selected::Remark(_, text) => self.remark(input, text),
            Selected::Skipped(entry) => match entry.kind {
                Kind::Symlink => self.remark(input, "skipped a link"),
                _ if entry.metadata().is_some() => self.remark(input, "skipped a special file"),
                Kind::Fifo => self.remark(input, "skipped a named pipe; -o p reads these"),
                Kind::CharacterDevice => {
                    self.remark(input, "skipped a character device; -o c reads these")
                }
                _ => self.remark(input, "skipped a socket"),
            },
            Selected::Failed(failure) => self.fail(input, &failure.error),
            // A mistyped `--only` is an input that was not read, as a mistyped argument is.
            Selected::Unmatched(_) => {
                self.fail(input, &io::Error::other("--only matches no file below any PATH"))
            }
            Selected::File(_) | Selected::Folder(_) | Selected::Image(_) => {
                unreachable!("not an input without an origin")
            }
        }
    }

    /// The printed columns, where lookups need others besides.
    fn printed<'r>(&self, record: &'r Record) -> Cow<'r, Digests> {
        if self.columns.len() == self.plan.algorithms.len() {
            return Cow::Borrowed(&record.digests);
        }
        let digest = |&algorithm| record.digest(&self.plan.algorithms, algorithm);
        Cow::Owned(self.columns.iter().map(digest).collect())
    }
}

impl Consumer<NamedInput> for RowMaker<'_, '_> {
    fn outcome(&mut self, input: NamedInput, outcome: Outcome) -> Result<()> {
        match &outcome {
            Outcome::Hashed(hashed) => self.complete(&input, hashed.record.size, Some(hashed)),
            Outcome::Failed(error) => self.fail(&input, error),
            Outcome::NotRead => input.selected.iter().try_for_each(|it| self.not_read(&input, it)),
        }
    }

    fn piece(&mut self, input: &NamedInput, piece: Record) -> Result<()> {
        if self.plan.head_size.is_some() && self.head.is_none() {
            self.head = Some(self.printed(&piece).into_owned());
            return Ok(());
        }
        let digests = self.printed(&piece);
        let row = Row {
            offset: Some(piece.offset),
            size: piece.size,
            digests: Some(&digests),
            head: self.head.as_ref(),
            ..input.row(&mut self.name)
        };
        explain_absences(self.plan, self.listener, &row, &piece)?;
        self.policy.row(self.listener, &row, Some(&piece))
    }

    fn idle(&mut self) -> Result<()> {
        (self.listener)(Event::Idle)
    }
}

/// A file may be too small or too uniform for a similarity digest.
fn explain_absences(
    plan: &Plan,
    listener: &mut Listener,
    row: &Row,
    record: &Record,
) -> Result<()> {
    for (column, algorithm) in plan.algorithms.iter().enumerate() {
        if let Algorithm::Similarity(similarity) = *algorithm
            && record.digests.get(column).is_none()
        {
            let why = NoticeKind::Remark(why_absent(similarity));
            listener(Event::about(&row.name_with_offsets(), why))?;
        }
    }
    Ok(())
}

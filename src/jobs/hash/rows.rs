//! Turns the engine's results into named rows, and hands them to a policy.

use std::borrow::Cow;
use std::path::Path;

use super::inputs::{InputPlace, NamedInput, STDIN};
use super::policy::RowPolicy;
use crate::core::error::{Result, describe};
use crate::core::record::{Algorithm, Algorithms, Digests, Record};
use crate::digest::similarity::why_absent;
use crate::engine::{Consumer, Hashed, Outcome, Plan, Taken};
use crate::jobs::event::{Event, Listener, NoticeKind, Standing};
use crate::jobs::intake::{Intake, held_to_stored_digests};
use crate::list::write::{ListEvent, Row};
use crate::sys::Kind;
use crate::tree::{self, Boundary, Entry, Failure, LeftOut, Name, Selected};

#[derive(Clone, Copy, Debug, Default)]
pub struct HashTotals {
    /// Inputs that were read or listed.
    pub done: u64,
    pub unread: u64,
}

pub struct RowMaker<'a, 'l> {
    plan: &'a Plan,
    /// Those of the plan's digests that are printed.
    columns: &'a Algorithms,
    policy: &'a mut dyn RowPolicy,
    intake: Intake<'a, 'l>,
    /// Room to build names in.
    name: Vec<u8>,
    /// The digests of the start of the input in hand, for md5deep's triage format.
    head: Option<Digests>,
    done: u64,
    /// Folders, links and special files get rows too.
    pub lists_every_entry: bool,
}

impl<'a, 'l> RowMaker<'a, 'l> {
    pub fn new(
        plan: &'a Plan,
        columns: &'a Algorithms,
        policy: &'a mut dyn RowPolicy,
        intake: Intake<'a, 'l>,
    ) -> Self {
        Self {
            plan,
            columns,
            policy,
            intake,
            name: Vec::new(),
            head: None,
            done: 0,
            lists_every_entry: false,
        }
    }

    pub fn conclude(mut self) -> Result<HashTotals> {
        self.intake.finish()?;
        let Intake { listener, unread, .. } = self.intake;
        let passed = self.policy.conclude(listener, unread)?;
        listener(Event::Conclusion(Standing::fault_if(!passed)))?;
        listener(Event::Listing(ListEvent::End))?;
        Ok(HashTotals { done: self.done, unread })
    }

    /// An input that was hashed or, without `hashed`, one that is too large to be.
    fn complete(
        &mut self,
        place: &InputPlace,
        entry: Option<&Entry>,
        hashed: Option<&Hashed>,
    ) -> Result<()> {
        let size = hashed.map_or_else(|| entry.map_or(0, tree::size_or_zero), |it| it.record.size);
        let record = hashed.map(|hashed| &hashed.record);
        let digests = record.map(|record| self.printed(record));
        let head = self.head.take();
        let mut whole = place.row(entry, &mut self.name);
        whole.stat = hashed.and_then(|hashed| hashed.stat.as_ref()).or(whole.stat);
        (whole.size, whole.digests, whole.head) = (size, digests.as_deref(), head.as_ref());
        let was_cut = self.plan.piece_size.is_some() && record.is_some();
        if !was_cut {
            record.map_or(Ok(()), |it| {
                explain_absences(self.plan, self.intake.listener, &whole, it)
            })?;
            self.policy.row(self.intake.listener, &whole, record)?;
        }
        self.done += 1;
        (self.intake.listener)(Event::Listing(ListEvent::InputDone { whole: &whole, was_cut }))
    }

    fn take(&mut self, place: &InputPlace, taken: &Taken) -> Result<()> {
        let mut failed = &b""[..];
        if let Taken::Unread(Failure { name, error, .. }) = taken {
            (self.head, failed) = (None, place.full_name(name, &mut self.name));
            let reason = &describe(error);
            (self.intake.listener)(Event::Listing(ListEvent::InputFailed {
                name: failed,
                reason,
            }))?;
        }
        self.intake.count(taken, failed)?;
        match taken {
            Taken::Read(entry, hashed) => self.complete(place, Some(entry), Some(hashed)),
            Taken::LeftOut(entry) if entry.left_out == Some(LeftOut::BySize) => {
                self.complete(place, Some(entry), None)
            }
            Taken::LeftOut(entry) if self.lists_every_entry => {
                let size = entry.stat.as_ref().map_or(0, |stat| stat.size);
                let row = Row { size, ..place.row(Some(entry), &mut self.name) };
                self.policy.row(self.intake.listener, &row, None)
            }
            Taken::LeftOut(entry) => {
                let name = place.full_name(&entry.name, &mut self.name);
                (self.intake.listener)(Event::message(Some(name), why_skipped(entry)))
            }
            Taken::Unread(_) => Ok(()),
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
        let place = &*input.place;
        match (input.selected, outcome) {
            (Some(Selected::Found(walked)), outcome) => {
                let outcome = held_to_stored_digests(&walked, outcome, &self.plan.algorithms);
                self.take(place, &Taken::new(walked, outcome))
            }
            (Some(Selected::At(Boundary::Root, name)), _) => {
                let name = place.full_name(&name, &mut self.name);
                self.policy.argument(name);
                (self.intake.listener)(Event::Listing(ListEvent::Argument(name)))
            }
            (Some(_), _) => (self.intake.listener)(Event::Listing(ListEvent::EmptyArgument)),
            (None, Outcome::Hashed(hashed)) => self.complete(place, None, Some(&hashed)),
            (None, Outcome::Failed(error)) => {
                self.take(place, &Taken::Unread(Failure::new(Name::root(Path::new(STDIN)), error)))
            }
            (None, Outcome::NotRead) => unreachable!("standard input has an origin"),
        }
    }

    fn piece(&mut self, input: &NamedInput, piece: Record) -> Result<()> {
        if self.plan.head_size.is_some() && self.head.is_none() {
            self.head = Some(self.printed(&piece).into_owned());
            return Ok(());
        }
        let digests = self.printed(&piece);
        let entry =
            if let Some(Selected::Found(Ok(it))) = &input.selected { Some(it) } else { None };
        let row = Row {
            offset: Some(piece.offset),
            size: piece.size,
            digests: Some(&digests),
            head: self.head.as_ref(),
            ..input.place.row(entry, &mut self.name)
        };
        explain_absences(self.plan, self.intake.listener, &row, &piece)?;
        self.policy.row(self.intake.listener, &row, Some(&piece))
    }

    fn idle(&mut self) -> Result<()> {
        (self.intake.listener)(Event::Idle)
    }
}

fn why_skipped(entry: &Entry) -> &'static str {
    match entry.kind {
        Kind::Symlink => "skipped a link",
        _ if entry.local_path().is_none() => "skipped a special file",
        Kind::Fifo => "skipped a named pipe; -o p reads these",
        Kind::CharacterDevice => "skipped a character device; -o c reads these",
        _ => "skipped a socket",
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

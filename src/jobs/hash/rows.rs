//! The engine's consumer: turns its results into named rows, and hands them to a policy.

use std::borrow::Cow;
use std::io;

use super::inputs::{Note, Tag};
use super::{Job, Notice, Policy, Sink, Summary};
use crate::core::error::{Result, describe};
use crate::core::record::{Algorithm, Digests, Record};
use crate::digest::similarity::why_absent;
use crate::engine::{Consumer, Hashed, Outcome, Plan};
use crate::list::write::Row;

pub struct Rows<'a, 's, P> {
    job: &'a Job<'a>,
    plan: &'a Plan,
    sink: Sink<'s>,
    policy: P,
    /// Room to build names in.
    name: Vec<u8>,
    /// The digests of the start of the input in hand, for md5deep's triage format.
    head: Option<Digests>,
    summary: Summary,
}

impl<'a, 's, P: Policy> Rows<'a, 's, P> {
    pub fn new(job: &'a Job<'a>, plan: &'a Plan, sink: Sink<'s>, policy: P) -> Self {
        Self { job, plan, sink, policy, name: Vec::new(), head: None, summary: Summary::default() }
    }

    pub fn conclude(mut self) -> Result<Summary> {
        let passed = self.policy.conclude(&mut self.sink, self.summary.unread)?;
        self.sink.writer.finish(self.sink.out)?;
        Ok(Summary { failed: !passed, ..self.summary })
    }

    /// An input that was hashed or, without `hashed`, one that is too large to be.
    fn complete(&mut self, tag: &Tag, hashed: Option<&Hashed>) -> Result<()> {
        let record = hashed.map(|hashed| &hashed.record);
        let digests = record.map(|record| self.printed(record));
        let head = self.head.take();
        let mut row = tag.row(&mut self.name);
        row.stat = hashed.and_then(|hashed| hashed.stat.as_ref()).or(row.stat);
        (row.digests, row.head) = (digests.as_deref(), head.as_ref());
        row.size = match (record, &tag.note) {
            (Some(record), _) => record.size,
            (None, Note::TooLarge(size)) => *size,
            (None, _) => 0,
        };
        let was_cut = self.job.piece_size.is_some() && record.is_some();
        if !was_cut {
            record.map_or(Ok(()), |it| explain_absences(self.plan, &mut self.sink, &row, it))?;
            self.policy.row(&mut self.sink, &row, record)?;
        }
        self.summary.done += 1;
        self.sink.writer.end_input(self.sink.out, &row, was_cut)
    }

    fn fail(&mut self, tag: &Tag, error: &io::Error) -> Result<()> {
        self.summary.unread += 1;
        self.head = None;
        let name = tag.full_name(&mut self.name);
        self.sink.writer.fail_input(self.sink.out, name, &describe(error))?;
        self.sink.notify(Notice::Unread { name, error })
    }

    fn remark(&mut self, tag: &Tag, text: &str) -> Result<()> {
        self.sink.notify(Notice::Remark { name: tag.full_name(&mut self.name), text })
    }

    /// The writer's columns, where lookups need others besides.
    fn printed<'r>(&self, record: &'r Record) -> Cow<'r, Digests> {
        if self.job.columns.len() == self.plan.algorithms.len() {
            return Cow::Borrowed(&record.digests);
        }
        let digest = |&algorithm| record.digests.get(self.plan.algorithms.column(algorithm)?);
        Cow::Owned(self.job.columns.iter().map(digest).collect())
    }
}

impl<P: Policy> Consumer<Tag> for Rows<'_, '_, P> {
    fn outcome(&mut self, tag: Tag, outcome: Outcome) -> Result<()> {
        match (&tag.note, &outcome) {
            (Note::Argument, _) => {
                let name = tag.full_name(&mut self.name);
                self.policy.argument(name);
                self.sink.writer.argument(name);
                Ok(())
            }
            (Note::Empty, _) => self.sink.writer.empty_argument(self.sink.out),
            (Note::Remark(text), _) => self.remark(&tag, text),
            (Note::Failed(error), _) | (_, Outcome::Failed(error)) => self.fail(&tag, error),
            (_, Outcome::Hashed(hashed)) => self.complete(&tag, Some(hashed)),
            (_, Outcome::NotRead) => self.complete(&tag, None),
        }
    }

    fn piece(&mut self, tag: &Tag, piece: Record) -> Result<()> {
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
            ..tag.row(&mut self.name)
        };
        explain_absences(self.plan, &mut self.sink, &row, &piece)?;
        self.policy.row(&mut self.sink, &row, Some(&piece))
    }

    fn idle(&mut self) -> Result<()> {
        self.sink.out.flush()
    }
}

/// A file may be too small or too uniform for a similarity digest.
fn explain_absences(plan: &Plan, sink: &mut Sink, row: &Row, record: &Record) -> Result<()> {
    for (column, algorithm) in plan.algorithms.iter().enumerate() {
        if let Algorithm::Similarity(similarity) = *algorithm
            && record.digests.get(column).is_none()
        {
            let (name, text) = (&row.name_with_offsets(), why_absent(similarity));
            sink.notify(Notice::Remark { name, text })?;
        }
    }
    Ok(())
}

//! What hashdeep and md5deep do: list digests, match them against known ones, or audit.

mod arguments;
mod audit;
mod inputs;
mod known;
mod lists;
mod matching;
pub mod merge;
mod naming;
mod rows;
mod rules;
mod scope;
mod selection;

use std::io;

pub use audit::Audit;
pub use known::Known;
pub use lists::{List, Loader, Source, holds_hashes};
pub use matching::Wanted;
pub use naming::Naming;
pub use rules::Rules;
pub use selection::{FileTypes, Selection, SizeLimit};

use super::lookup::hash_for_lookups;
use crate::core::error::Result;
use crate::core::record::{Algorithms, Record};
use crate::core::text::{Output, Part};
use crate::engine::{Engine, Plan};
use crate::list::write::{HEAD_SIZE, Row, Writer};
use audit::Auditor;
use inputs::Inputs;
use matching::Matcher;
use rows::Rows;
use scope::Scope;

/// One run.
pub struct Job<'a> {
    pub selection: &'a Selection,
    /// The digests that the writer prints.
    pub columns: Algorithms,
    pub piece_size: Option<u64>,
    pub mode: Mode<'a>,
}

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    List,
    Match(&'a Known, Wanted),
    Audit(&'a Known, Audit<'a>),
}

/// Something for the user that is not a result.
#[derive(Debug)]
pub enum Notice<'a> {
    Unread {
        name: &'a [u8],
        error: &'a io::Error,
    },
    Remark {
        name: &'a [u8],
        text: &'a str,
    },
    /// In matching, a digest agrees with a known entry's, while another digest or the size does not.
    Collision {
        name: &'a [u8],
        known: &'a [u8],
        digests_differ: bool,
    },
}

/// Where a run's results and notices go.
pub struct Sink<'a> {
    pub writer: &'a mut dyn Writer,
    pub out: &'a mut Output,
    pub notices: &'a mut dyn FnMut(Notice),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    /// Inputs that were read or listed.
    pub done: u64,
    pub unread: u64,
    /// An audit failed, or matching left a known entry unused.
    pub failed: bool,
}

/// Decides what becomes of each row.
trait Policy {
    /// `record` has the plan's columns. A file that was not read has none.
    fn row(&mut self, sink: &mut Sink, row: &Row, record: Option<&Record>) -> Result<()>;

    /// The printed name of an argument, before its rows.
    fn argument(&mut self, _name: &[u8]) {}

    /// Whether all went well, given how many inputs could not be read.
    fn conclude(&mut self, sink: &mut Sink, unread: u64) -> Result<bool>;
}

struct Lister;

impl Policy for Lister {
    fn row(&mut self, sink: &mut Sink, row: &Row, _: Option<&Record>) -> Result<()> {
        sink.row(row)
    }

    fn conclude(&mut self, _: &mut Sink, _: u64) -> Result<bool> {
        Ok(true)
    }
}

impl Job<'_> {
    pub fn run(&self, engine: &Engine, sink: Sink) -> Result<Summary> {
        let plan = self.plan(&*sink.writer);
        match self.mode {
            Mode::List => self.run_with(engine, &plan, sink, Lister),
            Mode::Match(known, wanted) => {
                let matcher = Matcher::new(known, &plan.algorithms, wanted);
                self.run_with(engine, &plan, sink, matcher)
            }
            Mode::Audit(known, audit) => {
                let has_pieces = self.piece_size.is_some();
                let scope = Scope::new(&self.selection.filter, known.rules, has_pieces);
                let auditor = Auditor::new(known, &plan.algorithms, audit, scope);
                self.run_with(engine, &plan, sink, auditor)
            }
        }
    }

    fn known(&self) -> Option<&Known> {
        match self.mode {
            Mode::List => None,
            Mode::Match(known, _) | Mode::Audit(known, _) => Some(known),
        }
    }

    fn plan(&self, writer: &dyn Writer) -> Plan {
        let needs = writer.needs();
        let mut algorithms = self.columns.clone();
        algorithms.extend(self.known().iter().flat_map(|known| known.algorithms.iter().copied()));
        Plan {
            algorithms,
            whole: self.piece_size.is_none() || needs.whole,
            piece_size: self.piece_size,
            head_size: needs.head.then_some(HEAD_SIZE),
        }
    }

    fn run_with(
        &self,
        engine: &Engine,
        plan: &Plan,
        sink: Sink,
        policy: impl Policy,
    ) -> Result<Summary> {
        let mut skip = sink.out.own_files().to_vec();
        if let Mode::Audit(known, _) = self.mode {
            skip.extend(known.files());
        }
        let walking = self.selection.walking(sink.writer.needs().stat, skip);
        let inputs = Inputs::new(self.selection, &walking)?;
        sink.writer.start(sink.out)?;
        let mut rows = Rows::new(self, plan, sink, policy);
        match self.known() {
            Some(known) => {
                hash_for_lookups(engine, &known.set, plan, &self.columns, inputs, &mut rows)?
            }
            None => engine.run(plan, inputs, &mut rows)?,
        }
        rows.conclude()
    }
}

impl Sink<'_> {
    fn row(&mut self, row: &Row) -> Result<()> {
        self.writer.row(self.out, row)
    }

    fn report(&mut self, parts: &[Part]) -> Result<()> {
        self.writer.report(self.out, parts)
    }

    /// Results go out first, in case both streams lead to one place.
    fn notify(&mut self, notice: Notice) -> Result<()> {
        self.out.flush()?;
        (self.notices)(notice);
        Ok(())
    }
}

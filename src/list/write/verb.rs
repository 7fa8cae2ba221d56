//! What the verb `hash` adds to a format, so that part of a list cannot pass for the whole.

use std::io::Write;

use super::{ListEvent, ListWriter, Needs, Row};
use crate::core::error::Result;
use crate::core::text::Output;
use crate::list::fields::INCOMPLETE;

pub struct VerbWriter {
    format: Box<dyn ListWriter>,
    /// What ends a comment, if the format has them.
    comment_end: Option<u8>,
    /// Arguments wait here for the first row, so that a run without one prints no tree's digest.
    arguments: Vec<Vec<u8>>,
    has_rows: bool,
    unread: u64,
}

impl VerbWriter {
    pub fn new(format: Box<dyn ListWriter>, comment_end: Option<u8>) -> Self {
        Self { format, comment_end, arguments: Vec::new(), has_rows: false, unread: 0 }
    }

    fn release_arguments(&mut self, out: &mut Output) -> Result<()> {
        self.arguments.drain(..).try_for_each(|it| self.format.other(out, ListEvent::Argument(&it)))
    }
}

impl ListWriter for VerbWriter {
    fn needs(&self) -> Needs {
        self.format.needs()
    }

    fn ends_as(&self) -> Option<&'static str> {
        self.format.ends_as()
    }

    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        if !std::mem::replace(&mut self.has_rows, true) {
            self.release_arguments(out)?;
        }
        self.format.row(out, row)
    }

    fn other(&mut self, out: &mut Output, event: ListEvent) -> Result<()> {
        match (event, self.comment_end) {
            (ListEvent::Argument(name), _) if !self.has_rows => {
                self.arguments.push(name.into());
                return Ok(());
            }
            (ListEvent::InputFailed { .. }, _) => {
                self.unread += 1;
                self.release_arguments(out)?;
            }
            (ListEvent::End, Some(end)) if self.has_rows && self.unread > 0 => {
                _ = write!(out.line(), "{INCOMPLETE}{} unread", self.unread);
                self.format.end_comment(out, end)?;
            }
            _ => {}
        }
        self.format.other(out, event)
    }
}

//! What listing, matching and auditing each do with a row.

use crate::core::error::Result;
use crate::core::record::Record;
use crate::core::text::Part;
use crate::jobs::event::{Event, Listener};
use crate::list::write::{ListEvent, Row};

pub trait RowPolicy {
    /// `record` has the plan's columns. A file that was not read has none.
    fn row(&mut self, listener: &mut Listener, row: &Row, record: Option<&Record>) -> Result<()>;

    /// The printed name of an argument, before its rows.
    fn argument(&mut self, _name: &[u8]) {}

    /// Whether all went well, given how many inputs could not be read.
    fn conclude(&mut self, _listener: &mut Listener, _unread: u64) -> Result<bool> {
        Ok(true)
    }
}

/// Prints every row.
pub struct Lister;

impl RowPolicy for Lister {
    fn row(&mut self, listener: &mut Listener, row: &Row, _: Option<&Record>) -> Result<()> {
        listener(Event::Listing(ListEvent::Row(row)))
    }
}

/// A line of a report about the run.
pub fn line<'a>(parts: &'a [Part<'a>]) -> Event<'a> {
    Event::Listing(ListEvent::Line(parts))
}

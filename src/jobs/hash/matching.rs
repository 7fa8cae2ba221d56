//! `-m` and `-x`: select the files that are, or are not, known.

use super::known::{Known, Ledger};
use super::policy::{RowPolicy, line};
use super::rules::Verdict;
use crate::core::error::Result;
use crate::core::record::{Algorithms, Record};
use crate::core::text::Part;
use crate::jobs::event::{Event, Listener, NoticeKind};
use crate::list::write::{ListEvent, Matched, Row};

/// What matching prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Known,
    Unknown,
    /// No files, only the entries that none of them matched (md5deep's `-n`).
    UnusedEntries,
}

pub struct Matcher<'a> {
    ledger: Ledger<'a>,
    wanted: Wanted,
}

impl<'a> Matcher<'a> {
    pub fn new(known: &'a Known, columns: &'a Algorithms, wanted: Wanted) -> Self {
        Self { ledger: Ledger::new(known, columns), wanted }
    }
}

impl RowPolicy for Matcher<'_> {
    fn row(&mut self, listener: &mut Listener, row: &Row, record: Option<&Record>) -> Result<()> {
        let verdict = self.ledger.look_up(row, record)?;
        let near = record.filter(|_| verdict.is_none()).and_then(|it| self.ledger.nearest(it));
        let (name, known) = (&self.ledger.name, &self.ledger.known_name);
        if let Some(verdict) = verdict.filter(|verdict| !verdict.is_match()) {
            let digests_differ = verdict == Verdict::DigestDiffers;
            listener(Event::about(name, NoticeKind::Collision { known, digests_differ }))?;
        }
        let matched = verdict
            .is_some_and(Verdict::is_match)
            .then_some(Matched { name: known, score: None })
            .or(near);
        match (self.wanted, matched) {
            (Wanted::Known, Some(_)) | (Wanted::Unknown, None) => {
                listener(Event::Listing(ListEvent::Row(&Row { matched, ..*row })))
            }
            _ => Ok(()),
        }
    }

    fn conclude(&mut self, listener: &mut Listener, _unread: u64) -> Result<bool> {
        if self.wanted == Wanted::UnusedEntries {
            self.ledger.unused(|name| listener(line(&[Part::Name(name)])))?;
        }
        self.ledger.all_used()
    }
}

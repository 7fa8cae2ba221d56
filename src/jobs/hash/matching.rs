//! `-m` and `-x`: select the files that are, or are not, known.

use super::known::UsageTracker;
use super::policy::{RowPolicy, line};
use super::rules::MatchVerdict;
use crate::core::error::Result;
use crate::core::record::Record;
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
    pub tracker: UsageTracker<'a>,
    pub wanted: Wanted,
}

impl RowPolicy for Matcher<'_> {
    fn row(&mut self, listener: &mut Listener, row: &Row, record: Option<&Record>) -> Result<()> {
        let verdict = self.tracker.look_up(row, record)?;
        let near = record.filter(|_| verdict.is_none()).and_then(|it| self.tracker.nearest(it));
        let (name, known) = (&self.tracker.name, &self.tracker.known_name);
        if let Some(verdict) = verdict.filter(|verdict| !verdict.is_match()) {
            let digests_differ = verdict == MatchVerdict::DigestDiffers;
            listener(Event::about(name, NoticeKind::Collision { known, digests_differ }))?;
        }
        let matched = verdict
            .is_some_and(MatchVerdict::is_match)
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
            self.tracker.unused(|name| listener(line(&[Part::Name(name)])))?;
        }
        self.tracker.all_used()
    }
}

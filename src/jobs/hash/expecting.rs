//! `--expect`: lists one input, which must have certain digests.

use super::policy::{Lister, RowPolicy};
use crate::core::error::{Error, Result};
use crate::core::record::{Algorithms, Record};
use crate::jobs::event::{Event, Listener, NoticeKind};
use crate::jobs::expected::ExpectedDigest;
use crate::list::write::Row;

pub struct Expecter<'a> {
    pub expected: &'a [ExpectedDigest],
    /// The columns of the records that it is given.
    pub columns: &'a Algorithms,
    /// Whether the input matched, once it has been read.
    pub has_matched: Option<bool>,
}

impl RowPolicy for Expecter<'_> {
    fn row(&mut self, listener: &mut Listener, row: &Row, record: Option<&Record>) -> Result<()> {
        let Some(record) = record.filter(|_| self.has_matched.is_none()) else {
            return Err(not_one());
        };
        Lister.row(listener, row, None)?;
        self.has_matched = Some(true);
        for expected in self.expected {
            let digest = record.digest(self.columns, expected.algorithm);
            if let Some(mismatch) = expected.mismatch(digest.unwrap_or_default()) {
                self.has_matched = Some(false);
                listener(Event::about(row.name, NoticeKind::Fault(&mismatch)))?;
            }
        }
        Ok(())
    }

    fn conclude(&mut self, _: &mut Listener, unread: u64) -> Result<bool> {
        self.has_matched.or((unread > 0).then_some(false)).ok_or_else(not_one)
    }
}

fn not_one() -> Error {
    Error::Refused("--expect needs exactly one file or disk to read".into())
}

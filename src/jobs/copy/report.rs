//! Sends and counts a copy's results.

use std::io;
use std::path::Path;

use crate::core::error::{Result, describe};
use crate::jobs::event::copy::{CopyResult, CopyStatus, CopyTotals};
use crate::jobs::event::{Event, Listener};

/// Why something is not in a destination as it is in the source.
pub type Refusal = (CopyStatus, String);
pub type Attempt<T = ()> = std::result::Result<T, Refusal>;

pub fn failed(error: io::Error) -> Refusal {
    (CopyStatus::Failed, describe(&error))
}

pub fn cannot(action: &str, error: io::Error) -> Refusal {
    (CopyStatus::Failed, format!("cannot {action}: {}", describe(&error)))
}

pub fn conflict(why: &str) -> Refusal {
    (CopyStatus::Conflict, format!("{why}; it was left alone"))
}

pub struct Report<'a, 'l> {
    pub listener: &'a mut Listener<'l>,
    pub totals: CopyTotals,
}

impl Report<'_, '_> {
    pub fn send(&mut self, result: CopyResult) -> Result<()> {
        self.totals.add(result.status);
        (self.listener)(Event::Copied(&result))
    }

    /// `destination` is `None` if the trouble lies in the source.
    pub fn trouble(
        &mut self,
        destination: Option<&Path>,
        path: &[u8],
        why: &Refusal,
    ) -> Result<()> {
        self.send(CopyResult {
            status: why.0,
            path,
            destination,
            note: Some(&why.1),
            content: None,
        })
    }

    pub fn remark(&mut self, text: &str) -> Result<()> {
        (self.listener)(Event::remark(text))
    }
}

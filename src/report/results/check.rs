//! The results of `check`.

use crate::core::error::Result;
use crate::core::text::{Part, field};
use crate::jobs::event::check::{CheckVerdict, CheckedFile};
use crate::report::describe::{Describe, EachLine, EachRow, Headline, tone};

pub fn columns() -> Vec<String> {
    ["status", "path"].map(String::from).into()
}

impl CheckedFile<'_> {
    /// The status that other reports use, and coreutils' words for it.
    fn words(&self) -> (&'static str, &'static str) {
        match self.verdict {
            CheckVerdict::Matches => ("ok", "OK"),
            CheckVerdict::Differs => ("changed", "FAILED"),
            CheckVerdict::Unread => ("unreadable", "FAILED open or read"),
            CheckVerdict::Failed(status, _) => (status.name(), "FAILED"),
            CheckVerdict::Image(status, _) => (status.into_str(), "FAILED"),
        }
    }

    fn judged(&self) -> Headline<'_> {
        Headline { status: self.words().0, path: self.name }
    }
}

impl Describe for CheckedFile<'_> {
    fn headline(&self) -> Option<Headline<'_>> {
        Some(self.judged())
    }

    fn lines(&self, line: &mut EachLine) -> Result<()> {
        // With its colon, a name that ends in CR does not end the line, and so is not escaped.
        let name = [self.name, b":"].concat();
        let is_named = matches!(self.verdict, CheckVerdict::Failed(..) | CheckVerdict::Image(..));
        let reason = match (is_named.then(|| self.words().0), self.note) {
            (Some(status), Some(note)) => format!(" ({status}: {note})"),
            (Some(reason), _) | (_, Some(reason)) => format!(" ({reason})"),
            _ => String::new(),
        };
        line(&[
            Part::Name(&name),
            Part::Text(" "),
            Part::Status(self.words().1, tone(self.verdict.standing())),
            Part::Name(reason.as_bytes()),
        ])
    }

    fn fields(&self, object: &mut EachRow) -> Result<()> {
        let [status, path] = self.judged().fields();
        object(&[status, path, field("note", self.note)])
    }
}

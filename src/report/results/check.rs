//! The results of `--check`.

use crate::core::error::Result;
use crate::core::text::Part;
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
        line(&[
            Part::Name(&name),
            Part::Text(" "),
            Part::Status(self.words().1, tone(self.verdict.standing())),
        ])
    }

    fn fields(&self, object: &mut EachRow) -> Result<()> {
        object(&self.judged().fields())
    }
}

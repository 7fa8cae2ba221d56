//! The pairs and groups of `compare`.

use crate::core::error::Result;
use crate::core::names;
use crate::core::text::{FieldValue, Part, field};
use crate::jobs::event::compare::{CompareMode, Label};
use crate::report::describe::{Describe, EachLine, EachRow};

pub fn columns(mode: CompareMode) -> Vec<String> {
    let columns: &[&str] = match (mode.has_groups, mode.names_lists) {
        (false, false) => &["a", "b", "score"],
        (false, true) => &["a", "b", "score", "a_list", "b_list"],
        (true, false) => &["group", "path"],
        (true, true) => &["group", "path", "list"],
    };
    columns.iter().map(ToString::to_string).collect()
}

pub struct MatchedPair<'a> {
    pub a: &'a Label,
    pub b: &'a Label,
    pub score: u32,
    pub mode: CompareMode,
}

impl Describe for MatchedPair<'_> {
    fn lines(&self, line: &mut EachLine) -> Result<()> {
        let ([a0, a1, a2], [b0, b1, b2]) = (parts(self.a, self.mode), parts(self.b, self.mode));
        let opening = if self.mode.is_distance { " (distance " } else { " (" };
        let mut digits = itoa::Buffer::new();
        let [verb, opening, score, closing] =
            [" matches ", opening, digits.format(self.score), ")"].map(Part::Text);
        line(&[a0, a1, a2, verb, b0, b1, b2, opening, score, closing])
    }

    fn fields(&self, object: &mut EachRow) -> Result<()> {
        object(&[
            field("a", &self.a.name[..]),
            field("b", &self.b.name[..]),
            field("score", self.score),
            field("a_list", list(self.a, self.mode)),
            field("b_list", list(self.b, self.mode)),
        ])
    }
}

pub struct MatchedGroup<'a> {
    pub labels: &'a [&'a Label],
    /// Counted from 1.
    pub number: u64,
    pub mode: CompareMode,
}

impl Describe for MatchedGroup<'_> {
    /// A blank line separates groups.
    fn lines(&self, line: &mut EachLine) -> Result<()> {
        if self.number > 1 {
            line(&[])?;
        }
        self.labels.iter().try_for_each(|label| line(&parts(label, self.mode)))
    }

    fn fields(&self, object: &mut EachRow) -> Result<()> {
        let lists = self.labels.iter().map(|label| list(label, self.mode).unwrap_or_default());
        object(&[
            field("group", self.number),
            field("paths", FieldValue::list(self.labels.iter().map(|label| &label.name[..]))),
            field("lists", self.mode.names_lists.then(|| FieldValue::list(lists))),
        ])
    }

    fn rows(&self, row: &mut EachRow) -> Result<()> {
        self.labels.iter().try_for_each(|label| {
            let list = field("list", list(label, self.mode));
            row(&[field("group", self.number), field("path", &label.name[..]), list])
        })
    }
}

fn list(label: &Label, mode: CompareMode) -> Option<&[u8]> {
    label.list.as_deref().filter(|_| mode.names_lists).map(names::bytes)
}

/// `NAME`, or `LIST:NAME`.
fn parts(label: &Label, mode: CompareMode) -> [Part<'_>; 3] {
    match list(label, mode) {
        Some(list) => [Part::Name(list), Part::Text(":"), Part::Name(&label.name)],
        None => [Part::Text(""), Part::Text(""), Part::Name(&label.name)],
    }
}

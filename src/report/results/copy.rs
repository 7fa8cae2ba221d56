//! The results of `copy`.

use crate::core::error::Result;
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms};
use crate::core::text::{FieldValue, Part, field};
use crate::fixity::verdict::PackedDigests;
use crate::jobs::event::copy::{CopyResult, CopyTotals};
use crate::report::describe::{Describe, EachLine, EachRow, Headline, Totals};

pub fn columns(digests: &Algorithms) -> Vec<String> {
    let fixed = ["status", "path", "destination", "note", "size"].map(String::from);
    fixed.into_iter().chain(digests.iter().map(ToString::to_string)).collect()
}

fn digests<'a>(result: &CopyResult<'a>) -> impl Iterator<Item = (Algorithm, Option<&'a [u8]>)> {
    let of_file = |(_, all, shown): (_, PackedDigests<'a>, &'a Algorithms)| {
        shown.iter().map(move |&it| (it, all.get(it)))
    };
    result.content.into_iter().flat_map(of_file)
}

/// For a file that is in order, its size and digests.
fn note(result: &CopyResult) -> Option<String> {
    result.note.map(String::from).or_else(|| {
        let hex = |(algorithm, digest): (_, Option<_>)| {
            Some(format!(", {algorithm} {}", const_hex::encode(digest?)))
        };
        Some(format!(
            "{} bytes{}",
            result.content?.0,
            String::from_iter(digests(result).filter_map(hex))
        ))
    })
}

impl Describe for CopyResult<'_> {
    fn headline(&self) -> Option<Headline<'_>> {
        Some(Headline { status: self.status.into(), path: self.path })
    }

    /// `STATUS (NOTE) DESTINATION/PATH`
    fn lines(&self, line: &mut EachLine) -> Result<()> {
        let status = format!("{:11}", <&str>::from(self.status));
        let note = note(self).map(|note| format!("({note}) ")).unwrap_or_default();
        let folder = self.destination.map(names::bytes).unwrap_or_default();
        let slash = if folder.is_empty() || folder.ends_with(b"/") || self.path.is_empty() {
            ""
        } else {
            "/"
        };
        line(&[
            Part::Text(&status),
            Part::Name(note.as_bytes()),
            Part::Name(folder),
            Part::Text(slash),
            Part::Name(self.path),
        ])
    }

    fn fields(&self, object: &mut EachRow) -> Result<()> {
        let (status, destination) = (<&str>::from(self.status), self.destination.map(names::bytes));
        let mut fields = vec![
            field("status", status),
            field("path", self.path),
            field("destination", destination),
            field("note", self.note),
            field("size", self.content.map(|content| content.0)),
        ];
        let digest =
            |(one, digest): (Algorithm, _)| field(one.to_string(), FieldValue::digest(one, digest));
        fields.extend(digests(self).map(digest));
        object(&fields)
    }
}

pub fn totals(totals: &CopyTotals) -> Totals {
    let counts: Vec<_> = totals.counts().map(|(status, count)| (status.into(), count)).collect();
    let listed = Some(Totals::listed(&counts)).filter(|it| !it.is_empty());
    let sentence = format!("summary: {}", listed.as_deref().unwrap_or("no files"));
    Totals { counts, details: Vec::new(), sentence }
}

pub fn verdict(totals: &CopyTotals) -> String {
    match totals.objection {
        None => "every file is verified in every destination: the source is safe to erase".into(),
        Some(why) => format!("the source is NOT safe to erase: {why}"),
    }
}

/// The last line of the report.
impl Describe for CopyTotals {
    fn lines(&self, line: &mut EachLine) -> Result<()> {
        line(&[Part::Text(&verdict(self))])
    }

    fn fields(&self, object: &mut EachRow) -> Result<()> {
        object(&[field("safe_to_erase", self.objection.is_none()), field("note", verdict(self))])
    }
}

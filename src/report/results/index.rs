//! What `index` says of an index.

use std::path::Path;

use itertools::Itertools;

use crate::core::error::Result;
use crate::core::names;
use crate::core::text::{Field, FieldValue, Part, field};
use crate::known::SourceList;
use crate::known::index::IndexSummary;
use crate::report::describe::{Describe, EachLine, EachRow, Headline};

pub fn columns() -> Vec<String> {
    ["status", "path", "entries", "size"].map(String::from).into()
}

pub struct DescribedIndex<'a> {
    pub path: &'a Path,
    pub summary: &'a IndexSummary,
}

impl DescribedIndex<'_> {
    fn entries(&self) -> u64 {
        self.summary.sources.iter().filter_map(|it| it.entries).fold(0, u64::saturating_add)
    }
}

impl Describe for DescribedIndex<'_> {
    fn headline(&self) -> Option<Headline<'_>> {
        Some(Headline { status: "ok", path: names::bytes(self.path) })
    }

    fn lines(&self, line: &mut EachLine) -> Result<()> {
        let entries = |count| format!("{count} {}", if count == 1 { "entry" } else { "entries" });
        let totals = format!(": {} in {} bytes, from", entries(self.entries()), self.summary.bytes);
        line(&[Part::Name(names::bytes(self.path)), Part::Text(&totals)])?;
        self.summary.sources.iter().try_for_each(|source| {
            let count = entries(source.entries.unwrap_or_default());
            let about = format!(": {count} ({}; {})", source.format, digests(source));
            line(&[
                Part::Text("  "),
                Part::Name(names::bytes(&source.name)),
                Part::Name(about.as_bytes()),
            ])
        })
    }

    fn fields(&self, object: &mut EachRow) -> Result<()> {
        let mut fields = Vec::from_iter(self.headline().into_iter().flat_map(Headline::fields));
        fields.extend([
            field("entries", self.entries()),
            field("size", self.summary.bytes),
            field("sources", FieldValue::list(self.summary.sources.iter().map(source_fields))),
        ]);
        object(&fields)
    }
}

fn source_fields(source: &SourceList) -> Vec<Field<'_>> {
    vec![
        field("path", names::bytes(&source.name)),
        field("entries", source.entries),
        field("format", &*source.format),
        field("digests", digests(source)),
    ]
}

fn digests(source: &SourceList) -> String {
    source.columns.iter().map(|column| column.to_string().replace(',', " or ")).join(", ")
}

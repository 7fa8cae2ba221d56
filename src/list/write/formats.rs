//! The table of formats that `--format` names when hashing.

use super::body::BodyWriter;
use super::dfxml::DfxmlWriter;
use super::hashdeep::HashdeepWriter;
use super::similar::SimilarityWriter;
use super::sums::{BsdSums, GnuSums};
use super::tables::{CsvWriter, JsonWriter};
use super::tree::TreeDigests;
use super::writer::{ListWriter, WriterSettings};
use crate::core::record::{Algorithm, Similarity};

#[derive(Clone, Copy, Debug)]
pub struct OutputFormat {
    pub name: &'static str,
    pub holds: Holds,
    pub writer: fn(WriterSettings) -> Box<dyn ListWriter>,
}

/// The digests that a format has room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    Any,
    /// Any but those that grow with their input.
    Short,
    Exact,
    OneExact,
    Only(Similarity),
    Md5,
}

pub const OUTPUT_FORMATS: &[OutputFormat] = &[
    format("hashdeep", Holds::Short, |it| Box::new(HashdeepWriter::new(it))),
    format("sum", Holds::OneExact, |it| Box::new(GnuSums(it))),
    format("tree", Holds::OneExact, |it| Box::new(TreeDigests::new(it))),
    format("bsd", Holds::Exact, |it| Box::new(BsdSums(it))),
    format("csv", Holds::Any, |it| Box::new(CsvWriter(it))),
    format("json", Holds::Any, |it| Box::new(JsonWriter::new(&it))),
    format("dfxml", Holds::Any, |it| Box::new(DfxmlWriter::valid(it))),
    format("body", Holds::Md5, |_| Box::new(BodyWriter)),
    format("ssdeep", Holds::Only(Similarity::Ssdeep), SimilarityWriter::boxed),
    format("tlsh", Holds::Only(Similarity::Tlsh), SimilarityWriter::boxed),
    format("sdhash", Holds::Only(Similarity::Sdhash), SimilarityWriter::boxed),
    format("mrsh-v2", Holds::Only(Similarity::MrshV2), SimilarityWriter::boxed),
];

const fn format(
    name: &'static str,
    holds: Holds,
    writer: fn(WriterSettings) -> Box<dyn ListWriter>,
) -> OutputFormat {
    OutputFormat { name, holds, writer }
}

impl OutputFormat {
    /// What `-d` writes.
    pub const HASHDEEP_DFXML: Self =
        format("dfxml", Holds::Any, |it| Box::new(DfxmlWriter::as_hashdeep(it)));

    pub fn named(name: &str) -> Option<Self> {
        OUTPUT_FORMATS.iter().find(|format| format.name == name).copied()
    }

    /// Whether a line that begins with `#` can stand among its records. In CSV it is a row.
    pub fn has_comments(self) -> bool {
        matches!(self.name, "hashdeep" | "sum" | "bsd" | "body" | "csv")
    }

    /// The format that a digest needs, if it is too long for a manifest.
    pub fn needed_by(algorithm: Algorithm) -> Option<Self> {
        let Algorithm::Similarity(similarity) = algorithm else { return None };
        Self::named(similarity.name()).filter(|_| similarity.grows())
    }
}

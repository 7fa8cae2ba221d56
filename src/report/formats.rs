//! The table of report formats.

use super::describe::ReportWriter;
use super::{csv, github, html, json, junit, premis, text};

#[derive(Clone, Copy, Debug)]
pub struct ReportFormat {
    /// The value of `--format`.
    pub name: &'static str,
    pub help: &'static str,
    pub(super) writer: fn() -> Box<dyn ReportWriter>,
}

pub const FORMATS: &[ReportFormat] = &[
    format::<text::TextReport>("text", "Lines for people to read"),
    format::<json::JsonReport>("json", "One object a line"),
    format::<csv::CsvReport>("csv", "A header, then one row a result; any summary goes to stderr"),
    format::<html::HtmlReport>("html", "One page that stands alone and prints well"),
    format::<github::GithubReport>("github", "Annotations for GitHub Actions"),
    format::<junit::JunitReport>("junit", "A test report, with a case for each file"),
    format::<premis::PremisReport>("premis", "PREMIS 3 objects and fixity events"),
];

const fn format<W: ReportWriter + Default + 'static>(
    name: &'static str,
    help: &'static str,
) -> ReportFormat {
    ReportFormat { name, help, writer: || Box::new(W::default()) }
}

impl ReportFormat {
    pub fn named(name: &str) -> Option<Self> {
        FORMATS.iter().find(|format| format.name == name).copied()
    }
}

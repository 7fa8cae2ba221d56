//! The options, printing and exit status that `audit`, `update` and `diff` share.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::cli::{Status as Exit, warn};
use crate::core::error::Result;
use crate::core::own_file::OwnFile;
use crate::core::text::Output;
use crate::jobs::fixity::{Finding, Observer, Selection, Status, Summary};
use crate::report::findings::Style;

#[derive(Debug, clap::Args)]
pub struct Selecting {
    /// Leave out what matches; relative to ROOT, and at any depth if it has no slash
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,

    /// Take only this file or folder, relative to ROOT
    #[arg(long, value_name = "PATH")]
    only: Vec<PathBuf>,
}

impl From<Selecting> for Selection {
    fn from(Selecting { exclude, only }: Selecting) -> Self {
        Self { exclude, only }
    }
}

#[derive(Debug, clap::Args)]
pub struct Reporting {
    /// How to write the report; json is one object a line
    #[arg(long, value_name = "FORMAT", default_value = "text", overrides_with = "format")]
    format: Format,

    /// List ok and unchecked files too
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Debug, clap::Args)]
pub struct Allowing {
    /// Findings that are reported but do not fail
    #[arg(long, value_name = "STATUS,...", value_delimiter = ',', value_parser = difference())]
    allow: Vec<Status>,
}

fn differences() -> impl Iterator<Item = Status> {
    Status::ALL.iter().copied().filter(|status| status.is_difference())
}

fn difference() -> impl TypedValueParser<Value = Status> {
    let named = |name: String| differences().find(|one| one.name() == name).ok_or("no such status");
    PossibleValuesParser::new(differences().map(Status::name)).try_map(named)
}

impl Allowing {
    pub fn exit(&self, summary: &Summary) -> Exit {
        let fails = |status| summary.count(status) > 0 && !self.allow.contains(&status);
        exit(summary, differences().any(fails))
    }
}

pub fn exit(summary: &Summary, has_failed: bool) -> Exit {
    match summary.count(Status::Unreadable) {
        1.. => Exit::Incomplete,
        0 if has_failed => Exit::Findings,
        0 => Exit::Passed,
    }
}

/// Prints findings on stdout and notices on stderr.
pub struct Printer {
    out: Output,
    style: Style,
    is_verbose: bool,
    /// Ends the summary.
    pub caveat: Option<&'static str>,
}

impl Printer {
    pub fn new(reporting: &Reporting) -> Result<Self> {
        let style = match reporting.format {
            Format::Text => Style::Text,
            Format::Json => Style::Json,
        };
        Ok(Self { out: Output::stdout()?, style, is_verbose: reporting.verbose > 0, caveat: None })
    }

    pub fn outputs(&self) -> Vec<OwnFile> {
        self.out.own_files().to_vec()
    }
}

impl Observer for Printer {
    fn finding(&mut self, finding: &Finding) -> Result<()> {
        if !self.is_verbose && matches!(finding.status, Status::Ok | Status::Unchecked) {
            return Ok(());
        }
        self.style.finding(&mut self.out, finding)
    }

    fn summary(&mut self, summary: &Summary) -> Result<()> {
        self.style.summary(&mut self.out, summary, self.caveat)?;
        self.out.flush()
    }

    fn notice(&mut self, message: &str) {
        warn(message);
    }
}

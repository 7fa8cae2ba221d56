//! `deepsum diff`.

use std::path::PathBuf;

use super::report::{Allowing, Printer, Reporting, Selecting};
use crate::cli::{Status, warn};
use crate::core::error::Result;
use crate::core::record::Algorithms;
use crate::jobs::fixity::{self, Diff};

/// Compare two lists as audit compares a tree, reading no files
///
/// Exits with 0 if the lists agree, 1 if they differ, and 2 if they cannot be compared.
#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The earlier list
    old: PathBuf,

    /// The later list, in any format that shares an algorithm with OLD
    new: PathBuf,

    #[command(flatten)]
    selecting: Selecting,

    #[command(flatten)]
    allowing: Allowing,

    /// Take this off the start of a list's paths; give it twice for a prefix in each
    #[arg(long, value_name = "PREFIX")]
    strip_prefix: Vec<PathBuf>,

    /// What the lists' digests are, if they do not say
    #[arg(short = 'c', value_name = "ALGORITHMS")]
    algorithms: Option<Algorithms>,

    #[command(flatten)]
    reporting: Reporting,
}

impl Arguments {
    pub fn run(self) -> Result<Status> {
        let mut printer = Printer::new(&self.reporting)?;
        let diff = Diff {
            selection: self.selecting.into(),
            algorithms: self.algorithms.unwrap_or_default(),
            strip_prefixes: self.strip_prefix,
            ..Diff::new(self.old, self.new)
        };
        let summary = diff.run(&mut printer)?;
        if summary.count(fixity::Status::Unchecked) > 0 {
            warn("the lists have no digest in common for the unchecked files; -v names them");
            return Ok(Status::Incomplete);
        }
        Ok(self.allowing.exit(&summary))
    }
}

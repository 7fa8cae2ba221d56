//! `deepsum diff`.

use std::path::PathBuf;

use super::flags::{Allowing, Reporting};
use crate::cli::selecting::Selecting;
use crate::cli::tuning::Tuning;
use crate::core::error::Result;
use crate::core::record::Algorithms;
use crate::jobs::diff::Diff;
use crate::jobs::tally::Exit;

/// Compare two lists or folders, as audit compares a tree with a list
///
/// Exits with 0 if the lists agree, 1 if they differ, and 2 if they cannot be compared.
#[derive(Debug, clap::Args)]
pub struct DiffArgs {
    /// The earlier list, folder, image or archive; - is standard input, for either
    old: PathBuf,

    /// The later one; two lists must share an algorithm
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

    #[command(flatten)]
    tuning: Tuning,
}

impl DiffArgs {
    pub fn run(self) -> Result<Exit> {
        self.reporting.report(&self.new, &self.allowing.allow, |printer| {
            let diff = Diff {
                only: self.selecting.only()?,
                reach: self.selecting.reach(&self.tuning)?,
                exclude: self.selecting.exclude,
                algorithms: self.algorithms.unwrap_or_default(),
                strip_prefixes: self.strip_prefix,
                outputs: printer.own_files(),
                old: self.old,
                new: self.new.clone(),
            };
            self.tuning.with_engine(|engine| diff.run(engine, &mut |event| printer.print(event)))
        })
    }
}

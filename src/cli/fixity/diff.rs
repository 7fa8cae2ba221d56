//! `deepsum diff`.

use std::path::PathBuf;

use super::flags::{Allowing, Reporting, attribute};
use crate::cli::selecting::Selecting;
use crate::cli::shared::AlgorithmFlag;
use crate::cli::tuning::Tuning;
use crate::core::error::Result;
use crate::fixity::attributes::Attribute;
use crate::jobs::diff::Diff;
use crate::jobs::tally::Exit;

/// Compare two folders, archives, images, lists or plain files
///
/// Two files that are none of the others are compared by their bytes.
///
/// Exits with 0 if the two agree, 1 if they differ, and 2 if they cannot be compared.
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

    /// Compare these too
    #[arg(long, value_name = "WHAT,...", value_delimiter = ',', value_parser = attribute())]
    track: Vec<Attribute>,

    /// Compare the two files' own bytes, even if they are archives or lists
    #[arg(long, conflicts_with_all = ["inside", "nested", "deleted", "strip_prefix"])]
    as_files: bool,

    /// Take this off the start of a list's paths; give it twice for a prefix in each
    #[arg(long, value_name = "PREFIX")]
    strip_prefix: Vec<PathBuf>,

    #[command(flatten)]
    algorithms: AlgorithmFlag,

    #[command(flatten)]
    reporting: Reporting,

    #[command(flatten)]
    tuning: Tuning,
}

impl DiffArgs {
    pub fn run(self) -> Result<Exit> {
        self.reporting.report(&self.new, &self.allowing.allow, |printer| {
            let sides = [self.old.clone(), self.new.clone()];
            self.reporting.format.name_evidence(printer, &sides, &sides)?;
            let diff = Diff {
                files: self.selecting.beneath_root(&self.tuning, printer)?,
                algorithms: self.algorithms.named(),
                strip_prefixes: self.strip_prefix,
                track: self.track.into_iter().collect(),
                as_files: self.as_files,
                old: self.old,
                new: self.new.clone(),
            };
            self.tuning.with_engine(|engine| diff.run(engine, &mut |event| printer.print(event)))
        })
    }
}

//! Options that mean the same to every verb. `Selecting`, `FormatFlag` and `Tuning` have the rest.

use std::path::PathBuf;

use crate::core::record::Algorithms;

// A verb to which this means something else gives it other help.
#[derive(Debug, clap::Args)]
pub struct AlgorithmFlag {
    /// What a list's digests are, if it does not say [default: found from the data]
    #[arg(short = 'c', long = "algorithm", alias = "algorithms", value_name = "NAMES")]
    algorithms: Vec<Algorithms>,
}

impl AlgorithmFlag {
    /// Empty if none was named.
    pub fn named(&self) -> Algorithms {
        self.algorithms.iter().flat_map(|set| set.iter().copied()).collect()
    }
}

#[derive(Debug, clap::Args)]
pub struct OutputFlag {
    /// Write to FILE, replacing it only once the run has ended
    #[arg(id = "output", short = 'W', long, value_name = "FILE")]
    pub path: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct QuietFlag {
    /// Say nothing, unless an error stops the run; the exit status tells
    #[arg(id = "quiet", short, long)]
    pub is_set: bool,
}

//! `deepsum audit`.

use std::path::PathBuf;

use super::report::{Allowing, Printer, Reporting, Selecting};
use crate::cli::tuning::Tuning;
use crate::cli::{Status, warn};
use crate::core::error::{Error, Result};
use crate::core::record::Algorithms;
use crate::jobs::fixity::Audit;

/// Compare a tree with a list: changed, corrupt, moved, copied, new, missing, unreadable
///
/// Reads every byte beneath ROOT and prints a line for each file that is not as LIST has it.
///
/// Exits with 0 if everything matched, 1 if anything differs or the signature is missing or bad,
/// and 2 if a file or the list could not be read.
#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A manifest, or any other tool's list that has paths
    list: PathBuf,

    /// The folder that LIST describes
    #[arg(default_value = ".")]
    root: PathBuf,

    #[command(flatten)]
    selecting: Selecting,

    /// Check only the files that LIST names, as sha256sum -c does
    #[arg(long)]
    listed: bool,

    /// Compare names and sizes only, and verify no content
    #[arg(long, conflicts_with = "resume")]
    quick: bool,

    #[command(flatten)]
    allowing: Allowing,

    /// Take this off the start of LIST's paths
    #[arg(long, value_name = "PREFIX")]
    strip_prefix: Option<PathBuf>,

    /// Keep progress in FILE, and go on from it after an interruption
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,

    /// Refuse LIST unless LIST.minisig is its signature by this minisign key
    #[arg(long, value_name = "PUBLIC")]
    pubkey: Option<PathBuf>,

    /// Read through links and junctions
    #[arg(long)]
    follow: bool,

    /// What LIST's digests are, if it does not say [default: found from the data]
    #[arg(short = 'c', value_name = "ALGORITHMS")]
    algorithms: Option<Algorithms>,

    #[command(flatten)]
    reporting: Reporting,

    #[command(flatten)]
    tuning: Tuning,
}

impl Arguments {
    pub fn run(self) -> Result<Status> {
        let mut printer = Printer::new(&self.reporting)?;
        printer.caveat = self.quick.then_some("no content was verified");
        let audit = Audit {
            selection: self.selecting.into(),
            follow_links: self.follow,
            algorithms: self.algorithms.unwrap_or_default(),
            strip_prefix: self.strip_prefix,
            listed_only: self.listed,
            quick: self.quick,
            checkpoint: self.resume,
            public_key: self.pubkey,
            outputs: printer.outputs(),
            ..Audit::new(self.list, self.root)
        };
        let summary = match self.tuning.with_engine(|engine| audit.run(engine, &mut printer)) {
            Err(refusal @ Error::Unauthentic { .. }) => {
                warn(refusal);
                return Ok(Status::Findings);
            }
            result => result?,
        };
        Ok(self.allowing.exit(&summary))
    }
}

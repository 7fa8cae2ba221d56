//! The command lines of triage and index.

mod index;
mod sort;

use super::Status;
use crate::core::error::Result;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Sort files into known-good, known-bad and unknown
    ///
    /// Reads each file once, computing only the digests that the lists need. A LIST is a hash list
    /// in any format, an NSRL RDSv3 database, or an index made by `deepsum index`.
    #[command(after_help = sort::AFTERWORD)]
    Triage(Box<sort::Arguments>),

    /// Compile lists into one index that opens at once
    ///
    /// An index is accepted by triage and by -k. It keeps each entry's digests, size, name and
    /// package, and the list that it came from.
    #[command(after_help = index::AFTERWORD)]
    Index(index::Arguments),
}

pub fn run(command: Command) -> Result<Status> {
    match command {
        Command::Triage(arguments) => sort::run(*arguments),
        Command::Index(arguments) => index::run(arguments),
    }
}

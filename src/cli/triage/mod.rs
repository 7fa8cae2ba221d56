//! The command lines of triage and index.

mod index;
mod sort;

use crate::core::error::Result;
use crate::jobs::exit::Exit;

#[derive(Debug, clap::Subcommand)]
pub enum TriageCommand {
    /// Sort files into known-good, known-bad and unknown
    ///
    /// Reads each file once, computing only the digests that the lists need. A LIST is a hash list
    /// in any format, an NSRL RDSv3 database, or an index made by `deepsum index`.
    #[command(after_help = sort::AFTERWORD)]
    Triage(Box<sort::TriageFlags>),

    /// Compile lists into one index that opens at once
    ///
    /// An index is accepted by triage and by -k. It keeps each entry's digests, size, name and
    /// package, and the list that it came from.
    #[command(after_help = index::AFTERWORD)]
    Index(index::IndexFlags),
}

pub fn run(command: TriageCommand) -> Result<Exit> {
    match command {
        TriageCommand::Triage(arguments) => sort::run(*arguments),
        TriageCommand::Index(arguments) => index::run(arguments),
    }
}

//! The command lines of `audit`, `update`, `diff`, `keygen` and `sign`.

mod audit;
mod diff;
mod flags;
mod keys;
mod update;

use crate::core::error::Result;
use crate::jobs::tally::Exit;

#[derive(Debug, clap::Subcommand)]
pub enum FixityCommand {
    Audit(audit::AuditArgs),
    Update(update::UpdateArgs),
    Diff(diff::DiffArgs),
    Keygen(keys::Keygen),
    Sign(keys::Sign),
}

pub fn run(command: FixityCommand) -> Result<Exit> {
    match command {
        FixityCommand::Audit(arguments) => arguments.run(),
        FixityCommand::Update(arguments) => arguments.run(),
        FixityCommand::Diff(arguments) => arguments.run(),
        FixityCommand::Keygen(arguments) => arguments.run().map(|()| Exit::Passed),
        FixityCommand::Sign(arguments) => arguments.run().map(|()| Exit::Passed),
    }
}

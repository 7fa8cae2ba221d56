//! The command lines of `audit`, `update`, `diff`, `keygen` and `sign`.

mod audit;
mod diff;
mod keys;
mod report;
mod update;

use super::Status;
use crate::core::error::Result;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Audit(audit::Arguments),
    Update(update::Arguments),
    Diff(diff::Arguments),
    Keygen(keys::Keygen),
    Sign(keys::Sign),
}

pub fn run(command: Command) -> Result<Status> {
    match command {
        Command::Audit(arguments) => arguments.run(),
        Command::Update(arguments) => arguments.run(),
        Command::Diff(arguments) => arguments.run(),
        Command::Keygen(arguments) => arguments.run().map(|()| Status::Passed),
        Command::Sign(arguments) => arguments.run().map(|()| Status::Passed),
    }
}

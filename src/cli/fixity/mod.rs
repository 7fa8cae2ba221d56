//! The command lines of `audit`, `update`, `diff`, `keygen` and `sign`.

mod audit;
mod diff;
mod flags;
mod keys;
mod update;

use crate::core::error::Result;
use crate::jobs::exit::Exit;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Audit(audit::AuditArgs),
    Update(update::UpdateArgs),
    Diff(diff::DiffArgs),
    Keygen(keys::Keygen),
    Sign(keys::Sign),
}

pub fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Audit(arguments) => arguments.run(),
        Command::Update(arguments) => arguments.run(),
        Command::Diff(arguments) => arguments.run(),
        Command::Keygen(arguments) => arguments.run().map(|()| Exit::Passed),
        Command::Sign(arguments) => arguments.run().map(|()| Exit::Passed),
    }
}

//! The command line: each personality translated into settings, then messages and an exit status.

mod bench;
mod compare;
mod console;
mod copy;
mod fixity;
mod format;
mod generate;
mod getopt;
mod hashdeep;
mod index;
mod merge;
mod progress;
mod reach;
mod triage;
mod tuning;
mod walking;
mod wildcards;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand as _};

use crate::core::error::Result;
use crate::jobs::exit::Exit;
use console::{is_closed_pipe, warn};
use getopt::Words;
use hashdeep::Personality;

#[derive(Debug, Parser)]
#[command(name = "deepsum")]
enum Subcommand {
    #[command(flatten)]
    Fixity(fixity::FixityCommand),
    Copy(copy::CopyFlags),
    Triage(Box<triage::TriageFlags>),
    Index(index::IndexFlags),
    Compare(compare::CompareFlags),
    Bench(bench::BenchFlags),
    Merge(merge::Merge),
    #[command(subcommand)]
    Generate(generate::Generate),
}

pub fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let personality = arguments.first().map_or(Personality::Deepsum, |name| Personality::of(name));
    let has_subcommands = personality == Personality::Deepsum;
    if has_subcommands
        && arguments.get(1).is_some_and(|word| word == "help")
        && !Path::new("help").exists()
    {
        arguments.remove(1);
        arguments.push("--help".into());
    }
    let first = arguments.get(1).and_then(|word| word.to_str());
    // `deepsum copy` hashes a file of that name, as it did before there was such a command.
    let is_to = |word: &OsString| word == "--to" || word.as_encoded_bytes().starts_with(b"--to=");
    let is_file = first == Some("copy")
        && Path::new("copy").symlink_metadata().is_ok()
        && !arguments.iter().any(is_to);
    if has_subcommands && !is_file && first.is_some_and(Subcommand::has_subcommand) {
        let arguments = if cfg!(windows) { with_wildcards_expanded(arguments) } else { arguments };
        ExitCode::from(conclude(Subcommand::parse_from(arguments).run()) as u8)
    } else {
        ExitCode::from(hashdeep::run(personality, arguments, subcommands))
    }
}

fn subcommands() -> clap::Command {
    Subcommand::augment_subcommands(clap::Command::new(""))
}

/// Expands the paths of a subcommand, but not the values of its options, such as `--exclude`.
fn with_wildcards_expanded(arguments: Vec<OsString>) -> Vec<OsString> {
    let commands = Subcommand::command();
    let Some(command) = commands.find_subcommand(&arguments[1]) else { return arguments };
    let Words { options, operands, .. } = Words::split(command, arguments[2..].to_vec());
    let expanded = wildcards::expand(&operands);
    if expanded == operands || command.has_subcommands() {
        return arguments;
    }
    [&arguments[..2], &options, &["--".into()], &expanded].concat()
}

impl Subcommand {
    fn run(self) -> Result<Exit> {
        match self {
            Self::Fixity(command) => fixity::run(command),
            Self::Copy(command) => copy::run(command),
            Self::Triage(command) => triage::run(*command),
            Self::Index(command) => index::run(command),
            Self::Compare(command) => compare::run(command),
            Self::Bench(command) => bench::run(command),
            Self::Merge(command) => merge::run(&command),
            Self::Generate(command) => generate::run(&command, &subcommands()),
        }
    }
}

/// Reports the error that stopped a job, if one did.
fn conclude(result: Result<Exit>) -> Exit {
    result.unwrap_or_else(|error| {
        if !is_closed_pipe(&error) {
            warn(error);
        }
        Exit::Incomplete
    })
}

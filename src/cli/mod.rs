//! The command line: each personality translated into settings, then messages and an exit status.

mod bench;
mod check;
mod colour;
mod compare;
mod console;
mod copy;
mod coreutils;
mod fixity;
mod format;
mod generate;
mod getopt;
mod hashdeep;
mod hints;
mod index;
mod merge;
mod progress;
mod selecting;
mod status;
mod triage;
mod tuning;
mod wildcards;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand as _};

use crate::core::error::Result;
use crate::jobs::tally::Exit;
use console::warn;
use coreutils::CoreutilsProgram;
use getopt::Words;
use hashdeep::Personality;
use status::Statuses;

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
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let program = arguments.first().cloned().unwrap_or_default();
    ExitCode::from(match (CoreutilsProgram::called(&program), Personality::of(&program)) {
        (Some(program), _) => program.run(arguments),
        (None, Personality::Deepsum) => run_as_deepsum(arguments),
        (None, personality) => hashdeep::run(personality, arguments, subcommands),
    })
}

fn run_as_deepsum(mut arguments: Vec<OsString>) -> u8 {
    if arguments.get(1).is_some_and(|word| word == "help") && !Path::new("help").exists() {
        arguments.remove(1);
        arguments.push("--help".into());
    }
    if names_a_subcommand(&arguments) {
        let arguments = if cfg!(windows) { with_wildcards_expanded(arguments) } else { arguments };
        return Statuses::VERBS.of(Subcommand::parse_from(arguments).run(), |it| warn(it));
    }
    let words = || Words::split(&Personality::Deepsum.command(), arguments.iter().skip(1).cloned());
    // It may be the value of another option, or a file after `--`.
    let has_check = |words: &[OsString]| words.iter().any(|word| word == "--check");
    if has_check(&arguments) && has_check(&words().options) {
        return Statuses::COREUTILS.of(check::run(arguments), |it| warn(it));
    }
    let status = hashdeep::run(Personality::Deepsum, arguments.clone(), subcommands);
    if let Some(hint) = (status != 0).then(|| hints::for_call(&words(), &subcommands())).flatten() {
        warn(hint);
    }
    status
}

fn names_a_subcommand(arguments: &[OsString]) -> bool {
    let is_to = |word: &OsString| word == "--to" || word.as_encoded_bytes().starts_with(b"--to=");
    match arguments.get(1).and_then(|word| word.to_str()) {
        // Scripts that hash a file of this name are older than the command.
        Some("copy") => {
            arguments.iter().any(is_to) || Path::new("copy").symlink_metadata().is_err()
        }
        first => first.is_some_and(Subcommand::has_subcommand),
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

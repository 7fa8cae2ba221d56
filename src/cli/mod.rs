//! The command line: each personality translated into settings, then messages and an exit status.

mod bench;
mod check;
mod colour;
mod compare;
mod console;
mod copy;
mod coreutils;
mod destination;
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
mod shared;
mod status;
mod triage;
mod tuning;
mod wildcards;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand as _};

use crate::core::error::{Error, Result};
use crate::core::options;
use crate::jobs::tally::Exit;
use console::warn;
use coreutils::CoreutilsProgram;
use destination::Destination;
use getopt::Words;
use hashdeep::Personality;
use status::Statuses;

#[derive(Debug, Parser)]
#[command(name = "deepsum")]
enum Subcommand {
    Hash(Box<hashdeep::HashFlags>),
    Check(Box<check::CheckFlags>),
    Audit(Box<fixity::audit::AuditArgs>),
    Update(Box<fixity::update::UpdateArgs>),
    Diff(Box<fixity::diff::DiffArgs>),
    Keygen(fixity::keys::Keygen),
    Sign(fixity::keys::Sign),
    Copy(Box<copy::CopyFlags>),
    Triage(Box<triage::TriageFlags>),
    Index(Box<index::IndexFlags>),
    Compare(Box<compare::CompareFlags>),
    Bench(bench::BenchFlags),
    Merge(merge::Merge),
    #[command(subcommand)]
    Generate(generate::Generate),
}

pub fn main() -> ExitCode {
    options::name_flags();
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let program = arguments.first().cloned().unwrap_or_default();
    ExitCode::from(match (CoreutilsProgram::called(&program), Personality::of(&program)) {
        (Some(program), _) => program.run(arguments),
        (None, Personality::Deepsum) => run_as_deepsum(arguments),
        (None, personality) => hashdeep::run(personality, arguments, subcommands),
    })
}

fn run_as_deepsum(mut arguments: Vec<OsString>) -> u8 {
    if arguments.get(1).is_some_and(|word| word == "help") {
        arguments.remove(1);
        arguments.push("--help".into());
    }
    if arguments.get(1).and_then(|word| word.to_str()).is_some_and(Subcommand::has_subcommand) {
        return run_verb(Subcommand::command(), arguments, Statuses::VERBS);
    }
    let words = || Words::split(&Personality::Deepsum.command(), arguments.iter().skip(1).cloned());
    // It may be the value of another option, or a file after `--`.
    let has_check = |words: &[OsString]| words.iter().any(|word| word == "--check");
    if has_check(&arguments) && has_check(&words().options) {
        arguments.insert(1, "check".into());
        let command = Subcommand::command().args_override_self(true);
        return run_verb(command, arguments, Statuses::COREUTILS);
    }
    let status = hashdeep::run(Personality::Deepsum, arguments.clone(), subcommands);
    if let Some(hint) = (status != 0).then(|| hints::for_call(&words(), &subcommands())).flatten() {
        warn(hint);
    }
    status
}

/// The second of `arguments` is one of `verbs`.
fn run_verb(verbs: clap::Command, mut arguments: Vec<OsString>, statuses: Statuses) -> u8 {
    let verb = verbs.find_subcommand(&arguments[1]).expect("it is a verb");
    let words = Words::split(verb, arguments[2..].to_vec());
    let destination = Destination::of(verb, &words);
    // Paths are expanded, but not the values of options, such as `--exclude`.
    let paths = wildcards::expand(&words.operands);
    if paths != words.operands && !verb.has_subcommands() {
        arguments = [&arguments[..2], &words.options, &["--".into()], &paths].concat();
    }
    let parsed = verbs.try_get_matches_from(&arguments);
    let (verb, matches) = match parsed.and_then(|it| Ok((Subcommand::from_arg_matches(&it)?, it))) {
        Ok(parsed) => parsed,
        Err(error) => {
            if error.print().is_ok() && !error.use_stderr() {
                return statuses.code(Exit::Passed);
            }
            hints::for_verb(&error).into_iter().for_each(warn);
            let problem = Error::Refused(hints::problem(&error));
            destination.report(&problem);
            return statuses.code(Exit::Incomplete);
        }
    };
    let (_, matches) = matches.subcommand().expect("a verb was parsed");
    let prepared = destination.require_safe().inspect_err(|error| destination.report(error));
    statuses.of(
        prepared.inspect(|()| destination.begin()).and_then(|()| verb.run(matches, arguments)),
        |it| warn(it),
    )
}

fn subcommands() -> clap::Command {
    Subcommand::augment_subcommands(clap::Command::new(""))
}

impl Subcommand {
    fn run(self, matches: &ArgMatches, words: Vec<OsString>) -> Result<Exit> {
        match self {
            Self::Hash(command) => command.run(matches, words),
            Self::Check(command) => command.run(),
            Self::Audit(command) => command.run(),
            Self::Update(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Keygen(command) => command.run().map(|()| Exit::Passed),
            Self::Sign(command) => command.run().map(|()| Exit::Passed),
            Self::Copy(command) => copy::run(*command),
            Self::Triage(command) => triage::run(*command),
            Self::Index(command) => index::run(*command),
            Self::Compare(command) => compare::run(*command),
            Self::Bench(command) => bench::run(command),
            Self::Merge(command) => merge::run(&command),
            Self::Generate(command) => generate::run(&command, &subcommands()),
        }
    }
}

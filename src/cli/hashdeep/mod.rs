//! The flags of hashdeep and md5deep, translated into settings.

mod call;
mod flags;
pub mod help;
mod lists;
mod messages;
mod personality;
mod request;
mod select;
mod verb;
mod verify;
mod writers;

use std::ffi::OsString;

use clap::{ArgMatches, Command, FromArgMatches};

pub use personality::Personality;
pub use verb::HashFlags;

use super::console::print;
use super::getopt::Words;
use super::status::Statuses;
use super::{hints, wildcards};
use crate::cli::destination::require_expendable;
use crate::core::names;
use crate::jobs::tally::Exit;
use crate::list::write::LineStyle;
use call::Call;
use flags::{FamilyFlags, HashdeepFlags, Md5deepFlags, SharedFlags};
use messages::{EarlyExit, Messages, USAGE};
use request::HashRequest;

/// A command line, with what is peculiar to its personality translated.
struct Translated {
    flags: SharedFlags,
    family: FamilyFlags,
    /// A contradiction counts only if no help was asked for.
    request: Result<HashRequest, EarlyExit>,
    /// A version or licence to print, in place of any work.
    notice: Option<&'static str>,
    is_silent: bool,
}

/// Runs a whole command line, and gives its exit status. The help names `subcommands`.
pub fn run(personality: Personality, arguments: Vec<OsString>, subcommands: fn() -> Command) -> u8 {
    let mut arguments = arguments.into_iter();
    let program = arguments.next().unwrap_or_else(|| personality.name().into());
    let command = personality.command().no_binary_name(true);
    let Words { options, typed, operands } = Words::split(&command, arguments);
    // These are not hashdeep's, and have the statuses of a subcommand.
    let has_own_statuses =
        ["--verify-image", "--inside", "--nested", "--deleted", "--expect"].iter().any(|own| {
            options.iter().any(|it| {
                names::bytes(it).split(|&byte| byte == b'=').next() == Some(own.as_bytes())
            })
        });
    let statuses = if has_own_statuses { Statuses::VERBS } else { Statuses::HASHDEEP };
    let refused = |status| if has_own_statuses { statuses.code(Exit::Incomplete) } else { status };

    let parsed = command.try_get_matches_from(options);
    let (translated, matches) = match parsed.and_then(|it| Ok((translate(personality, &it)?, it))) {
        Ok(parsed) => parsed,
        Err(error) => return refused(complain(personality, &error)),
    };
    let Translated { mut flags, family, request, notice, is_silent } = translated;
    flags.paths = wildcards::expand(&operands).into_iter().map(Into::into).collect();
    let words = [program].into_iter().chain(typed).chain(operands).collect();
    let call = Call::new(personality, flags, matches, words, is_silent);

    let reads_images = family.verify_image || call.flags.image || call.flags.selecting.is_inside();
    let output = call.flags.output.path.as_deref().filter(|_| reads_images);
    let request =
        request.and_then(|it| Ok(output.map_or(Ok(()), require_expendable).map(|()| it)?));
    let ended = match text_asked_for(personality, &family, notice, subcommands) {
        Some(text) => print(text.as_bytes()).map(|()| Exit::Passed).map_err(EarlyExit::Fatal),
        None if family.verify_image => {
            request.and_then(|request| verify::run(&request, &call.flags))
        }
        None => request.and_then(|request| call.hash(&request)),
    };
    match ended {
        Ok(exit) => statuses.code(exit),
        Err(EarlyExit::Fatal(error)) => {
            statuses.of(Err(error), |error| call.messages.insist(error))
        }
        Err(EarlyExit::Usage(problem)) => refused(call.messages.refuse(&problem, USAGE)),
        Err(EarlyExit::BadValue(problem)) => refused(call.messages.refuse_value(&problem)),
    }
}

fn translate(personality: Personality, matches: &ArgMatches) -> Result<Translated, clap::Error> {
    if let Personality::Single(digest) = personality {
        let flags = Md5deepFlags::from_arg_matches(matches)?;
        let version = flags.family_version.then_some(help::FAMILY_VERSION);
        return Ok(Translated {
            request: HashRequest::of_md5deep(digest, &flags, matches),
            notice: version.or(flags.licence.then_some(help::LICENCE)),
            is_silent: !flags.only_bad_lines.is_empty(),
            flags: flags.common,
            family: flags.family,
        });
    }
    let flags = HashdeepFlags::from_arg_matches(matches)?;
    let version =
        if personality == Personality::Deepsum { help::VERSION } else { help::FAMILY_VERSION };
    Ok(Translated {
        request: HashRequest::of_hashdeep(&flags, matches),
        notice: flags.family_version.then_some(version),
        is_silent: false,
        flags: flags.common,
        family: flags.family,
    })
}

fn text_asked_for(
    personality: Personality,
    flags: &FamilyFlags,
    notice: Option<&str>,
    subcommands: fn() -> Command,
) -> Option<String> {
    match flags.help {
        0 => notice.or(flags.version.then_some(help::VERSION)).map(|line| format!("{line}\n")),
        1 => Some(help::summary(personality, &subcommands())),
        _ => Some(help::everything(personality, &subcommands())),
    }
}

/// Reports what clap refused, in the family's form. As with getopt's messages, `-s` has no effect.
fn complain(personality: Personality, error: &clap::Error) -> u8 {
    Messages::new(personality, false, LineStyle::default()).refuse_value(&hints::problem(error))
}

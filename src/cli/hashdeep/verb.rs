//! `deepsum hash`: the list that `-r -l` gives.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;

use clap::ArgMatches;

use super::Personality;
use super::call::Call;
use super::flags::SharedFlags;
use super::messages::EarlyExit;
use super::request::HashRequest;
use crate::cli::shared::{AlgorithmFlag, QuietFlag};
use crate::core::error::{Error, Result};
use crate::jobs::tally::Exit;

const AFTERWORD: &str = "\
Examples:
  deepsum hash photos --output photos.list
  deepsum hash --format sum dist > SHA256SUMS
  deepsum hash --algorithm blake3 --inside disk.E01

Exit status: 2 if something could not be read or written, or there was no file.";

/// Of hashdeep's flags, those that are implied or mean nothing here.
const HIDDEN: [&str; 6] = ["recursive", "as_given", "which", "silent", "dfxml", "expect"];

/// List the digests of files, and of all that folders hold
///
/// Paths are printed as they were given, and links are followed. `deepsum check` verifies the list.
#[derive(Debug, clap::Args)]
#[command(after_help = AFTERWORD)]
#[command(mut_arg("algorithms", |it| it.help("Digests to compute [default: md5,sha256]; `deepsum -hh` names them")))]
#[command(mut_arg("paths", |it| it.hide_short_help(false)))]
#[command(mut_args(|it| if HIDDEN.contains(&it.get_id().as_str()) { it.hide(true) } else { it }))]
pub struct HashFlags {
    #[command(flatten)]
    algorithms: AlgorithmFlag,

    #[command(flatten)]
    quiet: QuietFlag,

    #[command(flatten)]
    common: SharedFlags,
}

impl HashFlags {
    pub fn run(self, matches: &ArgMatches, words: Vec<OsString>) -> Result<Exit> {
        let Self { algorithms, quiet, common: mut flags } = self;
        let names_nothing = flags.names_from.is_none() && flags.selecting.files0_from.is_none();
        if names_nothing && flags.paths.is_empty() && io::stdin().is_terminal() {
            let problem = "name what to hash, as in `deepsum hash .`; - reads the keyboard";
            return Err(Error::Refused(problem.into()));
        } else if names_nothing && flags.paths == [Path::new("-")] {
            flags.paths.clear();
        }
        (flags.selecting.recursive, flags.as_given) = (true, flags.as_given || !flags.bare);
        let algorithms = Some(algorithms.named()).filter(|named| !named.is_empty());
        let mut call = Call::new(Personality::Deepsum, flags, matches.clone(), words, quiet.is_set);
        call.is_verb = true;
        call.hash(&HashRequest { algorithms, ..HashRequest::default() }).map_err(
            |stop| match stop {
                EarlyExit::Usage(problem) | EarlyExit::BadValue(problem) => Error::Refused(problem),
                EarlyExit::Fatal(error) => error,
            },
        )
    }
}

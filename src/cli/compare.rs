//! The command line of compare.

use std::ffi::OsString;
use std::path::PathBuf;

use super::format::FormatFlag;
use super::selecting::Selecting;
use super::shared::AlgorithmFlag;
use super::tuning::Tuning;
use crate::core::error::Result;
use crate::jobs::compare::{self, CompareRequest};
use crate::jobs::tally::Exit;
use crate::tree::Selection;

const ALGORITHM_HELP: &str =
    "The digest to compare by [default: what the lists hold, or else sha256]";

const ALGORITHMS: &str = "\
Algorithms:
  sha256, or any exact digest  duplicates; reads only files whose sizes agree
  ssdeep                       edited versions; scores 0 to 100
  tlsh                         variants of a whole file; a DISTANCE, so 0 is closest
  sdhash                       fragments; scores 0 to 100; the digests of `sdhash -b 0` (4.0)
  mrsh-v2                      fragments, faster than sdhash; scores 0 to 100

Examples:
  deepsum compare --groups photos
  deepsum compare -c ssdeep --threshold 60 evidence
  deepsum compare --against known.ssdeep evidence
  deepsum compare --lists --against known.ssdeep seized.ssdeep

Exit status: 0 whether or not anything matched; 2 if something could not be read, or there was no
file to compare.";

/// Find duplicates by an exact digest, or near matches by a similarity digest
///
/// Compares everything under the PATHs with everything else, or with --digest and --against.
/// Each pair is printed once, with its score.
#[derive(Debug, clap::Args)]
#[command(after_help = ALGORITHMS)]
#[command(mut_arg("algorithms", |it| it.help(ALGORITHM_HELP)))]
pub struct CompareFlags {
    /// Files and folders, or with --lists, lists
    #[arg(value_name = "PATH", required_unless_present = "files0_from")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    algorithms: AlgorithmFlag,

    /// Compare against this digest; may be repeated
    #[arg(long, value_name = "DIGEST")]
    digest: Vec<OsString>,

    /// Compare against the digests in this list; may be repeated
    #[arg(long, value_name = "LIST")]
    against: Vec<PathBuf>,

    /// The PATHs are lists, so nothing is hashed
    #[arg(long, conflicts_with_all = ["exclude", "only", "follow", "inside", "nested", "deleted"])]
    lists: bool,

    /// The least score to report [default: 1]; for tlsh, the greatest distance [default: 100]
    #[arg(long, value_name = "SCORE")]
    threshold: Option<u32>,

    /// Print the clusters that pairs link, instead of the pairs
    #[arg(long)]
    groups: bool,

    #[command(flatten)]
    format: FormatFlag,

    #[command(flatten)]
    selecting: Selecting,

    #[command(flatten)]
    tuning: Tuning,
}

pub fn run(arguments: CompareFlags) -> Result<Exit> {
    arguments.format.report(|printer| {
        let selection = arguments.selecting.selection(&arguments.paths, &arguments.tuning)?;
        arguments.format.name_evidence(printer, &arguments.against, &arguments.paths)?;
        let request = CompareRequest {
            selection: Selection { skip: printer.own_files(), ..selection },
            algorithms: arguments.algorithms.named(),
            paths: arguments.selecting.paths(&arguments.paths)?,
            paths_are_lists: arguments.lists,
            digests: arguments.digest,
            against: arguments.against,
            threshold: arguments.threshold,
            groups: arguments.groups,
        };
        (arguments.tuning)
            .with_engine(|engine| compare::run(engine, &request, &mut |event| printer.print(event)))
    })
}

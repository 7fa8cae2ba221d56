//! The command line of compare.

use std::ffi::OsString;
use std::path::PathBuf;

use super::tuning::Tuning;
use super::{Status, warn};
use crate::cli::walking::Walking;
use crate::core::error::{Result, describe};
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms};
use crate::core::text::Output;
use crate::jobs::compare::{self, Event, Request, Summary};
use crate::report::Style;
use crate::report::compare::{Label, Writer};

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

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Find duplicates by an exact digest, or near matches by a similarity digest
    ///
    /// Compares everything under the PATHs with everything else, or with --digest and --against.
    /// Each pair is printed once, with its score.
    #[command(after_help = ALGORITHMS)]
    Compare(Arguments),
}

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Files and folders, or with --lists, lists
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// The digest to compare by [default: what the lists hold, or else sha256]
    #[arg(short = 'c', value_name = "ALG", value_parser = one_algorithm)]
    algorithm: Option<Algorithm>,

    /// Compare against this digest; may be repeated
    #[arg(long, value_name = "DIGEST")]
    digest: Vec<OsString>,

    /// Compare against the digests in this list; may be repeated
    #[arg(long, value_name = "LIST")]
    against: Vec<PathBuf>,

    /// The PATHs are lists, so nothing is hashed
    #[arg(long, conflicts_with_all = ["exclude", "only", "follow"])]
    lists: bool,

    /// The least score to report [default: 1]; for tlsh, the greatest distance [default: 100]
    #[arg(long, value_name = "SCORE")]
    threshold: Option<u32>,

    /// Print the clusters that pairs link, instead of the pairs
    #[arg(long)]
    groups: bool,

    /// How to print the results
    #[arg(long, value_enum, default_value = "text")]
    format: Style,

    #[command(flatten)]
    walking: Walking,

    #[command(flatten)]
    tuning: Tuning,
}

fn one_algorithm(name: &str) -> std::result::Result<Algorithm, String> {
    match *name.parse::<Algorithms>()? {
        [algorithm] => Ok(algorithm),
        _ => Err("compare goes by one algorithm at a time".into()),
    }
}

pub fn run(Command::Compare(arguments): Command) -> Result<Status> {
    let output = Output::stdout()?;
    let request = Request {
        walk: arguments.walking.options(&output)?,
        algorithm: arguments.algorithm,
        paths: arguments.paths,
        paths_are_lists: arguments.lists,
        digests: arguments.digest,
        against: arguments.against,
        threshold: arguments.threshold,
        groups: arguments.groups,
    };
    let names_lists = request.against.len() > 1 || (arguments.lists && request.paths.len() > 1);
    let mut printer = Printer {
        writer: Writer::new(output, arguments.format, names_lists),
        has_groups: request.groups,
        has_matched: false,
        status: Status::Passed,
    };
    let summary = (arguments.tuning)
        .with_engine(|engine| compare::run(engine, &request, &mut |event| printer.print(event)))?;
    printer.finish(&summary)
}

struct Printer {
    writer: Writer,
    has_groups: bool,
    has_matched: bool,
    status: Status,
}

impl Printer {
    fn print(&mut self, event: Event) -> Result<()> {
        self.has_matched |= matches!(event, Event::Pair { .. } | Event::Group(_));
        match event {
            Event::Started(algorithm) => self.writer.begin(algorithm, self.has_groups)?,
            Event::Pair { a, b, score } => self.writer.pair(a, b, score)?,
            Event::Group(labels) => self.writer.group(labels)?,
            Event::Unsuitable(label, reason) => warn(format_args!("{}: {reason}", shown(label))),
            Event::Undigested(label) => {
                self.status = Status::Incomplete;
                warn(format_args!(
                    "{}: not compared: its digests are of another kind",
                    shown(label)
                ));
            }
            Event::Unmatched(complaint) => {
                self.status = Status::Incomplete;
                warn(complaint);
            }
            Event::Unreadable(path, error) => {
                self.status = Status::Incomplete;
                warn(format_args!("{}: {}", names::shown(path), describe(error)));
            }
        }
        Ok(())
    }

    fn finish(self, summary: &Summary) -> Result<Status> {
        self.writer.finish()?;
        if summary.skipped > 0 {
            warn(format_args!("links and special files skipped: {}", summary.skipped));
        }
        if let Some(guess) = summary.guess.filter(|_| !self.has_matched) {
            warn(format_args!(
                "nothing matched by {guess}; if the digests are another kind, give -c"
            ));
        }
        Ok(self.status)
    }
}

fn shown(label: &Label) -> String {
    let name = names::printable(&label.name);
    match &label.list {
        Some(list) => format!("{}: {name}", names::shown(&**list)),
        None => name.into(),
    }
}

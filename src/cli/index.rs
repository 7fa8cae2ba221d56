//! `deepsum index`.

use std::path::PathBuf;

use crate::cli::format::FormatFlag;
use crate::cli::progress;
use crate::core::error::Result;
use crate::core::record::Algorithms;
use crate::jobs::event::Listener;
use crate::jobs::tally::Exit;
use crate::jobs::triage;
use crate::known::IndexProgress;

const AFTERWORD: &str = "\
Examples:
  deepsum index -o nsrl.idx RDS_modern_minimal.db
  deepsum index -c sha256 -o bad.idx feed1.txt feed2.txt
  deepsum index --check nsrl.idx

Exit status: 2 if a list or index is damaged or cannot be read; INDEX is then left as it was.";

/// Compile lists into one index that opens at once
///
/// An index is accepted by triage and by -k. It keeps each entry's digests, size, name and
/// package, and the list that it came from.
#[derive(Debug, clap::Args)]
#[command(after_help = AFTERWORD)]
pub struct IndexFlags {
    /// Hash lists in any format, NSRL RDSv3 databases, or other indexes
    #[arg(value_name = "LIST", required = true)]
    lists: Vec<PathBuf>,

    /// The index to write
    #[arg(short, long, value_name = "INDEX", required_unless_present = "check")]
    output: Option<PathBuf>,

    /// Take unlabelled digests of these lengths to be these
    #[arg(short = 'c', value_name = "ALGS")]
    algorithms: Option<Algorithms>,

    /// Show progress even if stderr is not a terminal
    #[arg(short = 'e', long)]
    progress: bool,

    /// The LISTs are indexes: verify every byte of each, and print its sources
    #[arg(long, conflicts_with_all = ["output", "algorithms", "progress"])]
    check: bool,

    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(arguments: IndexFlags) -> Result<Exit> {
    arguments.format.report(|printer| {
        let listener: &mut Listener = &mut |event| printer.print(event);
        let Some(target) = &arguments.output else {
            return arguments.lists.iter().try_for_each(|path| triage::check_index(path, listener));
        };
        let hint = arguments.algorithms.unwrap_or_default();
        progress::with_reports(arguments.progress, progress_text, |report| {
            triage::build_index(target, &arguments.lists, &hint, report, listener)
        })
    })
}

fn progress_text(progress: &IndexProgress) -> String {
    match *progress {
        IndexProgress::Reading { list, lists, entries } => {
            format!("reading list {list} of {lists}: {entries} entries")
        }
        IndexProgress::Sorting { done, digests } => {
            format!("sorting {digests} digests: {}%", 100 * done / digests)
        }
    }
}

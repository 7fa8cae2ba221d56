//! `deepsum index`.

use std::path::PathBuf;

use crate::cli::format::FormatFlag;
use crate::cli::progress::{self, ProgressFlag};
use crate::cli::shared::AlgorithmFlag;
use crate::core::error::Result;
use crate::jobs::event::Listener;
use crate::jobs::tally::Exit;
use crate::jobs::triage;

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
#[command(mut_arg("output", |it| {
    let index = it.value_name("INDEX").help("The index to write");
    index.visible_short_alias('o').required_unless_present("check")
}))]
pub struct IndexFlags {
    /// Hash lists in any format, NSRL RDSv3 databases, or other indexes
    #[arg(value_name = "LIST", required = true)]
    lists: Vec<PathBuf>,

    #[command(flatten)]
    algorithms: AlgorithmFlag,

    #[command(flatten)]
    progress: ProgressFlag,

    /// The LISTs are indexes: verify every byte of each, and print its sources
    #[arg(long, conflicts_with_all = ["output", "algorithms", "progress"])]
    check: bool,

    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(mut arguments: IndexFlags) -> Result<Exit> {
    let target = arguments.format.output.path.take();
    arguments.format.report(|printer| {
        let listener: &mut Listener = &mut |event| printer.print(event);
        let Some(target) = &target else {
            return arguments.lists.iter().try_for_each(|path| triage::check_index(path, listener));
        };
        let hint = arguments.algorithms.named();
        progress::with_reports(arguments.progress.is_set, |report| {
            triage::build_index(target, &arguments.lists, &hint, report, listener)
        })
    })
}

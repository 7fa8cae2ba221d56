//! `deepsum index`.

use std::path::{Path, PathBuf};

use crate::cli::console::warn;
use crate::cli::progress;
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::Algorithms;
use crate::core::text::{Output, Part};
use crate::jobs::exit::Exit;
use crate::jobs::triage;
use crate::known::index::IndexSummary;
use crate::known::{IndexProgress, SourceList};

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
}

pub fn run(arguments: IndexFlags) -> Result<Exit> {
    let mut output = Output::stdout()?;
    if let Some(target) = &arguments.output {
        let hint = arguments.algorithms.unwrap_or_default();
        let built = progress::with_reports(arguments.progress, progress_text, |report| {
            triage::build_index(target, &arguments.lists, &hint, report)
        })?;
        built.sources.iter().filter_map(SourceList::notice).for_each(warn);
        built.sources.iter().for_each(warn_of_ambiguity);
        describe(&mut output, target, &built)?;
    } else {
        for path in &arguments.lists {
            describe(&mut output, path, &triage::check_index(path)?)?;
        }
    }
    output.finish().map(|()| Exit::Passed)
}

fn describe(output: &mut Output, path: &Path, index: &IndexSummary) -> Result<()> {
    let entries = |count| format!("{count} {}", if count == 1 { "entry" } else { "entries" });
    let total = index.sources.iter().filter_map(|it| it.entries).fold(0, u64::saturating_add);
    let totals = format!(": {} in {} bytes, from", entries(total), index.bytes);
    output.report(&[Part::Name(names::bytes(path)), Part::Text(&totals)])?;
    index.sources.iter().try_for_each(|source| {
        let columns = source.columns.iter().map(|column| column.to_string().replace(',', " or "));
        let (count, columns) = (source.entries.unwrap_or_default(), columns.collect::<Vec<_>>());
        let about = format!(": {} ({}; {})", entries(count), source.format, columns.join(", "));
        let (name, about) = (names::bytes(&source.name), about.as_bytes());
        output.report(&[Part::Text("  "), Part::Name(name), Part::Name(about)])
    })
}

fn warn_of_ambiguity(source: &SourceList) {
    for candidates in source.columns.iter().filter(|column| column.len() > 1) {
        warn(format_args!(
            "{}: its digests could be any of {candidates}, so lookups begin by computing each; \
             -c names the algorithm",
            names::shown(&source.name)
        ));
    }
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

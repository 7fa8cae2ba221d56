//! `deepsum triage`.

use std::path::PathBuf;

use crate::cli::tuning::Tuning;
use crate::cli::walking::Walking;
use crate::cli::{Status, warn};
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::Algorithms;
use crate::core::text::Output;
use crate::jobs::triage::{self, Event, ImageUse, Lists, References, Selection};
use crate::report::Style;
use crate::report::triage::{self as report, Class, Finding, Tally, Writer};

pub const AFTERWORD: &str = "\
Statuses, of which the earlier outranks the later:
  bad         in a --bad list
  collision   one digest of an entry agrees, but another or its size does not
  similar     near a similarity digest in a --bad list
  good        in a --good list
  unknown     in no list
  unreadable  could not be read to its end
  skipped     a link or a special file

Examples:
  deepsum triage --good RDS_modern_minimal.db --show unknown /mnt/evidence
  deepsum triage --good nsrl.idx --bad malware.sha256 --format csv /mnt/evidence > report.csv

Exit status: 1 if any file is bad, similar or a collision; 2 if something could not be read,
or there was no file to read.";

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("lists").args(["good", "bad"]).required(true).multiple(true))]
pub struct Arguments {
    /// Files and folders
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// A list of files known to be harmless; may be repeated
    #[arg(long, value_name = "LIST")]
    good: Vec<PathBuf>,

    /// A list of files to flag, by exact or similarity digests; may be repeated
    #[arg(long, value_name = "LIST")]
    bad: Vec<PathBuf>,

    /// Print only files with these statuses; the summary still counts all
    #[arg(long, value_name = "STATUS,...", value_delimiter = ',', hide_possible_values = true)]
    show: Vec<Class>,

    /// How to print the results
    #[arg(long, value_enum, default_value = "text")]
    format: Style,

    /// Compute these digests too, and take unlabelled digests of their lengths to be these
    #[arg(short = 'c', value_name = "ALGS")]
    algorithms: Vec<Algorithms>,

    /// The least score that is similar [default: 1]; for tlsh, the greatest distance [default: 100]
    #[arg(long, value_name = "SCORE")]
    threshold: Option<u32>,

    #[command(flatten)]
    walking: Walking,

    /// Sort the files within logical evidence (L01, Lx01)
    #[arg(long)]
    image: bool,

    /// Look up a disk image given as PATH as one file, instead of refusing it
    #[arg(long, conflicts_with = "image", hide_short_help = true)]
    as_files: bool,

    #[command(flatten)]
    tuning: Tuning,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let Arguments { paths, good, bad, show, format, threshold, .. } = arguments;
    let output = Output::stdout()?;
    let walk = arguments.walking.options(&output)?;
    let images = match (arguments.image, arguments.as_files) {
        (true, _) => ImageUse::Opened,
        (_, true) => ImageUse::AsFile,
        _ => ImageUse::Refused,
    };
    let selection = Selection { paths, walk, images };
    selection.check()?;
    let algorithms = arguments.algorithms.iter().flat_map(|set| set.iter().copied()).collect();
    let references = References::load(&Lists { good, bad, algorithms, threshold })?;
    let mut writer = Writer::begin(output, format, &references.reported())?;
    let mut has_unmatched = false;
    let tally = arguments.tuning.with_engine(|engine| {
        triage::run(engine, &references, &selection, &mut |event| {
            has_unmatched |= matches!(event, Event::Unmatched(_));
            print(&mut writer, &show, event)
        })
    })?;
    writer.finish(&tally)?;
    if format == Style::Csv {
        warn(report::summary(&tally));
    }
    Ok(if has_unmatched { Status::Incomplete } else { conclude(&tally) })
}

fn print(writer: &mut Writer, show: &[Class], event: Event<'_>) -> Result<()> {
    match event {
        Event::Finding(finding) => {
            if let Finding { class: Class::Unreadable, path, note: Some(why), .. } = finding {
                warn(format_args!("{}: {}", names::shown(path), names::shown(why)));
            }
            if show.is_empty() || show.contains(&finding.class) {
                writer.finding(finding)?;
            }
        }
        Event::Notice(notice) | Event::Unmatched(notice) => warn(notice),
        Event::Idle => writer.flush()?,
    }
    Ok(())
}

fn conclude(tally: &Tally) -> Status {
    if tally.total() == 0 {
        warn(
            "found no files to sort; is the drive mounted, and do --only and --exclude leave any?",
        );
        Status::Incomplete
    } else if tally.of(Class::Skipped) == tally.total() {
        warn("found only links and special files, so nothing was read; --follow follows links");
        Status::Incomplete
    } else if tally.of(Class::Unreadable) > 0 {
        Status::Incomplete
    } else if Class::ALL.into_iter().any(|it| triage::is_alarming(it) && tally.of(it) > 0) {
        Status::Findings
    } else {
        Status::Passed
    }
}

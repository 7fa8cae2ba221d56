//! `deepsum triage`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;

use crate::cli::format::FormatFlag;
use crate::cli::selecting::Selecting;
use crate::cli::shared::AlgorithmFlag;
use crate::cli::tuning::Tuning;
use crate::core::error::Result;
use crate::core::names;
use crate::jobs::copy::Export;
use crate::jobs::event::triage::Class;
use crate::jobs::tally::Exit;
use crate::jobs::triage::{self, Exporting, Lists, References};
use crate::tree::ImageUse;

const ALGORITHM_HELP: &str =
    "Compute these digests too, and take unlabelled digests of their lengths to be these";

const AFTERWORD: &str = "\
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
  deepsum triage --good nsrl.idx --bad malware.sha256 --format csv --inside disk.E01 > report.csv

Exit status: 1 if any file is bad, similar or a collision; 2 if something could not be read,
or there was no file to read.";

/// Sort files into known-good, known-bad and unknown
///
/// Reads each file once, computing only the digests that the lists need. A LIST is a hash list
/// in any format, an NSRL RDSv3 database, or an index made by `deepsum index`.
#[derive(Debug, clap::Args)]
#[command(after_help = AFTERWORD)]
#[command(group = clap::ArgGroup::new("lists").args(["good", "bad"]).required(true).multiple(true))]
#[command(mut_arg("algorithms", |it| it.help(ALGORITHM_HELP)))]
pub struct TriageFlags {
    /// Files and folders
    #[arg(value_name = "PATH", required_unless_present = "files0_from")]
    paths: Vec<PathBuf>,

    /// A list of files known to be harmless; may be repeated
    #[arg(long, value_name = "LIST")]
    good: Vec<PathBuf>,

    /// A list of files to flag, by exact or similarity digests; may be repeated
    #[arg(long, value_name = "LIST")]
    bad: Vec<PathBuf>,

    /// Print only files with these statuses; the summary still counts all
    #[arg(long, value_name = "STATUS,...", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(Class::ALL.map(|class| class.into_str())))]
    show: Vec<String>,

    /// Copy each flagged file, or those that --show names, into DIR, and write DIR.manifest
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,

    #[command(flatten)]
    format: FormatFlag,

    #[command(flatten)]
    algorithms: AlgorithmFlag,

    /// The least score that is similar [default: 1]; for tlsh, the greatest distance [default: 100]
    #[arg(long, value_name = "SCORE")]
    threshold: Option<u32>,

    /// Add modification times to JSON, CSV and HTML; in an image, all times, number and owner
    #[arg(long)]
    times: bool,

    #[command(flatten)]
    selecting: Selecting,

    /// Sort the files within logical evidence (L01, Lx01)
    #[arg(long, conflicts_with_all = ["inside", "nested", "deleted"])]
    image: bool,

    /// Look up a disk image given as PATH as one file, instead of refusing it
    #[arg(long, conflicts_with_all = ["image", "inside"], hide_short_help = true)]
    as_files: bool,

    #[command(flatten)]
    tuning: Tuning,
}

pub fn run(arguments: TriageFlags) -> Result<Exit> {
    let TriageFlags { paths, good, bad, show, format, threshold, selecting, .. } = arguments;
    format.report(|printer| {
        let paths = selecting.paths(&paths)?;
        let export =
            arguments.export.as_ref().map(|folder| Export::new(folder, &paths)).transpose()?;
        let mut export = export.map(Exporting::flagged);
        if !show.is_empty() {
            let is_shown = |class: &Class| show.iter().any(|name| name == class.into_str());
            export
                .iter_mut()
                .for_each(|it| it.classes = Class::ALL.into_iter().filter(is_shown).collect());
            printer.shows_only = Some(show);
        }
        printer.shows_passes = !format.is_for_failures();
        let images = (arguments.image.then_some(ImageUse::LogicalEvidence))
            .or(arguments.as_files.then_some(ImageUse::AsFile));
        let mut selection = selecting.selection(&paths, &arguments.tuning)?;
        selection.skip = printer.own_files();
        if selection.inside.is_none() {
            paths.iter().try_for_each(|path| triage::refuse_disk(path, images.as_ref()))?;
        }
        selection.stat = arguments.times;
        selection.images = images.unwrap_or(ImageUse::AsFile);
        let algorithms = arguments.algorithms.named();
        let lists = [&good[..], &bad].concat();
        let references = References::load(&Lists { good, bad, algorithms, threshold })?;
        for path in &paths {
            printer.about("Examined", names::bytes(path));
        }
        for (label, list) in references.descriptions() {
            printer.about(label, list.as_bytes());
        }
        format.name_evidence(printer, &lists, &paths)?;
        arguments.tuning.with_engine(|engine| {
            triage::run(engine, &references, &paths, selection, export, &mut |event| {
                printer.print(event)
            })
        })
    })
}

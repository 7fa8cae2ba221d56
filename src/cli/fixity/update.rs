//! `deepsum update`.

use std::ffi::OsString;
use std::path::PathBuf;

use jiff::Timestamp;

use super::flags::{Reporting, attribute, command_line};
use crate::cli::selecting::Selecting;
use crate::cli::shared::AlgorithmFlag;
use crate::cli::tuning::Tuning;
use crate::core::error::Result;
use crate::fixity::attributes::Attribute;
use crate::fixity::collection::read_names;
use crate::jobs::event::Event;
use crate::jobs::rebuild;
use crate::jobs::tally::Exit;
use crate::jobs::undo::Undo;
use crate::jobs::update::Update;

const ALGORITHM_HELP: &str =
    "The digests to record; new ones reread everything [default: the manifest's, or md5,sha256]";
/// The options that only a run which reads the tree can take.
const FOR_SCANS: [&str; 11] = [
    "accept",
    "accept_file",
    "accept_files_from",
    "prune",
    "from",
    "algorithms",
    "exclude",
    "unexclude",
    "track",
    "untrack",
    "dry_run",
];

/// Create or refresh a manifest; an interrupted run resumes
///
/// Reads only the files that are new or show a change, adds new ones and follows moves. Changed and
/// missing files keep their old records until they are accepted or pruned. Exclusions are stored
/// in the manifest, and file times in MANIFEST.state.
///
/// Exits with 0 if the manifest now describes the tree, 1 if it keeps records of changed or missing
/// files, and 2 if a file could not be read.
#[derive(Debug, clap::Args)]
#[command(mut_arg("algorithms", |it| it.help(ALGORITHM_HELP)))]
pub struct UpdateArgs {
    /// The manifest to create or refresh
    manifest: PathBuf,

    /// The folder, image or archive that MANIFEST describes
    #[arg(default_value = ".")]
    root: PathBuf,

    /// Record edited files, but none whose change may be damage
    #[arg(long)]
    accept: bool,

    /// Record this file as it is now, even if it is corrupt; relative to ROOT
    #[arg(long, value_name = "PATH")]
    accept_file: Vec<PathBuf>,

    /// As --accept-file, for each name in FILE; - is standard input
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    accept_files_from: Vec<PathBuf>,

    /// Write nothing if more records would be replaced or dropped [default: a tenth of them, from 100 to 1000]
    #[arg(long, value_name = "N", overrides_with = "max_changes")]
    max_changes: Option<usize>,

    /// Which replica ROOT is, where its volume cannot say
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    root_name: Option<OsString>,

    /// Drop the records of missing and excluded files
    #[arg(long)]
    prune: bool,

    /// Begin the manifest from another tool's list, checking every file against it
    #[arg(long, value_name = "LIST")]
    from: Option<PathBuf>,

    /// Take this off the start of LIST's paths
    #[arg(long, value_name = "PREFIX", requires = "from")]
    strip_prefix: Option<PathBuf>,

    #[command(flatten)]
    algorithms: AlgorithmFlag,

    #[command(flatten)]
    selecting: Selecting,

    /// Take an exclusion out of the manifest
    #[arg(long, value_name = "GLOB")]
    unexclude: Vec<String>,

    /// Record these too, and report a difference in them as changed; the manifest stores this
    #[arg(long, value_name = "WHAT,...", value_delimiter = ',', value_parser = attribute())]
    track: Vec<Attribute>,

    /// Stop recording these
    #[arg(long, value_name = "WHAT,...", value_delimiter = ',', value_parser = attribute(), hide_short_help = true)]
    untrack: Vec<Attribute>,

    /// Report what would be done, with its exit status, and write nothing
    #[arg(long)]
    dry_run: bool,

    /// Put back the records replaced or dropped since DATE, from MANIFEST.history; read nothing
    #[arg(long, value_name = "DATE", value_parser = date, conflicts_with_all = FOR_SCANS)]
    undo: Option<Timestamp>,

    /// Write a rotted, outdated or lost MANIFEST anew from MANIFEST.state; read nothing
    #[arg(long, conflicts_with_all = FOR_SCANS, conflicts_with_all = ["undo", "only"])]
    rebuild: bool,

    #[command(flatten)]
    reporting: Reporting,

    #[command(flatten)]
    tuning: Tuning,
}

impl UpdateArgs {
    pub fn run(self) -> Result<Exit> {
        self.reporting.report(&self.root, &[], |printer| {
            let files = self.selecting.beneath_root(&self.tuning, printer)?;
            if let Some(since) = self.undo {
                let undo = Undo {
                    manifest: self.manifest,
                    root: self.root.clone(),
                    since,
                    only: files.only,
                };
                return undo.run(&mut |event| printer.print(event));
            }
            if self.rebuild {
                return rebuild::run(&self.manifest, &mut |event| printer.print(event));
            }
            let mut accept_files = self.accept_file;
            for list in &self.accept_files_from {
                accept_files.extend(read_names(list)?);
            }
            let update = Update {
                files,
                unexclude: self.unexclude,
                algorithms: self.algorithms.named(),
                track: self.track.into_iter().collect(),
                untrack: self.untrack.into_iter().collect(),
                is_dry_run: self.dry_run,
                accept: self.accept,
                accept_files,
                max_changes: self.max_changes,
                root_name: self.root_name,
                command: command_line(),
                prune: self.prune,
                from: self.from,
                strip_prefix: self.strip_prefix,
                manifest: self.manifest,
                root: self.root.clone(),
            };
            let listener = &mut |event: Event| printer.print(event);
            self.tuning.with_engine(|engine| update.run(engine, listener)).map(drop)
        })
    }
}

fn date(text: &str) -> std::result::Result<Timestamp, &'static str> {
    let date = text.parse().or_else(|_| format!("{text}T00:00Z").parse());
    date.map_err(|_| "give a day in UTC, such as 2026-03-01, or a time as MANIFEST.history has it")
}

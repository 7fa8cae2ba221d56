//! `deepsum copy`.

use std::path::PathBuf;

use super::format::FormatFlag;
use super::selecting::Selecting;
use super::tuning::Tuning;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::jobs::copy::{CopyJob, Packaging};
use crate::jobs::tally::Exit;
use crate::tree::Selection;

/// Copy a folder to one or more destinations, and verify each copy from its medium
///
/// Reads SOURCE once. Each DEST then holds its contents, and DEST.manifest lies beside it. Nothing is
/// overwritten, and an interrupted copy goes on when it is run again. The last line says whether
/// SOURCE is safe to erase.
///
/// Exits with 0 if every file is verified in every DEST, 1 if a DEST holds or returns other
/// content, and 2 if something could not be read or written.
#[derive(Debug, clap::Args)]
#[command(
    override_usage = "deepsum copy [OPTIONS] SOURCE --to DEST [--to DEST]...",
    after_help = "Example:\n  deepsum copy /Volumes/CARD --to /Volumes/A/day1 --to /Volumes/B/day1"
)]
pub struct CopyFlags {
    /// The folder, or file, to copy
    source: PathBuf,

    /// Where `cp` would take the destination.
    #[arg(hide = true)]
    stray: Vec<PathBuf>,

    /// A folder to copy into, which is made if the folder above it exists; may be repeated
    #[arg(long, value_name = "DEST", required_unless_present = "stray")]
    to: Vec<PathBuf>,

    /// Make each DEST a BagIt bag, or give it an ASC MHL history, in place of the manifest
    #[arg(long, value_name = "KIND", value_parser = ["bag", "mhl"])]
    package: Option<String>,

    /// The digests to verify by and record [default: md5,sha256; for a bag sha512; for MHL xxh64]
    #[arg(short = 'c', value_name = "ALGORITHMS")]
    algorithms: Option<Algorithms>,

    #[command(flatten)]
    selecting: Selecting,

    /// List the files that are in order too
    #[arg(short, long)]
    verbose: bool,

    #[command(flatten)]
    format: FormatFlag,

    #[command(flatten)]
    tuning: Tuning,
}

pub fn run(flags: CopyFlags) -> Result<Exit> {
    flags.format.report(|printer| {
        if let Some(stray) = flags.stray.last().map(names::shown) {
            return Err(Error::Refused(format!(
                "copy takes one SOURCE; did you mean `--to {stray}`?"
            )));
        }
        if flags.selecting.is_inside() {
            return Err(Error::Refused("copy cannot take files out of an image or archive".into()));
        }
        let selection = flags.selecting.selection(
            &flags.selecting.only()?,
            std::slice::from_ref(&flags.source),
            &flags.tuning,
        )?;
        printer.show = flags.format.show(flags.verbose);
        let job = CopyJob {
            source: &flags.source,
            destinations: &flags.to,
            selection: Selection { skip: printer.own_files(), ..selection },
            packaging: match flags.package.as_deref() {
                None => Packaging::Manifest,
                Some("bag") => Packaging::Bag,
                Some(_) => Packaging::Mhl,
            },
            algorithms: flags.algorithms.unwrap_or_default(),
        };

        flags.tuning.with_engine(|engine| job.run(engine, &mut |event| printer.print(event)))
    })
}

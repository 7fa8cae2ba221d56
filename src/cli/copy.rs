//! `deepsum copy`.

use std::path::PathBuf;

use super::format::FormatFlag;
use super::selecting::Selecting;
use super::shared::AlgorithmFlag;
use super::tuning::Tuning;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::jobs::copy::{self, CopyRequest, Packaging};
use crate::jobs::tally::Exit;

const ALGORITHM_HELP: &str =
    "The digests to record [default: md5,sha256; for a bag sha512; for MHL xxh64]";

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
#[command(mut_arg("algorithms", |it| it.help(ALGORITHM_HELP)))]
pub struct CopyFlags {
    /// The folder or file to copy; with --inside, an image or archive whose files are taken out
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

    #[command(flatten)]
    algorithms: AlgorithmFlag,

    /// Add a line to a bag's bag-info.txt, or MHL's author, location or comment; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    info: Vec<(String, String)>,

    /// Read SOURCE a second time, from its medium, to catch a faulty card reader
    #[arg(long, conflicts_with_all = ["inside", "nested", "deleted"])]
    reread: bool,

    #[command(flatten)]
    selecting: Selecting,

    /// List the files that are in order too, with their sizes and digests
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
        let files = flags.selecting.beneath_root(&flags.tuning, printer)?;
        let selection = files.selection(&[&flags.source], flags.selecting.is_inside())?;
        printer.shows_passes = flags.format.shows_passes(flags.verbose);
        let request = CopyRequest {
            destinations: &flags.to,
            packaging: match flags.package.as_deref() {
                None => Packaging::Manifest,
                Some("bag") => Packaging::Bag,
                Some(_) => Packaging::Mhl,
            },
            algorithms: flags.algorithms.named(),
            info: flags.info,
            rereads: flags.reread,
        };
        flags.tuning.with_engine(|engine| {
            copy::run(engine, &flags.source, selection, &request, &mut |event| printer.print(event))
        })
    })
}

fn pair(text: &str) -> std::result::Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    pair.map(|(key, value)| (key.into(), value.into())).ok_or("give KEY=VALUE, such as author=Ann")
}

//! `merge`.

use std::path::PathBuf;

use super::format;
use crate::core::error::Result;
use crate::core::text::Output;
use crate::jobs::merge::merge;
use crate::jobs::tally::Exit;
use crate::report::FORMATS;

/// Join the shares of `--shard` into one manifest
#[derive(Debug, clap::Args)]
#[command(before_help = "Example:
  deepsum --shard 1/2 -rl DIR > share.1
  deepsum --shard 2/2 -rl DIR > share.2
  deepsum merge share.1 share.2 > known")]
pub struct Merge {
    /// Every share of one run, in any order
    #[arg(value_name = "SHARE", required = true)]
    shares: Vec<PathBuf>,

    /// Write to FILE, replacing it only once the merge has finished
    #[arg(short = 'W', short_alias = 'o', long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(command: &Merge) -> Result<Exit> {
    let target = command.output.as_deref();
    format::printer(Output::to(target)?, FORMATS[0])
        .for_list()
        .run(|printer| merge(&command.shares, target, &mut |event| printer.print(event)))
}

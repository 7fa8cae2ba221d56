//! `merge`.

use std::path::PathBuf;

use super::format;
use super::shared::{OutputFlag, QuietFlag};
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
#[command(mut_arg("output", |it| it.short_alias('o')))]
pub struct Merge {
    /// Every share of one run, in any order
    #[arg(value_name = "SHARE", required = true)]
    shares: Vec<PathBuf>,

    #[command(flatten)]
    output: OutputFlag,

    #[command(flatten)]
    quiet: QuietFlag,
}

pub fn run(command: &Merge) -> Result<Exit> {
    let target = command.output.path.as_deref();
    format::printer(Output::to(target)?, FORMATS[0]).for_list().run(|printer| {
        printer.is_quiet = command.quiet.is_set;
        merge(&command.shares, target, &mut |event| printer.print(event))
    })
}

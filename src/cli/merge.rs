//! `merge`.

use std::path::PathBuf;

use super::console::warn;
use crate::core::error::Result;
use crate::core::names;
use crate::core::text::Output;
use crate::jobs::exit::Exit;
use crate::jobs::merge::merge;
use crate::list::share::ShareEnding;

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
    let mut out = Output::to(command.output.as_deref())?;
    let shortfalls = merge(&command.shares, command.output.as_deref(), &mut out)?;
    out.finish()?;
    for ShareEnding { path, unread, .. } in &shortfalls {
        let share = names::shown(path);
        warn(format_args!(
            "{share}: the manifest lacks {unread} input(s) that this share could not read"
        ));
    }
    Ok(Exit::new(shortfalls.is_empty(), false))
}

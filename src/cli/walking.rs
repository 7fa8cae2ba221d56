//! The options that choose files beneath the PATHs of `triage` and `compare`.

use std::path::PathBuf;

use super::reach::InsideFlags;
use super::selecting::names_in;
use crate::core::error::Result;
use crate::core::own_file::OwnFile;
use crate::tree::{Filter, Selection};

#[derive(Debug, clap::Args)]
pub struct WalkFlags {
    /// Leave out what matches this glob, relative to each PATH; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,

    /// Take only this file or folder, relative to each PATH; may be repeated
    #[arg(long, value_name = "PATH")]
    only: Vec<PathBuf>,

    /// Take as PATHs the names in FILE, each ended by NUL; - is standard input
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    files0_from: Option<PathBuf>,

    /// Follow links and junctions
    #[arg(long)]
    follow: bool,

    #[command(flatten)]
    inside: InsideFlags,

    /// Folders are always entered; accepted out of habit.
    #[arg(short = 'r', hide = true)]
    _recursive: bool,
}

impl WalkFlags {
    /// Those of `--files0-from`, and then the `typed` ones.
    pub fn paths(&self, typed: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        Ok([names_in(self.files0_from.as_deref())?, typed].concat())
    }

    /// A selection that passes over the files in `skip`.
    pub fn selection(&self, skip: Vec<OwnFile>) -> Result<Selection> {
        Ok(Selection {
            follow_links: self.follow,
            filter: Filter::from_flags(&self.exclude, &self.only)?,
            skip,
            inside: self.inside.options(),
            one_file_system: self.inside.reach.one_file_system,
            gitignore: self.inside.reach.gitignore,
            ..Default::default()
        })
    }
}

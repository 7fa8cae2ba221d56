//! The options that choose files beneath the PATHs of `triage` and `compare`.

use std::path::PathBuf;

use super::reach::InsideFlags;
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
    /// A selection that passes over the files in `skip`.
    pub fn selection(&self, skip: Vec<OwnFile>) -> Result<Selection> {
        Ok(Selection {
            follow_links: self.follow,
            filter: Filter::from_flags(&self.exclude, &self.only)?,
            skip,
            inside: self.inside.options(),
            one_file_system: self.inside.reach.one_file_system,
            ..Default::default()
        })
    }
}

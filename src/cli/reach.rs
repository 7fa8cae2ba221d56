//! The options that say how far a walk reaches: into images and archives, across mounts, and
//! into what Git ignores.

use crate::tree::InsideOptions;

/// For the commands whose PATHs are plain files unless they are told otherwise.
#[derive(Debug, clap::Args)]
pub struct InsideFlags {
    /// Walk each PATH that is a disk image or an archive as a folder
    #[arg(long, hide_short_help = true)]
    inside: bool,

    #[command(flatten)]
    pub reach: ReachFlags,
}

#[derive(Debug, clap::Args)]
pub struct ReachFlags {
    /// Also enter the archives and images found on the way; each keeps its own record too
    #[arg(long, hide_short_help = true)]
    nested: bool,

    /// Also take the deleted files that an image's file system still describes
    #[arg(long, hide_short_help = true)]
    deleted: bool,

    /// Do not cross into other mounted file systems
    #[arg(long, hide_short_help = true)]
    pub one_file_system: bool,

    /// Leave out .git and what Git ignores
    #[arg(long, hide_short_help = true)]
    pub gitignore: bool,
}

impl InsideFlags {
    /// `--nested` and `--deleted` imply `--inside`.
    pub fn options(&self) -> Option<InsideOptions> {
        (self.inside || self.reach.nested || self.reach.deleted).then(|| self.reach.options())
    }
}

impl ReachFlags {
    pub fn options(&self) -> InsideOptions {
        InsideOptions { nested: self.nested, deleted: self.deleted, ..InsideOptions::default() }
    }
}

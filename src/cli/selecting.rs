//! The options that choose files and reach inside them. Every command that walks takes them all.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{fs, io};

use super::tuning::Tuning;
use crate::core::error::{Error, Result};
use crate::core::text::screen;
use crate::jobs::root::{FileChoice, Reach};
use crate::report::Printer;
use crate::source::image::ImageOptions;
use crate::source::volume::Keys;
use crate::tree::{InsideOptions, NameList, Selection};

#[derive(Debug, clap::Args)]
pub struct Selecting {
    /// Leave out what matches GLOB, below each root
    ///
    /// A glob is case-sensitive and uses `/`. One without a slash matches at any depth.
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,

    /// Take only this file or folder, below each root
    #[arg(long, value_name = "PATH")]
    only: Vec<PathBuf>,

    /// Take the names in FILE, each ended by NUL; - is standard input
    ///
    /// They count as PATHs where a command takes several, and otherwise as values of --only.
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    pub files0_from: Option<PathBuf>,

    /// Read through links and junctions
    #[arg(long)]
    pub follow: bool,

    /// Do not cross into other mounted file systems
    #[arg(long, hide_short_help = true)]
    one_file_system: bool,

    /// Leave out .git and what Git ignores
    #[arg(long, hide_short_help = true)]
    gitignore: bool,

    /// Walk each PATH that is a disk image or an archive as a folder
    #[arg(long, hide_short_help = true)]
    inside: bool,

    /// Also enter the archives and images found on the way; each keeps its own record too
    #[arg(long, hide_short_help = true)]
    nested: bool,

    /// Also take the deleted files that an image's file system still describes
    #[arg(long, hide_short_help = true)]
    deleted: bool,

    /// Also take the files in the shadow copies of Windows volumes
    #[arg(long, hide_short_help = true)]
    snapshots: bool,

    /// Unlock LUKS and BitLocker volumes with FILE: a password or recovery key on each line, or a binary key
    ///
    /// It may be repeated. Without it, a key is asked for on the terminal.
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    pub key_file: Vec<PathBuf>,

    /// Let an image's backing files lie in DIR too
    #[arg(long, value_name = "DIR", hide_short_help = true)]
    pub allow_backing: Vec<PathBuf>,

    /// Enter folders
    #[arg(short = 'r', hide = true)]
    pub recursive: bool,

    #[arg(skip)]
    keys: OnceLock<Keys>,
}

impl Selecting {
    /// `--nested`, `--deleted` and `--snapshots` imply `--inside`.
    pub fn is_inside(&self) -> bool {
        self.inside || self.nested || self.deleted || self.snapshots
    }

    /// For a command with several PATHs: those of `--files0-from`, and then the `typed` ones.
    pub fn paths(&self, typed: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let Some(file) = &self.files0_from else { return Ok(typed.into()) };
        let names = NameList { path: file.clone(), is_nul_ended: true }.names()?;
        match names.collect::<io::Result<Vec<_>>>().map_err(Error::at(file))? {
            // The run would be of nothing, or of everything.
            names if names.is_empty() => Err(Error::damaged(file, None, "it names no file")),
            names => Ok([&names, typed].concat()),
        }
    }

    /// For a command with one root, where `--files0-from` adds to `--only`.
    fn only(&self) -> Result<Vec<PathBuf>> {
        self.paths(&self.only)
    }

    /// They are read once, since a key file may be a pipe.
    fn keys(&self) -> Result<Keys> {
        if let Some(keys) = self.keys.get() {
            return Ok(keys.clone());
        }
        let is_attended = io::stdin().is_terminal() && io::stderr().is_terminal();
        let keys = match self.key_file.is_empty() && is_attended {
            true => Keys::asking(|question| {
                // On a line of its own, or the progress bar would be drawn over it.
                screen::tell(format!("{question}\n").as_bytes());
                rpassword::read_password().ok()
            }),
            false => Keys::default(),
        };
        self.key_file.iter().try_for_each(|file| keys.add_file(file).map_err(Error::at(file)))?;
        Ok(self.keys.get_or_init(|| keys).clone())
    }

    fn reach(&self, tuning: &Tuning) -> Result<Reach> {
        let Self { follow: follow_links, one_file_system, gitignore, nested, deleted, .. } = *self;
        let allow_backing = self.allow_backing.iter().map(|folder| {
            let real = fs::canonicalize(folder).map_err(Error::at(folder))?;
            let problem = || Error::damaged(folder, None, "--allow-backing takes a folder");
            real.is_dir().then_some(real).ok_or_else(problem)
        });
        let allow_backing = allow_backing.collect::<Result<_>>()?;
        let image = ImageOptions { read: tuning.read_options(), allow_backing, keys: self.keys()? };
        let inside = InsideOptions {
            nested,
            deleted,
            snapshots: self.snapshots,
            image,
            ..InsideOptions::default()
        };
        Ok(Reach { follow_links, one_file_system, gitignore, inside })
    }

    /// For a command with one root.
    pub fn beneath_root(&self, tuning: &Tuning, printer: &Printer) -> Result<FileChoice> {
        let (only, outputs) = (self.only()?, printer.own_files());
        Ok(FileChoice { only, outputs, ..self.files(tuning)? })
    }

    /// For a command with several PATHs.
    pub fn files(&self, tuning: &Tuning) -> Result<FileChoice> {
        let (exclude, only) = (self.exclude.clone(), self.only.clone());
        Ok(FileChoice { exclude, only, reach: self.reach(tuning)?, outputs: Vec::new() })
    }

    /// For a command whose PATHs are plain files unless it is told otherwise.
    pub fn selection(&self, roots: &[PathBuf], tuning: &Tuning) -> Result<Selection> {
        self.files(tuning)?.selection(roots, self.inside)
    }
}

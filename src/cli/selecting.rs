//! The options that choose files beneath the one root of `audit`, `update`, `diff` and `copy`.

use std::path::{Path, PathBuf};

use crate::core::error::{Error, Result};
use crate::tree::{Filter, NameList};

#[derive(Debug, clap::Args)]
pub struct Selecting {
    /// Leave out what matches; relative to the root, and at any depth if it has no slash
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,

    /// Take only this file or folder, relative to the root
    #[arg(long, value_name = "PATH")]
    only: Vec<PathBuf>,

    /// As --only, for each name in FILE, ended by NUL; - is standard input
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    files0_from: Option<PathBuf>,

    /// Folders are always entered; accepted out of habit.
    #[arg(short = 'r', hide = true)]
    _recursive: bool,
}

impl Selecting {
    pub fn only(&self) -> Result<Vec<PathBuf>> {
        Ok([self.only.clone(), names_in(self.files0_from.as_deref())?].concat())
    }

    pub fn filter(&self) -> Result<Filter> {
        Filter::from_flags(&self.exclude, &self.only()?)
    }
}

/// The names in the file of `--files0-from`. Without any, a run would be of nothing or of everything.
pub fn names_in(file: Option<&Path>) -> Result<Vec<PathBuf>> {
    let Some(file) = file else { return Ok(Vec::new()) };
    let names = NameList { path: file.into(), is_nul_ended: true }.names()?;
    match names.collect::<std::io::Result<Vec<_>>>().map_err(Error::at(file))? {
        names if names.is_empty() => Err(Error::damaged(file, None, "it names no file")),
        names => Ok(names),
    }
}

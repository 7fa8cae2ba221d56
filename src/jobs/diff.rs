//! Compares two lists.

use std::path::PathBuf;

use super::event::{Event, Listener};
use super::findings::{self, remark};
use crate::core::error::{Error, Result};
use crate::core::record::Algorithms;
use crate::fixity::loaded::LoadedList;
use crate::fixity::verdict::Summary;
use crate::fixity::{diff, paths, scope};
use crate::list::List;
use crate::tree::Filter;

/// A comparison of two lists, as if `new` were a tree audited against `old`. It reads no files.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// The earlier list.
    pub old: PathBuf,
    /// The later list.
    pub new: PathBuf,
    /// Globs to leave out. Those of a manifest given as `old` apply as well.
    pub exclude: Vec<String>,
    /// Files or folders to which the comparison is confined.
    pub only: Vec<PathBuf>,
    /// What the lists' digests are, if they do not say.
    pub algorithms: Algorithms,
    /// Each list loses the first of these that any of its paths begins with.
    pub strip_prefixes: Vec<PathBuf>,
}

impl Diff {
    /// Sends one finding for each file of either list, and counts them. A file is `unchecked` if
    /// its two entries have no digest in common.
    pub fn run(&self, listener: &mut Listener) -> Result<Summary> {
        let load = |path| LoadedList::read(List::open(path, &self.algorithms)?);
        let (mut old, mut new) = paths::both(|| load(&self.old), || load(&self.new))?;
        let pairs = diff::pair_columns(&old, &new)?;
        remark(listener, paths::onto_each_other(&mut old, &mut new, &self.strip_prefixes)?)?;
        let filter = Filter::from_flags(&[&self.exclude[..], &old.exclude].concat(), &self.only)?;
        let listed = old.entries.paths().chain(new.entries.paths());
        scope::require_matches(&filter, listed, |_| false, |path| filter.excludes(path))?;
        if old.is_manifest && new.is_manifest && old.exclude != new.exclude {
            let text = "the manifests have different exclusions; the old one's were applied";
            listener(Event::remark(text))?;
        }
        let verdicts = diff::compare(&old, &new, &pairs, |path| filter.selects(path))?;
        let summary = findings::send(&verdicts, listener, |_| {})?;
        if summary.total() == 0 && !(old.entries.is_empty() && new.entries.is_empty()) {
            return Err(Error::Refused("nothing was compared: no file is selected".into()));
        }
        listener(Event::Summary { counts: &summary, caveat: None })?;
        Ok(summary)
    }
}

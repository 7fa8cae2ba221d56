//! Lists a tree depth first, each directory sorted by the bytes of its names.

mod filter;
mod listing;
mod scouts;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io;
use std::path::{MAIN_SEPARATOR, Path, is_separator};
use std::sync::Arc;
use std::time::Instant;

pub use filter::{Filter, relative};
use listing::{Examine, Listing};
use scouts::{Promise, Scouts};

use crate::core::names;
use crate::core::own_file::{OwnFile, ids_agree};
use crate::sys::{self, FileId, Kind, Stat};

/// Directories nested deeper than this are refused.
pub const MAX_DEPTH: usize = 4096;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Enter directories. Without this, a directory is yielded as an entry.
    pub recursive: bool,
    /// Follow the links beneath the root. A root that is a link is always followed.
    pub follow_links: bool,
    /// Give every entry its [`Entry::stat`].
    pub stat: bool,
    pub filter: Filter,
    /// Files to pass over in silence: the run's own lists and outputs.
    pub skip: Vec<OwnFile>,
}

/// A path that a walk reached.
#[derive(Clone, Debug)]
pub struct Name {
    /// The root as it was given, then one component for each level below it.
    pub path: Arc<Path>,
    /// Where the part below the root begins.
    below_root: usize,
}

impl Name {
    /// The part below the root, with `/` between components. Empty for the root itself.
    pub fn relative(&self) -> Cow<'_, [u8]> {
        names::with_slashes(&names::bytes(&*self.path)[self.below_root..])
    }

    pub fn is_root(&self) -> bool {
        self.below_root == names::bytes(&*self.path).len()
    }
}

/// Anything but a directory that was entered.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: Name,
    /// The target's kind, if a link was followed.
    pub kind: Kind,
    pub is_link: bool,
    /// Good enough to schedule reads by; only [`Stat::id`] is certain.
    pub id: FileId,
    pub stat: Option<Stat>,
}

/// A name that could not be examined, or a directory that could not be listed in full.
#[derive(Debug)]
pub struct Failure {
    pub name: Name,
    pub error: io::Error,
    /// It is a link, and what it leads to is the trouble: absent, or a cycle.
    pub is_link: bool,
}

/// The entries beneath one root, or the root itself if it is not a directory.
pub struct Walk<'a> {
    options: &'a Options,
    enters: Option<&'a FolderTest<'a>>,
    /// The path of the latest entry.
    path: Vec<u8>,
    below_root: usize,
    /// The directories being walked, outermost first.
    levels: Vec<Level>,
    scouts: Scouts,
    started: bool,
}

/// Is given a folder's path below the root.
type FolderTest<'a> = dyn Fn(&[u8]) -> bool + Sync + 'a;
type Found = Option<Result<Entry, Failure>>;

struct Level {
    listing: Listing,
    /// The length of its path, with the separator after it.
    path_length: usize,
    /// Scouts are listing these subdirectories, each given with its place in `listing`.
    ahead: VecDeque<(usize, Promise)>,
    /// The places below this have not been considered for scouting.
    unscouted: usize,
}

impl<'a> Walk<'a> {
    pub fn new(root: &Path, options: &'a Options) -> Self {
        let path = names::bytes(root).to_vec();
        let (levels, scouts) = Default::default();
        Self { options, enters: None, below_root: path.len(), path, levels, scouts, started: false }
    }

    /// Passes over the folders beneath the root that `test` rejects, without opening them.
    pub fn entering(self, test: &'a FolderTest<'a>) -> Self {
        Self { enters: Some(test), ..self }
    }

    fn name(&self) -> Name {
        let below_root = self.below_root.min(self.path.len());
        Name { path: Path::new(&sys::name_from_bytes(&self.path)).into(), below_root }
    }

    fn fail(&self, error: io::Error, is_link: bool) -> Found {
        Some(Err(Failure { name: self.name(), error, is_link }))
    }

    fn entry(&self, kind: Kind, is_link: bool, id: FileId, stat: Option<Stat>) -> Found {
        let name = self.name();
        let skipped =
            kind == Kind::File && self.options.skip.iter().any(|own| own.is(id.inode, &name.path));
        (!skipped).then_some(Ok(Entry { name, kind, is_link, id, stat }))
    }

    fn examine(&self) -> Examine {
        Examine { stat: self.options.stat, follow_links: self.options.follow_links }
    }

    fn admits(&self, path: &[u8], may_be_folder: bool) -> bool {
        let filter = &self.options.filter;
        filter.selects_everything()
            || filter.admits(&names::with_slashes(&path[self.below_root..]), may_be_folder)
    }

    fn would_enter(&self, path: &[u8]) -> bool {
        self.enters.is_none_or(|test| test(&names::with_slashes(&path[self.below_root..])))
    }

    fn visit_root(&mut self) -> Found {
        let root = names::to_path(&self.path);
        let mut stat = sys::stat(&root, false);
        let is_link = stat.as_ref().is_ok_and(|stat| stat.kind == Kind::Symlink);
        if is_link {
            stat = sys::stat(&root, true);
        }
        match stat {
            Ok(stat) if stat.kind == Kind::Directory && self.options.recursive => {
                let failure = self.enter(is_link, None);
                self.below_root = self.levels.first().map_or(0, |level| level.path_length);
                failure
            }
            Ok(stat) => self.entry(stat.kind, is_link, stat.id, Some(stat)),
            Err(error) => self.fail(error, is_link),
        }
    }

    fn list(&mut self) -> io::Result<Listing> {
        let (path, started) = (names::to_path(&self.path), Instant::now());
        let listing = Listing::read(&path, self.examine());
        self.scouts.observe(&path, started.elapsed(), self.examine());
        listing
    }

    /// Descends into the directory at `self.path`.
    fn enter(&mut self, is_link: bool, promise: Option<Promise>) -> Found {
        if self.levels.len() >= MAX_DEPTH {
            let problem = format!("more than {MAX_DEPTH} folders deep; hash it from a deeper root");
            return self.fail(io::Error::other(problem), false);
        }
        let scouted = promise.and_then(|promise| promise.recv().ok().flatten());
        let mut listing = match scouted.unwrap_or_else(|| self.list()) {
            Ok(listing) => listing,
            Err(error) => return self.fail(error, false),
        };
        if self.levels.iter().any(|ancestor| ids_agree(ancestor.listing.id, listing.id)) {
            return self.fail(io::Error::other("symlink creates cycle"), is_link);
        }
        let failure = listing.error.take().and_then(|error| self.fail(error, false));
        if names::without_drive(&self.path).last().is_some_and(|&byte| !is_separator(byte.into())) {
            self.path.push(MAIN_SEPARATOR as u8);
        }
        let (path_length, unscouted) = (self.path.len(), listing.left());
        self.levels.push(Level { listing, path_length, ahead: VecDeque::new(), unscouted });
        failure
    }

    /// Keeps scouts on the next few subdirectories of the innermost directory.
    fn look_ahead(&mut self) {
        const PER_LEVEL: usize = 6;
        const IN_ALL: usize = 30;
        let mut out: usize = self.levels.iter().map(|level| level.ahead.len()).sum();
        let Some(mut level) = self.levels.pop() else { return };
        level.unscouted = level.unscouted.min(level.listing.left());
        while level.unscouted > 0 && level.ahead.len() < PER_LEVEL && out < IN_ALL {
            level.unscouted -= 1;
            let Some(name) = level.listing.folder_at(level.unscouted) else { continue };
            let path = [&self.path[..level.path_length], name].concat();
            if self.admits(&path, true) && self.would_enter(&path) {
                let promise = self.scouts.request(names::to_path(&path));
                level.ahead.extend(promise.map(|promise| (level.unscouted, promise)));
                out += 1;
            }
        }
        self.levels.push(level);
    }

    /// Moves to the next name in the innermost directory, which may yield nothing.
    fn step(&mut self) -> Found {
        let Level { listing, path_length, ahead, .. } = self.levels.last_mut()?;
        let device = listing.id.device;
        let Some((name, child)) = listing.next() else {
            self.levels.pop();
            return None;
        };
        self.path.truncate(*path_length);
        self.path.extend_from_slice(name);
        let promise =
            ahead.pop_front_if(|(place, _)| *place == listing.left()).map(|(_, promise)| promise);
        let is_folder = child.kind == Kind::Directory;
        // An entry that could not be examined may be a folder on the way to an `--only`.
        if !self.admits(&self.path, is_folder || child.stat.as_deref().is_some_and(Result::is_err))
        {
            return None;
        }
        match child.stat.map(|stat| *stat).transpose() {
            Err(error) => self.fail(error, child.is_link),
            Ok(_) if is_folder && !self.would_enter(&self.path) => None,
            Ok(_) if is_folder => {
                if self.scouts.are_out() {
                    self.look_ahead();
                }
                self.enter(child.is_link, promise)
            }
            Ok(stat) => {
                let id = stat.map_or(FileId { device, inode: child.inode }, |stat| stat.id);
                self.entry(child.kind, child.is_link, id, stat)
            }
        }
    }
}

impl Iterator for Walk<'_> {
    type Item = Result<Entry, Failure>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut found = None;
        if !std::mem::replace(&mut self.started, true) {
            found = self.visit_root();
        }
        while found.is_none() && !self.levels.is_empty() {
            found = self.step();
        }
        found
    }
}

//! Lists a folder depth first, each directory sorted by the bytes of its names.

use std::io;
use std::path::{MAIN_SEPARATOR, Path, is_separator};
use std::time::Instant;

use super::listing::{DirectoryListing, Examine};
use super::prefetch::{ListingPrefetcher, ListingTimer};
use crate::core::names;
use crate::core::own_file::ids_agree;
use crate::sys::{self, FileId, Folder, Kind, Stat, Trail};
use crate::tree::entry::{Entry, Failure, Name};
use crate::tree::gitignore::IgnoreRules;
use crate::tree::selection::{FolderTest, Selection};

/// Directories nested deeper than this are refused.
pub const MAX_DEPTH: usize = 4096;

/// The entries beneath one root, or the root itself if it is not a directory.
pub struct Walk<'a> {
    selection: &'a Selection,
    enters: Option<&'a FolderTest<'a>>,
    /// The path of the latest entry.
    path: Vec<u8>,
    below_root: usize,
    /// The directories being walked, outermost first.
    levels: Vec<OpenDirectory>,
    timer: ListingTimer,
    pub(super) prefetcher: Option<ListingPrefetcher>,
    /// The latest directory stays open if it lies deep.
    last: Option<Folder>,
    trail: Trail,
    ignore_rules: Option<IgnoreRules>,
    started: bool,
}

type NextEntry = Option<Result<Entry, Failure>>;

struct OpenDirectory {
    listing: DirectoryListing,
    /// The length of its path, with the separator after it.
    path_length: usize,
}

impl<'a> Walk<'a> {
    pub fn new(root: &Path, selection: &'a Selection, enters: Option<&'a FolderTest<'a>>) -> Self {
        let path = names::bytes(root).to_vec();
        let ignore_rules = selection.gitignore.then(|| IgnoreRules::beneath(root));
        Self {
            selection,
            enters,
            below_root: path.len(),
            path,
            levels: Vec::new(),
            timer: ListingTimer::default(),
            prefetcher: None,
            last: None,
            trail: Trail::default(),
            ignore_rules,
            started: false,
        }
    }

    fn name(&self) -> Name {
        let below_root = self.below_root.min(self.path.len());
        Name { path: Path::new(&sys::name_from_bytes(&self.path)).into(), below_root }
    }

    fn fail(&self, error: io::Error, is_link: bool) -> NextEntry {
        Some(Err(Failure { name: self.name(), error, is_link }))
    }

    fn entry(&self, kind: Kind, is_link: bool, id: FileId, stat: Option<Box<Stat>>) -> NextEntry {
        let is_reached_directly = !self.selection.follow_links;
        let entry =
            Entry { is_link, is_reached_directly, ..Entry::new(self.name(), kind, id, stat) };
        let is_own = kind == Kind::File && self.selection.skip.iter().any(|own| entry.is(own));
        (!is_own).then_some(Ok(entry))
    }

    pub(super) fn examine(&self) -> Examine {
        Examine { stat: self.selection.stat, follow_links: self.selection.follow_links }
    }

    fn admits(&self, path: &[u8], may_be_folder: bool) -> bool {
        let filter = &self.selection.filter;
        filter.selects_everything()
            || filter.admits(&names::with_slashes(&path[self.below_root..]), may_be_folder)
    }

    fn would_enter(&self, path: &[u8]) -> bool {
        self.enters.is_none_or(|test| test(&names::with_slashes(&path[self.below_root..])))
    }

    /// Whether the latest entry lies on another file system than the root, and must not.
    fn leaves_file_system(&self) -> bool {
        let stat = || sys::stat(&names::to_path(&self.path), self.selection.follow_links);
        self.selection.one_file_system
            && stat().is_ok_and(|stat| stat.id.device != self.levels[0].listing.id.device)
    }

    fn visit_root(&mut self) -> NextEntry {
        let root = names::to_path(&self.path);
        let mut stat = sys::stat(&root, false);
        let is_link = stat.as_ref().is_ok_and(|stat| stat.kind == Kind::Symlink);
        if is_link {
            stat = sys::stat(&root, true);
        }
        match stat {
            Ok(stat) if stat.kind == Kind::Directory && self.selection.recursive => {
                let failure = self.enter(is_link);
                self.below_root = self.levels.first().map_or(0, |level| level.path_length);
                failure
            }
            Ok(stat) => self.entry(stat.kind, is_link, stat.id, Some(stat.into())),
            Err(error) => self.fail(error, is_link),
        }
    }

    /// Lists the directory at `self.path`, or takes what another thread has listed.
    fn list(&mut self) -> io::Result<DirectoryListing> {
        if let Some(listing) = self.prefetched() {
            return listing;
        }
        let (path, started) = (names::to_path(&self.path), Instant::now());
        let deep = self.trail.go(self.last.take(), &[&self.path[..], b"/"].concat(), usize::MAX);
        let is_deep = deep.is_some();
        let folder = deep.map_or_else(|| Folder::open(&path), Ok)?;
        let listing = DirectoryListing::read(&folder, &path, self.examine());
        self.last = is_deep.then_some(folder);
        // Listing another file system may mount it.
        if self.prefetcher.is_none() && !is_deep && !self.selection.one_file_system {
            let threads = self.timer.observe(&path, started.elapsed());
            self.prefetcher = threads.map(|it| ListingPrefetcher::start(it, self.examine()));
        }
        listing
    }

    fn prefetched(&mut self) -> Option<io::Result<DirectoryListing>> {
        if Trail::is_deep(&self.path) {
            return None;
        }
        let (mut prefetcher, mut levels) =
            (self.prefetcher.take()?, std::mem::take(&mut self.levels));
        let wanted = |path: &[u8]| self.admits(path, true) && self.would_enter(path);
        for OpenDirectory { listing, path_length } in &mut levels {
            prefetcher.offer(
                &self.path[..*path_length],
                listing,
                prefetcher.offers_wanted(),
                &wanted,
            );
        }
        // Git's rules for a directory are read only as the walk comes to it.
        let listing = prefetcher.take(&self.path, (!self.selection.gitignore).then_some(&wanted));
        (self.prefetcher, self.levels) = (Some(prefetcher), levels);
        listing
    }

    /// Descends into the directory at `self.path`.
    fn enter(&mut self, is_link: bool) -> NextEntry {
        if self.levels.len() >= MAX_DEPTH {
            let problem = format!("more than {MAX_DEPTH} folders deep; hash it from a deeper root");
            return self.fail(io::Error::other(problem), false);
        }
        let relative = self.path.get(self.below_root..).unwrap_or_default();
        if let Some(Err(error)) = self.ignore_rules.as_mut().map(|rules| rules.enter(relative)) {
            return self.fail(error, false);
        }
        let mut listing = match self.list() {
            Ok(listing) => listing,
            Err(error) => return self.fail(error, false),
        };
        if self.levels.iter().any(|ancestor| ids_agree(ancestor.listing.id, listing.id)) {
            return self.fail(io::Error::other("symlink creates cycle"), is_link);
        }
        let found = match listing.error.take() {
            Some(error) => self.fail(error, false),
            None if self.selection.folders => {
                let stat = sys::stat(&names::to_path(&self.path), true).ok().map(Box::new);
                self.entry(Kind::Directory, is_link, listing.id, stat)
            }
            None => None,
        };
        if names::without_drive(&self.path).last().is_some_and(|&byte| !is_separator(byte.into())) {
            self.path.push(MAIN_SEPARATOR as u8);
        }
        self.levels.push(OpenDirectory { listing, path_length: self.path.len() });
        found
    }

    /// Moves to the next name in the innermost directory, which may yield nothing.
    fn step(&mut self) -> NextEntry {
        let OpenDirectory { listing, path_length } = self.levels.last_mut()?;
        let device = listing.id.device;
        let Some((name, child, stat)) = listing.next() else {
            self.levels.pop();
            return None;
        };
        self.path.truncate(*path_length);
        self.path.extend_from_slice(name);
        let is_folder = child.kind == Kind::Directory;
        // An entry that could not be examined may be a folder on the way to an `--only`.
        // So may an archive, with `--nested`.
        let is_folder_like = is_folder || self.selection.is_nested();
        if !self.admits(&self.path, is_folder_like || stat.as_ref().is_some_and(Result::is_err)) {
            return self.selection.log.leave_out();
        }
        if let Some(rules) = &mut self.ignore_rules
            && rules.ignores(&self.path[self.below_root..], is_folder && !child.is_link)
        {
            return self.selection.log.leave_out();
        }
        match stat.transpose() {
            Err(error) => self.fail(error, child.is_link),
            Ok(_) if (is_folder || child.is_link) && self.leaves_file_system() => {
                self.selection.log.leave_out()
            }
            Ok(_) if is_folder && !self.would_enter(&self.path) => None,
            Ok(_) if is_folder => self.enter(child.is_link),
            Ok(stat) => {
                let id =
                    stat.as_ref().map_or(FileId { device, inode: child.inode }, |stat| stat.id);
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

//! Reads one directory whole and sorts it.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::iter::from_fn;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{io, thread};

use crate::sys::{self, FileId, Folder, Kind, Stat};

/// What to find out about each entry.
#[derive(Clone, Copy)]
pub(super) struct Examine {
    pub stat: bool,
    pub follow_links: bool,
}

/// A directory's entries, last first. Its descriptor is closed, so depth costs none.
pub(super) struct DirectoryListing {
    pub id: FileId,
    /// Why some entries may be lacking.
    pub error: Option<io::Error>,
    names: Vec<u8>,
    children: Vec<Child>,
    /// With their places, the next first. Few entries have one, and a folder may hold millions.
    stats: VecDeque<(usize, ChildStat)>,
    /// The places below this have not been offered for prefetching.
    unoffered: usize,
}

/// Taken only where it was needed or asked for.
pub(super) type ChildStat = io::Result<Box<Stat>>;

pub(super) struct Child {
    /// The name's first bytes, which settle most comparisons.
    prefix: u64,
    name_start: u32,
    name_length: u16,
    /// The target's kind, if a link was followed.
    pub kind: Kind,
    pub is_link: bool,
    pub inode: u64,
}

impl Child {
    fn new(name: &[u8], name_start: u32, kind: Kind, inode: u64) -> Self {
        let mut prefix = [0; 8];
        prefix.iter_mut().zip(name).for_each(|(slot, &byte)| *slot = byte);
        let (prefix, name_length) = (u64::from_be_bytes(prefix), name.len() as u16);
        Self { prefix, name_start, name_length, kind, is_link: false, inode }
    }

    fn name<'a>(&self, names: &'a [u8]) -> &'a [u8] {
        &names[self.name_start as usize..][..self.name_length.into()]
    }

    fn examine(&mut self, folder: &Folder, name: &[u8], examine: Examine) -> Option<ChildStat> {
        let is_needed = self.kind == Kind::Other || (examine.stat && self.kind != Kind::Directory);
        let own = is_needed.then(|| self.learn(folder.stat(name, false)));
        self.is_link = self.kind == Kind::Symlink;
        let is_followed = self.is_link && examine.follow_links;
        is_followed.then(|| self.learn(folder.stat(name, true))).or(own)
    }

    fn learn(&mut self, stat: io::Result<Stat>) -> ChildStat {
        self.kind = stat.as_ref().map_or(self.kind, |stat| stat.kind);
        stat.map(Box::new)
    }
}

impl DirectoryListing {
    /// `folder` is the directory at `path`, newly opened.
    pub fn read(folder: &Folder, path: &Path, examine: Examine) -> io::Result<Self> {
        let too_large = || io::Error::other("this folder's names take more than 4 GiB; split it");
        Self::read_if_small(folder, path, examine, usize::MAX)?.ok_or_else(too_large)
    }

    /// `None` if the directory has more than `most` entries.
    pub fn read_if_small(
        folder: &Folder,
        path: &Path,
        examine: Examine,
        most: usize,
    ) -> io::Result<Option<Self>> {
        let id = folder.id()?;
        let (mut names, mut children) = (Vec::new(), Vec::new());
        let fits = |count: usize, bytes: usize| count <= most && u32::try_from(bytes).is_ok();
        let listed = folder.list(|name, kind, inode| {
            children.push(Child::new(name, names.len() as u32, kind, inode));
            names.extend_from_slice(name);
            fits(children.len(), names.len())
        });
        if !fits(children.len(), names.len()) {
            return Ok(None);
        }
        children.sort_unstable_by(|a, b| {
            b.prefix.cmp(&a.prefix).then_with(|| b.name(&names).cmp(a.name(&names)))
        });
        let examiner = Examiner { folder, names: &names, examine };
        let (stats, unoffered) =
            (examiner.all(&mut children, || sys::is_remote(path)), children.len());
        Ok(Some(Self { id, error: listed.err(), names, children, stats, unoffered }))
    }

    /// How many entries are still to come.
    pub fn left(&self) -> usize {
        self.children.len()
    }

    pub fn next(&mut self) -> Option<(&[u8], Child, Option<ChildStat>)> {
        let child = self.children.pop()?;
        let stat = self.stats.pop_front_if(|(place, _)| *place == self.children.len());
        Some((child.name(&self.names), child, stat.map(|(_, stat)| stat)))
    }

    /// The next subdirectory that is still to come, and that this has not given before.
    pub fn offer_folder(&mut self) -> Option<&[u8]> {
        let rest = &self.children[..self.unoffered.min(self.children.len())];
        // A link may lead round in a circle, which only the walk can tell.
        let found = rest.iter().rposition(|child| child.kind == Kind::Directory && !child.is_link);
        self.unoffered = found.unwrap_or(0);
        Some(self.children[found?].name(&self.names))
    }
}

struct Examiner<'a> {
    folder: &'a Folder,
    names: &'a [u8],
    examine: Examine,
}

impl Examiner<'_> {
    /// Entries are timed, and shared among threads, this many at a time.
    const GROUP: usize = 8;
    /// A group takes far less from a cache, and more from any server.
    const SLOW_GROUP: Duration = Duration::from_micros(400);
    const MOST_HELPERS: usize = 15;

    fn all(
        &self,
        mut children: &mut [Child],
        is_remote: impl FnOnce() -> bool,
    ) -> VecDeque<(usize, ChildStat)> {
        let mut stats = VecDeque::new();
        while self.examine.stat && children.len() > 2 * Self::GROUP {
            let (started, first) = (Instant::now(), children.len() - Self::GROUP);
            let group;
            (children, group) = children.split_at_mut(first);
            stats.extend(self.each(first, group));
            if started.elapsed() > Self::SLOW_GROUP {
                if is_remote() {
                    stats.extend(self.side_by_side(std::mem::take(&mut children)));
                }
                break;
            }
        }
        stats.extend(self.each(0, children));
        stats
    }

    /// The last first. They begin at the place `first`.
    fn each(
        &self,
        first: usize,
        children: &mut [Child],
    ) -> impl Iterator<Item = (usize, ChildStat)> {
        children.iter_mut().enumerate().rev().filter_map(move |(place, child)| {
            Some((first + place, child.examine(self.folder, child.name(self.names), self.examine)?))
        })
    }

    fn side_by_side(&self, children: &mut [Child]) -> Vec<(usize, ChildStat)> {
        let helpers = (children.len() / Self::GROUP).min(Self::MOST_HELPERS);
        let groups = Mutex::new(children.chunks_mut(Self::GROUP).enumerate());
        let next = || groups.lock().ok()?.next();
        let work = || {
            let examined = from_fn(next).flat_map(|(at, group)| self.each(at * Self::GROUP, group));
            Vec::from_iter(examined)
        };
        let mut stats = thread::scope(|scope| {
            let start =
                |_| thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, work).ok();
            let (helpers, mut stats) = (Vec::from_iter((0..helpers).map_while(start)), work());
            stats.extend(
                helpers.into_iter().flat_map(|it| it.join().unwrap_or_else(|it| resume_unwind(it))),
            );
            stats
        });
        stats.sort_unstable_by_key(|(place, _)| Reverse(*place));
        stats
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_examined_alike_on_one_thread_and_on_many() {
        let root = tempfile::tempdir().unwrap();
        (0..150).for_each(|size| {
            std::fs::write(root.path().join(size.to_string()), vec![0; size]).unwrap()
        });
        let (folder, examine) =
            (Folder::open(root.path()).unwrap(), Examine { stat: true, follow_links: false });
        let mut listing = DirectoryListing::read(&folder, root.path(), examine).unwrap();
        let examiner = Examiner { folder: &folder, names: &listing.names, examine };
        let size = |(place, stat): (usize, ChildStat)| (place, stat.unwrap().size);
        let shared =
            Vec::from_iter(examiner.side_by_side(&mut listing.children).into_iter().map(size));
        assert_eq!(shared.len(), 150);
        assert_eq!(shared, Vec::from_iter(listing.stats.into_iter().map(size)));
    }
}

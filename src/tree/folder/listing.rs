//! Reads one directory whole and sorts it.

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use crate::sys::{FileId, Folder, Kind, Stat};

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
    pub fn read(path: &Path, examine: Examine) -> io::Result<Self> {
        let too_large = || io::Error::other("this folder's names take more than 4 GiB; split it");
        Self::read_if_small(path, examine, usize::MAX)?.ok_or_else(too_large)
    }

    /// `None` if the directory has more than `most` entries.
    pub fn read_if_small(path: &Path, examine: Examine, most: usize) -> io::Result<Option<Self>> {
        let folder = Folder::open(path)?;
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
        let examined = children.iter_mut().enumerate().rev().filter_map(|(place, child)| {
            Some((place, child.examine(&folder, child.name(&names), examine)?))
        });
        let stats = examined.collect();
        Ok(Some(Self { id, error: listed.err(), names, children, stats }))
    }

    /// How many entries are still to come. The next has the place one below this.
    pub fn left(&self) -> usize {
        self.children.len()
    }

    pub fn next(&mut self) -> Option<(&[u8], Child, Option<ChildStat>)> {
        let child = self.children.pop()?;
        let stat = self.stats.pop_front_if(|(place, _)| *place == self.children.len());
        Some((child.name(&self.names), child, stat.map(|(_, stat)| stat)))
    }

    /// The name of the entry still to come at `place`, if it is a directory.
    pub fn folder_at(&self, place: usize) -> Option<&[u8]> {
        let child = self.children.get(place).filter(|child| child.kind == Kind::Directory)?;
        Some(child.name(&self.names))
    }
}

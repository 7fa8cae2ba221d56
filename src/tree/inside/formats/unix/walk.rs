//! Lists a file system whose folders map names to inode numbers.

use std::io;

use foldhash::{HashMap, HashSet};

use super::structures::StructureReader;
use crate::source::kit::damaged;
use crate::sys::ExtendedAttributes;
use crate::tree::entry::StoredMetadata;
use crate::tree::inside::formats::recovery::{account_for_space, orphans};
use crate::tree::inside::member::{Member, MemberContent, MemberSink, child, component};

pub const LISTED_TWICE: &str = "this folder is also listed elsewhere, which may be a loop";

const SMALLEST_INODE: u64 = 128;

pub trait InodeVolume {
    /// Whether its reader lists the files that were deleted while open, if deleted files are asked for.
    const LISTS_UNLINKED: bool = false;

    fn reader(&self) -> &StructureReader;

    fn file(&self, inode: u64) -> io::Result<InodeFile>;

    fn attributes(&self, _inode: u64) -> io::Result<ExtendedAttributes> {
        Ok(ExtendedAttributes::new())
    }

    /// What can be told of an inode even if it is damaged.
    fn usage(&self, inode: u64) -> io::Result<InodeUsage>;

    /// Shows `each` the inodes that are marked as in use. Returns how many bytes are marked as in
    /// use, less those of the structures that no inode holds.
    fn census(&self, each: &mut dyn FnMut(u64) -> io::Result<()>) -> io::Result<u64>;

    /// Adds as many of a folder's names as can be read, even if it then fails.
    fn list(&self, inode: u64, listing: &mut FolderListing) -> io::Result<()>;
}

#[derive(Clone)]
pub struct InodeFile {
    pub metadata: StoredMetadata,
    pub content: MemberContent,
    pub links: u32,
    /// The bytes of all the blocks that it counts as its own.
    pub space: u64,
}

#[derive(Default)]
pub struct InodeUsage {
    /// It belongs to the file system itself.
    pub is_own: bool,
    /// It was deleted while it was open.
    pub is_unlinked: bool,
    pub space: u64,
}

#[derive(Default)]
pub struct FolderListing {
    names: Vec<u8>,
    /// An inode, and where its name starts and ends.
    entries: Vec<(u64, usize, usize)>,
}

impl FolderListing {
    pub fn push(&mut self, inode: u64, name: &[u8]) {
        if !matches!(name, b"." | b"..") {
            self.entries.push((inode, self.names.len(), self.names.len() + name.len()));
            self.names.extend_from_slice(name);
        }
    }

    /// In the order of the inodes, so that their table is read once from start to end.
    pub fn sorted(&mut self) -> impl Iterator<Item = (u64, &[u8])> {
        self.entries.sort_unstable();
        self.entries.iter().map(|&(inode, start, end)| (inode, &self.names[start..end]))
    }
}

/// Adds `root` as the folder `top`, and then as orphans the files in use that no folder names.
/// Shows each folder's inode, path and names to `observe`.
pub fn walk(
    volume: &impl InodeVolume,
    root: u64,
    top: &[u8],
    sink: &mut dyn MemberSink,
    observe: impl FnMut(u64, Vec<u8>, &mut FolderListing),
) -> io::Result<()> {
    let mut walk = InodeWalk { volume, top, sink, observe, reached: Reached::default() };
    walk.tree(root, top.into())?;
    walk.account()
}

struct InodeWalk<'a, V, O> {
    volume: &'a V,
    top: &'a [u8],
    sink: &'a mut dyn MemberSink,
    observe: O,
    reached: Reached,
}

#[derive(Default)]
struct Reached {
    /// A bit for each inode, in words by their number.
    inodes: HashMap<u64, u64>,
    /// What those inodes hold.
    space: u64,
    /// For a file with several names, how many of them have not been found yet.
    names_left: HashMap<u64, u32>,
    /// Such a file is kept if its map took reading, so that the map is read only once.
    linked: HashMap<u64, InodeFile>,
}

impl Reached {
    fn has(&self, inode: u64) -> bool {
        self.inodes.get(&(inode / 64)).is_some_and(|word| word >> (inode % 64) & 1 == 1)
    }

    /// Notes one name of an inode, and returns whether it is the first.
    fn note(&mut self, inode: u64, names: u32, space: u64) -> bool {
        let (word, bit) = (self.inodes.entry(inode / 64).or_default(), 1 << (inode % 64));
        let is_first = *word & bit == 0;
        *word |= bit;
        if is_first {
            self.space = self.space.saturating_add(space);
            self.names_left.extend((names > 1).then(|| (inode, names - 1)));
        } else if let Some(left @ 2..) = self.names_left.remove(&inode) {
            self.names_left.insert(inode, left - 1);
        }
        is_first
    }
}

impl<V: InodeVolume, O: FnMut(u64, Vec<u8>, &mut FolderListing)> InodeWalk<'_, V, O> {
    fn tree(&mut self, top: u64, path: Vec<u8>) -> io::Result<()> {
        let mut pending = Vec::new();
        self.visit(top, path, &mut pending)?;
        while let Some((folder, path)) = pending.pop() {
            let mut listing = FolderListing::default();
            self.volume.list(folder, &mut listing).or_else(|error| self.sink.fail(&path, error))?;
            let first_child = pending.len();
            for (inode, name) in listing.sorted() {
                self.visit(inode, child(&path, &component(name)), &mut pending)?;
            }
            pending[first_child..].reverse();
            (self.observe)(folder, path, &mut listing);
        }
        Ok(())
    }

    fn visit(
        &mut self,
        inode: u64,
        path: Vec<u8>,
        pending: &mut Vec<(u64, Vec<u8>)>,
    ) -> io::Result<()> {
        let file = match file_once(self.volume, inode, &mut self.reached.linked) {
            Ok(file) => file,
            Err(error) => {
                self.reached.note(inode, 1, self.volume.usage(inode).unwrap_or_default().space);
                return self.sink.fail(&path, error);
            }
        };
        if !matches!(file.content, MemberContent::Folder) {
            self.reached.note(inode, file.links, file.space);
        } else if self.reached.note(inode, 1, file.space) {
            pending.push((inode, path.clone()));
        } else {
            return self.sink.fail(&path, damaged(LISTED_TWICE));
        }
        add(self.volume, inode, path, file, self.sink)
    }

    /// Holds what was reached to the inodes, names and space that the volume says are in use.
    fn account(mut self) -> io::Result<()> {
        let (volume, mut lost, mut unlinked) = (self.volume, Vec::new(), 0);
        let in_use = volume.census(&mut |inode| {
            if self.reached.has(inode) {
                return Ok(());
            }
            volume.reader().spend(SMALLEST_INODE)?;
            let usage = volume.usage(inode).unwrap_or_default();
            if usage.is_own || usage.is_unlinked {
                unlinked += u64::from(!usage.is_own);
                self.reached.note(inode, 1, usage.space);
            } else {
                lost.push(inode);
            }
            Ok(())
        });
        self.list_lost(lost)?;
        if unlinked > 0 && !(V::LISTS_UNLINKED && self.sink.wants_deleted()) {
            let remark =
                format!("files that were deleted while open, and are not listed: {unlinked}");
            self.sink.remark(self.top, &remark)?;
        }
        if let Some((inode, _)) = self.reached.names_left.iter().min() {
            let count = self.reached.names_left.len();
            let problem =
                format!("files that have lost one of their names: {count}, such as inode {inode}");
            self.sink.fail(self.top, damaged(problem))?;
        }
        account_for_space(in_use, self.reached.space, self.sink)
    }

    /// Those that no lost folder holds come first, so that the rest keep their names.
    fn list_lost(&mut self, mut lost: Vec<u64>) -> io::Result<()> {
        let mut named = FolderListing::default();
        for &inode in &lost {
            // Most are no folders, and any damage is named when they are listed in earnest.
            _ = self.volume.list(inode, &mut named);
        }
        let named: HashSet<_> = named.sorted().map(|(inode, _)| inode).collect();
        lost.sort_by_key(|inode| named.contains(inode));
        if !lost.is_empty() {
            let problem =
                "some files are in use, but no folder names them; they are under $Orphans";
            self.sink.fail(self.top, damaged(problem))?;
        }
        for inode in lost {
            if !self.reached.has(inode) {
                self.tree(inode, child(self.top, &orphans(inode)))?;
            }
        }
        Ok(())
    }
}

/// A file whose attributes cannot be read is named, and its bytes are still read.
fn add(
    volume: &impl InodeVolume,
    inode: u64,
    path: Vec<u8>,
    InodeFile { metadata, content, .. }: InodeFile,
    sink: &mut dyn MemberSink,
) -> io::Result<()> {
    let attributes = match sink.wants_attributes().then(|| volume.attributes(inode)) {
        Some(Err(error)) => sink.fail(&path, error).map(|()| None)?,
        found => found.and_then(Result::ok),
    };
    let metadata = StoredMetadata { number: Some(inode), ..metadata };
    sink.add_with(Member { path, metadata, content }, attributes.unwrap_or_default())
}

fn file_once(
    volume: &impl InodeVolume,
    inode: u64,
    linked: &mut HashMap<u64, InodeFile>,
) -> io::Result<InodeFile> {
    if let Some(file) = linked.get(&inode) {
        return Ok(file.clone());
    }
    let budget = volume.reader().budget();
    let file = volume.file(inode)?;
    if file.links > 1 && volume.reader().budget() < budget {
        linked.insert(inode, file.clone());
    }
    Ok(file)
}

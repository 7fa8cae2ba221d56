//! Lists a file system whose folders map names to inode numbers.

use std::io;

use foldhash::{HashMap, HashSet};

use super::structures::StructureReader;
use crate::source::kit::damaged;
use crate::sys::ExtendedAttributes;
use crate::tree::entry::StoredMetadata;
use crate::tree::inside::member::{Member, MemberContent, MemberSink, child, component};

pub const LISTED_TWICE: &str = "this folder is also listed elsewhere, which may be a loop";

pub trait InodeVolume {
    fn reader(&self) -> &StructureReader;

    fn file(&self, inode: u64) -> io::Result<InodeFile>;

    fn attributes(&self, _inode: u64) -> io::Result<ExtendedAttributes> {
        Ok(ExtendedAttributes::new())
    }

    /// Adds as many of a folder's names as can be read, even if it then fails.
    fn list(&self, inode: u64, listing: &mut FolderListing) -> io::Result<()>;
}

#[derive(Clone)]
pub struct InodeFile {
    pub metadata: StoredMetadata,
    pub content: MemberContent,
    pub links: u32,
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

/// Adds everything below `root`, and shows each folder's inode, path and names to `observe`.
pub fn walk(
    volume: &impl InodeVolume,
    root: u64,
    sink: &mut dyn MemberSink,
    mut observe: impl FnMut(u64, Vec<u8>, &mut FolderListing),
) -> io::Result<()> {
    let (mut pending, mut folders) = (vec![(root, Vec::new())], HashSet::from_iter([root]));
    let mut linked = HashMap::default();
    // If the root cannot be read, its listing says so.
    if let Ok(file @ InodeFile { content: MemberContent::Folder, .. }) = volume.file(root) {
        add(volume, root, Vec::new(), file, sink)?;
    }
    while let Some((folder, folder_path)) = pending.pop() {
        let mut listing = FolderListing::default();
        volume.list(folder, &mut listing).or_else(|error| sink.fail(&folder_path, error))?;
        let first_child = pending.len();
        for (inode, name) in listing.sorted() {
            let path = child(&folder_path, &component(name));
            match file_once(volume, inode, &mut linked) {
                Ok(file) => {
                    if matches!(file.content, MemberContent::Folder) {
                        if !folders.insert(inode) {
                            sink.fail(&path, damaged(LISTED_TWICE))?;
                            continue;
                        }
                        pending.push((inode, path.clone()));
                    }
                    add(volume, inode, path, file, sink)?;
                }
                Err(error) => sink.fail(&path, error)?,
            }
        }
        pending[first_child..].reverse();
        observe(folder, folder_path, &mut listing);
    }
    Ok(())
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

/// Keeps a file with several names if its map took reading, so that the map is read only once.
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

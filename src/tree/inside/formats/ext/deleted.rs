//! Deleted files: inodes that no live folder names, and that still say where their bytes were.

use std::io;

use foldhash::HashSet;
use itertools::Itertools;

use super::folder::{self, ExtNames};
use super::inode::{ATTRIBUTE_VALUE, ExtInode};
use super::map;
use super::volume::ExtVolume;
use crate::source::kit::is_damage;
use crate::sys::Kind;
use crate::tree::entry::{Deletion, StoredMetadata};
use crate::tree::inside::formats::recovery::orphans;
use crate::tree::inside::formats::unix::FolderListing;
use crate::tree::inside::member::{
    DELETED_FOLDER, Member, MemberContent, MemberSink, child, component,
};

pub struct ExtRecovery<'a> {
    volume: &'a ExtVolume,
    live: HashSet<u64>,
    /// The deleted inodes that have been dealt with.
    found: HashSet<u64>,
    /// Folders, live or deleted, that are yet to be searched for names.
    pending: Vec<(u64, Vec<u8>)>,
    /// How many deleted files no longer say where their bytes were.
    lost: u64,
}

impl<'a> ExtRecovery<'a> {
    pub fn new(volume: &'a ExtVolume, root: u64) -> Self {
        let (found, pending, lost) = Default::default();
        Self { volume, live: HashSet::from_iter([root]), found, pending, lost }
    }

    pub fn note_live(&mut self, folder: u64, path: Vec<u8>, listing: &mut FolderListing) {
        self.live.extend(listing.sorted().map(|(inode, _)| inode));
        self.pending.push((folder, path));
    }

    /// Nameless folders come before nameless files, since they may hold the names of those.
    pub fn add_deleted(mut self, sink: &mut dyn MemberSink) -> io::Result<()> {
        self.search_folders(sink)?;
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        self.find_orphans(&mut folders, &mut files)
            .or_else(|error| sink.fail(DELETED_FOLDER, error))?;
        for number in folders.into_iter().chain(files) {
            if !self.found.contains(&number) {
                self.add(number, orphans(number), sink)?;
                self.search_folders(sink)?;
            }
        }
        if self.lost > 0 {
            let remark = format!(
                "deleted files that are empty or whose blocks are no longer recorded: {}",
                self.lost
            );
            sink.remark(b"", &remark)?;
        }
        Ok(())
    }

    fn deleted_inode(&self, number: u64) -> Option<ExtInode> {
        let is_taken = self.live.contains(&number) || self.volume.superblock.owns(number);
        let inode = (!is_taken).then(|| ExtInode::read(self.volume, number).ok())??;
        // A file in use that has lost its name is listed already, as an orphan.
        if inode.links() > 0 && self.volume.is_inode_allocated(number).unwrap_or(false) {
            return None;
        }
        (!inode.has(ATTRIBUTE_VALUE)).then_some(inode)
    }

    fn search_folders(&mut self, sink: &mut dyn MemberSink) -> io::Result<()> {
        while let Some((number, path)) = self.pending.pop() {
            // An inode of another type has been used again since it had this name.
            let accepts = |number, file_type| {
                self.deleted_inode(number).is_some_and(|inode| {
                    matches!(
                        (file_type, inode.kind),
                        (0, _) | (1, Kind::File) | (2, Kind::Directory) | (7, Kind::Symlink)
                    )
                })
            };
            let mut listing = FolderListing::default();
            // A live folder's damage is named already, and what a deleted one loses is found
            // among the orphans.
            let _ = ExtInode::read(self.volume, number).and_then(|inode| {
                folder::list(self.volume, &inode, ExtNames::WithRemoved(&accepts), &mut listing)
            });
            for (inode, name) in listing.sorted().unique() {
                self.add(inode, child(&path, &component(name)), sink)?;
            }
        }
        Ok(())
    }

    fn find_orphans(&self, folders: &mut Vec<u64>, files: &mut Vec<u64>) -> io::Result<()> {
        let superblock = &self.volume.superblock;
        for group in 0..superblock.groups() {
            let count = self.volume.group(group)?.initialised_inodes;
            self.volume.reader.spend(superblock.descriptor_size + count * superblock.inode_size)?;
            for number in (1..=count).map(|index| group * superblock.inodes_per_group + index) {
                // Only an inode that can be read, and is then found to be unused, is passed over.
                if self.volume.reader.read_cached(self.volume.inode_offset(number)?, 2)? == [0; 2] {
                    continue;
                }
                match self.deleted_inode(number).map(|inode| inode.kind) {
                    Some(Kind::Directory) => folders.push(number),
                    Some(Kind::File) => files.push(number),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, number: u64, path: Vec<u8>, sink: &mut dyn MemberSink) -> io::Result<()> {
        let Some(inode) = self.deleted_inode(number) else { return Ok(()) };
        let is_new = self.found.insert(number);
        let (content, deletion) = match self.recover(number, &inode) {
            Ok(Some(recovered)) => recovered,
            Err(error) if !is_damage(&error) || self.volume.reader.budget() == 0 => {
                return sink.fail(&child(DELETED_FOLDER, &path), error);
            }
            _ => {
                self.lost += u64::from(is_new && inode.kind == Kind::File);
                return Ok(());
            }
        };
        if inode.kind == Kind::Directory {
            if !is_new || deletion == Deletion::Reused {
                return Ok(());
            }
            self.pending.push((number, path.clone()));
        }
        sink.add(Member {
            path,
            metadata: StoredMetadata { deletion, number: Some(number), ..inode.metadata() },
            content,
        })
    }

    /// Linux empties an inode as it deletes it. Such a file is left out, since the digest of
    /// nothing, or of zeros, would not be its digest.
    fn recover(
        &self,
        number: u64,
        inode: &ExtInode,
    ) -> io::Result<Option<(MemberContent, Deletion)>> {
        let content = map::content(self.volume, inode)?;
        if inode.kind == Kind::File && content.position().is_none() {
            return Ok(None);
        }
        // A file that was still open when it was unlinked keeps its inode and its blocks.
        let is_reused = inode.has_blocks()
            && !self.volume.is_inode_allocated(number)?
            && self.has_allocated_block(inode)?;
        Ok(Some((content, if is_reused { Deletion::Reused } else { Deletion::Deleted })))
    }

    fn has_allocated_block(&self, inode: &ExtInode) -> io::Result<bool> {
        let runs = map::runs(self.volume, inode)?;
        let map_blocks = runs.map_blocks.iter().map(|&offset| (offset, 1)).collect_vec();
        let data = runs.finish().into_iter().filter_map(|run| Some((run.offset?, run.length)));
        for (offset, length) in data.chain(map_blocks) {
            if self.volume.is_any_allocated(offset, length)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

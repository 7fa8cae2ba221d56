//! ext2, ext3 and ext4, as the Linux kernel's "ext4 Data Structures and Algorithms" describes them.

mod attributes;
mod deleted;
mod folder;
mod inode;
mod map;
mod superblock;
mod volume;

use std::io;

use self::deleted::ExtRecovery;
use self::folder::ExtNames;
use self::inode::ExtInode;
use self::superblock::ExtSuperblock;
use self::volume::ExtVolume;
use super::recovery::report_cut_short;
use super::unix::{FolderListing, InodeFile, InodeVolume, StructureReader, walk};
use crate::source::Medium;
use crate::source::kit::{damaged, require};
use crate::sys::ExtendedAttributes;
use crate::tree::inside::member::MemberSink;

const ROOT: u64 = 2;

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    head.get(1024..2048).is_some_and(superblock::is_plausible)
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let volume = ExtVolume::new(medium, ExtSuperblock::parse(&medium.bytes(1024, 1024)?)?);
    let superblock = &volume.superblock;
    if !superblock.is_intact {
        sink.fail(b"", damaged("the superblock fails its checksum"))?;
    }
    report_cut_short(medium, superblock.blocks * superblock.block_size, sink)?;
    if let Some(remark) = superblock.remark {
        sink.remark(b"", remark)?;
    }
    let mut recovery = sink.wants_deleted().then(|| ExtRecovery::new(&volume, ROOT));
    walk(&volume, ROOT, sink, |folder, path, listing| {
        if let Some(recovery) = &mut recovery {
            recovery.note_live(folder, path, listing);
        }
    })?;
    recovery.map_or(Ok(()), |recovery| recovery.add_deleted(sink))?;
    volume.first_damaged_group().map_or(Ok(()), |group| {
        Err(damaged(format!("the descriptor of block group {group} fails its checksum")))
    })
}

impl InodeVolume for ExtVolume {
    fn reader(&self) -> &StructureReader {
        &self.reader
    }

    fn file(&self, number: u64) -> io::Result<InodeFile> {
        let inode = ExtInode::read(self, number)?;
        require(inode.links() > 0, "its inode is not in use")?;
        let content = map::content(self, &inode)?;
        Ok(InodeFile { metadata: inode.metadata(), content, links: inode.links() })
    }

    fn attributes(&self, number: u64) -> io::Result<ExtendedAttributes> {
        attributes::read(self, &ExtInode::read(self, number)?)
    }

    fn list(&self, number: u64, listing: &mut FolderListing) -> io::Result<()> {
        folder::list(self, &ExtInode::read(self, number)?, ExtNames::Live, listing)
    }
}

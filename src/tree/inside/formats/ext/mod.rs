//! ext2, ext3 and ext4, as the Linux kernel's "ext4 Data Structures and Algorithms" describes them.

mod attributes;
mod deleted;
mod folder;
mod inode;
mod journal;
mod map;
mod superblock;
mod volume;

use std::io;

use self::deleted::ExtRecovery;
use self::folder::ExtNames;
use self::inode::{ATTRIBUTE_VALUE, ExtInode};
use self::superblock::ExtSuperblock;
use self::volume::ExtVolume;
use super::recovery::account_for_size;
use super::replay::Replay;
use super::unix::{FolderListing, InodeFile, InodeUsage, InodeVolume, StructureReader, walk};

use crate::source::Medium;
use crate::source::kit::{Le, damaged, require};
use crate::sys::ExtendedAttributes;
use crate::tree::inside::member::MemberSink;

const ROOT: u64 = 2;

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    head.get(1024..2048).is_some_and(superblock::is_plausible)
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let mut volume = open(medium)?;
    if volume.superblock.needs_replay {
        let mut replay = Replay::default();
        let outcome = journal::replay(&volume, medium, &mut replay);
        if matches!(outcome, Ok(true)) {
            sink.remark(b"", "the last transaction of its journal was never committed")?;
        }
        volume = open(&replay.apply(outcome.map(drop), medium, sink)?)?;
    }
    let superblock = &volume.superblock;
    if !superblock.is_intact {
        sink.fail(b"", damaged("the superblock fails its checksum"))?;
    }
    account_for_size(medium, superblock.blocks * superblock.block_size, sink)?;
    if !superblock.is_clean {
        sink.remark(b"", "it was not unmounted cleanly, or is marked as having errors")?;
    }
    let mut recovery = sink.wants_deleted().then(|| ExtRecovery::new(&volume, ROOT));
    walk(&volume, ROOT, b"", sink, |folder, path, listing| {
        if let Some(recovery) = &mut recovery {
            recovery.note_live(folder, path, listing);
        }
    })?;
    recovery.map_or(Ok(()), |recovery| recovery.add_deleted(sink))?;
    volume.first_damaged_group().map_or(Ok(()), |group| {
        Err(damaged(format!("the descriptor of block group {group} fails its checksum")))
    })
}

fn open(medium: &Medium) -> io::Result<ExtVolume> {
    Ok(ExtVolume::new(medium, ExtSuperblock::parse(&medium.bytes(1024, 1024)?)?))
}

impl InodeVolume for ExtVolume {
    const LISTS_UNLINKED: bool = true;

    fn reader(&self) -> &StructureReader {
        &self.reader
    }

    fn file(&self, number: u64) -> io::Result<InodeFile> {
        let inode = ExtInode::read(self, number)?;
        require(inode.links() > 0, "its inode is not in use")?;
        let content = map::content(self, &inode)?;
        let space = inode::space(&inode.bytes, &self.superblock);
        Ok(InodeFile { metadata: inode.metadata(), content, links: inode.links(), space })
    }

    fn usage(&self, number: u64) -> io::Result<InodeUsage> {
        let bytes =
            self.reader.read_cached(self.inode_offset(number)?, self.superblock.inode_size)?;
        Ok(InodeUsage {
            is_own: self.superblock.owns(number) || Le(&bytes).u32(32) & ATTRIBUTE_VALUE != 0,
            is_unlinked: Le(&bytes).u16(0) != 0 && Le(&bytes).u16(26) == 0,
            space: inode::space(&bytes, &self.superblock),
        })
    }

    fn census(&self, each: &mut dyn FnMut(u64) -> io::Result<()>) -> io::Result<u64> {
        self.census(each)
    }

    fn attributes(&self, number: u64) -> io::Result<ExtendedAttributes> {
        attributes::read(self, &ExtInode::read(self, number)?, |holder| map::bytes(self, holder))
    }

    fn list(&self, number: u64, listing: &mut FolderListing) -> io::Result<()> {
        folder::list(self, &ExtInode::read(self, number)?, ExtNames::Live, listing)
    }
}

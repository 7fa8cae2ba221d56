//! XFS versions 4 and 5, as "XFS Algorithms & Data Structures" describes them.

mod folder;
mod groups;
mod inode;
mod log;
mod map;
mod volume;

use std::io;

use self::inode::XfsInode;
use self::volume::XfsVolume;
use super::recovery::{account_for_size, report_unreplayed};
use super::unix::{FolderListing, InodeFile, InodeUsage, InodeVolume, StructureReader, walk};
use crate::source::Medium;
use crate::source::kit::{Be, damaged};
use crate::tree::inside::member::MemberSink;

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    head.starts_with(b"XFSB") && Be(head).u32(4).is_power_of_two()
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let volume = XfsVolume::open(medium)?;
    if let Some(problem) = volume.problem {
        sink.fail(b"", damaged(problem))?;
    }
    account_for_size(medium, volume.size, sink)?;
    match log::is_clean(&volume) {
        Ok(true) => {}
        Ok(false) => report_unreplayed("deepsum cannot do that for XFS", sink)?,
        Err(_) => report_unreplayed("it is on another device, or unreadable", sink)?,
    }
    if sink.wants_deleted() {
        sink.remark(b"", "deleted files are not looked for in XFS")?;
    }
    if sink.wants_attributes() {
        sink.remark(b"", "extended attributes are not read from XFS")?;
    }
    walk(&volume, volume.root, b"", sink, |_, _, _| {})
}

impl InodeVolume for XfsVolume {
    fn reader(&self) -> &StructureReader {
        &self.reader
    }

    fn file(&self, number: u64) -> io::Result<InodeFile> {
        let inode = XfsInode::read(self, number)?;
        let content = map::content(self, &inode)?;
        let space = inode.blocks().saturating_mul(self.block_size);
        Ok(InodeFile { metadata: inode.metadata(), content, links: inode.links(), space })
    }

    fn usage(&self, number: u64) -> io::Result<InodeUsage> {
        let inode = XfsInode::read(self, number)?;
        Ok(InodeUsage {
            is_own: self.own_inodes.contains(&number) || inode.is_metadata(),
            is_unlinked: inode.links() == 0,
            space: inode.blocks().saturating_mul(self.block_size),
        })
    }

    fn census(&self, each: &mut dyn FnMut(u64) -> io::Result<()>) -> io::Result<u64> {
        groups::census(self, each)
    }

    fn list(&self, number: u64, listing: &mut FolderListing) -> io::Result<()> {
        folder::list(self, &XfsInode::read(self, number)?, listing)
    }
}

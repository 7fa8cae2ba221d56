//! XFS versions 4 and 5, as "XFS Algorithms & Data Structures" describes them.

mod folder;
mod inode;
mod log;
mod map;
mod volume;

use std::io;

use self::inode::XfsInode;
use self::volume::XfsVolume;
use super::recovery::report_cut_short;
use super::unix::{FolderListing, InodeFile, InodeVolume, StructureReader, walk};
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
    report_cut_short(medium, volume.size, sink)?;
    match log::is_clean(&volume) {
        Ok(true) => {}
        Ok(false) => {
            sink.remark(b"", "its journal was not replayed, so the latest changes may be missing")?
        }
        Err(_) => {
            sink.remark(b"", "its journal is on another device or unreadable, and was not checked")?
        }
    }
    if sink.wants_deleted() {
        sink.remark(b"", "deleted files are not looked for in XFS")?;
    }
    if sink.wants_attributes() {
        sink.remark(b"", "extended attributes are not read from XFS")?;
    }
    walk(&volume, volume.root, sink, |_, _, _| {})
}

impl InodeVolume for XfsVolume {
    fn reader(&self) -> &StructureReader {
        &self.reader
    }

    fn file(&self, number: u64) -> io::Result<InodeFile> {
        let inode = XfsInode::read(self, number)?;
        let content = map::content(self, &inode)?;
        Ok(InodeFile { metadata: inode.metadata(), content, links: inode.links() })
    }

    fn list(&self, number: u64, listing: &mut FolderListing) -> io::Result<()> {
        folder::list(self, &XfsInode::read(self, number)?, listing)
    }
}

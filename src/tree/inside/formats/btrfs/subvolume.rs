//! The inodes and folders of one subvolume.

use std::io;
use std::sync::Arc;

use super::file::{BtrfsFile, Subvolume};
use super::trees::{EVERYTHING, all_of, key_at};
use crate::source::Medium;
use crate::source::kit::{Le, damaged, require, slice};
use crate::sys::{ExtendedAttributes, Kind, Timestamp};
use crate::tree::entry::StoredMetadata;
use crate::tree::inside::formats::unix::{
    FolderListing, InodeFile, InodeUsage, InodeVolume, PERMISSIONS, StructureReader, kind_of,
};
use crate::tree::inside::member::MemberContent;

const INODE_ITEM: u8 = 1;
const ATTRIBUTE_ITEM: u8 = 24;
const FOLDER_INDEX: u8 = 96;
const NO_CHECKSUMS: u64 = 1;
const LONGEST_TARGET: u64 = 4096;
/// What precedes the name in an entry of a folder, or of an attribute.
const ENTRY: usize = 30;

pub struct Inodes<'a> {
    pub subvolume: Arc<Subvolume>,
    pub reader: &'a StructureReader,
}

impl Inodes<'_> {
    fn each(
        &self,
        inode: u64,
        kind: u8,
        mut each: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let Subvolume { trees, root, .. } = &*self.subvolume;
        trees.scan(*root, all_of(inode, kind), Some(self.reader), |_, item| each(item))
    }

    fn inode(&self, number: u64) -> io::Result<[u8; 160]> {
        let mut found = None;
        self.each(number, INODE_ITEM, |item| {
            found = item.first_chunk().copied();
            Ok(())
        })?;
        found.ok_or_else(|| damaged("its inode is lost"))
    }
}

impl InodeVolume for Inodes<'_> {
    fn reader(&self) -> &StructureReader {
        self.reader
    }

    fn file(&self, inode: u64) -> io::Result<InodeFile> {
        let bytes = self.inode(inode)?;
        let (fields, subvolume) = (Le(&bytes), self.subvolume.clone());
        let (size, has_checksums) = (fields.u64(16), fields.u64(64) & NO_CHECKSUMS == 0);
        let file = BtrfsFile { subvolume, inode, size, has_checksums };
        let content = match kind_of(fields.u32(52))? {
            Kind::File => {
                MemberContent::encoded(size, file.position(self.reader), move |_| file.open(None))
            }
            Kind::Directory => MemberContent::Folder,
            Kind::Symlink => {
                require(size <= LONGEST_TARGET, "its target has an impossible length")?;
                MemberContent::Link(
                    Medium::new(file.open(Some(self.reader))?.into(), size).bytes(0, size)?.into(),
                )
            }
            kind => MemberContent::Special(kind),
        };
        let [accessed, changed, modified, created] = [112, 124, 136, 148].map(|at| {
            Some(Timestamp {
                seconds: fields.u64(at) as i64,
                nanoseconds: fields.u32(at + 8).min(999_999_999),
            })
        });
        let metadata = StoredMetadata {
            accessed,
            changed,
            modified,
            created: created.filter(|time| time.seconds != 0),
            mode: Some(fields.u32(52) & PERMISSIONS),
            owner: Some((fields.u32(44), fields.u32(48))),
            ..Default::default()
        };
        Ok(InodeFile { metadata, content, links: fields.u32(40), space: 0 })
    }

    fn attributes(&self, inode: u64) -> io::Result<ExtendedAttributes> {
        let mut attributes = ExtendedAttributes::new();
        // Names with the same hash share an item.
        self.each(inode, ATTRIBUTE_ITEM, |mut item| {
            while !item.is_empty() {
                let name = slice(item, ENTRY, Le(item).u16(27).into())?;
                let value = slice(item, ENTRY + name.len(), Le(item).u16(25).into())?;
                attributes.insert(name.into(), value.into());
                item = &item[ENTRY + name.len() + value.len()..];
            }
            Ok(())
        })?;
        Ok(attributes)
    }

    fn usage(&self, inode: u64) -> io::Result<InodeUsage> {
        Ok(InodeUsage { is_unlinked: Le(&self.inode(inode)?).u32(40) == 0, ..Default::default() })
    }

    /// Space is not counted. No part of a tree can be lost without its checksum failing.
    fn census(&self, each: &mut dyn FnMut(u64) -> io::Result<()>) -> io::Result<u64> {
        let Subvolume { trees, root, .. } = &*self.subvolume;
        let is_inode = |object, kind| kind == INODE_ITEM && (object as i64) > 0;
        trees.scan(*root, EVERYTHING, Some(self.reader), |(object, kind, _), _| {
            if is_inode(object, kind) { each(object) } else { Ok(()) }
        })?;
        Ok(0)
    }

    /// An entry for a subvolume is left out, as the tree of roots has those.
    fn list(&self, inode: u64, listing: &mut FolderListing) -> io::Result<()> {
        self.each(inode, FOLDER_INDEX, |item| {
            if let (inode, INODE_ITEM, _) = key_at(item, 0) {
                listing.push(inode, slice(item, ENTRY, Le(item).u16(27).into())?);
            }
            Ok(())
        })
    }
}

//! Btrfs, as its "On-disk Format" describes it. The top subvolume is read, with every other
//! subvolume and snapshot as the folder that Linux shows it as.

mod file;
mod lzo;
mod subvolume;
mod trees;
mod volume;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use self::file::Subvolume;
use self::subvolume::Inodes;
use self::trees::{EVERYTHING, Pointer, Trees, all_of};
pub use self::volume::MAGIC;
use self::volume::{BtrfsVolume, SUPERBLOCK_AT};
use super::recovery::{account_for_size, orphans, report_unreplayed};
use super::unix::{StructureReader, walk};
use crate::source::Medium;
use crate::source::kit::{Le, damaged, has, slice};
use crate::tree::inside::member::{MemberSink, child, component};

const TOP_SUBVOLUME: u64 = 5;
const CHECKSUM_TREE: u64 = 7;
const FIRST_OBJECT: u64 = 256;
const ROOT_ITEM: u8 = 132;
const ROOT_REFERENCE: u8 = 156;
const CHUNK_ITEM: u8 = 228;
/// Snapshots share their nodes, which are read again for each.
const READINGS: u64 = 64;

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    has(head, SUPERBLOCK_AT as usize + 64, MAGIC)
}

type NamedSubvolume = (u64, Vec<u8>);

/// What the tree of roots holds.
#[derive(Default)]
struct Roots {
    /// Each tree that has not been deleted, with the inode of its top folder.
    trees: BTreeMap<u64, (Pointer, u64)>,
    /// The subvolumes in a folder and their names, by that folder's subvolume and inode.
    children: BTreeMap<(u64, u64), Vec<NamedSubvolume>>,
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let reader = StructureReader::allowing(medium, READINGS);
    let trees = Arc::new(open(medium, &reader)?);
    let superblock = Le(&trees.volume.superblock);
    account_for_size(medium, superblock.u64(209), sink)?;
    if superblock.u64(96) != 0 {
        report_unreplayed("deepsum cannot do that for Btrfs", sink)?;
    }
    if sink.wants_deleted() {
        sink.remark(b"", "deleted files are not looked for in Btrfs")?;
    }
    let mut roots = Roots::default();
    let root = Pointer { address: superblock.u64(80), generation: superblock.u64(72) };
    let scanned = trees.scan(root, EVERYTHING, Some(&reader), |key, item| roots.take(key, item));
    scanned.or_else(|error| sink.fail(b"", error))?;
    let checksums =
        roots.trees.get(&CHECKSUM_TREE).ok_or_else(|| damaged("it has no tree of checksums"))?;
    let (checksum_root, mut pending) = (checksums.0, vec![(TOP_SUBVOLUME, Vec::new())]);
    loop {
        while let Some((id, path)) = pending.pop() {
            let Some((root, top)) = roots.trees.remove(&id) else {
                sink.fail(&path, damaged("this subvolume is lost, or is also listed elsewhere"))?;
                continue;
            };
            let subvolume = Arc::new(Subvolume { trees: trees.clone(), root, checksum_root });
            walk(&Inodes { subvolume, reader: &reader }, top, &path, sink, |folder, path, _| {
                let children = roots.children.remove(&(id, folder)).unwrap_or_default();
                pending.extend(
                    children.into_iter().map(|(id, name)| (id, child(&path, &component(&name)))),
                );
            })?;
        }
        let Some((&id, _)) = roots.trees.range(FIRST_OBJECT..1 << 63).next() else { return Ok(()) };
        sink.fail(&orphans(id), damaged("the folder that held this subvolume is lost"))?;
        pending.push((id, orphans(id)));
    }
}

fn open(medium: &Medium, reader: &StructureReader) -> io::Result<Trees> {
    let first = Trees::new(BtrfsVolume::open(medium)?);
    let (superblock, mut volume) = (Le(&first.volume.superblock), BtrfsVolume::open(medium)?);
    let root = Pointer { address: superblock.u64(88), generation: superblock.u64(164) };
    first.scan(root, all_of(FIRST_OBJECT, CHUNK_ITEM), Some(reader), |(.., address), item| {
        volume.add_chunk(address, item).map(drop)
    })?;
    Ok(Trees::new(volume))
}

impl Roots {
    fn take(&mut self, (id, kind, other): trees::Key, item: &[u8]) -> io::Result<()> {
        let fields = Le(item);
        // A deleted subvolume has no references, and stays until its space has been freed.
        if kind == ROOT_ITEM && fields.u32(216) > 0 {
            let root = Pointer { address: fields.u64(176), generation: fields.u64(160) };
            self.trees.insert(id, (root, fields.u64(168)));
        } else if kind == ROOT_REFERENCE {
            let name = slice(item, 18, fields.u16(16).into())?;
            self.children.entry((id, fields.u64(0))).or_default().push((other, name.into()));
        }
        Ok(())
    }
}

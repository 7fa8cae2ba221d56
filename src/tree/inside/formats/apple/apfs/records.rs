//! The records of a volume's file-system tree.

use std::collections::HashMap;
use std::io;

use smallvec::SmallVec;

use crate::source::kit::{ByteRun, Le, damaged, slice};
use crate::tree::inside::formats::apple::decmpfs;
use crate::tree::inside::formats::apple::folders::{AppleFile, AppleName, AppleStat, with_key};
use crate::tree::inside::member::MemberContent;

const INODE: u64 = 3;
const ATTRIBUTE: u64 = 4;
const EXTENT: u64 = 8;
const NAME: u64 = 9;
/// What holds the root, the files that were deleted while open, snapshots, and the purgeable files.
const HIDDEN_FOLDERS: [u64; 4] = [1, 3, 6, 7];
const FIRST_USER_INODE: u64 = 16;
const STREAM_FIELD: u8 = 8;
const IN_STREAM: u16 = 1;

const RESOURCES: &str = "com.apple.ResourceFork";
const LINK_TARGET: &str = "com.apple.fs.symlink";

struct ApfsInode {
    id: u64,
    /// Clones share one.
    stream: u64,
    size: u64,
    stat: AppleStat,
}

struct ApfsExtent {
    stream: u64,
    start: u64,
    length: u64,
    /// 0 for a hole.
    block: u64,
}

enum ApfsAttribute {
    Embedded(Box<[u8]>),
    Stream { id: u64, size: u64 },
}

#[derive(Default)]
pub struct ApfsRecords {
    block_size: u64,
    has_hashed_names: bool,
    /// Whether every record was read. If not, a gap between extents may be a lost one.
    pub is_whole: bool,
    names: Vec<AppleName>,
    /// The inodes in hidden folders.
    hidden: Vec<u64>,
    inodes: Vec<ApfsInode>,
    extents: Vec<ApfsExtent>,
    attributes: HashMap<(u64, &'static str), ApfsAttribute>,
}

/// A name's length counts its NUL.
fn name(key: &[u8], at: usize, length: u16) -> io::Result<&[u8]> {
    slice(key, at, length.saturating_sub(1).into())
}

impl ApfsRecords {
    pub fn new(block_size: u64, has_hashed_names: bool) -> Self {
        Self { block_size, has_hashed_names, ..Self::default() }
    }

    pub fn take(&mut self, key: &[u8], value: &[u8]) -> io::Result<()> {
        let (id, fields) = (Le(key).u64(0) & (u64::MAX >> 4), Le(value));
        match Le(key).u64(0) >> 60 {
            INODE => {
                let times = [16, 24, 32, 40].map(|at| fields.u64(at) as i64);
                let owner = (fields.u32(72), fields.u32(76));
                let stat =
                    AppleStat { times, owner, bsd_flags: fields.u32(68), mode: fields.u16(80) };
                let size = stream_size(value.get(92..).unwrap_or_default())?;
                self.inodes.push(ApfsInode { id, stream: fields.u64(8), size, stat });
            }
            ATTRIBUTE => {
                let name = name(key, 10, Le(key).u16(8))?;
                let wanted = [RESOURCES, LINK_TARGET, decmpfs::ATTRIBUTE];
                if let Some(name) = wanted.into_iter().find(|it| it.as_bytes() == name) {
                    let attribute = match fields.u16(0) & IN_STREAM {
                        0 => ApfsAttribute::Embedded(slice(value, 4, fields.u16(2).into())?.into()),
                        _ => ApfsAttribute::Stream { id: fields.u64(4), size: fields.u64(12) },
                    };
                    self.attributes.insert((id, name), attribute);
                }
            }
            EXTENT => {
                let (start, length) = (Le(key).u64(8), fields.u64(0) & (u64::MAX >> 8));
                self.extents.push(ApfsExtent { stream: id, start, length, block: fields.u64(8) });
            }
            NAME if HIDDEN_FOLDERS.contains(&id) => self.hidden.push(fields.u64(0)),
            NAME => {
                let name =
                    name(key, if self.has_hashed_names { 12 } else { 10 }, Le(key).u16(8) & 0x3ff)?;
                self.names.push(AppleName { parent: id, id: fields.u64(0), name: name.into() });
            }
            _ => {}
        }
        Ok(())
    }

    /// Call once all records are taken. Also gives how many inodes have no name.
    pub fn finish(&mut self) -> (Vec<AppleName>, usize) {
        self.inodes.sort_unstable_by_key(|inode| inode.id);
        self.extents.sort_unstable_by_key(|extent| (extent.stream, extent.start));
        let mut named = std::mem::take(&mut self.hidden);
        named.extend(self.names.iter().map(|name| name.id));
        named.sort_unstable();
        let is_unnamed =
            |it: &&ApfsInode| it.id >= FIRST_USER_INODE && named.binary_search(&it.id).is_err();
        (std::mem::take(&mut self.names), self.inodes.iter().filter(is_unnamed).count())
    }

    pub fn describe(&self, id: u64) -> io::Result<AppleFile> {
        let found = self.inodes.binary_search_by_key(&id, |inode| inode.id);
        let inode = &self.inodes[found.map_err(|_| damaged("its inode is lost"))?];
        let attribute = |name| {
            self.attributes.get(&(id, name)).map(|attribute| match *attribute {
                ApfsAttribute::Embedded(ref bytes) => MemberContent::Inline(bytes.clone()),
                ApfsAttribute::Stream { id, size } => self.stream(id, size),
            })
        };
        let data = match inode.stat.is_link() {
            true => {
                attribute(LINK_TARGET).ok_or_else(|| damaged("the target of this link is lost"))?
            }
            false => self.stream(inode.stream, inode.size),
        };
        let (resources, decmpfs) = (attribute(RESOURCES), attribute(decmpfs::ATTRIBUTE));
        Ok(AppleFile { stat: inode.stat, data, resources, decmpfs })
    }

    /// The runs stop short at an extent that overlaps or may be lost, and reading then fails.
    fn stream(&self, id: u64, size: u64) -> MemberContent {
        let (mut runs, mut end) = (SmallVec::new(), 0_u64);
        let last = ApfsExtent { stream: id, start: size, length: 0, block: 0 };
        let extents = self.extents[with_key(&self.extents, id, |extent| extent.stream)].iter();
        for extent in extents.take_while(|extent| extent.start < size).chain([&last]) {
            match extent.start.checked_sub(end) {
                Some(0) => {}
                Some(length) if self.is_whole => runs.push(ByteRun { offset: None, length }),
                _ => break,
            }
            let offset = (extent.block != 0).then(|| extent.block.saturating_mul(self.block_size));
            runs.extend((extent.length > 0).then_some(ByteRun { offset, length: extent.length }));
            end = extent.start.saturating_add(extent.length);
        }
        MemberContent::Runs(size, runs)
    }
}

/// An inode's extended fields are a count, each one's type and size, and their padded values.
fn stream_size(fields: &[u8]) -> io::Result<u64> {
    let count = usize::from(Le(fields).u16(0));
    let mut at = 4 + 4 * count;
    for index in 0..count {
        let field = Le(slice(fields, 4 + 4 * index, 4)?);
        if field.u8(0) == STREAM_FIELD {
            return Ok(Le(slice(fields, at, 8)?).u64(0));
        }
        at += usize::from(field.u16(2)).next_multiple_of(8);
    }
    Ok(0)
}

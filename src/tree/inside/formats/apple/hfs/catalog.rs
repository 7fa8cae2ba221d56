//! The records of the catalog and attributes trees, and the hard links among them.

use std::collections::{HashMap, HashSet};
use std::io;
use std::ops::Range;

use super::forks::{DATA, HfsFork, HfsSpace, RESOURCES, blocks_in};
use crate::source::kit::{Be, damaged, refused, slice, utf16};
use crate::tree::inside::formats::apple::decmpfs;
use crate::tree::inside::formats::apple::folders::{
    AppleFile, AppleName, AppleStat, FORMAT_MASK, ROOT,
};
use crate::tree::inside::member::MemberContent;

const FOLDER_MODE: u16 = 0o040_000;
const FILE_MODE: u16 = 0o100_000;
const SECONDS_BEFORE_1970: i64 = 2_082_844_800;
const HAS_LINK_CHAIN: u16 = 0x20;
/// These hold the files and the folders that have hard links, each named after its link number.
const LINKED_FILES: &[u8] = b"\0\0\0\0HFS+ Private Data";
const LINKED_FOLDERS: &[u8] = b".HFS+ Private Directory Data\r";
const JOURNAL_FILES: [&[u8]; 2] = [b".journal", b".journal_info_block"];
/// The kinds of record in the attributes tree.
const INLINE: u32 = 0x10;
const FORK: u32 = 0x20;
const MORE_EXTENTS: u32 = 0x30;
/// No file has this number.
const NO_FILE: u64 = u64::MAX;

struct HfsRecord {
    id: u32,
    stat: AppleStat,
    data: HfsFork,
    resources: Option<Box<HfsFork>>,
}

#[derive(Default)]
pub struct HfsCatalog {
    names: Vec<AppleName>,
    records: Vec<HfsRecord>,
    /// Which of the names is a hard link, and the hidden name that it stands for.
    links: Vec<(usize, String)>,
    decmpfs: HashMap<u32, MemberContent>,
    encrypted: HashSet<u32>,
    /// The blocks that the records of files and attributes give.
    pub blocks: Vec<Range<u64>>,
    /// Those among them that hold the targets of symbolic links.
    pub link_blocks: Vec<Range<u64>>,
}

/// A slash is shown as a colon, as it is on a mounted volume.
fn name(key: &[u8], at: usize) -> io::Result<Vec<u8>> {
    let units = slice(key, at + 2, 2 * usize::from(Be(key).u16(at)))?.chunks(2);
    Ok(utf16(units.map(|unit| Be(unit).u16(0)).map(|it| if it == 0x2f { 0x3a } else { it })))
}

impl HfsCatalog {
    pub fn take_record(&mut self, key: &[u8], data: &[u8]) -> io::Result<()> {
        let record = Be(data);
        let (mode, forks) = match record.u16(0) {
            1 => (FOLDER_MODE | record.u16(42) & !FORMAT_MASK, &[0; 160][..]),
            // Systems before Mac OS X leave the mode unset.
            2 if record.u16(42) & FORMAT_MASK == 0 => {
                (FILE_MODE | record.u16(42), slice(data, 88, 160)?)
            }
            2 => (record.u16(42), slice(data, 88, 160)?),
            3 | 4 => return Ok(()),
            _ => return Err(damaged("a record is of no known kind")),
        };
        // Without its flag, the second is an ordinary alias of a folder.
        let prefix = match (record.u16(0), slice(data, 48, 8)?) {
            (2, b"hlnkhfs+") => Some("iNode"),
            (2, b"fdrpMACS") if record.u16(2) & HAS_LINK_CHAIN != 0 => Some("dir_"),
            _ => None,
        };
        let (id, name) = (record.u32(8), name(key, 4)?.into());
        self.links.extend(prefix.map(|it| (self.names.len(), format!("{it}{}", record.u32(44)))));
        self.names.push(AppleName { parent: Be(key).u32(0).into(), id: id.into(), name });
        let times = [12, 16, 20, 24].map(|at| match record.u32(at) {
            0 => 0,
            seconds => (i64::from(seconds) - SECONDS_BEFORE_1970) * 1_000_000_000,
        });
        let (owner, bsd_flags) = ((record.u32(32), record.u32(36)), record.u8(41).into());
        let stat = AppleStat { times, owner, bsd_flags, mode };
        self.blocks.extend(blocks_in(&forks[16..80]).chain(blocks_in(&forks[96..])));
        self.link_blocks.extend(blocks_in(&forks[16..80]).filter(|_| stat.is_link()));
        let (data, resources) = (HfsFork::at(forks, 0)?, HfsFork::at(forks, 80)?);
        let resources = (resources.size > 0).then(|| resources.into());
        self.records.push(HfsRecord { id, stat, data, resources });
        Ok(())
    }

    pub fn take_attribute(&mut self, key: &[u8], data: &[u8], space: &HfsSpace) -> io::Result<()> {
        let (id, name) = (Be(key).u32(2), name(key, 10)?);
        self.blocks.extend(blocks_in(match Be(data).u32(0) {
            FORK => slice(data, 24, 64)?,
            MORE_EXTENTS => slice(data, 8, 64)?,
            _ => &[],
        }));
        if name == b"com.apple.system.cprotect" {
            self.encrypted.insert(id);
        } else if name == decmpfs::ATTRIBUTE.as_bytes() {
            let content = match Be(data).u32(0) {
                INLINE => MemberContent::Inline(slice(data, 16, Be(data).u32(12) as usize)?.into()),
                // The extents tree has nothing for attributes, and no fork of this kind.
                FORK => space.content(id, 1, &HfsFork::at(data, 8)?),
                _ => return Ok(()),
            };
            self.decmpfs.insert(id, content);
        }
        Ok(())
    }

    /// The names that a mounted volume shows, with hard links led to their files.
    pub fn visible_names(&mut self, is_journaled: bool) -> Vec<AppleName> {
        self.records.sort_unstable_by_key(|record| record.id);
        let mut names = std::mem::take(&mut self.names);
        let is_private = |it: &AppleName| {
            it.parent == ROOT && [LINKED_FILES, LINKED_FOLDERS].contains(&&*it.name)
        };
        let private: HashSet<_> =
            names.iter().filter(|it| is_private(it)).map(|it| it.id).collect();
        let hidden = names.iter().filter(|it| private.contains(&it.parent));
        let hidden: HashMap<_, _> = hidden.map(|it| (it.name.clone(), it.id)).collect();
        for (at, target) in self.links.drain(..) {
            names[at].id = hidden.get(target.as_bytes()).copied().unwrap_or(NO_FILE);
        }
        names.retain(|it| {
            let is_journal =
                is_journaled && it.parent == ROOT && JOURNAL_FILES.contains(&&*it.name);
            it.id != ROOT && !is_journal && !is_private(it) && !private.contains(&it.parent)
        });
        names
    }

    pub fn describe(&self, id: u64, space: &HfsSpace) -> io::Result<AppleFile> {
        let found = self.records.binary_search_by_key(&id, |record| record.id.into());
        let found = found.map_err(|_| damaged("it is a hard link to a file that is lost"))?;
        let HfsRecord { id, stat, data, resources } = &self.records[found];
        if self.records[found.saturating_sub(1)..].iter().take(3).filter(|it| it.id == *id).count()
            > 1
        {
            return Err(damaged("it has the same number as another file"));
        } else if self.encrypted.contains(id) && data.size > 0 {
            return Err(refused("it is encrypted"));
        }
        Ok(AppleFile {
            stat: *stat,
            data: space.content(*id, DATA, data),
            resources: resources.as_ref().map(|fork| space.content(*id, RESOURCES, fork)),
            decmpfs: self.decmpfs.get(id).cloned(),
        })
    }
}

//! Turns a volume's flat records of names and files into members.

use std::collections::HashSet;
use std::io;
use std::ops::Range;

use super::decmpfs;
use crate::source::Medium;
use crate::source::kit::{damaged, refused};
use crate::sys::{Kind, Timestamp};
use crate::tree::entry::StoredMetadata;
use crate::tree::inside::formats::recovery::orphans;
use crate::tree::inside::formats::unix::kind_of;
use crate::tree::inside::member::{Member, MemberContent, MemberSink, child, component};

pub const ROOT: u64 = 2;
const LONGEST_LINK: u64 = 4096;
const COMPRESSED_FLAG: u32 = 0x20;
const DATALESS_FLAG: u32 = 0x4000_0000;

pub const FORMAT_MASK: u16 = 0o170_000;
const LINK_MODE: u16 = 0o120_000;

pub struct AppleName {
    pub parent: u64,
    pub id: u64,
    pub name: Box<[u8]>,
}

#[derive(Clone, Copy)]
pub struct AppleStat {
    /// Created, modified, changed and accessed, in nanoseconds since 1970. 0 is no time.
    pub times: [i64; 4],
    pub owner: (u32, u32),
    pub bsd_flags: u32,
    pub mode: u16,
}

pub struct AppleFile {
    pub stat: AppleStat,
    /// Its data fork, or the target of a symbolic link.
    pub data: MemberContent,
    pub resources: Option<MemberContent>,
    pub decmpfs: Option<MemberContent>,
}

impl AppleStat {
    pub fn is_link(&self) -> bool {
        self.mode & FORMAT_MASK == LINK_MODE
    }

    fn metadata(&self) -> StoredMetadata {
        let [created, modified, changed, accessed] = self.times.map(|time| {
            let nanoseconds = time.rem_euclid(1_000_000_000) as u32;
            (time != 0)
                .then_some(Timestamp { seconds: time.div_euclid(1_000_000_000), nanoseconds })
        });
        let (mode, owner) = (Some(u32::from(self.mode & !FORMAT_MASK)), Some(self.owner));
        StoredMetadata { created, modified, changed, accessed, mode, owner, ..Default::default() }
    }
}

/// The items with this key, in a list that is sorted by it.
pub fn with_key<T, K: Ord>(sorted: &[T], key: K, key_of: impl Fn(&T) -> K) -> Range<usize> {
    sorted.partition_point(|it| key_of(it) < key)..sorted.partition_point(|it| key_of(it) <= key)
}

/// Lists all that is named, below `top`. Names whose folder is lost go under `$Orphans`.
pub fn list(
    top: &[u8],
    mut names: Vec<AppleName>,
    describe: &dyn Fn(u64) -> io::Result<AppleFile>,
    medium: &Medium,
    sink: &mut dyn MemberSink,
) -> io::Result<()> {
    if sink.wants_attributes() {
        sink.remark(top, "extended attributes other than resource forks are not read")?;
    }
    names.sort_by_key(|name| name.parent);
    let (entered, fork_memory) = (HashSet::new(), medium.len().saturating_add(64 << 20));
    let mut walk = AppleWalk { names: &names, describe, medium, sink, entered, fork_memory };
    walk.below(ROOT, top.to_vec())?;

    let mut lost =
        Vec::from_iter(names.chunk_by(|a, b| a.parent == b.parent).map(|it| it[0].parent));
    lost.retain(|folder| !walk.entered.contains(folder));
    // Those that no other lost folder holds come first, so that the rest keep their names.
    let named: HashSet<_> =
        names.iter().map(|it| it.id).filter(|id| lost.binary_search(id).is_ok()).collect();
    lost.sort_by_key(|folder| named.contains(folder));
    for folder in lost {
        if !walk.entered.contains(&folder) {
            let path = child(top, &orphans(folder));
            walk.sink.fail(&path, damaged("the folder that held these files is lost"))?;
            walk.below(folder, path)?;
        }
    }
    Ok(())
}

struct AppleWalk<'a> {
    names: &'a [AppleName],
    describe: &'a dyn Fn(u64) -> io::Result<AppleFile>,
    medium: &'a Medium,
    sink: &'a mut dyn MemberSink,
    entered: HashSet<u64>,
    /// What is left for the forks within compressed files, which the sink cannot count.
    fork_memory: u64,
}

impl AppleWalk<'_> {
    /// A folder may have several names, so only one that holds itself is a loop.
    fn below(&mut self, top: u64, mut path: Vec<u8>) -> io::Result<()> {
        let names = self.names;
        let children = |folder| with_key(names, folder, |name| name.parent);
        let (mut stack, mut open) = (vec![(top, path.len(), children(top))], HashSet::from([top]));
        self.entered.insert(top);
        while let Some((folder, length, rest)) = stack.last_mut() {
            let Some(AppleName { id, name, .. }) = rest.next().map(|at| &names[at]) else {
                open.remove(folder);
                stack.pop();
                continue;
            };
            path.truncate(*length);
            path.push(b'/');
            path.extend_from_slice(&component(name));
            if !self.add(*id, &path)? {
                continue;
            } else if open.insert(*id) {
                self.entered.insert(*id);
                stack.push((*id, path.len(), children(*id)));
            } else {
                self.sink.fail(&path, damaged("this folder holds itself"))?;
            }
        }
        Ok(())
    }

    /// Returns whether it is a folder.
    fn add(&mut self, id: u64, path: &[u8]) -> io::Result<bool> {
        let AppleFile { stat, data, mut resources, decmpfs } = match (self.describe)(id) {
            Ok(file) => file,
            Err(error) => return self.sink.fail(path, error).map(|()| false),
        };
        let content = match kind_of(stat.mode.into()) {
            _ if stat.bsd_flags & DATALESS_FLAG != 0 => {
                Err(refused("it is a placeholder, whose content is not on this volume"))
            }
            Ok(Kind::Directory) => Ok(MemberContent::Folder),
            Ok(Kind::File) if stat.bsd_flags & COMPRESSED_FLAG != 0 => {
                let memory: usize =
                    decmpfs.iter().chain(&resources).map(MemberContent::memory).sum();
                let left = self.fork_memory.checked_sub(memory as u64);
                self.fork_memory =
                    left.ok_or_else(|| refused("its compressed files overlap; is it a bomb?"))?;
                let attribute = decmpfs.ok_or_else(|| damaged("its compressed data is missing"));
                let content =
                    attribute.and_then(|it| decmpfs::content(it, &mut resources, self.medium));
                content.inspect_err(|_| resources = None)
            }
            Ok(Kind::File) => Ok(data),
            Ok(Kind::Symlink) => self.link(&data),
            kind => kind.map(MemberContent::Special),
        };
        let is_folder = matches!(content, Ok(MemberContent::Folder));
        let metadata = StoredMetadata { number: Some(id), ..stat.metadata() };
        let member = |path, content| Member { path, metadata: metadata.clone(), content };
        match content {
            Ok(content) => self.sink.add(member(path.into(), content))?,
            Err(error) => self.sink.fail(path, error)?,
        }
        if let Some(fork) = resources.filter(|fork| fork.size() > 0) {
            self.sink.add(member([path, b":rsrc"].concat(), fork))?;
        }
        Ok(is_folder)
    }

    fn link(&self, data: &MemberContent) -> io::Result<MemberContent> {
        let target = data.as_medium(self.medium)?.bytes(0, data.size().min(LONGEST_LINK))?;
        Ok(MemberContent::Link(target.strip_suffix(b"\0").unwrap_or(&target).into()))
    }
}

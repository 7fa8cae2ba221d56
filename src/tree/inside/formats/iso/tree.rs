//! Lists the folders of one tree.

use std::hash::BuildHasher;
use std::io;
use std::ops::Range;

use foldhash::HashSet;
use foldhash::quality::FixedState;

use super::record::{ASSOCIATED, CONTINUES, FOLDER, IsoRecord, SECTOR};
use super::rock_ridge::RockRidge;
use super::volume::{IsoNaming, IsoTree};
use super::zisofs;
use crate::source::kit::{ByteRun, ByteRuns, damaged, require};
use crate::sys::Kind;
use crate::tree::entry::Deletion;
use crate::tree::inside::formats::recovery::report_unreadable;
use crate::tree::inside::formats::unix::{LISTED_TWICE, StructureReader, kind_of};
use crate::tree::inside::member::{Member, MemberContent, MemberSink, child, component};

/// The folder for a file that only a second tree has, if the first has another file of its name.
const OTHER_TREE: &[u8] = b"$OtherTree";
const UNFINISHED: &str = "the last extent of a file is missing";

/// What the trees that have been walked account for.
#[derive(Default)]
pub struct Ledger {
    /// The bytes of all files and structures.
    pub explained: Vec<Range<u64>>,
    /// How many files and folders were listed, and the files' bytes.
    pub files: u64,
    pub folders: u64,
    pub stored_bytes: u64,
    /// How many files only earlier sessions have, if those are not listed.
    pub superseded: u64,
    /// The offset and stored size of each file.
    contents: HashSet<(u64, u64)>,
    /// The hashes of the live files' paths.
    paths: HashSet<u64>,
}

/// Which files of a tree are listed.
#[derive(Clone, Copy, PartialEq)]
pub enum Listed {
    All,
    /// Those whose bytes no tree has named yet.
    Missing,
    /// The same, in an earlier session, so that they count as deleted.
    Superseded,
}

struct IsoWalk<'a> {
    reader: &'a StructureReader,
    tree: &'a IsoTree,
    listed: Listed,
    ledger: &'a mut Ledger,
    /// How many files and folders this tree has given so far.
    found: u64,
    /// The path, offset and length of each folder that is yet to be listed.
    pending: Vec<(Vec<u8>, (u64, u64))>,
    /// The offsets of the folders that have been reached.
    folders: HashSet<u64>,
    /// The folders that were moved, which must each be reached from their real place.
    relocated: Vec<(Vec<u8>, (u64, u64))>,
    /// The identifier and the extents so far of a file that goes on in the next record.
    unfinished: Option<(Vec<u8>, ByteRuns)>,
    /// The identifier of such a file that has failed.
    failed: Option<Vec<u8>>,
}

pub fn walk(
    reader: &StructureReader,
    tree: &IsoTree,
    listed: Listed,
    ledger: &mut Ledger,
    sink: &mut dyn MemberSink,
) -> io::Result<()> {
    let mut walk = IsoWalk {
        reader,
        tree,
        listed,
        ledger,
        found: 0,
        pending: vec![(Vec::new(), tree.root)],
        folders: HashSet::from_iter([tree.root.0]),
        relocated: Vec::new(),
        unfinished: None,
        failed: None,
    };
    walk.list_pending(sink)?;
    while let Some((path, extent)) = walk.relocated.pop() {
        let found = walk.found;
        if walk.folders.insert(extent.0) {
            walk.pending.push((path.clone(), extent));
            walk.list_pending(sink)?;
        }
        // Some writers hide `rr_moved` itself in this way, which holds nothing of its own.
        if walk.found > found {
            let problem = "this folder was moved here, and its real place is not recorded";
            walk.fail(&path, damaged(problem), sink)?;
        }
    }
    Ok(())
}

impl IsoWalk<'_> {
    fn fail(&self, path: &[u8], error: io::Error, sink: &mut dyn MemberSink) -> io::Result<()> {
        report_unreadable(path, self.listed != Listed::Superseded, error, sink)
    }

    fn list_pending(&mut self, sink: &mut dyn MemberSink) -> io::Result<()> {
        while let Some((path, extent)) = self.pending.pop() {
            self.list(&path, extent, sink)?;
        }
        Ok(())
    }

    fn list(
        &mut self,
        path: &[u8],
        (offset, length): (u64, u64),
        sink: &mut dyn MemberSink,
    ) -> io::Result<()> {
        let run = ByteRun { offset: Some(offset), length: length.max(1).next_multiple_of(SECTOR) };
        self.ledger.explained.push(offset..offset + length);
        let (reader, mut done, mut within_limits) = (self.reader, 0, Ok(()));
        let listed = reader.each_block(&[run], SECTOR as usize, |sector| {
            let mut rest = &sector[..(length - done).min(SECTOR) as usize];
            // A folder begins with a record of itself, and no sector of it is empty.
            let first = IsoRecord::parse(rest);
            done += SECTOR;
            require(
                first?.identifier == [0] || done > SECTOR,
                "the folder's first entry is damaged",
            )?;
            while within_limits.is_ok() && rest.first().is_some_and(|&length| length > 0) {
                let record = IsoRecord::parse(rest)?;
                rest = &rest[record.bytes.len()..];
                if record.identifier == [0] || record.identifier == [1] {
                    // Their entries are of no use, but take space.
                    _ = self.rock_ridge(&record);
                } else {
                    within_limits = self.add(path, &record, sink);
                }
            }
            require(
                within_limits.is_err() || rest.iter().all(|&byte| byte == 0),
                "an entry of the folder is damaged",
            )
        });
        within_limits?;
        self.failed = None;
        let is_finished = self.unfinished.take().is_none();
        listed.and(require(is_finished, UNFINISHED)).or_else(|error| self.fail(path, error, sink))
    }

    /// As much as can be read of a record's entries, and whether that is all.
    fn rock_ridge(&mut self, record: &IsoRecord) -> (RockRidge, io::Result<()>) {
        let mut extra = RockRidge::default();
        let IsoNaming::RockRidge(skip) = self.tree.naming else { return (extra, Ok(())) };
        let field = record.system_use.get(skip..).unwrap_or_default();
        let read = extra.read(self.reader, self.tree.addressing, field);
        self.ledger.explained.append(&mut extra.continuations);
        (extra, read)
    }

    /// Adds a member, unless another tree has given its bytes already.
    fn keep(
        &mut self,
        mut member: Member,
        stored: u64,
        sink: &mut dyn MemberSink,
    ) -> io::Result<()> {
        let (ledger, position) = (&mut *self.ledger, member.content.position());
        let is_new = position.is_some_and(|at| ledger.contents.insert((at, stored)));
        self.found += 1;
        match self.listed {
            Listed::Missing | Listed::Superseded if !is_new => return Ok(()),
            Listed::Superseded if !sink.wants_deleted() => {
                ledger.superseded += 1;
                return Ok(());
            }
            Listed::Superseded => member.metadata.deletion = Deletion::Intact,
            Listed::All | Listed::Missing => {
                let is_folder = matches!(member.content, MemberContent::Folder);
                *if is_folder { &mut ledger.folders } else { &mut ledger.files } += 1;
                ledger.stored_bytes = ledger.stored_bytes.saturating_add(stored);
                let is_free = ledger.paths.insert(FixedState::default().hash_one(&member.path));
                if !is_free && self.listed == Listed::Missing {
                    member.path = child(OTHER_TREE, &member.path);
                }
            }
        }
        sink.add(member)
    }

    fn add(
        &mut self,
        folder: &[u8],
        record: &IsoRecord,
        sink: &mut dyn MemberSink,
    ) -> io::Result<()> {
        if let Some(failed) = self.failed.take().filter(|it| it == record.identifier) {
            self.failed = record.has(CONTINUES).then_some(failed);
            return Ok(());
        }
        if self.unfinished.take_if(|(identifier, _)| identifier != record.identifier).is_some() {
            self.fail(folder, damaged(UNFINISHED), sink)?;
        }
        let (mut extra, mut extra_read) = self.rock_ridge(record);
        if extra.name.is_empty() {
            extra_read =
                extra_read.and(require(!extra.ends_in_zeros, "its Rock Ridge name is lost"));
            extra.name = record.name(self.tree.naming == IsoNaming::Joliet);
        }
        let mut path = child(folder, &component(&extra.name));
        if self.listed != Listed::All {
            // The sink, which holds paths to the limits, sees few of these.
            self.reader.spend(path.len() as u64 / 4)?;
        }
        if record.has(ASSOCIATED) {
            path.extend(b":rsrc");
        }
        match extra_read.and_then(|()| self.content(&path, record, &extra)) {
            Ok(Some((content, stored))) => {
                extra.metadata.modified = extra.metadata.modified.or_else(|| record.recorded());
                self.keep(Member { path, metadata: extra.metadata, content }, stored, sink)
            }
            Ok(None) => Ok(()),
            Err(error) => {
                // The extents that follow must not pass for the whole file.
                self.failed = record.has(CONTINUES).then(|| record.identifier.to_vec());
                self.unfinished = None;
                self.fail(&path, error, sink)
            }
        }
    }

    /// With its stored size. Nothing, if the record is not a member by itself.
    fn content(
        &mut self,
        path: &[u8],
        record: &IsoRecord,
        extra: &RockRidge,
    ) -> io::Result<Option<(MemberContent, u64)>> {
        let addressing = self.tree.addressing;
        if let Some(block) = extra.child_link {
            let first = self.reader.read(addressing.offset(block), SECTOR)?;
            return self.folder(path, IsoRecord::parse(&first)?.extent(addressing)?).map(Some);
        }
        let (offset, length) = record.extent(addressing)?;
        if extra.is_relocated {
            // The path is kept, so it counts against the limit as a folder's bytes do.
            self.reader.spend(path.len() as u64)?;
            self.relocated.push((path.to_vec(), (offset, length)));
            return Ok(None);
        }
        if record.has(FOLDER) {
            return self.folder(path, (offset, length)).map(Some);
        }
        let mut runs = self.unfinished.take().map(|(_, runs)| runs).unwrap_or_default();
        runs.extend((length > 0).then_some(ByteRun { offset: Some(offset), length }));
        let attributes = record.attribute_blocks() * addressing.block_size;
        if length > 0 && !self.ledger.contents.contains(&(offset, length)) {
            self.ledger.explained.push(offset - attributes..offset + length);
        }
        if record.has(CONTINUES) {
            self.unfinished = Some((record.identifier.to_vec(), runs));
            return Ok(None);
        }

        let stored = runs.iter().map(|run| run.length).sum();
        let content = match (extra.mode.map_or(Ok(Kind::File), kind_of)?, extra.inflated_size) {
            (Kind::File, None) => MemberContent::Runs(stored, runs),
            (Kind::File, Some(size)) => zisofs::content(MemberContent::Runs(stored, runs), size),
            (Kind::Symlink, _) => MemberContent::Link(extra.target[..].into()),
            (Kind::Directory, _) => {
                return Err(damaged("it is recorded both as a file and as a folder"));
            }
            (kind, _) => MemberContent::Special(kind),
        };
        Ok(Some((content, stored)))
    }

    fn folder(&mut self, path: &[u8], extent: (u64, u64)) -> io::Result<(MemberContent, u64)> {
        require(self.folders.insert(extent.0), LISTED_TWICE)?;
        self.pending.push((path.to_vec(), extent));
        Ok((MemberContent::Folder, 0))
    }
}

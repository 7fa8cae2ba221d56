//! Lists the folders of one tree.

use std::io;

use foldhash::HashSet;

use super::record::{ASSOCIATED, CONTINUES, FOLDER, IsoRecord, SECTOR};
use super::rock_ridge::RockRidge;
use super::volume::{IsoNaming, IsoVolume};
use super::zisofs;
use crate::source::kit::{ByteRun, ByteRuns, damaged, require};
use crate::sys::Kind;
use crate::tree::inside::formats::unix::{LISTED_TWICE, kind_of};
use crate::tree::inside::member::{Member, MemberContent, MemberSink, child, component};

const UNFINISHED: &str = "the last extent of a file is missing";

/// What a tree accounts for.
#[derive(Default)]
pub struct IsoTotals {
    pub files: u64,
    pub folders: u64,
    pub stored_bytes: u64,
}

struct IsoWalk<'a> {
    volume: &'a IsoVolume,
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
    totals: IsoTotals,
}

pub fn walk(volume: &IsoVolume, sink: &mut dyn MemberSink) -> io::Result<IsoTotals> {
    let (pending, folders) = (vec![(Vec::new(), volume.root)], HashSet::from_iter([volume.root.0]));
    let (relocated, unfinished, failed, totals) = Default::default();
    let mut walk = IsoWalk { volume, pending, folders, relocated, unfinished, failed, totals };
    walk.list_pending(sink)?;
    while let Some((path, extent)) = walk.relocated.pop() {
        let listed = walk.totals.files + walk.totals.folders;
        if walk.folders.insert(extent.0) {
            walk.pending.push((path.clone(), extent));
            walk.list_pending(sink)?;
        }
        // Some writers hide `rr_moved` itself in this way, which holds nothing of its own.
        if walk.totals.files + walk.totals.folders > listed {
            sink.fail(
                &path,
                damaged("this folder was moved here, and its real place is not recorded"),
            )?;
        }
    }
    Ok(walk.totals)
}

impl IsoWalk<'_> {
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
        let (volume, mut done, mut within_limits) = (self.volume, 0, Ok(()));
        let listed = volume.reader.each_block(&[run], SECTOR as usize, |sector| {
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
                if !matches!(record.identifier, [0 | 1]) {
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
        listed.and(require(is_finished, UNFINISHED)).or_else(|error| sink.fail(path, error))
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
            sink.fail(folder, damaged(UNFINISHED))?;
        }
        let (IsoVolume { reader, block_size, naming, .. }, mut extra) =
            (self.volume, RockRidge::default());
        let extra_read = match *naming {
            IsoNaming::RockRidge(skip) => {
                extra.read(reader, *block_size, record.system_use.get(skip..).unwrap_or_default())
            }
            _ => Ok(()),
        };
        if extra.name.is_empty() {
            extra.name = record.name(matches!(naming, IsoNaming::Joliet));
        }
        let mut path = child(folder, &component(&extra.name));
        if record.has(ASSOCIATED) {
            path.extend(b":rsrc");
        }
        match extra_read.and_then(|()| self.content(&path, record, &extra)) {
            Ok(Some(content)) => {
                extra.metadata.modified = extra.metadata.modified.or_else(|| record.recorded());
                sink.add(Member { path, metadata: extra.metadata, content })
            }
            Ok(None) => Ok(()),
            Err(error) => {
                // The extents that follow must not pass for the whole file.
                self.failed = record.has(CONTINUES).then(|| record.identifier.to_vec());
                self.unfinished = None;
                sink.fail(&path, error)
            }
        }
    }

    /// Nothing, if the record is not a member by itself.
    fn content(
        &mut self,
        path: &[u8],
        record: &IsoRecord,
        extra: &RockRidge,
    ) -> io::Result<Option<MemberContent>> {
        let block_size = self.volume.block_size;
        if let Some(block) = extra.child_link {
            let first = self.volume.reader.read(block * block_size, SECTOR)?;
            return self.folder(path, IsoRecord::parse(&first)?.extent(block_size)?).map(Some);
        }
        let (offset, length) = record.extent(block_size)?;
        if extra.is_relocated {
            // The path is kept, so it counts against the limit as a folder's bytes do.
            self.volume.reader.spend(path.len() as u64)?;
            self.relocated.push((path.to_vec(), (offset, length)));
            return Ok(None);
        }
        if record.has(FOLDER) {
            return self.folder(path, (offset, length)).map(Some);
        }
        let mut runs = self.unfinished.take().map(|(_, runs)| runs).unwrap_or_default();
        runs.extend((length > 0).then_some(ByteRun { offset: Some(offset), length }));
        self.totals.stored_bytes = self.totals.stored_bytes.saturating_add(length);
        if record.has(CONTINUES) {
            self.unfinished = Some((record.identifier.to_vec(), runs));
            return Ok(None);
        }
        self.totals.files += 1;
        let stored = runs.iter().map(|run| run.length).sum();
        Ok(Some(match (extra.mode.map_or(Ok(Kind::File), kind_of)?, extra.inflated_size) {
            (Kind::File, None) => MemberContent::Runs(stored, runs),
            (Kind::File, Some(size)) => zisofs::content(MemberContent::Runs(stored, runs), size),
            (Kind::Symlink, _) => MemberContent::Link(extra.target[..].into()),
            (Kind::Directory, _) => {
                return Err(damaged("it is recorded both as a file and as a folder"));
            }
            (kind, _) => MemberContent::Special(kind),
        }))
    }

    fn folder(&mut self, path: &[u8], extent: (u64, u64)) -> io::Result<MemberContent> {
        require(self.folders.insert(extent.0), LISTED_TWICE)?;
        self.pending.push((path.to_vec(), extent));
        self.totals.folders += 1;
        Ok(MemberContent::Folder)
    }
}

//! Scans the MFT and gives each file its path.
//!
//! Most folders come before their files, which are then listed at once. The other files are read
//! a second time, when every folder is known.

use std::collections::BTreeMap;
use std::io;

use foldhash::{HashMap, HashSet};

use super::content::parts;
use super::file::{NtfsFile, NtfsName};
use super::index::find_names;
use super::mft::Mft;
use super::record::{FileReference, MftRecord};
use super::stream::NtfsStream;
use crate::core::error::describe;
use crate::source::kit::damaged;
use crate::tree::entry::Deletion;
use crate::tree::inside::formats::allocation::Allocation;
use crate::tree::inside::formats::recovery::{
    account_for_space, bitmap_or_empty, orphans, report_unreadable,
};
use crate::tree::inside::member::{Member, MemberContent, MemberSink, child};

const ROOT: u64 = 5;
const EXTEND: u64 = 11;
/// The records before this are the file system's own.
const FIRST_USER_RECORD: u64 = 16;

struct NtfsFolder {
    sequence: u16,
    is_live: bool,
    /// `None` for `$Extend` and the folders in it, which are left out.
    path: Option<Box<[u8]>>,
}

struct NtfsListing<'a> {
    mft: &'a Mft,
    sink: &'a mut dyn MemberSink,
    /// Known only if deleted files are wanted.
    clusters_in_use: Allocation,
    folders: HashMap<u64, NtfsFolder>,
    /// Folders that live files name and that are not there.
    lost_folders: HashSet<u64>,
    waiting_folders: BTreeMap<u64, NtfsFile>,
    waiting_files: Vec<u64>,
    /// Records that the table's bitmap has in use, and that cannot be read or call themselves free.
    suspects: BTreeMap<u64, NtfsFile>,
}

/// Whether the name is one that Windows gives to the file system's own files and streams.
fn is_own(name: &[u8]) -> bool {
    name.starts_with(b"$")
}

pub fn list(mft: &Mft, sink: &mut dyn MemberSink) -> io::Result<()> {
    let records_in_use = bitmap_or_empty("records", mft.records_in_use(), sink)?;
    let clusters_in_use = match sink.wants_deleted() {
        true => bitmap_or_empty("clusters", mft.clusters_in_use(), sink)?,
        false => Allocation::default(),
    };
    let (folders, lost_folders, waiting_folders, waiting_files, suspects) = Default::default();
    let mut listing = NtfsListing {
        mft,
        sink,
        clusters_in_use,
        folders,
        lost_folders,
        waiting_folders,
        waiting_files,
        suspects,
    };
    for (number, path) in [(ROOT, Some(Box::default())), (EXTEND, None)] {
        listing.folders.insert(number, NtfsFolder { sequence: 0, is_live: true, path });
    }
    let mut held = 0_u64;
    mft.scan(0..mft.len(), |number, record| {
        held = held.saturating_add(
            record.as_ref().ok().filter(|it| it.is_live()).map_or(0, MftRecord::space),
        );
        listing.visit(number, record, &records_in_use)
    })?;
    listing.finish()?;
    account_for_space(mft.bytes_in_use(), held, sink)
}

impl NtfsListing<'_> {
    fn visit(
        &mut self,
        number: u64,
        record: io::Result<MftRecord>,
        in_use: &Allocation,
    ) -> io::Result<()> {
        if !record.as_ref().is_ok_and(MftRecord::is_live) && in_use.contains(number) {
            let damage = record.as_ref().err().map(describe);
            self.suspects.insert(number, NtfsFile { number, damage, ..Default::default() });
            return Ok(());
        }
        let is_wanted =
            |it: &MftRecord| it.base().is_none() && (it.is_live() || self.sink.wants_deleted());
        let Some(record) = record.ok().filter(is_wanted) else { return Ok(()) };
        let file = self.mft.file(&record);
        if file.is_live() && file.names.is_empty() && file.damage.is_some() {
            self.suspects.insert(number, file);
        } else if file.names.iter().all(|name| self.folder(name.folder, &file).is_some()) {
            self.add(&file)?;
        } else if file.is_folder {
            self.waiting_folders.insert(number, file);
        } else {
            self.waiting_files.push(number);
        }
        Ok(())
    }

    fn finish(mut self) -> io::Result<()> {
        let (mft, mut damaged_files) = (self.mft, Vec::new());
        if !self.suspects.is_empty() {
            find_names(mft, &mut self.suspects)?;
        }
        for (number, mut file) in std::mem::take(&mut self.suspects) {
            // A free record that no folder names was being deleted.
            if file.damage.is_none() && file.names.is_empty() {
                continue;
            }
            file.damage.get_or_insert_with(|| "it is marked as free".into());
            if file.is_folder {
                self.waiting_folders.insert(number, file);
            } else {
                damaged_files.push(file);
            }
        }
        while let Some((_, folder)) = self.waiting_folders.pop_first() {
            // Each is taken out as it is climbed to, so a loop of folders ends among the orphans.
            let mut chain = vec![folder];
            while let Some(name) = chain.last().and_then(|folder| folder.names.first())
                && let Some(parent) = self.waiting_folders.remove(&name.folder.number)
            {
                chain.push(parent);
            }
            chain.iter().rev().try_for_each(|folder| self.add(folder))?;
        }
        damaged_files.iter().try_for_each(|file| self.add(file))?;
        let waiting = std::mem::take(&mut self.waiting_files);
        mft.scan(waiting.into_iter(), |_, record| self.add(&mft.file(&record?)))
    }

    /// The folder, if it is known and its record has not been given to another since.
    fn folder(&self, reference: FileReference, file: &NtfsFile) -> Option<&NtfsFolder> {
        self.folders.get(&reference.number).filter(|folder| {
            let is_same = reference.number < FIRST_USER_RECORD
                || reference.means(folder.sequence, folder.is_live);
            is_same && (folder.is_live || !file.is_live())
        })
    }

    /// `None` for a file of the file system's own.
    fn path(&mut self, name: &NtfsName, file: &NtfsFile) -> io::Result<Option<Vec<u8>>> {
        match self.folder(name.folder, file).map(|folder| &folder.path) {
            Some(Some(folder)) => return Ok(Some(child(folder, &name.name))),
            Some(None) if name.folder.number == EXTEND && !is_own(&name.name) => {
                return Ok(Some(child(b"$Extend", &name.name)));
            }
            // Windows moves a file into `$Extend` if it is deleted while open.
            Some(None) if file.is_live() => return Ok(None),
            _ => {}
        }
        let folder = orphans(name.folder.number);
        if file.is_live() && self.lost_folders.insert(name.folder.number) {
            self.sink.fail(&folder, damaged("the folder of these files is lost"))?;
        }
        Ok(Some(child(&folder, &name.name)))
    }

    fn paths(&mut self, file: &NtfsFile) -> io::Result<Vec<Vec<u8>>> {
        let is_empty = file.streams.iter().all(|stream| stream.size == 0);
        match file.number {
            ROOT => Ok(vec![Vec::new()]),
            ..FIRST_USER_RECORD if file.damage.is_some() => Ok(vec![Vec::new()]),
            ..FIRST_USER_RECORD => Ok(Vec::new()),
            _ if !file.names.is_empty() => {
                file.names.iter().filter_map(|name| self.path(name, file).transpose()).collect()
            }
            // A record that is reserved, or was never used.
            _ if is_empty && (file.damage.is_none() || !file.is_live()) => Ok(Vec::new()),
            number => Ok(vec![orphans(number)]),
        }
    }

    fn add(&mut self, file: &NtfsFile) -> io::Result<()> {
        let (mut paths, is_live) = (self.paths(file)?, file.is_live());
        if file.is_folder && file.number >= FIRST_USER_RECORD && !file.names.is_empty() {
            let path = paths.first().map(|path| path[..].into());
            self.folders.insert(file.number, NtfsFolder { sequence: file.sequence, is_live, path });
        }
        if let Some(damage) = &file.damage {
            let problem = format!("record {} of the file table is damaged: {damage}", file.number);
            return self.report(paths.into_iter(), is_live, &damaged(problem));
        }
        // Of the file system's own files, only the streams that something else has added are listed.
        let is_system = paths.is_empty();
        if is_system && file.number < FIRST_USER_RECORD {
            paths.extend(file.names.first().map(|it| it.name.clone()));
        }
        for (stream_name, part) in parts(file, &self.mft.volume) {
            if is_system && (stream_name.is_empty() || is_own(stream_name)) {
                continue;
            }
            let colon = if stream_name.is_empty() { "" } else { ":" };
            let paths = paths.iter().map(|path| [path, colon.as_bytes(), stream_name].concat());
            match part {
                Ok((content, stream)) => {
                    let mut metadata = file.metadata.clone();
                    metadata.number = Some(file.number);
                    if !is_live && stream.is_some_and(|stream| self.is_in_use(stream)) {
                        metadata.deletion = Deletion::Reused;
                    } else if !is_live && stream.is_some_and(|stream| stream.is_resident) {
                        metadata.deletion = Deletion::Intact;
                    }
                    for path in paths {
                        let mut content = content.clone();
                        if let MemberContent::Runs(_, runs) = &mut content {
                            // The catalogue may keep millions of these.
                            runs.shrink_to_fit();
                        }
                        self.sink.add(Member { path, metadata: metadata.clone(), content })?;
                    }
                }
                Err(error) => self.report(paths, is_live, &error)?,
            }
        }
        Ok(())
    }

    /// A live file is reported under each of its names.
    fn report(
        &mut self,
        paths: impl Iterator<Item = Vec<u8>>,
        is_live: bool,
        error: &io::Error,
    ) -> io::Result<()> {
        paths.take(if is_live { usize::MAX } else { 1 }).try_for_each(|path| {
            report_unreadable(
                &path,
                is_live,
                io::Error::new(error.kind(), describe(error)),
                self.sink,
            )
        })
    }

    fn is_in_use(&self, stream: &NtfsStream) -> bool {
        let size = self.mft.geometry.cluster_size;
        let length = if stream.compression_unit.is_some() { u64::MAX } else { stream.valid_size };
        let clusters = |start: u64, length: u64| start / size..(start + length).div_ceil(size);
        let mut stored =
            stream.runs.slice(0, length).filter_map(|run| Some(clusters(run.offset?, run.length)));
        !stream.is_resident && stored.any(|clusters| self.clusters_in_use.overlaps(clusters))
    }
}

//! Restores one file from a replica.
//!
//! The replica's bytes go to a draft while they are hashed. The draft takes the file's place only
//! if they match its record, and only once the damaged file is safe elsewhere.

mod metadata;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use metadata::Metadata;

use super::attributes::Attributes;
use super::manifest::Fingerprint;
use super::verdict::Stamp;
use crate::core::atomic::{self, Replacement};
use crate::core::error::{Error, describe};
use crate::core::record::Algorithms;
use crate::engine::{Hashed, Sink};
use crate::sys;

/// A read error costs this much of a damaged file's copy.
const BLOCK: usize = 4096;

/// Why a file could not be put in place, although the replica may well have it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WriteFailure(String);

/// Where a record's content belongs, and what is there now.
#[derive(Clone)]
pub struct Target {
    pub path: PathBuf,
    /// Unless the file is missing: its stamp, and where to keep it.
    pub present: Option<(Stamp, PathBuf)>,
}

impl Target {
    /// Makes sure that what is there is what was audited, and keeps it.
    fn make_way(&self) -> Result<(), Error> {
        let failed = Error::at(&self.path);
        let now = match sys::stat(&self.path, false) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            stat => Some(Stamp::from(&stat.map_err(&failed)?)),
        };
        // Keeping another of its hard links changes a file's ctime, so that is not compared.
        let identity = |stamp: Stamp| (stamp.size, stamp.modified, stamp.inode);
        if now.map(identity) != self.present.as_ref().map(|(then, _)| identity(*then)) {
            return Err(failed(io::Error::other("it has changed since it was audited")));
        }
        self.present.as_ref().map_or(Ok(()), |(_, place)| keep(&self.path, place))
    }

    /// Takes what is there out of the tree, and keeps it.
    pub fn set_aside(&self) -> Result<(), Error> {
        self.make_way()?;
        self.present
            .iter()
            .try_for_each(|_| fs::remove_file(&self.path).map_err(Error::at(&self.path)))
    }

    /// A manifest has all of a link, so no replica is needed.
    pub fn restore_link(&self, leads_to: &Path) -> Result<(), Error> {
        self.set_aside()?;
        let folder = atomic::folder_of(&self.path);
        let times = sys::stat(folder, true).map_err(Error::at(folder))?;
        sys::copy_link(&folder.join(leads_to), leads_to, &self.path, &times)
            .map_err(Error::at(&self.path))
    }
}

/// Gives a file a second name, or else a copy, that outlasts a power cut.
fn keep(file: &Path, place: &Path) -> Result<(), Error> {
    let folder = atomic::folder_of(place);
    // The folders within have not the modes of those that they stand for.
    let top = place.ancestors().take_while(|it| !it.exists()).last().unwrap_or(folder);
    _ = (top != place).then(|| sys::create_folder(top, true));
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    if fs::hard_link(file, place).is_err() {
        let metadata = file.symlink_metadata().map_err(Error::at(file))?;
        let copy = Replacement::of_name(place, Some(&metadata).filter(|it| it.is_file()))?;
        match fs::read_link(file) {
            Ok(target) => copy.file().write_all(target.as_os_str().as_encoded_bytes()),
            Err(_) if metadata.is_file() => salvage(file, metadata.len(), copy.file()),
            Err(_) => Ok(()),
        }
        .map_err(Error::at(file))?;
        _ = metadata.modified().and_then(|time| sys::set_modified(copy.file(), time));
        copy.commit()?;
    }
    folder
        .ancestors()
        .take_while(|it| it.starts_with(atomic::folder_of(top)))
        .for_each(|it| _ = sys::sync_folder(it));
    Ok(())
}

/// Copies a file, with zeros for the blocks that its medium cannot give.
fn salvage(file: &Path, size: u64, mut copy: &File) -> io::Result<()> {
    let unless_media =
        |error: io::Error| if sys::is_media_error(&error) { Ok(()) } else { Err(error) };
    let mut original = match File::open(file) {
        Ok(original) => original,
        Err(error) => return unless_media(error),
    };
    if io::copy(&mut original, &mut copy).is_ok() {
        return Ok(());
    }
    copy.rewind()?;
    for offset in (0..size).step_by(BLOCK) {
        let mut block = [0; BLOCK];
        let block = &mut block[..(size - offset).min(BLOCK as u64) as usize];
        original.seek(SeekFrom::Start(offset))?;
        original.read_exact(block).or_else(unless_media)?;
        copy.write_all(block)?;
    }
    Ok(())
}

/// Receives a replica's bytes for one file.
pub struct Restoration {
    pub target: Target,
    pub record: Fingerprint,
    /// Those that the engine computes.
    pub algorithms: Algorithms,
    pub metadata: Metadata,
    /// Those that the manifest records, which outrank the others.
    pub tracked: Attributes,
    /// Is told which of the metadata could not be given.
    pub lacking: Arc<OnceLock<Vec<String>>>,
    pub draft: Option<Replacement>,
}

impl Restoration {
    fn take_draft(&mut self) -> io::Result<Replacement> {
        if let Some(draft) = self.draft.take() {
            return Ok(draft);
        }
        let draft = Replacement::of_name(&self.target.path, None).map_err(unwritten)?;
        // It may have a name before it has its own mode.
        _ = self.metadata.mode.map(|_| sys::set_mode(draft.file(), 0o600));
        Ok(draft)
    }

    fn put_in_place(&self, draft: Replacement) -> Result<(), Error> {
        let failed = Error::at(&self.target.path);
        // A late write, as through FUSE, would undo the mtime.
        sys::sync(draft.file()).map_err(&failed)?;
        _ = self.lacking.set(self.metadata.give_to(draft.file()).map_err(&failed)?);
        self.tracked.give_to(draft.file());
        self.target.make_way()?;
        draft.commit()?;
        // A FUSE server may ignore the sync of the folder.
        sys::sync_name(&self.target.path).map_err(&failed)
    }
}

impl Sink for Restoration {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let draft = self.take_draft()?;
        self.draft.insert(draft).file().write_all(bytes).map_err(|it| unwritten(describe(&it)))
    }

    fn finish(mut self: Box<Self>, hashed: &Hashed) -> io::Result<()> {
        if !self.record.is_met_by(&Fingerprint::of_record(&self.algorithms, &hashed.record)) {
            return Err(io::Error::other("it does not match the record either"));
        }
        let draft = self.take_draft()?;
        self.put_in_place(draft).map_err(unwritten)
    }

    /// The draft, and at the end a damaged file and its copy.
    fn descriptors(&self) -> usize {
        3
    }
}

fn unwritten(error: impl ToString) -> io::Error {
    io::Error::other(WriteFailure(error.to_string()))
}

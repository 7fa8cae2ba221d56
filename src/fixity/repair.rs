//! Restores files from a replica.
//!
//! The replica's bytes go to a draft while they are hashed. The draft takes the file's place only
//! if they match its record, and only once the damaged file is safe elsewhere.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::attributes::Attributes;
use super::manifest::Fingerprint;
use super::verdict::{PackedDigests, Stamp, pack};
use crate::core::atomic::{self, Replacement};
use crate::core::error::{Error, describe};
use crate::core::record::Algorithms;
use crate::engine::{Hashed, Plan, Sink};
use crate::sys;

/// Why a file could not be put in place, although the replica may well have it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WriteFailure(String);

/// The restoring of one file.
#[derive(Clone)]
pub struct Restoration {
    pub target: PathBuf,
    pub record: Fingerprint,
    /// The time to give it.
    pub modified: Option<SystemTime>,
    /// What is there now, if it is not missing: its stamp when it was read, and where to keep it.
    pub damaged: Option<(Stamp, PathBuf)>,
    /// The file whose permissions and owner it is to have, unless that lies in a container.
    pub model: Option<PathBuf>,
    /// Those that the manifest records, which outrank the model's.
    pub attributes: Attributes,
}

impl Restoration {
    pub fn sink(&self, plan: &Plan) -> Box<dyn Sink> {
        Box::new(RestoringSink {
            job: self.clone(),
            algorithms: plan.algorithms.clone(),
            draft: None,
        })
    }

    pub fn matches(&self, algorithms: &Algorithms, hashed: &Hashed) -> bool {
        let mut packed = Vec::new();
        pack(&mut packed, hashed.record.digests.iter());
        self.record.size.is_none_or(|size| size == hashed.record.size)
            && self.record.digests().agrees_with(PackedDigests { algorithms, packed: &packed })
                == Some(true)
    }

    fn begin(&self) -> Result<Replacement, Error> {
        let folder = atomic::folder_of(&self.target);
        fs::create_dir_all(folder).map_err(Error::at(folder))?;
        let model = self.model.as_ref().and_then(|model| fs::metadata(model).ok());
        Replacement::of_name(&self.target, model.filter(Metadata::is_file).as_ref())
    }

    fn put_in_place(&self, draft: Replacement) -> Result<(), Error> {
        let failed = Error::at(&self.target);
        self.attributes.give_to(draft.file());
        self.modified.map_or(Ok(()), |time| draft.file().set_modified(time)).map_err(&failed)?;
        sys::sync(draft.file()).map_err(&failed)?;
        let now = match sys::stat(&self.target, false) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            stat => Some(Stamp::from(&stat.map_err(&failed)?)),
        };
        // Keeping another of its hard links changes a file's ctime, so that is not compared.
        let identity = |stamp: Stamp| (stamp.size, stamp.modified, stamp.inode);
        if now.map(identity) != self.damaged.as_ref().map(|(then, _)| identity(*then)) {
            return Err(failed(io::Error::other("it has changed since it was audited")));
        }
        if let Some((_, place)) = &self.damaged {
            keep(&self.target, place)?;
        }
        draft.commit()
    }
}

/// Gives a file a second name, or else a copy, that outlasts a power cut.
fn keep(file: &Path, place: &Path) -> Result<(), Error> {
    let folder = atomic::folder_of(place);
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    if fs::hard_link(file, place).is_ok() {
        _ = sys::sync_folder(folder);
        return Ok(());
    }
    let mut original = File::open(file).map_err(Error::at(file))?;
    let metadata = original.metadata().map_err(Error::at(file))?;
    let copy = Replacement::of_name(place, Some(&metadata))?;
    io::copy(&mut original, &mut copy.file()).map_err(Error::at(place))?;
    _ = metadata.modified().and_then(|time| copy.file().set_modified(time));
    copy.commit()
}

struct RestoringSink {
    job: Restoration,
    algorithms: Algorithms,
    draft: Option<Replacement>,
}

impl RestoringSink {
    fn take_draft(&mut self) -> io::Result<Replacement> {
        self.draft.take().map_or_else(|| self.job.begin().map_err(unwritten), Ok)
    }
}

impl Sink for RestoringSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let draft = self.take_draft()?;
        self.draft
            .insert(draft)
            .file()
            .write_all(bytes)
            .map_err(|error| unwritten(describe(&error)))
    }

    fn finish(mut self: Box<Self>, hashed: &Hashed) -> io::Result<()> {
        if !self.job.matches(&self.algorithms, hashed) {
            return Err(io::Error::other("it does not match the record either"));
        }
        let draft = self.take_draft()?;
        self.job.put_in_place(draft).map_err(unwritten)
    }

    /// The draft, and at the end a damaged file and its copy.
    fn descriptors(&self) -> usize {
        3
    }
}

fn unwritten(error: impl ToString) -> io::Error {
    io::Error::other(WriteFailure(error.to_string()))
}

//! Writes `MANIFEST.prev`, the manifest and its state, in that order and each all at once.
//!
//! A crash between any two leaves the journal in the old state, so the next run reads nothing
//! again and comes to the same records.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use super::decide::Decider;
use super::totals::Rewrite;
use crate::core::atomic::Replacement;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::fixity::attributes::AttributeTable;
use crate::fixity::manifest::{
    self, FrameEncoder, FrameKind, ManifestSettings, ManifestWriter, Observation, UpdateLock,
};
use crate::fixity::verdict::{Content, PackedDigests, Stamp};
use crate::list::List;
use crate::sys::{self, Kind};

pub type EachRecord<'a> = dyn FnMut(&[u8], Content) -> io::Result<()> + 'a;

/// The manifest that an update is to write, locked against other updates.
pub struct LockedManifest<'a> {
    path: &'a Path,
    /// The identity of the tree, which the state stores.
    pub root_id: Vec<u8>,
    pub settings: ManifestSettings,
    /// Its stamp when the lock was taken, if it existed.
    original: Option<Stamp>,
    /// `None` in a dry run.
    _lock: Option<UpdateLock>,
}

/// `None` if there is no manifest yet.
pub fn stamp_of_manifest(path: &Path) -> Result<Option<Stamp>> {
    match sys::stat(path, true) {
        Ok(stat) if stat.kind == Kind::File => Ok(Some(Stamp::from(&stat))),
        Ok(_) => {
            Err(Error::damaged(path, None, "it is not a file; the manifest comes before the root"))
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::at(path)(error)),
    }
}

impl<'a> LockedManifest<'a> {
    pub fn lock(path: &'a Path, root_id: Vec<u8>) -> Result<Self> {
        Self::new(path, root_id, Some(UpdateLock::take(path)?))
    }

    /// For a run that will write nothing, not even a lock.
    pub fn unlocked(path: &'a Path, root_id: Vec<u8>) -> Result<Self> {
        Self::new(path, root_id, None)
    }

    fn new(path: &'a Path, root_id: Vec<u8>, _lock: Option<UpdateLock>) -> Result<Self> {
        let original = stamp_of_manifest(path)?;
        Ok(Self { path, root_id, settings: ManifestSettings::default(), original, _lock })
    }

    pub fn exists(&self) -> bool {
        self.original.is_some()
    }

    /// `records` gives every record in order, each time that it is called.
    pub fn write_manifest(
        &self,
        algorithms: &Algorithms,
        records: &dyn Fn(&mut EachRecord) -> io::Result<()>,
        attributes: &AttributeTable,
        rewrite: Rewrite,
    ) -> Result<()> {
        let manifest = prepare(self.path, |out| {
            let mut writer = ManifestWriter::begin(out, algorithms, &self.settings)?;
            records(&mut |path, content| match content {
                Content::Link(target) => writer.link(path, target),
                Content::File { .. } => Ok(()),
            })?;
            records(&mut |path, content| match content {
                Content::File { size: Some(size), digests: packed } => {
                    writer.file(path, size, PackedDigests { algorithms, packed })
                }
                Content::File { size: None, .. } => Err(io::Error::other("a record has no size")),
                Content::Link(_) => Ok(()),
            })?;
            writer.attributes(attributes)
        })?;
        if sys::stat(self.path, true).ok().as_ref().map(Stamp::from) != self.original {
            let name = names::shown(self.path);
            let advice = "so it was left alone; run the update again";
            return Err(Error::Refused(format!("{name} was changed by something else, {advice}")));
        }
        if rewrite == Rewrite::Previous && self.exists() {
            let previous = manifest::sidecar(self.path, manifest::PREVIOUS);
            if !may_replace(&previous) {
                return Err(manifest::in_the_way(&previous));
            }
            let copy = |out: &mut BufWriter<&File>| {
                manifest::keep_as_private(self.path, out.get_ref());
                io::copy(&mut File::open(self.path)?, out).map(drop)
            };
            prepare(&previous, copy)?.commit()?;
        }
        manifest.commit()
    }

    pub fn write_state(&self, decider: &Decider) -> Result<()> {
        let state = prepare(&manifest::sidecar(self.path, manifest::STATE), |out| {
            let mut encoder = FrameEncoder::begin(manifest::STATE_MAGIC, &self.root_id);
            encoder.write_to(&mut *out)?;
            let mut write = |observation: Observation| {
                encoder.observe(FrameKind::Finished, &observation);
                encoder.write_to(&mut *out)
            };
            decider.each_record(|path, content, baseline| {
                let Some(baseline) = baseline else { return Ok(()) };
                let Content::File { digests: packed, .. } = content else { return Ok(()) };
                let digests =
                    PackedDigests { algorithms: &decider.context.evidence.algorithms, packed };
                write(Observation { path, baseline, digests })
            })?;
            decider.unrecorded().try_for_each(write)?;
            encoder.end(&decider.context.mounts());
            encoder.write_to(out)
        })?;
        state.commit()
    }
}

/// Whether `MANIFEST.prev` is absent, empty or a list. After `--from` it may be in any format.
fn may_replace(previous: &Path) -> bool {
    let Ok(found) = previous.symlink_metadata() else { return true };
    found.is_file() && (found.len() == 0 || List::open_file(previous).is_ok())
}

/// The next content of `target`, written and ready to commit.
fn prepare(
    target: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<Replacement> {
    let replacement = Replacement::begin(target)?;
    let mut out = BufWriter::with_capacity(256 << 10, replacement.file());
    write(&mut out).and_then(|()| out.flush()).map_err(Error::at(target))?;
    drop(out);
    Ok(replacement)
}

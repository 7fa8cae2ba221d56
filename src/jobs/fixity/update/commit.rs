//! Writes `MANIFEST.prev`, the manifest and its state, in that order and each all at once.
//!
//! A crash between any two leaves the journal in the old state, so the next run reads nothing
//! again and comes to the same records.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use super::decide::Decider;
use super::records::{Record, Records};
use crate::core::atomic::Replacement;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::fixity::manifest::{self, ManifestWriter, Observation, StateWriter};
use crate::fixity::verdict::{Content, Digested, Stamp, Verdicts};
use crate::jobs::fixity::Observer;
use crate::list::List;
use crate::sys;

/// The manifest that is to be.
pub struct Draft<'a> {
    pub manifest: &'a Path,
    /// Its stamp when the update began, if it existed.
    pub original: Option<Stamp>,
    pub root_identity: &'a [u8],
    pub algorithms: &'a Algorithms,
    pub exclude: &'a [String],
}

impl Draft<'_> {
    pub fn write_manifest(
        &self,
        verdicts: &Verdicts,
        decider: &Decider,
        records: &Records,
        keeps_previous: bool,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let (algorithms, name) = (self.algorithms, names::shown(self.manifest));
        let manifest = prepare(self.manifest, |file| {
            let out = BufWriter::with_capacity(256 << 10, file);
            let mut writer = ManifestWriter::begin(out, algorithms, self.exclude)?;
            each_record(verdicts, decider, records, |path, _, content| match content {
                Content::Link(target) => writer.link(path, target),
                Content::File { .. } => Ok(()),
            })?;
            each_record(verdicts, decider, records, |path, _, content| match content {
                Content::File { size: Some(size), digests: packed } => {
                    writer.file(path, size, Digested { algorithms, packed })
                }
                Content::File { size: None, .. } => Err(io::Error::other("a record has no size")),
                Content::Link(_) => Ok(()),
            })?;
            writer.finish()
        })?;
        if sys::stat(self.manifest, true).ok().as_ref().map(Stamp::from) != self.original {
            let advice = "so it was left alone; run the update again";
            return Err(Error::Refused(format!("{name} was changed by something else, {advice}")));
        }
        if keeps_previous && self.original.is_some() {
            let previous = manifest::sidecar(self.manifest, manifest::PREVIOUS);
            if !may_replace(&previous) {
                return Err(manifest::in_the_way(&previous));
            }
            let copy = |mut file: &File| {
                manifest::keep_as_private(self.manifest, file);
                io::copy(&mut File::open(self.manifest)?, &mut file).map(drop)
            };
            prepare(&previous, copy)?.commit()?;
        }
        manifest.commit()?;
        for signature in manifest::signatures(self.manifest) {
            let signature = names::shown(&signature);
            observer.notice(&format!("the signature {signature} is now stale; sign {name} again"));
        }
        Ok(())
    }

    pub fn write_state(
        &self,
        verdicts: &Verdicts,
        decider: &Decider,
        records: &Records,
    ) -> Result<()> {
        let state = prepare(&manifest::sidecar(self.manifest, manifest::STATE), |file| {
            let mut writer = StateWriter::begin(file, self.root_identity);
            each_record(verdicts, decider, records, |path, record, content| {
                let Some(baseline) = record.baseline() else { return Ok(()) };
                let Content::File { digests: packed, .. } = content else { return Ok(()) };
                let digests = Digested { algorithms: self.algorithms, packed };
                writer.add(&Observation { path, baseline, digests })
            })?;
            decider.evidence(verdicts).iter().try_for_each(|one| writer.add(one))?;
            writer.finish()
        })?;
        state.commit()
    }
}

/// Gives `each` every record of the new manifest, in order.
fn each_record(
    verdicts: &Verdicts,
    decider: &Decider,
    records: &Records,
    mut each: impl FnMut(&[u8], Record, Content) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = Vec::new();
    verdicts.iter().try_for_each(|verdict| match decider.decide(&verdict).record {
        Some(record) => each(verdict.finding.path, record, records.content(record, &mut buffer)),
        None => Ok(()),
    })
}

/// Whether `MANIFEST.prev` is absent, empty or a list. After `--from` it may be in any format.
fn may_replace(previous: &Path) -> bool {
    let Ok(found) = previous.symlink_metadata() else { return true };
    found.is_file() && (found.len() == 0 || List::open(previous, &[]).is_ok())
}

/// The next content of `target`, written and ready to commit.
fn prepare(target: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> Result<Replacement> {
    let replacement = Replacement::begin(target)?;
    write(replacement.file()).map_err(Error::at(target))?;
    Ok(replacement)
}

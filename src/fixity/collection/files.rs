//! Opens a manifest and its side files, and replaces each all at once.
//!
//! A crash between the manifest and its state leaves the journal in the old state, so the next run
//! reads nothing again and comes to the same records.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::core::atomic::Replacement;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::core::record::Algorithms;
use crate::fixity::attributes::AttributeTable;
use crate::fixity::loaded;
use crate::fixity::manifest::{
    self, FrameEncoder, FrameKind, HISTORY, LogEntry, LogFile, LogLines, ManifestSettings,
    ManifestWriter, Observation, PREVIOUS, STATE, UpdateLock,
};
use crate::fixity::verdict::{Baseline, Content, PackedDigests, Stamp};
use crate::list::List;
use crate::sys;
use crate::tree::{FolderTree, Selection, Tree};

/// How many bytes of history are held before they are written.
const HISTORY_CHUNK: usize = 4 << 20;

pub type EachRecord<'a> = dyn FnMut(&[u8], Content, Option<Baseline>) -> io::Result<()> + 'a;

/// What a manifest and its state are to hold.
pub struct Revision<'a> {
    pub algorithms: &'a Algorithms,
    pub settings: &'a ManifestSettings,
    pub attributes: &'a AttributeTable,
    /// Gives every record in order, each time that it is called.
    pub records: &'a dyn Fn(&mut EachRecord) -> io::Result<()>,
}

pub struct Collection {
    /// The manifest, which need not exist.
    pub path: PathBuf,
    /// The identity of the tree in hand, to which times and dates belong.
    pub root_id: Vec<u8>,
    /// The manifest's stamp when it was opened.
    original: Option<Stamp>,
    _lock: Option<UpdateLock>,
}

impl Collection {
    /// For a run that leaves the manifest and its state as they are.
    pub fn at(path: &Path) -> Self {
        Self { path: path.into(), root_id: Vec::new(), original: stamp_of(path), _lock: None }
    }

    /// For a run that may replace them. Another such run is refused until this is dropped.
    pub fn lock(path: &Path) -> Result<Self> {
        Ok(Self { _lock: Some(UpdateLock::take(path)?), ..Self::at(path) })
    }

    pub fn with_root(self, tree: &dyn Tree) -> Result<Self> {
        Ok(Self { root_id: tree.identity().map_err(Error::at(tree.root()))?, ..self })
    }

    pub fn exists(&self) -> bool {
        self.original.is_some()
    }

    pub fn side_file(&self, suffix: &str) -> PathBuf {
        manifest::sidecar(&self.path, suffix)
    }

    pub fn log(&self, suffix: &str) -> LogFile {
        LogFile::beside(&self.path, suffix)
    }

    /// The files that a walk must leave out. Only a manifest has more than a state and signatures.
    pub fn own_files(&self) -> Vec<OwnFile> {
        let is_manifest = self.path.is_file() && self.open_manifest().is_ok();
        let suffixes = if is_manifest { manifest::WITH_SIDECARS } else { &["", STATE] };
        let paths = suffixes.iter().map(|suffix| self.side_file(suffix));
        let (mut files, selection) = (Vec::new(), Selection::default());
        for path in paths.chain(manifest::signatures(&self.path)) {
            let entries = FolderTree::at(path).walk(&selection, None).flatten();
            files.extend(entries.filter_map(|entry| OwnFile::at(entry.local_path()?)));
        }
        files
    }

    /// `None` if there is none yet. Some other file in its place is refused.
    pub fn open_manifest(&self) -> Result<Option<List>> {
        if !self.path.try_exists().map_err(Error::at(&self.path))? {
            return Ok(None);
        }
        match List::open_file(&self.path) {
            Ok(list) if loaded::is_manifest(&list) => Ok(Some(list)),
            Err(error @ (Error::Io { .. } | Error::Damaged { line: Some(_), .. })) => Err(error),
            _ => Err(Error::Refused(format!(
                "{0} is not a manifest, so it was left alone; if it is a list, update can adopt it \
                 with --from {0}",
                names::shown(&self.path)
            ))),
        }
    }

    /// Adds entries to the history, all with one date, and syncs it.
    pub fn write_history(&self, entries: impl Iterator<Item = LogEntry>) -> Result<()> {
        let (file, now) = (self.log(HISTORY), manifest::now());
        let mut lines = LogLines::default();
        for entry in entries {
            entry.write(now, &mut lines);
            if lines.as_slice().len() >= HISTORY_CHUNK {
                file.append(&mut lines, true)?;
            }
        }
        file.append(&mut lines, true)
    }

    /// With `keeps_previous`, the old manifest becomes `MANIFEST.prev` first.
    pub fn write_manifest(&self, revision: &Revision, keeps_previous: bool) -> Result<()> {
        let Revision { algorithms, settings, attributes, records } = *revision;
        let manifest = prepare(&self.path, |out| {
            let mut writer = ManifestWriter::begin(out, algorithms, settings)?;
            records(&mut |path, content, _| match content {
                Content::Link(target) => writer.link(path, target),
                Content::File { .. } => Ok(()),
            })?;
            records(&mut |path, content, _| match content {
                Content::File { size: Some(size), digests: packed } => {
                    writer.file(path, size, PackedDigests { algorithms, packed })
                }
                Content::File { size: None, .. } => Err(io::Error::other("a record has no size")),
                Content::Link(_) => Ok(()),
            })?;
            writer.attributes(attributes)
        })?;
        if stamp_of(&self.path) != self.original {
            let name = names::shown(&self.path);
            let advice = "so it was left alone; run the update again";
            return Err(Error::Refused(format!("{name} was changed by something else, {advice}")));
        }
        if keeps_previous && self.exists() {
            let previous = self.side_file(PREVIOUS);
            if !may_replace(&previous) {
                return Err(manifest::in_the_way(&previous));
            }
            let copy = |out: &mut BufWriter<&File>| {
                manifest::keep_as_private(&self.path, out.get_ref());
                io::copy(&mut File::open(&self.path)?, out).map(drop)
            };
            prepare(&previous, copy)?.commit()?;
        }
        manifest.commit()
    }

    /// `unrecorded` are observations of content that the manifest lacks.
    pub fn write_state<'o>(
        &self,
        revision: &Revision,
        mut unrecorded: impl Iterator<Item = Observation<'o>>,
        mounts: &[Vec<u8>],
    ) -> Result<()> {
        let state = prepare(&self.side_file(STATE), |out| {
            let mut encoder = FrameEncoder::begin(manifest::STATE_MAGIC, &self.root_id);
            let mut write = |observation: Observation| {
                encoder.observe(FrameKind::Finished, &observation);
                encoder.write_to(&mut *out)
            };
            (revision.records)(&mut |path, content, baseline| match (content, baseline) {
                (Content::File { digests: packed, .. }, Some(baseline)) => {
                    let digests = PackedDigests { algorithms: revision.algorithms, packed };
                    write(Observation { path, baseline, digests })
                }
                _ => Ok(()),
            })?;
            unrecorded.try_for_each(write)?;
            encoder.end(mounts);
            encoder.write_to(out)
        })?;
        state.commit()
    }
}

fn stamp_of(path: &Path) -> Option<Stamp> {
    sys::stat(path, true).ok().as_ref().map(Stamp::from)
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

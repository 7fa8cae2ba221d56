//! Opens a manifest and its side files, and replaces each all at once.
//!
//! A crash between the manifest and its state leaves the journal in the old state, so the next run
//! reads nothing again and comes to the same records.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::root::{self, RootProof};
use crate::core::atomic::Replacement;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::hint;
use crate::core::record::Algorithms;
use crate::fixity::attributes::AttributeTable;
use crate::fixity::loaded::{self, LoadedList};
use crate::fixity::manifest::{
    self, DAMAGED, Directive, FrameEncoder, FrameKind, HISTORY, LogEntry, LogFile, LogLines,
    ManifestSettings, ManifestWriter, Observation, PREVIOUS, Remark, STATE, UpdateLock,
};
use crate::fixity::verdict::{Baseline, Content, PackedDigests, Stamp};
use crate::list::List;
use crate::sys;
use crate::tree::Tree;

/// How many bytes of history are held before they are written.
const HISTORY_CHUNK: usize = 4 << 20;

pub type EachRecord<'a> = dyn FnMut(&[u8], Content, Option<Baseline>) -> io::Result<()> + 'a;

/// Gives every record in order, each time that it is called.
type Records<'a> = dyn Fn(&mut EachRecord) -> io::Result<()> + 'a;

/// What a manifest and its state are to hold.
pub struct Revision<'a> {
    pub algorithms: &'a Algorithms,
    pub settings: &'a ManifestSettings,
    pub attributes: &'a AttributeTable,
    pub remarks: &'a [Remark],
    pub records: &'a Records<'a>,
}

impl<'a> Revision<'a> {
    /// With all but its records taken from `list`.
    pub fn of(list: &'a LoadedList, algorithms: &'a Algorithms, records: &'a Records<'a>) -> Self {
        let LoadedList { settings, attributes, remarks, .. } = list;
        Self { algorithms, settings, attributes, remarks, records }
    }

    /// The comments that come before the files.
    fn opening(&self, each: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        self.settings.comments().try_for_each(|text| each(&text))?;
        self.remarks.iter().filter(|it| it.after.is_empty()).try_for_each(|it| each(&it.text))?;
        (self.records)(&mut |path, content, _| match content {
            Content::Link(target) => each(&Directive::link(path, target)),
            Content::File { .. } => Ok(()),
        })
    }

    /// The other remarks, in the order of the records that they follow.
    fn later_remarks(&self) -> impl Iterator<Item = &Remark> {
        let later = self.remarks.iter().filter(|remark| !remark.after.is_empty());
        later.sorted_by(|a, b| names::order(&a.after, &b.after))
    }

    fn attribute_comments(&self) -> impl Iterator<Item = Vec<u8>> {
        let table = self.attributes;
        (0..table.len()).map(|row| Directive::has(table.path(row), *table.detail(row)))
    }
}

pub struct Collection {
    /// The manifest, which need not exist.
    pub path: PathBuf,
    /// The identity of the tree in hand, to which times and dates belong.
    pub root_id: Vec<u8>,
    pub root_proof: RootProof,
    /// The manifest's stamp when it was opened.
    original: Option<Stamp>,
    _lock: Option<UpdateLock>,
}

impl Collection {
    /// For a run that leaves the manifest and its state as they are.
    pub fn at(path: &Path) -> Self {
        Self {
            path: path.into(),
            root_id: Vec::new(),
            root_proof: RootProof::None,
            original: stamp_of(path),
            _lock: None,
        }
    }

    /// For a run that may replace them. Another such run is refused until this is dropped.
    pub fn lock(path: &Path) -> Result<Self> {
        Ok(Self { _lock: Some(UpdateLock::take(path)?), ..Self::at(path) })
    }

    pub fn with_root(self, tree: &dyn Tree) -> Result<Self> {
        let (root_id, root_proof) = root::identify(tree)?;
        Ok(Self { root_id, root_proof, ..self })
    }

    /// `name` is the value of `--root-name`.
    pub fn with_root_name(self, name: Option<&OsStr>) -> Self {
        let Some(name) = name else { return self };
        let root_id = root::id_of(&[b"name", names::bytes(name)]);
        Self { root_id, root_proof: RootProof::Named, ..self }
    }

    /// Where this run is to keep the files that it replaces. It is not made yet.
    pub fn new_damaged_folder(&self) -> PathBuf {
        self.side_file(DAMAGED).join(manifest::now().strftime("%Y%m%dT%H%M%S%.6fZ").to_string())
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

    /// `None` if there is none yet. Some other file in its place is refused.
    pub fn open_manifest(&self) -> Result<Option<List>> {
        if !self.path.try_exists().map_err(Error::at(&self.path))? {
            return Ok(None);
        }
        match List::open_file(&self.path) {
            Ok(list) if loaded::is_manifest(&list) => Ok(Some(list)),
            Err(error @ (Error::Io { .. } | Error::Damaged { line: Some(_), .. })) => Err(error),
            _ => Err(Error::Refused(format!(
                "{} is not a manifest, so it was left alone{}",
                names::shown(&self.path),
                hint(format!(
                    "; if it is a list, update can adopt it with --from {}",
                    names::shown(&self.path)
                ))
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
        let algorithms = revision.algorithms;
        let manifest = prepare(&self.path, |out| {
            let mut writer = ManifestWriter::begin(out, algorithms)?;
            revision.opening(&mut |text| writer.comment(text))?;
            let mut remarks = revision.later_remarks().peekable();
            (revision.records)(&mut |path, content, _| {
                let Content::File { size, digests: packed } = content else { return Ok(()) };
                while let Some(remark) = remarks.next_if(|it| names::order(&it.after, path).is_lt())
                {
                    writer.comment(&remark.text)?;
                }
                let size = size.ok_or_else(|| io::Error::other("a record has no size"))?;
                writer.file(path, size, PackedDigests { algorithms, packed })
            })?;
            remarks.try_for_each(|remark| writer.comment(&remark.text))?;
            revision.attribute_comments().try_for_each(|text| writer.comment(&text))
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
            let mut comment = |text: &[u8]| {
                encoder.comment(text);
                encoder.write_to(&mut *out)
            };
            revision.opening(&mut comment)?;
            revision.later_remarks().try_for_each(|remark| comment(&remark.text))?;
            revision.attribute_comments().try_for_each(|text| comment(&text))?;
            let mut write = |kind, observation: Observation| {
                encoder.observe(kind, &observation);
                encoder.write_to(&mut *out)
            };
            (revision.records)(&mut |path, content, baseline| match (content, baseline) {
                (Content::File { digests: packed, .. }, Some(baseline)) => {
                    let digests = PackedDigests { algorithms: revision.algorithms, packed };
                    write(FrameKind::Finished, Observation { path, baseline, digests })
                }
                _ => Ok(()),
            })?;
            unrecorded.try_for_each(|it| write(FrameKind::Unrecorded, it))?;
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

//! What records a copy's digests: a manifest beside the destination, a bag or an ASC MHL history.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;

use super::refusal::{Refusal, conflict};
use super::source::{SourceItem, SourceListing};
use crate::core::atomic::{self, Replacement, once_created};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::{Algorithms, Exact};
use crate::core::text::Utc;
use crate::fixity::loaded::{self, LoadedList};
use crate::fixity::manifest::{ManifestWriter, UpdateLock};
use crate::fixity::package::{Claims, CopiedTree, PackageFiles, PackageFormat, bag, mhl};
use crate::fixity::verdict::{Content, PackedDigests, pack};
use crate::jobs::event::copy::CopyStatus;
use crate::list::List;
use crate::sys::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packaging {
    Manifest,
    Bag,
    Mhl,
}

impl Packaging {
    /// The digests to compute: those asked for, or the usual ones, and any that an earlier record
    /// of these files has, such as the source's `history`.
    pub fn algorithms(
        self,
        asked: &Algorithms,
        history: &Claims,
        destinations: &[PathBuf],
    ) -> Result<Algorithms> {
        let allowed = match self {
            Self::Manifest => Exact::ALL,
            Self::Bag => bag::WRITTEN_DIGESTS,
            Self::Mhl => mhl::WRITTEN_DIGESTS,
        };
        if !asked.iter().all(|&algorithm| allowed.iter().any(|&exact| algorithm == exact.into())) {
            return Err(Error::Refused(format!(
                "-c can name only {}",
                allowed.iter().map(|it| it.name()).join(", ")
            )));
        }
        let mut algorithms = asked.clone();
        algorithms.extend(mhl::algorithms(history));
        for folder in destinations {
            match self {
                Self::Manifest => {
                    let earlier =
                        List::open_file(&manifest_beside(folder)).ok().filter(loaded::is_manifest);
                    algorithms.extend(
                        earlier.iter().flat_map(|list| list.columns()).map(|it| it.likeliest()),
                    );
                }
                Self::Mhl if folder.join(mhl::CHAIN).exists() => {
                    algorithms.extend(mhl::algorithms(&mhl::read(&PackageFiles::at(folder))));
                }
                _ => {}
            }
        }
        Ok(match self {
            _ if !algorithms.is_empty() => algorithms,
            Self::Manifest => Algorithms::standard(),
            _ => Algorithms::from_iter([allowed[0]]),
        })
    }

    pub fn payload(self, destination: &Path) -> PathBuf {
        if self == Self::Bag { destination.join(bag::PAYLOAD) } else { destination.into() }
    }

    /// Fails if the copy would spoil a package that is in the destination, or could not make one.
    pub fn admit(
        self,
        destination: &Path,
        source: &SourceListing,
    ) -> std::result::Result<(), Refusal> {
        let there = PackageFiles::at(destination);
        let ours = match self {
            Self::Manifest => None,
            Self::Bag => Some(bag::NAME),
            Self::Mhl => Some(mhl::NAME),
        };
        let paths = || {
            source.items.iter().filter(|it| it.entry.kind != Kind::Directory).map(|it| &it.path[..])
        };
        // An earlier run may have brought the package from the source.
        let is_source_of_all = || {
            let paths: HashSet<_> = paths().collect();
            let is_ours = |path: &[u8]| {
                path.starts_with(b".")
                    || (self == Self::Mhl && path.starts_with(mhl::FOLDER.as_bytes()))
            };
            there.paths().all(|path| is_ours(path) || paths.contains(path))
        };
        match PackageFormat::of(&there).map(|format| format.name) {
            Some(other) if Some(other) != ours && (self == Self::Bag || !is_source_of_all()) => {
                Err(conflict(&format!("it is a package ({other}), which this copy would spoil")))
            }
            _ if self == Self::Bag && !bag::can_hold(&there, paths()) => {
                Err(conflict("it is a bag of other files"))
            }
            _ => Ok(()),
        }
    }

    /// Why an item cannot be recorded, if it cannot.
    pub fn objection(self, item: &SourceItem) -> Option<&'static str> {
        match self {
            Self::Manifest => None,
            _ if item.entry.kind == Kind::Symlink => {
                Some("a package holds no links; --follow copies what they lead to")
            }
            Self::Bag => {
                (!bag::can_list(&item.path)).then_some("a bag cannot list a name that is not UTF-8")
            }
            Self::Mhl => (!mhl::can_list(&item.path)).then_some("XML cannot hold this name"),
        }
    }

    /// Whether `there` is the source's chain, to which an earlier run has added its generation.
    pub fn has_extended(self, item: &SourceItem, there: &Path) -> bool {
        let extends = || {
            Some(mhl::chain_extends(&fs::read(there).ok()?, &fs::read(&item.entry.name.path).ok()?))
        };
        self == Self::Mhl && item.path == mhl::CHAIN.as_bytes() && extends() == Some(true)
    }

    /// `payload` is what the destination's payload folder now holds.
    pub fn write(
        self,
        destination: &Path,
        payload: &PackageFiles,
        copied: &CopiedTree,
    ) -> std::result::Result<(), Refusal> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
        let written = match self {
            Self::Manifest => write_manifest(&manifest_beside(destination), copied),
            Self::Bag => write_bag(destination, copied, now),
            Self::Mhl => write_generation(destination, payload, copied, now),
        };
        written.map_err(|error| match error {
            Error::Refused(why) => (CopyStatus::Conflict, why),
            error => (CopyStatus::Failed, error.to_string()),
        })
    }
}

/// `DEST.manifest`, also where DEST is given as `.` or with a slash after it.
fn manifest_beside(destination: &Path) -> PathBuf {
    let mut name = match destination.file_name() {
        Some(name) => destination.with_file_name(name).into_os_string(),
        None => {
            once_created(&std::path::absolute(destination).unwrap_or_default()).into_os_string()
        }
    };
    name.push(".manifest");
    name.into()
}

/// The records of an earlier copy into the same folder are kept.
fn write_manifest(path: &Path, copied: &CopiedTree) -> Result<()> {
    let _lock = UpdateLock::take(path)?;
    let refuse =
        |why: String| Error::Refused(format!("{} {why}; it was left alone", names::shown(path)));
    let earlier = match path.symlink_metadata().is_ok().then(|| List::open_file(path)) {
        None => LoadedList::empty(path),
        Some(Ok(list)) if loaded::is_manifest(&list) => LoadedList::read(list)?,
        Some(_) => return Err(refuse("is not a manifest".into())),
    };
    let mut algorithms: Algorithms =
        earlier.columns.iter().map(|column| column.likeliest()).collect();
    if earlier.entries.is_empty() {
        algorithms = copied.algorithms.clone();
    }
    let packed = copied.files.iter().map(|file| {
        let mut packed = Vec::new();
        pack(&mut packed, algorithms.iter().map(|&algorithm| copied.digest(file, algorithm)));
        packed
    });
    let packed: Vec<_> = packed.collect();
    let files = copied.files.iter().zip(&packed).map(|(file, digests)| {
        (&file.path, Content::File { size: Some(file.record.size), digests })
    });
    let mut records: BTreeMap<_, _> = (0..earlier.entries.len())
        .map(|row| (earlier.entries.path(row), earlier.entries.content(row)))
        .collect();
    let before = records.len();
    for (name, content) in
        files.chain(copied.links.iter().map(|(name, target)| (name, Content::Link(target))))
    {
        if records.entry(name).or_insert(content).agrees_with(content) != Some(true) {
            return Err(refuse(format!("records other content for {}", names::printable(name))));
        }
    }
    if records.len() == before {
        return Ok(());
    }
    let records = records.into_iter().sorted_by(|a, b| names::order(a.0, b.0)).collect_vec();
    let draft = Replacement::begin(path)?;
    let write = || {
        let mut out = BufWriter::new(draft.file());
        let mut writer = ManifestWriter::begin(&mut out, &algorithms, &earlier.settings)?;
        for (name, content) in &records {
            if let Content::Link(target) = content {
                writer.link(name, target)?;
            }
        }
        for (name, content) in &records {
            if let Content::File { size, digests: packed } = *content {
                writer.file(
                    name,
                    size.unwrap_or(0),
                    PackedDigests { algorithms: &algorithms, packed },
                )?;
            }
        }
        writer.attributes(&earlier.attributes)?;
        out.flush()
    };
    write().map_err(Error::at(path))?;
    draft.commit()
}

fn write_bag(bag: &Path, copied: &CopiedTree, now: i64) -> Result<()> {
    let tags =
        bag::tag_files(copied, fs::read(bag.join(bag::INFO)).ok(), &Utc::at(now).to_string()[..10]);
    // A killed run may have left tag manifests for information that it never wrote.
    let is_unfinished = !bag.join(bag::INFO).exists();
    for (name, text) in &tags {
        if fs::read(bag.join(name)).is_ok_and(|there| there != *text)
            && !(is_unfinished && name.starts_with("tag"))
        {
            return Err(Error::Refused(format!("its {name} is of another bag; it was left alone")));
        }
    }
    tags.iter().try_for_each(|(name, text)| write_whole(&bag.join(name), text))
}

fn write_generation(
    folder: &Path,
    files: &PackageFiles,
    copied: &CopiedTree,
    now: i64,
) -> Result<()> {
    let real = folder.canonicalize().map_err(Error::at(folder))?;
    let name = names::shown(real.file_name().unwrap_or_default()).replace('\\', "_");
    let next = mhl::next_generation(files, copied, &name, now).map_err(Error::Refused)?;
    fs::create_dir_all(folder.join(mhl::FOLDER)).map_err(Error::at(folder))?;
    let strays = next.strays.iter().map(|stray| folder.join(names::to_path(stray)));
    strays.into_iter().try_for_each(|stray| fs::remove_file(&stray).map_err(Error::at(&stray)))?;
    write_whole(&folder.join(next.list.0), &next.list.1)?;
    write_whole(&folder.join(mhl::CHAIN), &next.chain)
}

fn write_whole(path: &Path, text: &[u8]) -> Result<()> {
    atomic::remove_drafts(path);
    let draft = Replacement::begin(path)?;
    draft.file().write_all(text).map_err(Error::at(path))?;
    draft.commit()
}

//! What records a copy's digests: a manifest beside the destination, a bag or an ASC MHL history.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::lists::{manifest_beside, write_bag, write_generation, write_manifest};
use super::refusal::{Refusal, conflict};
use super::source::{SourceItem, SourceListing};
use crate::core::error::{Error, Result};
use crate::core::record::{Algorithms, Exact};
use crate::fixity::collection::Collection;
use crate::fixity::package::{Claims, CopiedTree, PackageFiles, PackageFormat, bag, mhl};
use crate::jobs::event::copy::CopyStatus;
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
        algorithms.extend(history.first_algorithms());
        for folder in destinations {
            match self {
                Self::Manifest => {
                    let earlier =
                        Collection::at(&manifest_beside(folder)).open_manifest().ok().flatten();
                    algorithms.extend(
                        earlier.iter().flat_map(|list| list.columns()).map(|it| it.likeliest()),
                    );
                }
                Self::Mhl if folder.join(mhl::CHAIN).exists() => {
                    let there = PackageFiles::at(folder);
                    let mut earlier = Claims::by(mhl::read, &there);
                    mhl::damage(&mut earlier);
                    algorithms.extend(earlier.first_algorithms());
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

    /// Fails if the copy would spoil a package that is in the destination, or could not be recorded.
    pub fn admit(
        self,
        destination: &Path,
        source: &SourceListing,
    ) -> std::result::Result<(), Refusal> {
        // Hours of copying must not end in a manifest that cannot be written, as beside a drive's top.
        if self == Self::Manifest
            && let Err(error) = Collection::lock(&manifest_beside(destination))
        {
            let advice = "copy into a folder within it, or use --package";
            return Err((
                CopyStatus::Failed,
                format!("cannot write its manifest, {error}; {advice}"),
            ));
        }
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
        let written = match self {
            Self::Manifest => write_manifest(destination, copied),
            Self::Bag => write_bag(destination, copied),
            Self::Mhl => write_generation(destination, payload, copied),
        };
        written.map_err(|error| match error {
            Error::Refused(why) => (CopyStatus::Conflict, why),
            error => (CopyStatus::Failed, error.to_string()),
        })
    }
}

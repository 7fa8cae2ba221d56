//! What records a copy's digests: a manifest beside the destination, a bag or an ASC MHL history.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::drafts::DRAFTS;
use super::earlier::{EarlierRecord, manifest_beside};
use super::report::{Attempt, Refusal, conflict};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{ALGORITHM, INFO, either};
use crate::core::record::{Algorithms, Exact};
use crate::fixity::collection::Collection;
use crate::fixity::package::{Claims, CopiedTree, PackageFiles, PackageFormat, bag, mhl};
use crate::jobs::event::copy::CopyStatus;
use crate::sys::Kind;

/// How a copy records its digests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Packaging {
    /// In `DESTINATION.manifest`, beside the copy.
    Manifest,
    /// The copy is a BagIt bag.
    Bag,
    /// The copy has an ASC MHL history.
    Mhl,
}

impl Packaging {
    fn digests(self) -> &'static [Exact] {
        match self {
            Self::Manifest => Exact::ALL,
            Self::Bag => bag::WRITTEN_DIGESTS,
            Self::Mhl => mhl::WRITTEN_DIGESTS,
        }
    }

    /// Refuses values of `-c` and `--info` that it cannot hold.
    pub(super) fn check_request(self, asked: &Algorithms, info: &[(String, String)]) -> Result<()> {
        let allowed = self.digests();
        let problem = match self {
            _ if !asked.iter().all(|&one| allowed.iter().any(|&exact| one == exact.into())) => {
                Some(format!(
                    "{ALGORITHM} can name only {}",
                    allowed.iter().map(|it| it.name()).join(", ")
                ))
            }
            Self::Manifest => (!info.is_empty())
                .then(|| format!("{INFO} needs {}", either("--package", "a package"))),
            Self::Bag => info.iter().find_map(|(key, _)| bag::objection_to_label(key)),
            Self::Mhl => mhl::objection_to_info(info),
        };
        problem.map_or(Ok(()), |problem| Err(Error::Refused(problem)))
    }

    /// The digests to write: those asked for, or the usual ones, and any that are needed to extend
    /// the records of the `source` or of the `destinations`.
    pub(super) fn algorithms(
        self,
        asked: &Algorithms,
        source: &[EarlierRecord],
        destinations: &[EarlierRecord],
    ) -> Algorithms {
        let mut algorithms = asked.clone();
        match self {
            Self::Manifest => {
                algorithms.extend(destinations.iter().flat_map(|it| it.columns.clone()))
            }
            Self::Bag => {}
            Self::Mhl => {
                let histories = source.iter().chain(destinations).filter(|it| it.is_history);
                histories.for_each(|history| history.require_algorithms(&mut algorithms));
            }
        }
        match self {
            _ if !algorithms.is_empty() => algorithms,
            Self::Manifest => Algorithms::standard(),
            _ => Algorithms::from_iter([self.digests()[0]]),
        }
    }

    pub(super) fn payload(self, destination: &Path) -> PathBuf {
        if self == Self::Bag { destination.join(bag::PAYLOAD) } else { destination.into() }
    }

    /// The file of a destination's record that is written last.
    pub(super) fn last_list(self, destination: &Path) -> PathBuf {
        match self {
            Self::Manifest => manifest_beside(destination),
            Self::Bag => destination.join(bag::DECLARATION),
            Self::Mhl => destination.join(mhl::CHAIN),
        }
    }

    /// Fails if the copy would spoil a package that is in the destination, or could not be recorded.
    /// Gives what the destination has recorded so far, and its manifest, locked.
    pub(super) fn admit(
        self,
        destination: &Path,
        tree: &CopiedTree,
    ) -> Attempt<(EarlierRecord, Option<Collection>)> {
        let may_be_package = self != Self::Manifest || PackageFormat::is_marked(destination);
        let there = if may_be_package { PackageFiles::at(destination) } else { Default::default() };
        let ours = match self {
            Self::Manifest => None,
            Self::Bag => Some(bag::NAME),
            Self::Mhl => Some(mhl::NAME),
        };
        // An earlier run may have brought the package from the source.
        let is_from_source = |path: &[u8]| {
            path.starts_with(b".")
                || (self == Self::Mhl && mhl::is_own(path))
                || tree.items.find(path).is_some()
        };
        if let Some(other) = PackageFormat::of(&there).map(|format| format.name)
            && Some(other) != ours
            && (self == Self::Bag || !there.paths().all(is_from_source))
        {
            return Err(conflict(&format!(
                "it is a package ({other}), which this copy would spoil"
            )));
        }
        match self {
            Self::Manifest => lock_manifest(destination),
            Self::Bag => {
                match bag::misfit(&there, tree.rows_of(Kind::File).map(|it| tree.items.path(it))) {
                    Some(path) => Err(conflict(&format!(
                        "it is a bag of other files: see {}",
                        names::printable(&path)
                    ))),
                    None => Ok((EarlierRecord::default(), None)),
                }
            }
            Self::Mhl => {
                let claims = Claims::by(|it| _ = mhl::Histories::with_chains(it), &there);
                let record = EarlierRecord::of_package(mhl::NAME, destination, claims);
                // A killed run may have copied a part of the source's own.
                match record.damage.as_ref().filter(|_| !tree.items.paths().any(mhl::is_own)) {
                    Some(damage) => Err(conflict(&format!("its history is damaged: {damage}"))),
                    None => Ok((record, None)),
                }
            }
        }
    }

    /// Why an item cannot be recorded, if it cannot.
    pub(super) fn objection(self, path: &[u8], kind: Kind) -> Option<&'static str> {
        match self {
            Self::Manifest | Self::Mhl if path == DRAFTS.as_bytes() => {
                Some("this name is the copy's own")
            }
            Self::Manifest => None,
            _ if kind == Kind::Symlink => Some(either(
                "a package holds no links; --follow copies what they lead to",
                "a package holds no links; `follow_links` copies what they lead to",
            )),
            Self::Bag => {
                (!bag::can_list(path)).then_some("a bag cannot list a name that is not UTF-8")
            }
            Self::Mhl => (!mhl::can_list(path)).then_some("XML cannot hold this name"),
        }
    }
}

/// Hours of copying must not end in a manifest that cannot be written, as beside a drive's top.
fn lock_manifest(destination: &Path) -> Attempt<(EarlierRecord, Option<Collection>)> {
    let collection = Collection::lock(&manifest_beside(destination)).map_err(|error| {
        let advice = match error {
            Error::Refused(_) => "",
            _ => either(
                "; copy into a folder within it, or use --package",
                "; copy into a folder within it, or make a package",
            ),
        };
        (CopyStatus::Failed, format!("cannot write its manifest, {error}{advice}"))
    })?;
    let list = collection.load().map_err(refusal)?;
    Ok((EarlierRecord::of_manifest(list, destination), Some(collection)))
}

pub fn refusal(error: Error) -> Refusal {
    match error {
        Error::Refused(why) => (CopyStatus::Conflict, why),
        error => (CopyStatus::Failed, error.to_string()),
    }
}

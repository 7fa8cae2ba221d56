//! Creates or refreshes a manifest.

mod commit;
mod damage;
mod decide;
mod records;
mod refresh;
mod scan;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::listing::{Listing, Loader};
use super::scope::{self, Scope, Selection};
use super::{Observer, Summary, mapping};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::core::record::{Algorithm, Algorithms};
use crate::engine::Engine;
use crate::fixity::manifest::Lock;
use crate::fixity::verdict::Stamp;
use crate::list::List;
use crate::sys::{self, Kind};
use crate::tree;
use commit::Draft;
use refresh::Refresh;

/// An update of a manifest from a tree. It reads only the files that are new or show a change.
#[derive(Clone, Debug, Default)]
pub struct Update {
    /// The manifest, which need not exist yet. It and its sidecars are not part of the tree.
    pub manifest: PathBuf,
    /// The folder that the manifest describes.
    pub root: PathBuf,
    /// Exclusions to add to the manifest's own, and the part to refresh this time.
    pub selection: Selection,
    /// Exclusions to take out of the manifest.
    pub unexclude: Vec<String>,
    /// Read through links instead of recording their targets.
    pub follow_links: bool,
    /// The digests to record. If empty, the manifest's own, or MD5 and SHA-256 for a new one.
    pub algorithms: Algorithms,
    /// Record edited files, but none whose change may be damage.
    pub accept: bool,
    /// Files, relative to the root, to read and record whatever became of them.
    pub accept_files: Vec<PathBuf>,
    /// Drop the records of missing and excluded files.
    pub prune: bool,
    /// Another tool's list to check the tree against, for a manifest that begins from it.
    pub from: Option<PathBuf>,
    /// What to take off that list's paths, in place of any prefix that would be inferred.
    pub strip_prefix: Option<PathBuf>,
    /// The files that the report is being written to.
    pub outputs: Vec<OwnFile>,
}

/// How an update ended.
#[derive(Clone, Debug)]
pub struct Updated {
    /// How the tree compared with the manifest as it was.
    pub summary: Summary,
    /// Whether every difference found is now recorded.
    pub is_current: bool,
    /// Why nothing was written, if writing would have lost something.
    pub objection: Option<String>,
}

impl Update {
    /// An update that adds new files and follows moves, and keeps every other record.
    pub fn new(manifest: impl Into<PathBuf>, root: impl Into<PathBuf>) -> Self {
        Self { manifest: manifest.into(), root: root.into(), ..Self::default() }
    }

    /// Brings the manifest up to date, then gives `observer` one finding for each file.
    pub fn run(&self, engine: &Engine, observer: &mut dyn Observer) -> Result<Updated> {
        let root_identity = scope::identify_root(&self.root)?;
        self.check_algorithms()?;
        let _lock = Lock::take(&self.manifest)?;
        let original = self.manifest_stamp()?;
        let loader = self.open_list(original.is_some())?;
        let exclude = self.exclusions(loader.as_ref().map_or(&[], |one| &one.listing.exclude))?;
        let scope = Scope::in_tree(&self.root, &exclude, &self.selection.only, &self.manifest)?;
        let options = scope.walk_options(self.follow_links, true);
        scan::walk_ahead(&self.root, &options, |walked| {
            let listing = self.load(loader, observer)?;
            scope.require_matches(|path| scope::lists(&listing.entries, path))?;
            let algorithms = self.algorithms_for(&listing);
            let draft = Draft {
                manifest: &self.manifest,
                original,
                root_identity: &root_identity,
                algorithms: &algorithms,
                exclude: &exclude,
            };
            let (listing, scope) = (&listing, &scope);
            let accepted = self.accepted_paths(listing, scope)?;
            Refresh { update: self, listing, scope, accepted, draft }.run(engine, walked, observer)
        })
    }

    fn check_algorithms(&self) -> Result<()> {
        let grows = |one: &&Algorithm| matches!(one, Algorithm::Similarity(kind) if kind.grows());
        if let Some(long) = self.algorithms.iter().find(grows) {
            return Err(Error::Refused(format!("{long} digests are too long for a manifest")));
        }
        if !self.algorithms.is_empty() && !self.algorithms.iter().any(|one| one.is_exact()) {
            return Err(Error::Refused(
                "a manifest needs an exact digest; add sha256 to -c".into(),
            ));
        }
        Ok(())
    }

    /// `None` if there is no manifest yet.
    fn manifest_stamp(&self) -> Result<Option<Stamp>> {
        match sys::stat(&self.manifest, true) {
            Ok(stat) if stat.kind == Kind::File => Ok(Some(Stamp::from(&stat))),
            Ok(_) => Err(Error::damaged(
                &self.manifest,
                None,
                "it is not a file; the manifest comes before the root",
            )),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::at(&self.manifest)(error)),
        }
    }

    /// The list to begin from, if there is one.
    fn open_list(&self, has_manifest: bool) -> Result<Option<Loader>> {
        let name = names::shown(&self.manifest);
        match &self.from {
            Some(list) if has_manifest && !is_same_file(list, &self.manifest) => {
                let advice = "leave out --from to update it, or name a new manifest";
                Err(Error::Refused(format!("{name} exists; {advice}")))
            }
            Some(list) => Loader::open(list, &[]).map(Some),
            None if !has_manifest => Ok(None),
            None => match List::open_file(&self.manifest) {
                Ok(list) if Loader::is_manifest(&list) => Loader::new(list).map(Some),
                Err(error @ (Error::Io { .. } | Error::Damaged { line: Some(_), .. })) => {
                    Err(error)
                }
                _ => {
                    let advice = format!("if it is a list, adopt it with --from {name}");
                    Err(Error::Refused(format!("{name} was not written by update; {advice}")))
                }
            },
        }
    }

    fn exclusions(&self, recorded: &[String]) -> Result<Vec<String>> {
        if let Some(unknown) = self.unexclude.iter().find(|glob| !recorded.contains(glob)) {
            let glob = names::shown(unknown);
            return Err(Error::Refused(format!(
                "--unexclude {glob}: the manifest has no such line"
            )));
        }
        let mut exclude = [recorded, &self.selection.exclude].concat();
        exclude.retain(|glob| !self.unexclude.contains(glob));
        exclude.sort_unstable();
        exclude.dedup();
        Ok(exclude)
    }

    fn load(&self, loader: Option<Loader>, observer: &mut dyn Observer) -> Result<Listing> {
        let mut listing =
            loader.map_or_else(|| Ok(Listing::empty(&self.manifest)), Loader::load)?;
        mapping::onto_tree(&mut listing, &self.root, self.strip_prefix.as_deref(), observer)?;
        if let Some(list) = &self.from {
            // A list that names itself has the digest of its unfinished self.
            let own = Scope::in_tree(&self.root, &[], &[], list)?;
            let is_own: Vec<_> = listing.entries.paths().map(|path| own.is_own(path)).collect();
            listing.entries.retain(|row, _| !is_own[row]);
        }
        Ok(listing)
    }

    fn algorithms_for(&self, listing: &Listing) -> Algorithms {
        if !self.algorithms.is_empty() {
            self.algorithms.clone()
        } else if listing.is_manifest && !listing.kinds.is_empty() {
            listing.kinds.iter().map(|kind| kind.likeliest()).collect()
        } else {
            Algorithms::standard()
        }
    }

    fn accepted_paths(&self, listing: &Listing, scope: &Scope) -> Result<HashSet<Vec<u8>>> {
        let accepted = |typed: &PathBuf| {
            let path = tree::relative("--accept-file", &scope::below(&self.root, typed))?;
            let is_file =
                scope::exists(&self.root, &path) && !self.root.join(names::to_path(&path)).is_dir();
            let problem = if !is_file && listing.entries.find(&path).is_none() {
                "names no file beneath the root"
            } else if !scope.selects(&path) {
                "is excluded, or outside --only"
            } else {
                return Ok(path);
            };
            Err(Error::Refused(format!("--accept-file {} {problem}", names::shown(typed))))
        };
        self.accept_files.iter().map(accepted).collect()
    }
}

fn is_same_file(left: &Path, right: &Path) -> bool {
    let id = |path| sys::stat(path, true).ok().map(|stat| stat.id);
    id(left).is_some_and(|left| Some(left) == id(right))
}

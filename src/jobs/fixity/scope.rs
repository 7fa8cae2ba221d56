//! Which paths take part in a job.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::core::atomic;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::fixity::manifest::OwnNames;
use crate::fixity::verdict::{Inventory, spellings};
use crate::sys::{self, FileId};
use crate::tree::{self, Filter};

/// Limits a job to part of a tree, and to the same part of its list. The default is all of it.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Globs to leave out. They are relative to the root, case-sensitive and use `/`; one without
    /// a slash matches at any depth.
    pub exclude: Vec<String>,
    /// Files or folders, relative to the root, to which the job is confined.
    pub only: Vec<PathBuf>,
}

pub struct Scope {
    only: Vec<Vec<u8>>,
    /// `only`, the exclusions and both together.
    confined: Filter,
    unexcluded: Filter,
    pub filter: Filter,
    /// `None` if only lists are compared.
    root: Option<PathBuf>,
    own: Vec<Reserved>,
}

/// A file that the job itself uses, and so never walks.
#[derive(PartialEq, Eq)]
struct Reserved {
    folder: FileId,
    names: OwnNames,
}

impl Scope {
    /// For lists alone.
    pub fn new(exclude: &[String], only: &[PathBuf]) -> Result<Self> {
        let only =
            only.iter().map(|path| tree::relative("--only", path)).collect::<Result<Vec<_>>>()?;
        let spelt: Vec<_> = only.iter().flat_map(|path| spellings(path)).map(Vec::from).collect();
        Ok(Self {
            confined: Filter::new(&[], spelt.clone())?,
            unexcluded: Filter::new(exclude, Vec::new())?,
            filter: Filter::new(exclude, spelt)?,
            only,
            root: None,
            own: Vec::new(),
        })
    }

    /// For a tree and its list, which is left out with its sidecars.
    pub fn in_tree(root: &Path, exclude: &[String], only: &[PathBuf], list: &Path) -> Result<Self> {
        let only: Vec<_> = only.iter().map(|path| below(root, path)).collect();
        let mut scope = Self { root: Some(root.into()), ..Self::new(exclude, &only)? };
        scope.add_own(list, OwnNames::with_sidecars);
        Ok(scope)
    }

    /// Leaves out a file that the job uses, and what it leads to if it is a link.
    pub fn add_own(&mut self, path: &Path, names_of: fn(&[u8]) -> OwnNames) {
        let own_file = |path: &Path| {
            let folder = sys::stat(atomic::folder_of(path), true).ok()?.id;
            Some(Reserved { folder, names: names_of(names::bytes(path.file_name()?)) })
        };
        self.own.extend([path, &atomic::behind_links(path)].into_iter().filter_map(own_file));
        self.own.dedup();
    }

    /// Whether a listed path takes part.
    pub fn selects(&self, path: &[u8]) -> bool {
        self.confined.selects(path) && !self.excludes(path)
    }

    /// Whether a listed path is left out by a glob, or as the job's own file.
    pub fn excludes(&self, path: &[u8]) -> bool {
        let is_globbed = || spellings(path).any(|spelling| !self.unexcluded.selects(&spelling));
        (!self.unexcluded.selects_everything() && is_globbed()) || self.is_own(path)
    }

    pub fn is_own(&self, path: &[u8]) -> bool {
        let Some(root) = &self.root else { return false };
        let (folder, name) = path.split_at(memchr::memrchr(b'/', path).map_or(0, |at| at + 1));
        self.own.iter().any(|file| {
            file.names.include(name)
                && (folder.is_empty() || exists(root, folder))
                && sys::stat(&root.join(names::to_path(folder)), true)
                    .is_ok_and(|stat| stat.id == file.folder)
        })
    }

    /// A mistyped or excluded `--only` must not pass for an audit of what it meant.
    pub fn require_matches(&self, is_known: impl Fn(&[u8]) -> bool) -> Result<()> {
        let is_in_tree = |path| self.root.as_ref().is_some_and(|root| exists(root, path));
        let matches = |path| is_in_tree(path) || spellings(path).any(|spelt| is_known(&spelt));
        for path in self.only.iter().filter(|path| !path.is_empty()) {
            let problem = if !matches(path) {
                "matches nothing beneath the root"
            } else if self.excludes(path) {
                "is excluded"
            } else {
                continue;
            };
            return Err(Error::Refused(format!("--only {} {problem}", names::printable(path))));
        }
        Ok(())
    }

    pub fn walk_options(&self, follow_links: bool, stat: bool) -> tree::Options {
        let filter = self.filter.clone();
        tree::Options { recursive: true, follow_links, stat, filter, ..Default::default() }
    }
}

/// Whether a list has anything at or beneath a path.
pub fn lists(entries: &Inventory, path: &[u8]) -> bool {
    !entries.beneath(path).is_empty()
}

/// Whether some spelling of a listed path names something beneath `root`. Nothing is opened.
pub fn exists(root: &Path, path: &[u8]) -> bool {
    let is_there = |path: &[u8]| {
        let relative = names::to_path(path);
        *names::with_slashes(path) == *path
            && relative.components().all(|part| matches!(part, Component::Normal(_)))
            && sys::stat(&root.join(relative), false).is_ok()
    };
    !path.is_empty() && spellings(path).any(|spelling| is_there(&spelling))
}

/// An option's path is relative to the root. But a shell completes it from the working folder, so
/// one that leads through the root, and means nothing otherwise, is taken too.
pub fn below(root: &Path, path: &Path) -> PathBuf {
    if path.is_relative() && root.join(path).symlink_metadata().is_ok() {
        return path.into();
    }
    let absolute = std::path::absolute(path).unwrap_or_default();
    let roots = [std::path::absolute(root), fs::canonicalize(root)];
    let rest = roots.iter().flatten().find_map(|root| absolute.strip_prefix(root).ok());
    match rest {
        Some(rest) if path.is_absolute() || absolute.symlink_metadata().is_ok() => rest.into(),
        _ => path.strip_prefix(root).unwrap_or(path).into(),
    }
}

/// Fails unless `root` is a folder that can be listed. Returns what tells it from a copy of itself.
pub fn identify_root(root: &Path) -> Result<Vec<u8>> {
    fs::read_dir(root).map_err(Error::at(root))?;
    let inode = sys::stat(root, true).map_err(Error::at(root))?.id.inode;
    // An inode number alone may be reused by a copy that is made after the original is deleted.
    // NTFS counts reuses in the number itself, and Wine and some servers give the mtime as the birth.
    let born = fs::metadata(root).and_then(|found| found.created()).ok().filter(|_| !cfg!(windows));
    let age = born.and_then(|born| born.duration_since(std::time::UNIX_EPOCH).ok());
    Ok([inode, age.unwrap_or_default().as_nanos() as u64].map(u64::to_le_bytes).concat())
}

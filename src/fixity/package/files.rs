//! Everything that a walk finds in a package.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::sys::Kind;
use crate::tree::{Entry, Failure, FolderTree, Selection, Tree, composed};

/// A manifest or inventory is read into memory. This is room for several million files.
pub const LARGEST_LIST: u64 = 1 << 30;

#[derive(Default)]
pub struct PackageFiles {
    /// Links and special files too.
    pub entries: BTreeMap<Vec<u8>, Entry>,
    pub folders: BTreeSet<Vec<u8>>,
    pub failures: Vec<Failure>,
    /// The paths that are not in composed form, by that form.
    decomposed: HashMap<Vec<u8>, Vec<u8>>,
}

impl PackageFiles {
    pub fn at(folder: &Path) -> Self {
        Self::of(FolderTree::at(folder), Selection::default())
    }

    pub fn of(tree: Arc<dyn Tree>, selection: Selection) -> Self {
        let (selection, mut files) =
            (Selection { stat: true, folders: true, ..selection }, Self::default());
        for walked in selection.in_tree(tree, None) {
            match walked {
                Ok(entry) if entry.kind == Kind::Directory => {
                    _ = files.folders.insert(entry.name.relative().into())
                }
                Ok(entry) => {
                    let path = entry.name.relative().into_owned();
                    if *composed(&path) != *path {
                        files.decomposed.insert(composed(&path).into(), path.clone());
                    }
                    files.entries.insert(path, entry);
                }
                Err(failure) => files.failures.push(failure),
            }
        }
        files
    }

    pub fn has(&self, path: &str) -> bool {
        self.entries.contains_key(path.as_bytes())
    }

    pub fn paths(&self) -> impl Iterator<Item = &[u8]> {
        self.entries.keys().map(Vec::as_slice)
    }

    /// The names of the files at the top, if they are text.
    pub fn top_names(&self) -> impl Iterator<Item = &str> {
        self.paths().filter(|path| !path.contains(&b'/')).flat_map(str::from_utf8)
    }

    /// The path as this file system spells it, which may compose its accents otherwise.
    pub fn spelling(&self, path: &[u8]) -> Vec<u8> {
        let key = composed(path);
        let other = self.entries.get_key_value(&*key).map(|it| it.0).or(self.decomposed.get(&*key));
        other.filter(|_| !self.entries.contains_key(path)).map_or(path.into(), Vec::clone)
    }

    pub fn read(&self, path: &[u8]) -> io::Result<Vec<u8>> {
        let entry = self.entries.get(path).ok_or(io::ErrorKind::NotFound)?;
        if entry.kind != Kind::File {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "it is not a regular file"));
        } else if entry.size() > Some(LARGEST_LIST) {
            return Err(io::Error::other("it is larger than the limit of 1 GiB"));
        }
        entry.read_start(LARGEST_LIST)
    }
}

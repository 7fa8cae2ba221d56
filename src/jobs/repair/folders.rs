//! Makes the folders that restored files lie in, as the replicas have them.

use std::fs;
use std::io;
use std::path::PathBuf;

use super::replica::Replica;
use crate::core::atomic;
use crate::core::names::{self, folders_above};
use crate::fixity::repair::Metadata;
use crate::sys::{self, Kind};
use crate::tree::Tree;

pub struct NewFolders<'a> {
    tree: &'a dyn Tree,
    replicas: &'a [Replica],
    /// Whether the tree can hold modes and owners.
    has_modes: bool,
    /// Each comes after the one above it.
    made: Vec<(Vec<u8>, Metadata)>,
}

impl<'a> NewFolders<'a> {
    pub fn new(tree: &'a dyn Tree, replicas: &'a [Replica], has_modes: bool) -> Self {
        Self { tree, replicas, has_modes, made: Vec::new() }
    }

    fn place(&self, path: &[u8]) -> PathBuf {
        self.tree.root().join(names::to_path(path))
    }

    /// `known`, completed from the folder that holds `path`, and without what the tree cannot hold.
    pub fn complete(&self, known: Metadata, path: &[u8], is_folder: bool) -> Metadata {
        if !self.has_modes {
            return Metadata { mode: None, owner: None, ..known };
        }
        let above = self.tree.find(folders_above(path).next().unwrap_or_default(), true);
        let above = above.and_then(|entry| Metadata::of(&entry, true).ok());
        known.or(above.unwrap_or_default().inherited(is_folder))
    }

    /// Each gets its owner and mode at once, so that a kill cannot leave it open to others.
    pub fn make_above(&mut self, path: &[u8]) -> io::Result<()> {
        let absent = folders_above(path).take_while(|it| self.tree.find(it, true).is_none());
        for folder in Vec::from_iter(absent).into_iter().rev() {
            let known = self.replicas.iter().filter_map(|replica| {
                let entry = replica.tree.find(folder, true).filter(|it| it.kind == Kind::Directory);
                replica.metadata(&entry?).ok()
            });
            let metadata =
                self.complete(known.fold(Metadata::default(), Metadata::or), folder, true);
            let place = self.place(folder);
            fs::create_dir(&place)?;
            let writable =
                Metadata { mode: metadata.mode.map(|it| it | 0o700), ..metadata.clone() };
            _ = sys::open_folder_for_times(&place).and_then(|it| writable.give_to(&it));
            _ = sys::sync_folder(atomic::folder_of(&place));
            self.made.push((folder.into(), metadata));
        }
        Ok(())
    }

    /// Removes those that have stayed empty, and gives the others their modes and times. Returns
    /// what each could not be given.
    pub fn finish(self) -> Vec<(Vec<u8>, Vec<String>)> {
        let kept =
            self.made.iter().rev().filter(|(path, _)| fs::remove_dir(self.place(path)).is_err());
        let give = |(path, metadata): &(Vec<u8>, Metadata)| {
            let given =
                sys::open_folder_for_times(&self.place(path)).and_then(|it| metadata.give_to(&it));
            (path.clone(), given.unwrap_or_else(|_| vec!["its time".into()]))
        };
        kept.map(give).collect()
    }
}

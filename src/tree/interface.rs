//! What every tree can do, whether it is a folder or lies within an image.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::entry::{Entry, Failure, Name};
use super::selection::{FolderTest, Selection};

pub type Entries<'a> = Box<dyn Iterator<Item = Result<Entry, Failure>> + 'a>;

/// When a tree's entries can be opened. The order of a job's output does not depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadOrder {
    /// At any time, and more than once.
    Any,
    /// Once each, in the order of the walk, as in a compressed tar file.
    InTurn,
}

pub trait Tree: Send + Sync {
    /// The path that was given, with which every entry's name begins.
    fn root(&self) -> &Path;

    fn read_order(&self) -> ReadOrder;

    /// Its root, if the operating system knows the entries by their paths. Only then can a job
    /// write to the tree.
    fn local_root(&self) -> Option<&Path> {
        None
    }

    /// What the user should know of the tree, or of a name in it.
    fn remarks(&self) -> &[(Name, String)] {
        &[]
    }

    /// If all of a container lies in one folder, as after `tar cf x.tar photos` or on a disk with
    /// one partition: that folder's name, and its tree.
    fn sole_folder(&self) -> Option<(Vec<u8>, Arc<dyn Tree>)> {
        None
    }

    /// The entries that the selection's filter admits, except in folders that `enters` rejects.
    fn walk<'a>(
        self: Arc<Self>,
        selection: &'a Selection,
        enters: Option<&'a FolderTest<'a>>,
    ) -> Entries<'a>;

    /// The entry or folder at a path below the root, with its metadata. The empty path is the root.
    /// A path that would lead out of the tree finds nothing.
    fn find(&self, path: &[u8], follow_links: bool) -> Option<Entry>;

    /// Bytes that tell this tree from a copy of it. Fails unless the tree can be listed.
    fn identity(&self) -> io::Result<Vec<u8>>;
}

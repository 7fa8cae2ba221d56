//! A folder within a container, as a tree of its own.

use std::io;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::entry::{Entry, Failure, Name};
use super::interface::{Entries, ReadOrder, Tree};
use super::selection::{FolderTest, Selection};
use crate::sys::Kind;

static WITH_FOLDERS: LazyLock<Selection> =
    LazyLock::new(|| Selection { folders: true, ..Selection::default() });

struct Subtree {
    whole: Arc<dyn Tree>,
    folder: Vec<u8>,
    root: Name,
}

/// If all of a container lies in one folder, as after `tar cf x.tar photos` or on a disk with one
/// partition: that folder's name, and its tree.
pub fn within_sole_folder(whole: &Arc<dyn Tree>) -> Option<(Vec<u8>, Arc<dyn Tree>)> {
    let folder = whole.sole_folder()?;
    let root = Name::root(&Name::root(whole.root()).joined(&folder).path);
    Some((folder.clone(), Arc::new(Subtree { whole: whole.clone(), folder, root })))
}

impl Subtree {
    fn rename(&self, name: &mut Name) {
        let path = name.relative();
        *name = self.root.joined(path.get(self.folder.len() + 1..).unwrap_or_default());
    }
}

impl Tree for Subtree {
    fn root(&self) -> &Path {
        &self.root.path
    }

    fn read_order(&self) -> ReadOrder {
        self.whole.read_order()
    }

    fn remarks(&self) -> &[(Name, String)] {
        self.whole.remarks()
    }

    fn walk<'a>(
        self: Arc<Self>,
        selection: &'a Selection,
        enters: Option<&'a FolderTest<'a>>,
    ) -> Entries<'a> {
        Box::new(self.whole.clone().walk(&WITH_FOLDERS, None).filter_map(move |mut found| {
            let is_folder = found.as_ref().is_ok_and(|entry| entry.kind == Kind::Directory);
            let is_failure = found.is_err();
            let (Ok(Entry { name, .. }) | Err(Failure { name, .. })) = &mut found;
            self.rename(name);
            (selection.takes_listed(&name.relative(), is_failure, enters)
                && (selection.folders || !is_folder))
                .then_some(found)
        }))
    }

    fn find(&self, path: &[u8], follow_links: bool) -> Option<Entry> {
        let full = [&self.folder, path].join(&b'/');
        let mut entry = self.whole.find(full.strip_suffix(b"/").unwrap_or(&full), follow_links)?;
        self.rename(&mut entry.name);
        Some(entry)
    }

    fn identity(&self) -> io::Result<Vec<u8>> {
        self.whole.identity()
    }
}

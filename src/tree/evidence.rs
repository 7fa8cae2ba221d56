//! The tree of files in logical evidence (L01, Lx01).

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::entry::{Entry, Name, StoredEntry};
use super::folder::identity_of;
use super::interface::{Entries, FolderTest, ReadOrder, Tree};
use super::selection::Selection;
use crate::core::names;
use crate::source::Origin;
use crate::source::image::ewf::Evidence;
use crate::sys::Kind;

pub struct EvidenceTree {
    /// The first segment.
    pub root: Arc<Path>,
    pub evidence: Arc<Evidence>,
}

struct EvidenceFile {
    evidence: Arc<Evidence>,
    index: usize,
}

impl EvidenceTree {
    fn path(&self, index: usize) -> &[u8] {
        self.evidence.files[index].path.as_bytes()
    }

    fn entry(&self, index: usize) -> Entry {
        let file = EvidenceFile { evidence: self.evidence.clone(), index };
        Entry::stored(Name::root(&self.root).joined(self.path(index)), file)
    }
}

impl Tree for EvidenceTree {
    fn root(&self) -> &Path {
        &self.root
    }

    fn read_order(&self) -> ReadOrder {
        ReadOrder::Any
    }

    /// Files come in the order of the evidence's own catalogue.
    fn walk<'a>(
        self: Arc<Self>,
        selection: &'a Selection,
        enters: Option<&'a FolderTest<'a>>,
    ) -> Entries<'a> {
        Box::new((0..self.evidence.files.len()).filter_map(move |index| {
            selection.takes_listed(self.path(index), false, enters).then(|| Ok(self.entry(index)))
        }))
    }

    fn find(&self, path: &[u8], _follow_links: bool) -> Option<Entry> {
        let index = (0..self.evidence.files.len())
            .find(|&index| names::contains(path, self.path(index)))?;
        let entry = self.entry(index);
        Some(match self.path(index) == path {
            true => entry,
            false => {
                Entry { name: Name::root(&self.root).joined(path), kind: Kind::Directory, ..entry }
            }
        })
    }

    fn identity(&self) -> io::Result<Vec<u8>> {
        identity_of(&self.root)
    }
}

impl StoredEntry for EvidenceFile {
    fn size(&self) -> Option<u64> {
        Some(self.evidence.files[self.index].size)
    }

    fn origin(self: Arc<Self>) -> Origin {
        let size = self.size();
        let open =
            move || Ok(Box::new(self.evidence.content(&self.evidence.files[self.index])?) as _);
        Origin::Custom { size, open: Box::new(open) }
    }
}

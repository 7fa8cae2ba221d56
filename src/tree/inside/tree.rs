//! A finished catalogue as a tree.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::catalogue::Catalogue;
use super::member::MemberContent;
use super::row::CatalogueRow;
use crate::core::names;
use crate::source::{Medium, Origin, Source, StoredFile, StoredPlace, exactly};
use crate::sys::{Kind, Stat};
use crate::tree::entry::{Entry, Failure, Name, StoredEntry, StoredMetadata};
use crate::tree::folder::identity_of;
use crate::tree::interface::{Entries, ReadOrder, Tree};
use crate::tree::selection::{FolderTest, Selection};

/// Each entry shares the catalogue, since it may outlive the tree.
pub struct CatalogueTree(Arc<Catalogue>);

impl CatalogueTree {
    pub fn of(catalogue: Catalogue) -> Arc<dyn Tree> {
        Arc::new(Self(Arc::new(catalogue)))
    }

    fn file(&self, row: usize) -> CatalogueFile {
        let metadata = self.0.rows[row].metadata.unpacked();
        CatalogueFile { catalogue: self.0.clone(), row, metadata }
    }

    fn entry(&self, row: usize) -> Result<Entry, Failure> {
        let (name, file) = (self.0.name(self.0.path(row)), self.file(row));
        let (kind, size) = match &file.row().content {
            Ok(content) => (content.kind(), content.size()),
            Err(problem) => return Err(Failure::new(name, io::Error::other(&**problem))),
        };
        let stat = Stat {
            kind,
            id: Default::default(),
            size,
            allocated: size,
            modified: file.metadata.modified.unwrap_or_default(),
            changed: file.metadata.changed.unwrap_or_default(),
            accessed: file.metadata.accessed.unwrap_or_default(),
        };
        Ok(Entry {
            kind,
            is_link: kind == Kind::Symlink,
            stat: Some(stat.into()),
            ..Entry::stored(name, file)
        })
    }
}

impl Tree for CatalogueTree {
    fn root(&self) -> &Path {
        &self.0.root.path
    }

    fn read_order(&self) -> ReadOrder {
        if self.0.media.iter().all(Source::is_seekable) {
            ReadOrder::Any
        } else {
            ReadOrder::InTurn
        }
    }

    fn remarks(&self) -> &[(Name, String)] {
        &self.0.remarks
    }

    fn sole_folder(&self) -> Option<Vec<u8>> {
        let last = self.0.path(self.0.rows.len().checked_sub(1)?);
        let folder = &last[..memchr::memchr(b'/', last)?];
        let is_within = |row: usize| match self.0.rows[row].content {
            Ok(MemberContent::Folder) | Err(_) => true,
            Ok(_) => {
                self.0.path(row).len() > folder.len() && names::contains(folder, self.0.path(row))
            }
        };
        let is_beside =
            |row: usize| !self.0.path(row).is_empty() && !names::contains(folder, self.0.path(row));
        (0..self.0.rows.len()).all(|row| is_within(row) && !is_beside(row)).then(|| folder.into())
    }

    /// Links are never followed, since they may lead out of the container.
    fn walk<'a>(
        self: Arc<Self>,
        selection: &'a Selection,
        enters: Option<&'a FolderTest<'a>>,
    ) -> Entries<'a> {
        Box::new((0..self.0.rows.len()).filter_map(move |row| {
            if matches!(self.0.rows[row].content, Ok(MemberContent::Folder)) && !selection.folders {
                return None;
            }
            let found = self.entry(row);
            let path = found.as_ref().map_or_else(|it| &it.name, |it| &it.name).relative();
            selection.takes_listed(&path, found.is_err(), enters).then_some(found)
        }))
    }

    fn find(&self, path: &[u8], _follow_links: bool) -> Option<Entry> {
        let row = self.0.first_row_from(path);
        let is_within = row < self.0.rows.len() && names::contains(path, self.0.path(row));
        let folder =
            || Entry { kind: Kind::Directory, ..Entry::stored(self.0.name(path), self.file(row)) };
        is_within.then(|| {
            self.entry(row).ok().filter(|_| self.0.path(row) == path).unwrap_or_else(folder)
        })
    }

    fn identity(&self) -> io::Result<Vec<u8>> {
        identity_of(&self.0.root.path)
    }
}

struct CatalogueFile {
    catalogue: Arc<Catalogue>,
    row: usize,
    metadata: StoredMetadata,
}

impl CatalogueFile {
    fn row(&self) -> &CatalogueRow {
        &self.catalogue.rows[self.row]
    }

    fn medium(&self) -> &Medium {
        &self.catalogue.media[self.row().medium as usize]
    }
}

impl StoredFile for CatalogueFile {
    fn size(&self) -> u64 {
        self.row().content.as_ref().map_or(0, MemberContent::size)
    }

    fn place(&self) -> StoredPlace {
        StoredPlace {
            container: Arc::as_ptr(&self.catalogue).addr(),
            medium: self.row().medium,
            offset: self.row().content.as_ref().ok().and_then(MemberContent::position),
            is_in_turn: !self.medium().is_seekable(),
        }
    }

    fn open(&self) -> io::Result<Box<dyn Source>> {
        let content =
            self.row().content.as_ref().map_err(|problem| io::Error::other(&**problem))?;
        Ok(exactly(content.open(self.medium())?, content.size(), self.medium().clone()))
    }
}

impl StoredEntry for CatalogueFile {
    fn origin(self: Arc<Self>) -> Origin {
        Origin::Stored(self)
    }

    fn size(&self) -> Option<u64> {
        Some(StoredFile::size(self))
    }

    fn metadata(&self) -> Option<&StoredMetadata> {
        Some(&self.metadata)
    }

    fn link_target(&self) -> Option<&[u8]> {
        if let Ok(MemberContent::Link(target)) = &self.row().content { Some(target) } else { None }
    }
}

//! A finished catalogue as a tree.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::catalogue::Catalogue;
use super::member::MemberContent;
use super::row::CatalogueRow;
use crate::core::names;
use crate::core::record::{Algorithms, Digests};
use crate::source::{ContentKey, Medium, Origin, Source, StoredFile, StoredPlace, exactly};
use crate::sys::{ExtendedAttributes, Kind, Stat};
use crate::tree::entry::{Entry, Failure, Name, StoredEntry, StoredMetadata};
use crate::tree::folder::identity_of;
use crate::tree::interface::{Entries, ReadOrder, Tree};
use crate::tree::selection::{FolderTest, Selection};

pub struct CatalogueTree {
    /// Each entry shares it, since an entry may outlive the tree.
    catalogue: Arc<Catalogue>,
    root: Name,
    /// The catalogue's path for the root, with a slash after it unless it is empty.
    prefix: Vec<u8>,
}

impl CatalogueTree {
    pub fn of(catalogue: Catalogue) -> Arc<dyn Tree> {
        let root = catalogue.root.clone();
        Arc::new(Self { catalogue: catalogue.into(), root, prefix: Vec::new() })
    }

    /// The rows at or beneath the root. A failure of the medium above it counts as the root's.
    fn rows(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        let (catalogue, prefix) = (self.catalogue.clone(), self.prefix.len());
        (0..catalogue.rows.len()).filter(move |&row| {
            let is_above =
                catalogue.path(row).len() + 1 < prefix && catalogue.rows[row].is_folder();
            !is_above && (prefix == 0 || !is_from_finder(&catalogue, row))
        })
    }

    fn path(&self, row: usize) -> &[u8] {
        self.catalogue.path(row).get(self.prefix.len()..).unwrap_or_default()
    }

    fn entry(&self, row: usize) -> Result<Entry, Failure> {
        let (name, found) = (self.root.joined(self.path(row)), &self.catalogue.rows[row]);
        let (kind, size) = match &found.content {
            Ok(content) => (content.kind(), content.size()),
            Err(problem) => return Err(Failure::new(name, io::Error::other(&**problem))),
        };
        let metadata = found.metadata.unpacked();
        let stat = Stat {
            kind,
            id: Default::default(),
            size,
            allocated: size,
            modified: metadata.modified.unwrap_or_default(),
            changed: metadata.changed.unwrap_or_default(),
            accessed: metadata.accessed.unwrap_or_default(),
        };
        let file = CatalogueFile { catalogue: self.catalogue.clone(), row, metadata };
        let (is_link, stat) = (kind == Kind::Symlink, Some(stat.into()));
        Ok(Entry { kind, is_link, stat, ..Entry::stored(name, file) })
    }

    /// A folder that has no row, as in most zip files. Nothing is known of it.
    fn implied_folder(&self, path: &[u8]) -> Entry {
        Entry { kind: Kind::Directory, ..Entry::stored(self.root.joined(path), ImpliedFolder) }
    }

    /// The folders on the way from one row to the next, outermost first.
    fn implied_between(&self, last: Option<usize>, row: usize) -> Vec<Entry> {
        let is_new = |folder: &&[u8]| last.is_none_or(|it| !names::contains(folder, self.path(it)));
        let above = names::lineage(self.path(row)).skip(1).filter(|it| *it != self.path(row));
        let mut folders =
            Vec::from_iter(above.take_while(is_new).map(|it| self.implied_folder(it)));
        folders.reverse();
        folders
    }
}

/// The Finder puts a folder beside what it zips, with a file `._NAME` for the attributes of each NAME.
fn is_from_finder(catalogue: &Catalogue, row: usize) -> bool {
    let (path, found) = (catalogue.path(row), &catalogue.rows[row]);
    let is_companion =
        || path.rsplit(|&byte| byte == b'/').next().is_some_and(|it| it.starts_with(b"._"));
    names::contains(b"__MACOSX", path)
        && (found.is_folder() || found.content.is_ok() && is_companion())
}

impl Tree for CatalogueTree {
    fn root(&self) -> &Path {
        &self.root.path
    }

    fn read_order(&self) -> ReadOrder {
        match self.catalogue.media.iter().all(Source::is_seekable) {
            true => ReadOrder::Any,
            false => ReadOrder::InTurn,
        }
    }

    fn remarks(&self) -> &[(Name, String)] {
        &self.catalogue.remarks
    }

    fn sole_folder(&self) -> Option<(Vec<u8>, Arc<dyn Tree>)> {
        let rows = || self.rows().filter(|&row| !is_from_finder(&self.catalogue, row));
        let last = self.path(rows().next_back()?);
        let folder = &last[..memchr::memchr(b'/', last)?];
        let is_within = |row: usize| {
            let (path, found) = (self.path(row), &self.catalogue.rows[row]);
            match path.is_empty() || path == folder {
                true => found.is_folder() || found.content.is_err(),
                false => names::contains(folder, path),
            }
        };
        rows().all(is_within).then(|| {
            let root = Name::root(&self.root.joined(folder).path);
            let prefix = [&self.prefix, folder, b"/"].concat();
            (folder.into(), Arc::new(Self { catalogue: self.catalogue.clone(), root, prefix }) as _)
        })
    }

    /// Links are never followed, since they may lead out of the container.
    fn walk<'a>(
        self: Arc<Self>,
        selection: &'a Selection,
        enters: Option<&'a FolderTest<'a>>,
    ) -> Entries<'a> {
        let mut last = None;
        let found = self.rows().flat_map(move |row| {
            let last = last.replace(row);
            let implied = selection.folders.then(|| self.implied_between(last, row));
            let own = selection.folders || !self.catalogue.rows[row].is_folder();
            implied.into_iter().flatten().map(Ok).chain(own.then(|| self.entry(row)))
        });
        Box::new(found.filter(move |found| {
            let (Ok(Entry { name, .. }) | Err(Failure { name, .. })) = found;
            let may_be_folder = found.as_ref().map_or(true, |it| it.kind == Kind::Directory);
            selection.takes_listed(&name.relative(), may_be_folder, enters)
        }))
    }

    fn find(&self, path: &[u8], _follow_links: bool) -> Option<Entry> {
        let full = [&self.prefix, path].concat();
        let full =
            if self.prefix.is_empty() { path } else { full.strip_suffix(b"/").unwrap_or(&full) };
        let row = self.catalogue.first_row_from(full);
        let found = (row < self.catalogue.rows.len()).then(|| self.catalogue.path(row))?;
        let own = (found == full).then(|| self.entry(row).ok()).flatten();
        own.or_else(|| names::contains(full, found).then(|| self.implied_folder(path)))
    }

    fn identity(&self) -> io::Result<Vec<u8>> {
        identity_of(&self.catalogue.root.path)
    }
}

struct ImpliedFolder;

impl StoredEntry for ImpliedFolder {
    fn origin(self: Arc<Self>) -> Origin {
        Origin::Nothing
    }

    fn size(&self) -> Option<u64> {
        None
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

    fn content_key(&self) -> Option<ContentKey> {
        self.catalogue.shadowed.get(&self.row().medium)?.key(self.row().content.as_ref().ok()?)
    }

    fn open(&self) -> io::Result<Box<dyn Source>> {
        let content =
            self.row().content.as_ref().map_err(|problem| io::Error::other(&**problem))?;
        Ok(exactly(content.open(self.medium())?, content.size(), self.medium().clone()))
    }

    fn share(&self) -> io::Result<Option<Arc<dyn Source>>> {
        self.row().content.as_ref().map_or(Ok(None), |content| content.share(self.medium()))
    }

    fn digests(&self, algorithms: &Algorithms) -> Option<io::Result<Digests>> {
        self.catalogue
            .early
            .get(StoredEntry::place(self).filter(|it| it.is_in_turn)?.offset?, algorithms)
    }
}

impl StoredEntry for CatalogueFile {
    fn origin(self: Arc<Self>) -> Origin {
        Origin::Stored(self)
    }

    fn size(&self) -> Option<u64> {
        Some(StoredFile::size(self))
    }

    fn place(&self) -> Option<StoredPlace> {
        Some(StoredFile::place(self))
    }

    fn metadata(&self) -> Option<&StoredMetadata> {
        Some(&self.metadata)
    }

    fn link_target(&self) -> Option<&[u8]> {
        if let Ok(MemberContent::Link(target)) = &self.row().content { Some(target) } else { None }
    }

    fn attributes(&self) -> io::Result<ExtendedAttributes> {
        match self.catalogue.has_attributes {
            true => Ok(self.row().attributes.as_deref().cloned().unwrap_or_default()),
            false => Err(io::Error::other("its container was listed without extended attributes")),
        }
    }
}

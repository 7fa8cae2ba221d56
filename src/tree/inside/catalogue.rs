//! Everything that a container holds, sorted by path, as a tree.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::member::MemberContent;
use crate::core::names;
use crate::source::{Medium, Origin, Source, StoredFile, StoredPlace, exactly};
use crate::sys::{Kind, Stat};
use crate::tree::entry::{Entry, Failure, Name, StoredEntry, StoredMetadata};
use crate::tree::folder::identity_of;
use crate::tree::interface::{Entries, ReadOrder, Tree};
use crate::tree::selection::{FolderTest, Selection};

pub struct Catalogue {
    /// The container's own name.
    root: Name,
    /// Every path, in the order of listing.
    paths: Vec<u8>,
    rows: Vec<CatalogueRow>,
    pub media: Vec<Medium>,
    pub remarks: Vec<(Name, String)>,
}

pub struct CatalogueRow {
    path: Range<usize>,
    medium: u32,
    metadata: StoredMetadata,
    /// Or why it cannot be read.
    content: Result<MemberContent, Box<str>>,
}

/// How many bytes of paths, rows, media and remarks a catalogue had.
pub struct CatalogueMark([usize; 4]);

impl Catalogue {
    pub fn new(root: Name) -> Self {
        let (paths, rows, media, remarks) = Default::default();
        Self { root, paths, rows, media, remarks }
    }

    pub fn name(&self, path: &[u8]) -> Name {
        self.root.joined(path)
    }

    pub fn push(
        &mut self,
        path: &[u8],
        medium: u32,
        metadata: StoredMetadata,
        content: Result<MemberContent, Box<str>>,
    ) {
        let start = self.paths.len();
        self.paths.extend_from_slice(path);
        self.rows.push(CatalogueRow { path: start..self.paths.len(), medium, metadata, content });
    }

    pub fn mark(&self) -> CatalogueMark {
        CatalogueMark([self.paths.len(), self.rows.len(), self.media.len(), self.remarks.len()])
    }

    /// Forgets what was listed since the mark.
    pub fn truncate(&mut self, CatalogueMark([paths, rows, media, remarks]): CatalogueMark) {
        self.paths.truncate(paths);
        self.rows.truncate(rows);
        self.media.truncate(media);
        self.remarks.truncate(remarks);
    }

    fn path(&self, row: usize) -> &[u8] {
        &self.paths[self.rows[row].path.clone()]
    }

    /// Sorts the rows. Where files share a path, the last keeps it, as it would when they are
    /// unpacked, and the earlier ones become `PATH;1`, `PATH;2` and so on.
    pub fn finish(mut self) -> Self {
        self.sort();
        let links = (0..self.rows.len()).filter_map(|row| Some((row, self.linked_row(row)?)));
        for (row, target) in Vec::from_iter(links) {
            let target =
                target.map(|target| (self.rows[target].medium, &self.rows[target].content));
            let (medium, content) = match target {
                Some((medium, Ok(content))) => (medium, Some(content.clone())),
                _ => (0, None),
            };
            let problem = "it is a hard link to a file that is not in the archive";
            (self.rows[row].medium, self.rows[row].content) =
                (medium, content.ok_or(problem.into()));
        }
        if self.rename_repeats() {
            self.sort();
        }
        self
    }

    fn sort(&mut self) {
        let path = |row: &CatalogueRow| &self.paths[row.path.clone()];
        self.rows.sort_unstable_by(|a, b| {
            names::order(path(a), path(b)).then(a.path.start.cmp(&b.path.start))
        });
    }

    /// For a hard link, the file that was listed last before it under its target.
    fn linked_row(&self, mut row: usize) -> Option<Option<usize>> {
        const LONGEST_CHAIN: usize = 64;
        for step in 0..LONGEST_CHAIN {
            let Ok(MemberContent::HardLink(target)) = &self.rows[row].content else {
                return (step > 0).then_some(Some(row));
            };
            let listed_at = self.rows[row].path.start;
            let after = self.rows.partition_point(|other| {
                let order = names::order(&self.paths[other.path.clone()], target);
                order.then(other.path.start.cmp(&listed_at)).is_lt()
            });
            match after.checked_sub(1).filter(|&found| self.path(found) == &**target) {
                Some(found) => row = found,
                None => break,
            }
        }
        Some(None)
    }

    /// The first row whose path does not come before this one.
    fn first_row_from(&self, path: &[u8]) -> usize {
        self.rows.partition_point(|row| names::order(&self.paths[row.path.clone()], path).is_lt())
    }

    /// Returns whether any path was repeated. A number is passed over if a file has it already.
    fn rename_repeats(&mut self) -> bool {
        let is_file =
            |row: &CatalogueRow| !matches!(row.content, Ok(MemberContent::Folder) | Err(_));
        let files: Vec<_> = (0..self.rows.len()).filter(|&row| is_file(&self.rows[row])).collect();
        let is_free = |path: &Vec<u8>| {
            let row = self.first_row_from(path);
            row == self.rows.len() || self.path(row) != path
        };
        let (mut renamed, mut remarks) = (Vec::new(), Vec::new());
        for rows in files.chunk_by(|&a, &b| self.path(a) == self.path(b)).filter(|it| it.len() > 1)
        {
            let (path, count) = (self.path(rows[0]), rows.len());
            let remark =
                format!("{count} files have this name; the earlier ones end in ;1 and so on");
            remarks.push((self.name(path), remark));
            let numbered = (1_u64..).map(|number| [path, format!(";{number}").as_bytes()].concat());
            renamed.extend(rows[..count - 1].iter().copied().zip(numbered.filter(is_free)));
        }
        self.remarks.append(&mut remarks);
        for (row, path) in &renamed {
            self.rows[*row].path = self.paths.len()..self.paths.len() + path.len();
            self.paths.extend(path);
        }
        !renamed.is_empty()
    }

    fn entry(self: &Arc<Self>, row: usize) -> Result<Entry, Failure> {
        let (name, CatalogueRow { metadata, content, .. }) =
            (self.name(self.path(row)), &self.rows[row]);
        let content = match content {
            Ok(content) => content,
            Err(problem) => return Err(Failure::new(name, io::Error::other(&**problem))),
        };
        let (kind, file) = (content.kind(), CatalogueFile { catalogue: self.clone(), row });
        let stat = Stat {
            kind,
            id: Default::default(),
            size: content.size(),
            allocated: content.size(),
            modified: metadata.modified.unwrap_or_default(),
            changed: metadata.changed.unwrap_or_default(),
            accessed: metadata.accessed.unwrap_or_default(),
        };
        Ok(Entry {
            kind,
            is_link: kind == Kind::Symlink,
            stat: Some(stat.into()),
            ..Entry::stored(name, file)
        })
    }
}

impl Tree for Arc<Catalogue> {
    fn root(&self) -> &Path {
        &self.root.path
    }

    fn read_order(&self) -> ReadOrder {
        if self.media.iter().all(Source::is_seekable) { ReadOrder::Any } else { ReadOrder::InTurn }
    }

    fn remarks(&self) -> &[(Name, String)] {
        &self.remarks
    }

    fn sole_folder(&self) -> Option<Vec<u8>> {
        let last = self.path(self.rows.len().checked_sub(1)?);
        let folder = &last[..memchr::memchr(b'/', last)?];
        let is_within = |row: usize| match self.rows[row].content {
            Ok(MemberContent::Folder) | Err(_) => true,
            Ok(_) => self.path(row).len() > folder.len() && names::contains(folder, self.path(row)),
        };
        let is_beside =
            |row: usize| !self.path(row).is_empty() && !names::contains(folder, self.path(row));
        (0..self.rows.len()).all(|row| is_within(row) && !is_beside(row)).then(|| folder.into())
    }

    /// Links are never followed, since they may lead out of the container.
    fn walk<'a>(
        self: Arc<Self>,
        selection: &'a Selection,
        enters: Option<&'a FolderTest<'a>>,
    ) -> Entries<'a> {
        Box::new((0..self.rows.len()).filter_map(move |row| {
            if matches!(self.rows[row].content, Ok(MemberContent::Folder)) && !selection.folders {
                return None;
            }
            let found = self.entry(row);
            let path = found.as_ref().map_or_else(|it| &it.name, |it| &it.name).relative();
            selection.takes_listed(&path, found.is_err(), enters).then_some(found)
        }))
    }

    fn find(&self, path: &[u8], _follow_links: bool) -> Option<Entry> {
        let row = self.first_row_from(path);
        let is_within = row < self.rows.len() && names::contains(path, self.path(row));
        let file = CatalogueFile { catalogue: self.clone(), row };
        let folder = || Entry { kind: Kind::Directory, ..Entry::stored(self.name(path), file) };
        is_within
            .then(|| self.entry(row).ok().filter(|_| self.path(row) == path).unwrap_or_else(folder))
    }

    fn identity(&self) -> io::Result<Vec<u8>> {
        identity_of(&self.root.path)
    }
}

struct CatalogueFile {
    catalogue: Arc<Catalogue>,
    row: usize,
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
        Some(&self.row().metadata)
    }

    fn link_target(&self) -> Option<&[u8]> {
        if let Ok(MemberContent::Link(target)) = &self.row().content { Some(target) } else { None }
    }
}

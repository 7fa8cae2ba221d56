//! Opens the disk images among a container's members, with the other members as their segments,
//! extents and backing files.

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::catalogue::Catalogue;
use super::spool::Spool;
use super::whole_image::open_image;
use crate::core::names;
use crate::source::image::{self, DiskOrFiles, Handle, OpenedImage, Place};
use crate::source::kit::refused;
use crate::source::{Medium, SourceReader, exactly};
use crate::sys::Kind;

/// A member that is an image, or may be part of one. It waits until its neighbours are listed.
pub struct Candidate {
    pub row: usize,
    pub medium: Medium,
}

pub struct NestedImage {
    pub row: usize,
    pub medium: Medium,
    pub content: io::Result<DiskOrFiles>,
    /// Of all its segments, which its limits go by.
    pub size: u64,
}

/// What each candidate holds, less those that are part of another. The container's members are the
/// catalogue's rows from `first_row` on.
pub fn open_all(
    catalogue: &Catalogue,
    first_row: usize,
    spool: &mut Spool,
    candidates: Vec<Candidate>,
) -> Vec<NestedImage> {
    let recognised: HashMap<_, _> =
        candidates.iter().map(|it| (it.row, it.medium.clone())).collect();
    let (opened, spool) = (RefCell::new(recognised.clone()), RefCell::new(spool));
    let members =
        Members { catalogue, first_row, own: 0.into(), by_path: OnceCell::new(), opened, spool };
    let mut parts = HashSet::default();
    let open = |Candidate { row, medium }| {
        let (content, mut size) = (members.open_image(row, &medium, &recognised), medium.len());
        for id in content.iter().flat_map(|image| image.segments.iter().skip(1)) {
            let part = id.inode as usize - 1;
            if parts.insert(part) {
                size = size.saturating_add(members.opened.borrow()[&part].len());
            }
        }
        NestedImage { row, medium, content: content.map(|image| image.content), size }
    };
    let mut images: Vec<_> = candidates.into_iter().map(open).collect();
    // An image that opens by itself is listed, whoever claims it.
    images.retain(|it| {
        !(matches!(it.content, Err(_) | Ok(DiskOrFiles::Raw)) && parts.contains(&it.row))
    });
    images
}

struct Members<'a> {
    catalogue: &'a Catalogue,
    first_row: usize,
    /// The image that is being opened, which may share its path with another member.
    own: Cell<usize>,
    /// The files on its medium.
    by_path: OnceCell<Vec<usize>>,
    opened: RefCell<HashMap<usize, Medium>>,
    spool: RefCell<&'a mut Spool>,
}

/// A path as the catalogue has it. `None` if it is absolute, or climbs out of the catalogue.
fn normalised(path: &Path) -> Option<Vec<u8>> {
    let mut parts = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => parts.push(names::bytes(name)),
            Component::ParentDir => _ = parts.pop()?,
            Component::CurDir => {}
            Component::Prefix(_) | Component::RootDir => return None,
        }
    }
    Some(parts.join(&b'/'))
}

impl Members<'_> {
    fn open_image(
        &self,
        row: usize,
        medium: &Medium,
        recognised: &HashMap<usize, Medium>,
    ) -> io::Result<OpenedImage> {
        self.own.set(row);
        let path = names::to_path(self.catalogue.path(row));
        // Numbered files that each begin as a volume or an archive are not one disk.
        let second = image::second_segment(&path).and_then(|second| self.find(&second));
        if image::is_container(medium)? || second.is_some_and(|it| !recognised.contains_key(&it)) {
            return open_image(&path, self);
        }
        Ok(OpenedImage::new(DiskOrFiles::Raw, Vec::new()))
    }

    /// The files whose paths begin so, in order, and the latest first where several share one.
    fn starting_with(&self, start: &[u8]) -> impl Iterator<Item = usize> {
        let (rows, path) = (&self.catalogue.rows, |row| self.catalogue.path(row));
        let sorted = self.by_path.get_or_init(|| {
            let is_neighbour = |&row: &usize| {
                rows[row].medium == rows[self.own.get()].medium
                    && rows[row].content.as_ref().is_ok_and(|it| it.kind() == Kind::File)
            };
            let mut found: Vec<_> =
                (self.first_row..rows.len()).rev().filter(is_neighbour).collect();
            found.sort_by_key(|&row| path(row));
            found
        });
        let later = &sorted[sorted.partition_point(|&row| path(row) < start)..];
        later.iter().copied().take_while(move |&row| path(row).starts_with(start))
    }

    fn find(&self, path: &Path) -> Option<usize> {
        let own = self.own.get();
        if *path == *names::to_path(self.catalogue.path(own)) {
            return Some(own);
        }
        let path = normalised(path)?;
        self.starting_with(&path).next().filter(|&row| self.catalogue.path(row) == path)
    }

    fn medium_of(&self, row: usize) -> io::Result<Medium> {
        let row = &self.catalogue.rows[row];
        let content = row.content.as_ref().map_err(|problem| refused(&**problem))?;
        let (medium, size) = (&self.catalogue.media[row.medium as usize], content.size());
        let source = exactly(content.open(medium)?, size, medium.clone());
        if source.is_seekable() {
            return Ok(Medium::new(source.into(), size));
        }
        let bytes = SourceReader { source: source.into(), offset: 0 };
        self.spool.borrow_mut().keep_whole(bytes)
    }
}

fn absent() -> io::Error {
    refused("it is not in the archive or volume that holds the image")
}

impl Place for Members<'_> {
    fn open(&self, path: &Path) -> io::Result<Handle> {
        let (row, mut opened) = (self.find(path).ok_or_else(absent)?, self.opened.borrow_mut());
        let medium = opened.get(&row).cloned().map_or_else(|| self.medium_of(row), Ok)?;
        opened.insert(row, medium.clone());
        Ok(Handle::nested(medium, row as u64 + 1))
    }

    fn size(&self, path: &Path) -> Option<u64> {
        Some(self.catalogue.rows[self.find(path)?].content.as_ref().ok()?.size())
    }

    fn names_beside(&self, path: &Path) -> io::Result<Vec<OsString>> {
        let mut folder = path.parent().and_then(normalised).ok_or_else(absent)?;
        folder.extend((!folder.is_empty()).then_some(b'/'));
        let inner =
            self.starting_with(&folder).map(|row| &self.catalogue.path(row)[folder.len()..]);
        let own = inner.filter(|name| !name.contains(&b'/'));
        Ok(own.map(|name| names::to_path(name).into()).collect())
    }

    /// Nothing of this machine's can be reached, so any member will do.
    fn resolve(&self, _: &Path, named: &Path) -> io::Result<PathBuf> {
        self.find(named).map(|_| named.into()).ok_or_else(absent)
    }
}

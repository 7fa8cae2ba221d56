//! Everything that a container holds, sorted by path.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::Arc;

use foldhash::HashMap;

use super::limits::Allowance;
use super::member::MemberContent;
use super::row::{CatalogueRow, PackedMetadata};
use super::shadowed::Shadowed;
use crate::core::names;
use crate::source::Medium;
use crate::sys::ExtendedAttributes;
use crate::tree::entry::{Deletion, Name, StoredMetadata};
use crate::tree::one_pass::EarlyDigests;

pub struct Catalogue {
    /// The container's own name.
    pub root: Name,
    /// Every path, in the order of listing.
    paths: Vec<u8>,
    pub rows: Vec<CatalogueRow>,
    pub media: Vec<Medium>,
    /// By their numbers among the media.
    pub shadowed: HashMap<u32, Shadowed>,
    pub remarks: Vec<(Name, String)>,
    /// Whether the rows were given their extended attributes.
    pub has_attributes: bool,
    pub early: EarlyDigests,
}

/// How much a catalogue held at some moment.
pub struct CatalogueMark {
    paths: usize,
    pub rows: usize,
    media: usize,
    remarks: usize,
}

impl Catalogue {
    /// Its first medium is empty, for the rows that lie on none.
    pub fn new(root: Name, has_attributes: bool) -> Self {
        let media = vec![Medium::of_bytes(Vec::new())];
        Self {
            root,
            paths: Vec::new(),
            rows: Vec::new(),
            media,
            shadowed: HashMap::default(),
            remarks: Vec::new(),
            has_attributes,
            early: EarlyDigests::default(),
        }
    }

    pub fn name(&self, path: &[u8]) -> Name {
        self.root.joined(path)
    }

    pub fn push(
        &mut self,
        path: &[u8],
        medium: u32,
        metadata: StoredMetadata,
        attributes: Option<Arc<ExtendedAttributes>>,
        content: Result<MemberContent, Box<str>>,
    ) {
        let (path_start, path_length) = (self.paths.len(), path.len() as u32);
        let metadata = PackedMetadata::new(metadata);
        self.paths.extend_from_slice(path);
        self.rows.push(CatalogueRow {
            path_start,
            path_length,
            medium,
            metadata,
            attributes,
            content,
        });
    }

    pub fn mark(&self) -> CatalogueMark {
        CatalogueMark {
            paths: self.paths.len(),
            rows: self.rows.len(),
            media: self.media.len(),
            remarks: self.remarks.len(),
        }
    }

    /// Forgets what was listed since the mark.
    pub fn truncate(&mut self, CatalogueMark { paths, rows, media, remarks }: CatalogueMark) {
        self.paths.truncate(paths);
        self.rows.truncate(rows);
        self.media.truncate(media);
        self.shadowed.retain(|&medium, _| (medium as usize) < media);
        self.remarks.truncate(remarks);
    }

    pub fn path(&self, row: usize) -> &[u8] {
        &self.paths[self.rows[row].path()]
    }

    /// Makes each hard link since the mark a copy of the member of `medium` that last had its
    /// target's path. The copy counts against the limits, as any other file does.
    pub fn resolve_links(
        &mut self,
        since: CatalogueMark,
        medium: u32,
        allowance: &mut Allowance,
    ) -> io::Result<()> {
        let rows = &mut self.rows[since.rows..];
        let targets = rows.iter().filter_map(|row| match &row.content {
            Ok(MemberContent::HardLink(target)) => Some((target.clone(), None)),
            _ => None,
        });
        let mut latest: HashMap<Box<[u8]>, Option<usize>> = targets.collect();
        for number in 0..rows.len() {
            if let Ok(MemberContent::HardLink(target)) = &rows[number].content {
                let found = latest[target].map(|found| &rows[found]);
                let attributes = found.and_then(|it| it.attributes.clone());
                let content = found.and_then(|it| it.content.as_ref().ok());
                content.map_or(Ok(()), |it| allowance.spend(it.size(), it.memory()))?;
                let problem = "it is a hard link to a file that is not in the archive";
                rows[number].content = content.cloned().ok_or_else(|| problem.into());
                rows[number].attributes = attributes;
            }
            if rows[number].medium == medium
                && let Some(found) = latest.get_mut(&self.paths[rows[number].path()])
            {
                *found = Some(number);
            }
        }
        Ok(())
    }

    /// Marks the deleted files of `medium` that overlap, among the rows from `first` on. One of them
    /// overwrote the other. Two that lie in just the same runs are names of one file.
    pub fn mark_contested(&mut self, first: usize, medium: u32) {
        let hasher = RandomState::new();
        let deleted = self.rows.iter().enumerate().skip(first).filter_map(|(number, row)| {
            let Ok(MemberContent::Runs(size, runs)) = &row.content else { return None };
            let is_deleted = row.medium == medium && row.metadata.deletion != Deletion::Live;
            is_deleted.then(|| (number, runs, hasher.hash_one((size, runs))))
        });
        let mut pieces = Vec::from_iter(deleted.flat_map(|(number, runs, file)| {
            let stored = runs.iter().filter_map(|run| run.offset.zip(Some(run.length)));
            stored.map(move |(at, length)| (at..at.saturating_add(length), number, file))
        }));
        pieces.sort_unstable_by_key(|(range, ..)| range.start);
        let (mut contested, mut end) = (Vec::new(), 0);
        let overlapping = pieces.chunk_by(|(last, ..), (next, ..)| {
            end = last.end.max(end);
            next.start < end
        });
        for group in overlapping.filter(|group| group.iter().any(|it| it.2 != group[0].2)) {
            contested.extend(group.iter().map(|&(_, number, _)| number));
        }
        for number in contested {
            if self.rows[number].metadata.deletion == Deletion::Deleted {
                self.rows[number].metadata.deletion = Deletion::Contested;
                let caveat = self.rows[number].metadata.unpacked().caveat().unwrap_or_default();
                self.remarks.push((self.name(self.path(number)), caveat.into()));
            }
        }
    }

    /// Sorts the rows. Where files share a path, the last keeps it, as it would when they are
    /// unpacked, and the earlier ones become `PATH;1`, `PATH;2` and so on.
    pub fn finish(mut self) -> Self {
        self.sort();
        // Of a folder that is listed again, the last listing holds.
        self.rows.dedup_by(|later, earlier| {
            let are_folders = later.is_folder() && earlier.is_folder();
            let is_repeat = are_folders && self.paths[later.path()] == self.paths[earlier.path()];
            if is_repeat {
                std::mem::swap(later, earlier);
            }
            is_repeat
        });
        if self.rename_repeats() {
            self.sort();
        }
        self
    }

    fn sort(&mut self) {
        let path = |row: &CatalogueRow| &self.paths[row.path()];
        self.rows.sort_unstable_by(|a, b| {
            names::order(path(a), path(b)).then(a.path_start.cmp(&b.path_start))
        });
    }

    /// The first row whose path does not come before this one.
    pub fn first_row_from(&self, path: &[u8]) -> usize {
        self.rows.partition_point(|row| names::order(&self.paths[row.path()], path).is_lt())
    }

    /// Returns whether any path was repeated. A number is passed over if a file has it already.
    fn rename_repeats(&mut self) -> bool {
        let is_file = |row: &CatalogueRow| row.content.is_ok() && !row.is_folder();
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
            let row = &mut self.rows[*row];
            (row.path_start, row.path_length) = (self.paths.len(), path.len() as u32);
            self.paths.extend(path);
        }
        !renamed.is_empty()
    }
}

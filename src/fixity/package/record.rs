//! What a copy knows of its source, from which a manifest or package is written.

use crate::core::record::{Algorithm, Algorithms, Digests, Record};

use crate::fixity::verdict::{Content, PackedDigests, PathTable};
use crate::sys::{Kind, Timestamp};

/// It is held for the whole copy, so it keeps little for each file.
#[derive(Default)]
pub struct CopiedTree {
    /// Files, folders and links, in order. A link's body is its target.
    pub items: PathTable<CopiedItem>,
    pub records: Records,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CopiedItem {
    pub kind: Kind,
    pub size: u64,
    /// The size less any holes.
    pub data_size: u64,
    pub modified: Timestamp,
    /// The ctime, as in a [`Stamp`](crate::fixity::verdict::Stamp).
    pub changed: u64,
}

/// The size and digests of each file that has been read, by its row among the items.
#[derive(Default)]
pub struct Records {
    /// All that are computed.
    pub algorithms: Algorithms,
    /// Those that go into manifests, packages and the report.
    pub written: Algorithms,
    /// Files are not read in the order of their rows.
    places: Vec<Option<u32>>,
    table: PathTable<u64>,
}

impl Records {
    pub fn new(rows: usize, algorithms: Algorithms, written: Algorithms) -> Self {
        Self { algorithms, written, places: vec![None; rows], table: PathTable::default() }
    }

    pub fn get(&self, row: usize) -> Option<(u64, PackedDigests<'_>)> {
        let place = (*self.places.get(row)?)? as usize;
        let digests =
            PackedDigests { algorithms: &self.algorithms, packed: self.table.body(place) };
        Some((*self.table.detail(place), digests))
    }

    /// False if the file was read before, and gave other bytes.
    pub fn insert(&mut self, row: usize, record: &Record) -> bool {
        let packed = record.digests.packed();
        if let Some((size, earlier)) = self.get(row) {
            return (size, earlier.packed) == (record.size, packed);
        }
        self.places[row] = Some(self.table.len() as u32);
        self.table.push(&[], packed, record.size);
        true
    }
}

pub struct CopiedFile<'a> {
    pub path: &'a [u8],
    pub size: u64,
    pub digests: PackedDigests<'a>,
}

impl CopiedTree {
    pub fn file(&self, row: usize) -> Option<CopiedFile<'_>> {
        let (size, digests) = self.records.get(row)?;
        Some(CopiedFile { path: self.items.path(row), size, digests })
    }

    /// Those that have been read.
    pub fn files(&self) -> impl Iterator<Item = CopiedFile<'_>> {
        (0..self.items.len()).filter_map(|row| self.file(row))
    }

    pub fn rows_of(&self, kind: Kind) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.items.len()).filter(move |&row| self.items.detail(row).kind == kind)
    }

    /// A file or link as a list with these columns would have it.
    pub fn content<'a>(
        &'a self,
        row: usize,
        columns: &[Algorithm],
        buffer: &'a mut Digests,
    ) -> Option<Content<'a>> {
        if self.items.detail(row).kind == Kind::Symlink {
            return Some(Content::Link(self.items.body(row)));
        }
        let (size, digests) = self.records.get(row)?;
        *buffer = digests.arrange(columns.iter().copied());
        Some(Content::file(size, buffer))
    }
}

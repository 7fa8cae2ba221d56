//! The entries of one list, held by path.

use itertools::Itertools;

use super::content::Content;
use super::table::PathTable;
use crate::core::record::{Digests, unpack};

/// What a list says each path holds.
pub type Inventory = PathTable<RowDetail>;

#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct RowDetail {
    /// Meaningful only for [`RowKind::Sized`]. An `Option` would cost 8 more bytes a row.
    size: u64,
    line: u32,
    kind: RowKind,
}

#[derive(Clone, Copy)]
enum RowKind {
    Sized,
    Unsized,
    Link,
}

/// Two entries that give one path different content.
#[derive(Debug, PartialEq, Eq)]
pub struct Contradiction {
    pub path: Vec<u8>,
    pub lines: [u64; 2],
}

impl Inventory {
    /// Row numbers are stored in 32 bits.
    pub const MAX_ROWS: usize = u32::MAX as usize;

    pub fn add(&mut self, path: &[u8], content: Content, line: u64) {
        let (kind, size, body) = match content {
            Content::File { size: Some(size), digests } => (RowKind::Sized, size, digests),
            Content::File { size: None, digests } => (RowKind::Unsized, 0, digests),
            Content::Link(target) => (RowKind::Link, 0, target),
        };
        self.push(path, body, RowDetail { size, line: line.try_into().unwrap_or(u32::MAX), kind });
    }

    pub fn content(&self, row: usize) -> Content<'_> {
        let (listed, body) = (self.detail(row), self.body(row));
        match listed.kind {
            RowKind::Sized => Content::File { size: Some(listed.size), digests: body },
            RowKind::Unsized => Content::File { size: None, digests: body },
            RowKind::Link => Content::Link(body),
        }
    }

    /// Each row's path and content.
    pub fn contents(&self) -> impl Iterator<Item = (&[u8], Content<'_>)> {
        (0..self.len()).map(|row| (self.path(row), self.content(row)))
    }

    /// Sorts, and joins the entries of a path that is listed more than once.
    pub fn consolidate(&mut self) -> Result<(), Contradiction> {
        self.sort();
        let (mut first, mut repeats) = (0, Vec::new());
        for row in 1..self.len() {
            if self.path(row) == self.path(first) {
                self.absorb(first, row)?;
                repeats.push(row);
            } else {
                first = row;
            }
        }
        if !repeats.is_empty() {
            self.retain(|row, _| repeats.binary_search(&row).is_err());
        }
        Ok(())
    }

    /// Gives `row` the size and digests that only `repeat` has.
    fn absorb(&mut self, row: usize, repeat: usize) -> Result<(), Contradiction> {
        let (first, second) = (self.content(row), self.content(repeat));
        if first.agrees_with(second) == Some(false) {
            let lines = [row, repeat].map(|row| self.detail(row).line.into());
            return Err(Contradiction { path: self.path(row).into(), lines });
        }
        if first == second {
            return Ok(());
        }

        let pairs = unpack(self.body(row)).zip_longest(unpack(self.body(repeat)));
        let joined: Digests = pairs.map(|pair| pair.reduce(Option::or)).collect();
        if let Some(size) = second.size() {
            let listed = self.detail_mut(row);
            (listed.size, listed.kind) = (size, RowKind::Sized);
        }
        self.set_body(row, joined.packed());
        Ok(())
    }
}

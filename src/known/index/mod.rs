//! The index file: entries in list order, found through sorted keys. See docs/index-format.md.

mod block;
mod build;
mod catalogue;
mod header;
mod keys;
mod pages;
mod sort;
#[cfg(test)]
mod tests;

use std::path::Path;

pub(super) use build::Builder;

use super::entry::SourceList;
use super::store::{Store, Visitor};
use super::wire;
use crate::core::error::Result;
use crate::core::record::{Algorithm, Algorithms, Record};
use catalogue::Catalogue;
pub use catalogue::IndexSummary;
use header::{Header, Layout};
use pages::{Access, PAGE, PAYLOAD, Pages};

/// An index no larger than this is checked in full when it opens, which takes about a millisecond.
const CHECKED_ON_OPENING: u64 = 2 << 20;

/// More pages than this would push each other out of the processor's cache.
const MOST_PREFETCHED: usize = 512;

pub struct Index {
    pages: Pages,
    header: Header,
    catalogue: Catalogue,
}

impl Index {
    pub fn open(path: &Path) -> Result<Self> {
        let pages = Pages::open(path)?;
        let header = Header::read(&pages)?;
        let (layout, mut bytes) = (header.layout(), Vec::new());
        pages.read(layout.catalogue, (0, header.catalogue_bytes), Access::Map, &mut bytes)?;
        let catalogue = Catalogue::decode(&bytes)
            .filter(|catalogue| catalogue.end() == layout.rows.end())
            .ok_or_else(|| pages.damaged("its record of sources makes no sense"))?;
        let index = Self { pages, header, catalogue };
        if header.file_size() <= CHECKED_ON_OPENING {
            index.check()?;
        }
        Ok(index)
    }

    /// Verifies every page.
    pub fn check(&self) -> Result<IndexSummary> {
        let Layout { rows, buckets, catalogue, .. } = self.header.layout();
        let (mut seal, mut copy) = (crc32fast::Hasher::new(), [0; PAGE]);
        for page in rows.first..rows.end() {
            self.pages.page(page, rows.salt, Access::Read, &mut copy)?;
            seal.update(&copy[PAYLOAD..]);
        }
        if seal.finalize() != self.header.seal {
            return Err(self.pages.damaged("it holds pages of another index"));
        }
        for page in buckets.first..catalogue.end() {
            self.pages.page(page, buckets.salt, Access::Read, &mut copy)?;
        }
        Ok(self.catalogue.summary(&self.header))
    }

    /// Visits the entries of the block that begins on `page`, and returns the page after the block.
    /// Given a `wanted` digest, it may pass over entries that lack it.
    fn visit_block(&self, page: u64, wanted: Option<&[u8]>, visit: Visitor<'_>) -> Result<u64> {
        let senseless = || self.pages.damaged(&format!("the rows on page {page} make no sense"));
        let rows = self.header.layout().rows;
        let source = self.catalogue.rows.partition_point(|source| source.pages.end <= page);
        let source = self.catalogue.rows.get(source).filter(|_| page >= rows.first);
        let shapes = &source.ok_or_else(senseless)?.shapes;
        let mut first = [0; PAGE];
        self.pages.page(page, rows.salt, Access::Read, &mut first)?;
        let (mut bytes, mut long) = (&first[..PAYLOAD], Vec::new());
        let length = block::length(bytes).ok_or_else(senseless)?;
        if length > PAYLOAD as u64 {
            let offset = (page - rows.first) * PAYLOAD as u64;
            self.pages.read(rows, (offset, length), Access::Read, &mut long)?;
            bytes = &long;
        }
        let first_place = page * u64::from(block::MOST_ROWS);
        let mut rows = block::Reader::of(bytes, shapes).ok_or_else(senseless)?;
        while rows.seek(wanted).ok_or_else(senseless)? {
            let (row, entry) = rows.take().ok_or_else(senseless)?;
            visit(first_place + u64::from(row), entry)?;
        }
        Ok(page + length.div_ceil(PAYLOAD as u64))
    }
}

impl Store for Index {
    fn sources(&self) -> &[SourceList] {
        &self.catalogue.sources
    }

    fn search(&self, _: Algorithm, digest: &[u8], visit: Visitor<'_>) -> Result<()> {
        for page in keys::blocks_for(&self.pages, &self.header, wire::key(digest))? {
            self.visit_block(page.into(), Some(digest), visit)?;
        }
        Ok(())
    }

    fn prepare(&self, algorithms: &Algorithms, records: &[&Record]) -> Result<()> {
        let columns = || self.sources().iter().flat_map(|source| &source.columns);
        let has_keys =
            |it: &Algorithm| it.is_exact() && columns().any(|column| column.contains(it));
        let digests = (0..algorithms.len())
            .filter(|&column| has_keys(&algorithms[column]))
            .flat_map(|column| records.iter().filter_map(move |record| record.digests.get(column)));
        let homes = digests.map(|digest| keys::home(&self.header, wire::key(digest)));
        self.pages.prefetch(homes.take(MOST_PREFETCHED));
        Ok(())
    }

    fn scan(&self, source: usize, visit: Visitor<'_>) -> Result<()> {
        let mut pages = self.catalogue.rows[source].pages.clone();
        while !pages.is_empty() {
            pages.start = self.visit_block(pages.start, None, visit)?;
        }
        Ok(())
    }
}

/// Opens `bytes` as an index, looks up and reads all that it holds, and must not panic.
/// The checksums are made right first, or next to nothing would get past them.
/// Returns whether the index opened.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) -> bool {
    use crate::core::error::Error;
    let mut bytes = bytes.to_vec();
    Header::reseal(&mut bytes);
    let mut file = tempfile::NamedTempFile::new().unwrap();
    std::io::Write::write_all(&mut file, &bytes).unwrap();
    let Ok(index) = Index::open(file.path()) else { return false };
    for source in 0..index.sources().len() {
        let mut last = None;
        _ = index.scan(source, &mut |place, entry| {
            assert!(last.replace(place) < Some(place), "places rise");
            assert_eq!(entry.digests().count(), entry.shape.columns.len());
            let Some((column, digest)) = entry.digests().next() else { return Ok(()) };
            _ = index.search(column[0], digest, &mut |_, _| Err(Error::Cancelled));
            Ok(())
        });
    }
    true
}

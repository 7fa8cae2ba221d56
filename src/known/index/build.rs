//! Writes an index: rows as they arrive, then the sorted keys, the catalogue and the header.

use std::fs::File;
use std::io;
use std::path::Path;

use super::block;
use super::catalogue::{Catalogue, IndexSummary, SourceRows};
use super::header::Header;
use super::keys;
use super::pages::PageWriter;
use super::sort::{RUN_LENGTH, Sorter};
use crate::core::record::Algorithms;
use crate::known::entry::{KnownEntry, Shapes, SourceList};
use crate::known::wire;
use crate::list::DigestColumn;

pub struct Builder<'a> {
    file: &'a File,
    rows: PageWriter<'a>,
    sorter: Sorter,
    catalogue: Catalogue,
    /// The shapes and the number of entries of the source being read.
    shapes: Shapes,
    entries: u64,
    block: block::Writer,
    block_keys: Vec<u64>,
    row: Vec<u8>,
}

impl<'a> Builder<'a> {
    /// Keys that outgrow memory are sorted in `scratch_folder`.
    pub fn new(file: &'a File, scratch_folder: &Path) -> Self {
        Self {
            file,
            rows: PageWriter::new(file, Header::FIRST_ROW_PAGE, 0),
            sorter: Sorter::new(scratch_folder, RUN_LENGTH),
            catalogue: Catalogue::default(),
            shapes: Shapes::default(),
            entries: 0,
            block: block::Writer::default(),
            block_keys: Vec::new(),
            row: Vec::new(),
        }
    }

    pub fn push(&mut self, entry: KnownEntry<'_>) -> io::Result<()> {
        self.row.clear();
        entry.encode(&mut self.row);
        if !self.block.has_room(&self.row) {
            self.end_block()?;
        }
        self.block.push(self.shapes.number(entry.shape), &self.row);
        self.block_keys.extend(entry.exact_digests().map(wire::key));
        self.entries += 1;
        Ok(())
    }

    /// Records that the entries since the last call came from `source`.
    pub fn end_source(&mut self, source: SourceList, hint: &Algorithms) -> io::Result<()> {
        self.end_block()?;
        let mut shapes = std::mem::take(&mut self.shapes).all;
        for column in shapes.iter_mut().flat_map(|shape| &mut shape.columns) {
            *column = DigestColumn::new(column, hint, &[]).likely().iter().copied().collect();
        }
        let pages = self.catalogue.end()..self.rows.page();
        let entries = Some(std::mem::take(&mut self.entries));
        self.catalogue.push(SourceList { entries, ..source }, SourceRows { pages, shapes });
        Ok(())
    }

    /// `progress` hears how many keys are in place, and of how many.
    pub fn finish(self, progress: impl FnMut(u64, u64)) -> io::Result<IndexSummary> {
        let catalogue = self.catalogue.encode();
        let mut header = Header {
            row_pages: self.rows.page() - Header::FIRST_ROW_PAGE,
            seal: self.rows.finish()?,
            keys: self.sorter.count,
            overflow_keys: 0,
            catalogue_bytes: catalogue.len() as u64,
        };
        header.overflow_keys = keys::write(self.file, &header, self.sorter, progress)?;
        let catalogue_page = header.layout().catalogue.first;
        for (page, salt, bytes) in
            [(catalogue_page, header.seal, catalogue), (0, 0, header.encode())]
        {
            let mut writer = PageWriter::new(self.file, page, salt);
            writer.write(&bytes)?;
            writer.finish()?;
        }
        Ok(self.catalogue.summary(&header))
    }

    fn end_block(&mut self) -> io::Result<()> {
        let Some(block) = self.block.take() else { return Ok(()) };
        let too_large = |_| io::Error::other("an index holds at most 4 TiB of entries");
        let page = u32::try_from(self.rows.page()).map_err(too_large)?;
        self.block_keys.sort_unstable();
        self.block_keys.dedup();
        self.block_keys.drain(..).try_for_each(|key| self.sorter.push(key, page))?;
        self.rows.write(&block)?;
        self.rows.end_page()
    }
}

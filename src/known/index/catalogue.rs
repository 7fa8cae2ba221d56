//! An index's record of the lists that went into it.

use std::ops::Range;

use itertools::Itertools;

use super::header::Header;
use crate::core::names;
use crate::core::record::Algorithms;
use crate::known::entry::{Shape, SourceList};
use crate::known::wire::{Reader, put_number, put_text};

const SIZED: u64 = 1;
const NAMED: u64 = 2;
const PACKAGED: u64 = 4;

/// What an index holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndexSummary {
    /// The lists that went into it.
    pub sources: Vec<SourceList>,
    /// The size of the file.
    pub bytes: u64,
}

/// Where one source's entries are, and how to read them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceRows {
    pub pages: Range<u64>,
    pub shapes: Vec<Shape>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Catalogue {
    pub sources: Vec<SourceList>,
    /// One for each source.
    pub rows: Vec<SourceRows>,
}

impl Catalogue {
    pub fn summary(&self, header: &Header) -> IndexSummary {
        IndexSummary { sources: self.sources.clone(), bytes: header.file_size() }
    }

    /// The page after the last source's.
    pub fn end(&self) -> u64 {
        self.rows.last().map_or(Header::FIRST_ROW_PAGE, |rows| rows.pages.end)
    }

    /// Adds a source, whose columns are taken from its shapes.
    pub fn push(&mut self, source: SourceList, mut rows: SourceRows) {
        rows.shapes.iter_mut().for_each(|shape| shape.source = self.sources.len());
        let columns = rows.shapes.iter().flat_map(|it| &it.columns).unique().cloned().collect();
        self.sources.push(SourceList { columns, suggested: Algorithms::default(), ..source });
        self.rows.push(rows);
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (source, rows) in self.sources.iter().zip(&self.rows) {
            put_text(&mut bytes, names::bytes(&source.name));
            put_text(&mut bytes, source.format.as_bytes());
            put_number(&mut bytes, source.entries.unwrap_or_default());
            put_number(&mut bytes, rows.pages.end - rows.pages.start);
            put_number(&mut bytes, rows.shapes.len() as u64);
            rows.shapes.iter().for_each(|shape| put_shape(&mut bytes, shape));
        }
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (mut catalogue, mut rest) = (Self::default(), Reader(bytes));
        while !rest.0.is_empty() {
            let name = names::to_path(rest.text()?);
            let format = str::from_utf8(rest.text()?).ok()?.into();
            let (entries, start) = (rest.number()?, catalogue.end());
            let pages = start..start.checked_add(rest.number()?)?;
            let shapes = (0..rest.count()?).map(|_| shape(&mut rest)).collect::<Option<_>>()?;
            let source =
                SourceList { name, format, entries: Some(entries), ..SourceList::default() };
            catalogue.push(source, SourceRows { pages, shapes });
        }
        Some(catalogue)
    }
}

fn put_shape(bytes: &mut Vec<u8>, shape: &Shape) {
    let flags = [(shape.sized, SIZED), (shape.named, NAMED), (shape.packaged, PACKAGED)];
    put_number(bytes, flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum());
    put_number(bytes, shape.columns.len() as u64);
    shape.columns.iter().for_each(|column| put_text(bytes, column.to_string().as_bytes()));
}

fn shape(rest: &mut Reader<'_>) -> Option<Shape> {
    let flags = rest.number().filter(|flags| flags & !(SIZED | NAMED | PACKAGED) == 0)?;
    let [sized, named, packaged] = [SIZED, NAMED, PACKAGED].map(|flag| flags & flag != 0);
    let columns = (0..rest.count()?).map(|_| column(rest)).collect::<Option<_>>()?;
    Some(Shape { source: 0, columns, sized, named, packaged })
}

fn column(rest: &mut Reader<'_>) -> Option<Algorithms> {
    let column: Algorithms = str::from_utf8(rest.text()?).ok()?.parse().ok()?;
    column.iter().all(|candidate| candidate.length() == column[0].length()).then_some(column)
}

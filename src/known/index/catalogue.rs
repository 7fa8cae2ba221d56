//! An index's record of the lists that went into it.

use std::ops::Range;

use super::header::Header;
use crate::core::names;
use crate::core::record::Algorithms;
use crate::known::entry::{Shape, Source};
use crate::known::wire::{Cursor, put_number, put_text};

const SIZED: u64 = 1;
const NAMED: u64 = 2;
const PACKAGED: u64 = 4;

/// Where one source's entries are, and how to read them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shelf {
    pub pages: Range<u64>,
    pub shapes: Vec<Shape>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Catalogue {
    pub sources: Vec<Source>,
    /// One for each source.
    pub shelves: Vec<Shelf>,
}

impl Catalogue {
    /// The page after the last source's.
    pub fn end(&self) -> u64 {
        self.shelves.last().map_or(Header::FIRST_ROW_PAGE, |shelf| shelf.pages.end)
    }

    /// Adds a source, whose columns are taken from its shapes.
    pub fn push(&mut self, mut source: Source, mut shelf: Shelf) {
        (source.columns, source.suggested) = Default::default();
        for shape in &mut shelf.shapes {
            shape.source = self.sources.len();
            for column in &shape.columns {
                if !source.columns.contains(column) {
                    source.columns.push(column.clone());
                }
            }
        }
        self.sources.push(source);
        self.shelves.push(shelf);
    }

    pub fn shelf_at(&self, page: u64) -> Option<&Shelf> {
        self.shelves.get(self.shelves.partition_point(|shelf| shelf.pages.end <= page))
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (source, shelf) in self.sources.iter().zip(&self.shelves) {
            put_text(&mut bytes, names::bytes(&source.name));
            put_text(&mut bytes, source.format.as_bytes());
            put_number(&mut bytes, source.entries.unwrap_or_default());
            put_number(&mut bytes, shelf.pages.end - shelf.pages.start);
            put_number(&mut bytes, shelf.shapes.len() as u64);
            shelf.shapes.iter().for_each(|shape| put_shape(&mut bytes, shape));
        }
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (mut catalogue, mut rest) = (Self::default(), Cursor::new(bytes));
        while !rest.rest().is_empty() {
            let name = names::to_path(rest.text()?);
            let format = str::from_utf8(rest.text()?).ok()?.into();
            let (entries, start) = (rest.number()?, catalogue.end());
            let pages = start..start.checked_add(rest.number()?)?;
            let shapes = (0..rest.count()?).map(|_| shape(&mut rest)).collect::<Option<_>>()?;
            let source = Source { name, format, entries: Some(entries), ..Source::default() };
            catalogue.push(source, Shelf { pages, shapes });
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

fn shape(rest: &mut Cursor<'_>) -> Option<Shape> {
    let flags = rest.number().filter(|flags| flags & !(SIZED | NAMED | PACKAGED) == 0)?;
    let [sized, named, packaged] = [SIZED, NAMED, PACKAGED].map(|flag| flags & flag != 0);
    let columns = (0..rest.count()?).map(|_| column(rest)).collect::<Option<_>>()?;
    Some(Shape { source: 0, columns, sized, named, packaged })
}

fn column(rest: &mut Cursor<'_>) -> Option<Algorithms> {
    let column: Algorithms = str::from_utf8(rest.text()?).ok()?.parse().ok()?;
    column.iter().all(|candidate| candidate.length() == column[0].length()).then_some(column)
}

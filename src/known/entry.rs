//! One known file, and the bytes that hold it in a table or an index.

use std::path::PathBuf;

use super::wire::{Reader, put_number, put_text};
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms};

/// A list that entries came from. An index has one for each list that went into it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceList {
    /// The list's path, as it was given when it was first read.
    pub name: PathBuf,
    /// What sort of list it is, in words.
    pub format: String,
    /// Each sort of digest in it. A digest known only by its length has several candidates.
    pub columns: Vec<Algorithms>,
    /// The algorithms that only a text list's file name suggests for its digests.
    pub suggested: Algorithms,
    /// How many entries it has. Unknown for a database, which would have to be read through.
    pub entries: Option<u64>,
    /// What must be said of a text list, whatever it matches. An index does not store this.
    pub caveat: Option<String>,
}

impl SourceList {
    /// Its name and its caveat.
    pub fn notice(&self) -> Option<String> {
        self.caveat.as_ref().map(|caveat| format!("{}: {caveat}", names::shown(&self.name)))
    }
}

/// Which fields an entry has. A list has few shapes, so a row stores only its shape's number.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The number of its source within the table, index or database.
    pub source: usize,
    /// For each digest, the algorithms that may have made it. They all give the same length.
    pub columns: Vec<Algorithms>,
    pub sized: bool,
    pub named: bool,
    pub packaged: bool,
}

/// Numbers shapes as they first appear.
#[derive(Default)]
pub struct Shapes {
    pub all: Vec<Shape>,
    latest: usize,
}

impl Shapes {
    pub fn number(&mut self, shape: &Shape) -> usize {
        if self.all.get(self.latest) != Some(shape) {
            self.latest = self.all.iter().rposition(|known| known == shape).unwrap_or_else(|| {
                self.all.push(shape.clone());
                self.all.len() - 1
            });
        }
        self.latest
    }
}

/// One known file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownEntry<'a> {
    pub(super) shape: &'a Shape,
    /// One for each column, as [`put_digest`] writes them.
    pub(super) digests: &'a [u8],
    pub size: Option<u64>,
    pub name: Option<&'a [u8]>,
    pub package: Option<&'a [u8]>,
}

impl<'a> KnownEntry<'a> {
    /// Each digest, after the algorithms that may have made it.
    pub fn digests(&self) -> impl Iterator<Item = (&'a Algorithms, &'a [u8])> + use<'a> {
        let mut rest = Reader(self.digests);
        self.shape
            .columns
            .iter()
            .map_while(move |column| Some((column, digest(&mut rest, column)?)))
    }

    /// The digest that `algorithm` made, or may have made.
    pub fn digest(&self, algorithm: Algorithm) -> Option<&'a [u8]> {
        self.digests().find(|(column, _)| column.contains(&algorithm)).map(|(_, digest)| digest)
    }

    /// Which of its list's [sources](super::KnownList::sources) holds it.
    pub fn source(&self) -> usize {
        self.shape.source
    }

    /// The digests that can be looked up.
    pub(super) fn exact_digests(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.digests().filter(|(column, _)| column[0].is_exact()).map(|(_, digest)| digest)
    }

    /// Appends the fields, without the shape.
    pub(super) fn encode(&self, row: &mut Vec<u8>) {
        row.extend_from_slice(self.digests);
        if let Some(size) = self.size {
            put_number(row, size);
        }
        for text in [self.name, self.package].into_iter().flatten() {
            put_text(row, text);
        }
    }

    /// The inverse of [`encode`](Self::encode); `None` if the bytes run out.
    pub(super) fn decode(shape: &'a Shape, row: &mut Reader<'a>) -> Option<Self> {
        let start = row.0;
        for column in &shape.columns {
            digest(row, column)?;
        }
        let digests = &start[..start.len() - row.0.len()];
        let size = if shape.sized { Some(row.number()?) } else { None };
        let name = if shape.named { Some(row.text()?) } else { None };
        let package = if shape.packaged { Some(row.text()?) } else { None };
        Some(Self { shape, digests, size, name, package })
    }
}

/// Appends a digest: bare if its algorithm fixes its length.
pub fn put_digest(digests: &mut Vec<u8>, algorithm: Algorithm, digest: &[u8]) {
    match algorithm.length() {
        Some(length) => {
            assert_eq!(digest.len(), length, "readers check the length of a {algorithm} digest");
            digests.extend_from_slice(digest);
        }
        None => put_text(digests, digest),
    }
}

fn digest<'a>(row: &mut Reader<'a>, column: &Algorithms) -> Option<&'a [u8]> {
    match column[0].length() {
        Some(length) => row.take(length),
        None => row.text(),
    }
}

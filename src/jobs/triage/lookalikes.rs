//! The similarity digests of the bad lists.

use crate::core::error::{Error, Result};
use crate::core::record::{Algorithms, Record, Similarity};
use crate::digest::similarity::Collection;
use crate::known::Set;

/// One source's digests of one algorithm.
struct Shelf {
    list: usize,
    source: usize,
    algorithm: Similarity,
    collection: Collection,
    /// One for each member of the collection.
    names: Vec<Option<Box<[u8]>>>,
}

/// The entry of a source that is nearest to a file.
pub struct Lookalike<'a> {
    pub list: usize,
    pub source: usize,
    pub algorithm: Similarity,
    pub score: u32,
    pub name: Option<&'a [u8]>,
}

#[derive(Default)]
pub struct Lookalikes(Vec<Shelf>);

impl Lookalikes {
    pub fn add(&mut self, set: &Set, list: usize, threshold: Option<u32>) -> Result<()> {
        set.scan_similar(list, |_, source, algorithm, digest, entry| {
            let is_its =
                |it: &Shelf| (it.list, it.source, it.algorithm) == (list, source, algorithm);
            let place = self.0.iter().rposition(is_its).unwrap_or(self.0.len());
            if place == self.0.len() {
                let collection = Collection::new(algorithm, threshold).map_err(Error::Refused)?;
                self.0.push(Shelf { list, source, algorithm, collection, names: Vec::new() });
            }
            let Shelf { collection, names, .. } = &mut self.0[place];
            names.push(entry.name.map(Box::from));
            collection
                .add(digest)
                .map_err(|it| Error::damaged(set.path(list), None, it.to_string()))
        })
    }

    pub fn algorithms(&self) -> impl Iterator<Item = Similarity> {
        self.0.iter().map(|shelf| shelf.algorithm)
    }

    /// `columns` are the record's.
    pub fn near(
        &self,
        columns: &Algorithms,
        record: &Record,
    ) -> impl Iterator<Item = Lookalike<'_>> {
        self.0.iter().filter_map(|&Shelf { list, source, algorithm, ref collection, ref names }| {
            let digest = record.digests.get(columns.column(algorithm.into())?)?;
            let best = collection.best(digest).expect("our own digests are well formed")?;
            let name = names[best.member].as_deref();
            Some(Lookalike { list, source, algorithm, score: best.score, name })
        })
    }
}

//! Finds the digests that are near another.

use super::entry::SourceList;
use super::id::{EntryId, EntryIds};
use super::list::KnownList;
use crate::core::error::{Error, Result};
use crate::core::options::{ALGORITHM, THRESHOLD};
use crate::core::record::{Algorithm, Algorithms, Record, Similarity};
use crate::digest::similarity::{Collection, ParsedDigest, is_distance};

/// Digests of one algorithm, each with a label. Under an exact algorithm only equal ones are near.
pub struct SimilarityIndex<Label> {
    /// Its member numbers are places in `labels`.
    pub collection: Collection,
    pub labels: Vec<Label>,
}

impl<Label> SimilarityIndex<Label> {
    /// `threshold` is the least score that matches, or for TLSH the greatest distance.
    pub fn new(algorithm: Algorithm, threshold: Option<u32>) -> Result<Self> {
        let collection = match (algorithm, threshold) {
            (Algorithm::Similarity(similarity), _) => Collection::new(similarity, threshold),
            (_, None) => Ok(Collection::exact()),
            (_, Some(_)) => Err(format!(
                "{THRESHOLD} needs a similarity digest, such as {ALGORITHM} ssdeep; {algorithm} finds \
                 only exact duplicates"
            )),
        };
        Ok(Self { collection: collection.map_err(Error::Refused)?, labels: Vec::new() })
    }

    pub fn push(&mut self, digest: ParsedDigest, label: Label) {
        self.collection.push(digest);
        self.labels.push(label);
    }
}

/// The entries of a set that have similarity digests.
#[derive(Default)]
pub struct SimilarEntries(Vec<SourceIndex>);

/// One source's digests of one algorithm, labelled with their entries' ids and names.
struct SourceIndex {
    source: usize,
    algorithm: Similarity,
    index: SimilarityIndex<(EntryId, Option<Box<[u8]>>)>,
}

/// The entry of a source that is nearest to a file.
pub struct SimilarHit<'a> {
    pub id: EntryId,
    pub source: usize,
    pub algorithm: Similarity,
    pub score: u32,
    pub name: Option<&'a [u8]>,
}

impl SimilarHit<'_> {
    /// Less is nearer.
    pub fn distance(&self) -> u32 {
        if is_distance(self.algorithm) { self.score } else { !self.score }
    }
}

impl SimilarEntries {
    /// Adds the entries of the set's list `number`, except those that an exact digest by one of
    /// `decisive` will decide.
    pub fn add(
        &mut self,
        (number, list): (usize, &KnownList),
        decisive: &[Algorithm],
        threshold: Option<u32>,
    ) -> Result<()> {
        for (source, SourceList { columns, .. }) in list.sources().iter().enumerate() {
            if columns.iter().all(|column| column[0].is_exact()) {
                continue;
            }
            let first = self.0.len();
            list.store.scan(source, &mut |place, entry| {
                let is_decided = decisive.iter().any(|&it| entry.digest(it).is_some());
                for (column, text) in entry.digests().filter(|_| !is_decided) {
                    let Algorithm::Similarity(algorithm) = column[0] else { continue };
                    let known = self.0[first..].iter().position(|it| it.algorithm == algorithm);
                    let at = known.map_or(self.0.len(), |known| first + known);
                    if known.is_none() {
                        let index = SimilarityIndex::new(algorithm.into(), threshold)?;
                        self.0.push(SourceIndex { source, algorithm, index });
                    }
                    let digest = ParsedDigest::parse(algorithm, text)
                        .map_err(|why| Error::damaged(&list.path, None, why.to_string()))?;
                    let label = (EntryId { list: number, place }, entry.name.map(Box::from));
                    self.0[at].index.push(digest, label);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    pub fn algorithms(&self) -> impl Iterator<Item = Similarity> {
        self.0.iter().map(|each| each.algorithm)
    }

    /// For each source and algorithm, the entry nearest to a record, and of equals the first.
    /// Every entry that is near enough is added to `used`, if that is given.
    pub fn nearest(
        &self,
        columns: &Algorithms,
        record: &Record,
        mut used: Option<&mut EntryIds>,
    ) -> impl Iterator<Item = SimilarHit<'_>> {
        self.0.iter().filter_map(move |&SourceIndex { source, algorithm, ref index }| {
            let text = record.digest(columns, algorithm.into())?;
            let digest =
                ParsedDigest::parse(algorithm, text).expect("our own digests are well formed");
            let hits = index.collection.near_classes(&digest, 0).into_iter().map(|near| {
                let equals = index.collection.members(near.class);
                if let Some(used) = &mut used {
                    // Equal digests are added together, so if the first is there, all are.
                    _ = equals.iter().all(|&it| used.insert(index.labels[it as usize].0));
                }
                let (id, name) = &index.labels[equals[0] as usize];
                SimilarHit { id: *id, source, algorithm, score: near.score, name: name.as_deref() }
            });
            hits.min_by_key(|hit| (hit.distance(), hit.id))
        })
    }
}

//! Finds the digests that are near another.

use crate::core::error::{Error, Result};
use crate::core::record::Algorithm;
use crate::digest::similarity::{Collection, Digest};

/// Digests of one algorithm, each with a label. Under an exact algorithm only equal ones are near.
pub struct SimilarityIndex<Label> {
    collection: Collection,
    labels: Vec<Label>,
}

impl<Label> SimilarityIndex<Label> {
    /// `threshold` is the least score that matches, or for TLSH the greatest distance.
    pub fn new(algorithm: Algorithm, threshold: Option<u32>) -> Result<Self> {
        let collection = match (algorithm, threshold) {
            (Algorithm::Similarity(similarity), _) => Collection::new(similarity, threshold),
            (_, None) => Ok(Collection::exact()),
            (_, Some(_)) => Err(format!(
                "--threshold needs a similarity digest, such as -c ssdeep; {algorithm} finds only \
                 exact duplicates"
            )),
        };
        Ok(Self { collection: collection.map_err(Error::Refused)?, labels: Vec::new() })
    }

    pub fn push(&mut self, digest: Digest, label: Label) {
        self.collection.push(digest);
        self.labels.push(label);
    }

    /// The digests, to search. Its member numbers are places in [`labels`](Self::labels).
    pub fn collection(&self) -> &Collection {
        &self.collection
    }

    pub fn labels(&self) -> &[Label] {
        &self.labels
    }
}

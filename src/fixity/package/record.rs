//! What a copy knows of its source once it has read it, from which a package is written.

use crate::core::record::{Algorithm, Algorithms, Digests, Record};
use crate::digest::{Hasher, Kernels};
use crate::fixity::verdict::{Comparison, Inventory, MatchRules, Status};
use crate::sys::Timestamp;

/// Everything is in the order of the paths.
#[derive(Default)]
pub struct CopiedTree {
    pub algorithms: Algorithms,
    pub files: Vec<CopiedFile>,
    /// Each with its target.
    pub links: Vec<(Vec<u8>, Vec<u8>)>,
    /// The first is the root, whose path is empty.
    pub folders: Vec<(Vec<u8>, Timestamp)>,
}

pub struct CopiedFile {
    pub path: Vec<u8>,
    pub modified: Timestamp,
    pub record: Record,
}

impl CopiedTree {
    pub fn paths(&self) -> impl Iterator<Item = &[u8]> {
        let (folders, links) =
            (self.folders.iter().map(|it| &it.0), self.links.iter().map(|it| &it.0));
        folders.chain(self.files.iter().map(|file| &file.path)).chain(links).map(Vec::as_slice)
    }

    pub fn digest<'a>(&self, file: &'a CopiedFile, algorithm: Algorithm) -> Option<&'a [u8]> {
        file.record.digest(&self.algorithms, algorithm)
    }

    /// The first finding that is a difference from `listed`, whose columns are this tree's.
    pub fn first_difference(&self, listed: &Inventory) -> Option<(Status, Vec<u8>)> {
        let mut comparison = Comparison::new(listed, MatchRules::exact(true), |_| true);
        for file in &self.files {
            comparison.see_record(&file.path, &file.record);
        }
        let verdicts = comparison.finish(None);
        let mut findings = verdicts.iter().map(|verdict| verdict.finding);
        findings.find(|it| it.status.is_difference()).map(|it| (it.status, it.path.into()))
    }
}

/// The exact digest of bytes that are in memory, such as a list that is about to be written.
pub fn digest_of(algorithm: Algorithm, bytes: &[u8]) -> Vec<u8> {
    let (mut hasher, mut digests) = (Hasher::new(algorithm, Kernels::detect()), Digests::default());
    hasher.update(bytes);
    hasher.finish_into(&mut digests);
    digests.get(0).unwrap_or_default().into()
}

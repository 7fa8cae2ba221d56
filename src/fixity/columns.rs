//! Settles the algorithms of a list's unlabelled digests from the files that match them.

use foldhash::HashSet;

use super::loaded::LoadedList;
use super::verdict::{Content, PackedDigests};
use crate::core::record::{Algorithm, Algorithms, Digests, unpack};
use crate::list::DigestColumn;

/// A list's columns, as far as the files read so far have settled them.
pub struct ColumnResolver {
    pub columns: Vec<DigestColumn>,
    /// The first bytes of each digest in the columns that are not settled.
    listed: HashSet<u64>,
}

impl ColumnResolver {
    pub fn new(list: &LoadedList) -> Self {
        let mut listed = HashSet::default();
        for column in list.columns.iter().filter(|column| !column.is_settled()) {
            let digest = |row| match list.entries.content(row) {
                Content::File { digests, .. } => unpack(digests).nth(column.index).flatten(),
                Content::Link(_) => None,
            };
            listed.extend((0..list.entries.len()).filter_map(digest).map(first_bytes));
        }
        Self { columns: list.columns.clone(), listed }
    }

    pub fn is_settled(&self) -> bool {
        self.listed.is_empty()
    }

    pub fn likeliest(&self) -> impl Iterator<Item = Algorithm> {
        self.columns.iter().map(DigestColumn::likeliest)
    }

    /// Every exact algorithm that a column may hold.
    pub fn possible(&self) -> Algorithms {
        self.columns.iter().flat_map(DigestColumn::possible).filter(|one| one.is_exact()).collect()
    }

    /// Settles each column in which one of a file's digests is listed, under whatever path.
    fn learn(&mut self, digests: PackedDigests) {
        let is_listed = |&one: &Algorithm| {
            digests.get(one).is_some_and(|digest| self.listed.contains(&first_bytes(digest)))
        };
        for column in self.columns.iter_mut().filter(|column| !column.is_settled()) {
            let proven = column.possible().find(is_listed);
            proven.inspect(|&algorithm| column.settle(algorithm));
        }
        if !self.is_settled() && self.columns.iter().all(DigestColumn::is_settled) {
            self.listed = HashSet::default();
        }
    }

    /// Learns from a file's digests, and says whether comparing it still needs others.
    pub fn lacks(&mut self, digests: PackedDigests) -> bool {
        self.learn(digests);
        self.possible().iter().any(|one| !digests.algorithms.contains(one))
    }

    /// A file's digests as the list would have them. `digests` must include every [possible](Self::possible)
    /// one: a column that they leave unsettled then matches nothing, whichever it holds.
    pub fn translate(&mut self, digests: PackedDigests) -> Digests {
        self.learn(digests);
        digests.arrange(self.likeliest())
    }

    /// What to tell the user about files that were read and differ: no file has settled some
    /// column, or none has matched at all.
    pub fn doubt(&self, has_matches: bool) -> Option<String> {
        self.columns.iter().find_map(|column| column.doubt(column.possible(), !has_matches))
    }
}

fn first_bytes(digest: &[u8]) -> u64 {
    digest.iter().take(size_of::<u64>()).fold(0, |bytes, &byte| bytes << 8 | u64::from(byte))
}

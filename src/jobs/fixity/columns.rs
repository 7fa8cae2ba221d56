//! Works out from the data which algorithm made a list's unlabelled digests.

use foldhash::HashSet;

use super::listing::Listing;
use crate::core::record::{Algorithm, Algorithms};
use crate::fixity::verdict::{ColumnSet, Content, Digested, unpack};

/// For each column of a list, the algorithms that it may still be, likeliest first.
pub struct Columns {
    candidates: Vec<Vec<Algorithm>>,
    /// The first bytes of each digest in the columns that are not settled.
    listed: HashSet<u64>,
}

impl Columns {
    pub fn of(listing: &Listing) -> Self {
        let candidates: Vec<_> = listing
            .kinds
            .iter()
            .map(|kind| [&kind.candidates[..], &kind.long_shots].concat())
            .collect();
        let mut listed = HashSet::default();
        for column in (0..candidates.len()).filter(|&column| candidates[column].len() > 1) {
            let digest = |row| match listing.entries.content(row) {
                Content::File { digests, .. } => unpack(digests).nth(column).flatten(),
                Content::Link(_) => None,
            };
            listed.extend((0..listing.entries.len()).filter_map(digest).map(first_bytes));
        }
        Self { candidates, listed }
    }

    pub fn is_settled(&self) -> bool {
        self.listed.is_empty()
    }

    /// Each column's algorithm, or the best guess at it.
    pub fn likeliest(&self) -> impl Iterator<Item = Algorithm> {
        self.candidates.iter().map(|candidates| candidates[0])
    }

    /// The column that is known to be `algorithm`.
    pub fn column_of(&self, algorithm: Algorithm) -> Option<usize> {
        self.candidates.iter().position(|candidates| *candidates == [algorithm])
    }

    /// Every exact algorithm that a column may be.
    pub fn possible(&self) -> Algorithms {
        self.candidates.iter().flatten().copied().filter(|one| one.is_exact()).collect()
    }

    /// The columns that can prove content equal.
    pub fn exact(&self) -> ColumnSet {
        self.likeliest().zip(0..).map(|(one, column)| u64::from(one.is_exact()) << column).sum()
    }

    /// Settles each column in which one of a file's digests is listed, under whatever path.
    pub fn learn(&mut self, digests: Digested) {
        if self.is_settled() {
            return;
        }
        for candidates in &mut self.candidates {
            let is_listed = |&one: &Algorithm| {
                digests.get(one).is_some_and(|digest| self.listed.contains(&first_bytes(digest)))
            };
            if let Some(proven) = candidates.iter().copied().find(is_listed) {
                *candidates = vec![proven];
            }
        }
        if self.candidates.iter().all(|candidates| candidates.len() == 1) {
            self.listed = HashSet::default();
        }
    }

    /// A file as the list would have it. `digests` must include every [possible](Self::possible)
    /// one: a column that they leave unsettled then matches nothing, whichever it is.
    pub fn translate<'a>(
        &mut self,
        size: u64,
        digests: Digested,
        buffer: &'a mut Vec<u8>,
    ) -> Content<'a> {
        self.learn(digests);
        Content::File { size: Some(size), digests: digests.arrange(self.likeliest(), buffer) }
    }

    /// What to tell the user if no file has settled some column.
    pub fn doubt(&self) -> Option<String> {
        let tried = self.candidates.iter().find(|candidates| candidates.len() > 1)?;
        let tried = Vec::from_iter(tried.iter().map(Algorithm::to_string)).join(", ");
        Some(format!("no file matched as any of {tried}; its digests may be of another algorithm"))
    }
}

fn first_bytes(digest: &[u8]) -> u64 {
    digest.first_chunk().copied().map_or(0, u64::from_le_bytes)
}

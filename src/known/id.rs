//! Identifies the entries of a set.

use hashbrown::HashMap;

/// Identifies one entry of a set. Ids are in list order, except within a database.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryId {
    /// The number of its list.
    pub list: usize,
    pub(super) place: u64,
}

/// A set of ids, at about two bits each where they lie close together.
#[derive(Debug, Default)]
pub struct EntryIds(HashMap<(usize, u64), u128>);

impl EntryIds {
    /// Whether the id is new.
    pub fn insert(&mut self, id: EntryId) -> bool {
        let (word, bit) = locate(id);
        let word = self.0.entry(word).or_default();
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }

    #[cfg(feature = "cli")]
    pub fn contains(&self, id: EntryId) -> bool {
        let (word, bit) = locate(id);
        self.0.get(&word).is_some_and(|word| word & bit != 0)
    }
}

fn locate(id: EntryId) -> ((usize, u64), u128) {
    ((id.list, id.place / 128), 1 << (id.place % 128))
}

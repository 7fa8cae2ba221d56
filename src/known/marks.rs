//! Which entries have been used.

use hashbrown::HashMap;

use super::Id;

/// A set of entries, at about two bits each where they lie close together.
#[derive(Debug, Default)]
pub struct Marks(HashMap<(usize, u64), u128>);

impl Marks {
    /// Whether the mark is new.
    pub fn insert(&mut self, id: Id) -> bool {
        let (word, bit) = locate(id);
        let word = self.0.entry(word).or_default();
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }

    pub fn contains(&self, id: Id) -> bool {
        let (word, bit) = locate(id);
        self.0.get(&word).is_some_and(|word| word & bit != 0)
    }
}

fn locate(id: Id) -> ((usize, u64), u128) {
    ((id.list, id.place / 128), 1 << (id.place % 128))
}

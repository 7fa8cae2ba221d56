//! Groups a list's entries by content.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::content::{ColumnSet, Content, unpack};
use super::inventory::Inventory;

/// The entries that have equal content, named by the first of their rows.
pub type ContentClass = u32;

pub struct Classes {
    leaders: HashTable<ContentClass>,
    pub of_row: Vec<Option<ContentClass>>,
    /// Each combination of comparable columns that some entry has. Most lists have one.
    shapes: Vec<ColumnSet>,
    hasher: RandomState,
}

impl Classes {
    /// Classifies the rows that `takes_part`, by their digests in the `comparable` columns.
    pub fn new(
        listed: &Inventory,
        comparable: ColumnSet,
        takes_part: impl Fn(usize) -> bool,
    ) -> Self {
        let (hasher, mut shapes) = (RandomState::default(), Vec::new());
        let mut leaders = HashTable::with_capacity(listed.len());
        let key = |row: usize| {
            let content = listed.content(row);
            hash(&hasher, content, shape(content) & comparable)
        };
        let classify = |row: usize| {
            let content = listed.content(row);
            let shape = shape(content) & comparable;
            if !takes_part(row) || (shape == 0 && matches!(content, Content::File { .. })) {
                return None;
            }
            if !shapes.contains(&shape) {
                shapes.push(shape);
            }
            let is_equal = |&leader: &ContentClass| listed.content(leader as usize) == content;
            let entry = leaders.entry(key(row), is_equal, |&leader| key(leader as usize));
            Some(*entry.or_insert(row as ContentClass).get())
        };
        let of_row = (0..listed.len()).map(classify).collect();
        Self { leaders, of_row, shapes, hasher }
    }

    /// The class whose entries agree with `content`.
    pub fn find(&self, listed: &Inventory, content: Content) -> Option<ContentClass> {
        let agrees = |&leader: &ContentClass| {
            listed.content(leader as usize).agrees_with(content) == Some(true)
        };
        (self.shapes.iter())
            .find_map(|&shape| self.leaders.find(hash(&self.hasher, content, shape), agrees))
            .copied()
    }
}

/// The columns in which `content` has a digest.
fn shape(content: Content) -> ColumnSet {
    let Content::File { digests, .. } = content else { return 0 };
    unpack(digests).zip(0..).map(|(digest, column)| u64::from(digest.is_some()) << column).sum()
}

fn hash(hasher: &RandomState, content: Content, columns: ColumnSet) -> u64 {
    let mut state = hasher.build_hasher();
    match content {
        Content::Link(target) => state.write(target),
        Content::File { digests, .. } => {
            for (digest, _) in unpack(digests).zip(0..).filter(|(_, n)| columns >> n & 1 == 1) {
                state.write(digest.unwrap_or_default());
            }
        }
    }
    state.finish()
}

//! Groups a list's entries by content.

use std::cell::OnceCell;
use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::content::{ColumnSet, Content};
use super::inventory::Inventory;
use crate::core::record::unpack;

/// The entries that have equal content, named by the first of their rows.
pub type ContentClass = u32;

pub struct Classes {
    /// By digests and size.
    leaders: HashTable<ContentClass>,
    /// By digests alone, for content whose size is not known.
    of_any_size: OnceCell<HashTable<ContentClass>>,
    pub of_row: Vec<Option<ContentClass>>,
    /// Each combination of comparable columns that some entry has. Most lists have one.
    shapes: Vec<ColumnSet>,
    comparable: ColumnSet,
    hasher: RandomState,
}

impl Classes {
    /// Classifies the rows that `takes_part`, by their digests in the `comparable` columns.
    pub fn new(
        listed: &Inventory,
        comparable: ColumnSet,
        takes_part: impl Fn(usize) -> bool,
    ) -> Self {
        let (of_any_size, of_row, shapes, hasher) = Default::default();
        let mut classes =
            Self { leaders: HashTable::new(), of_any_size, of_row, shapes, comparable, hasher };
        let mut leaders = HashTable::with_capacity(listed.len());
        classes.of_row.reserve_exact(listed.len());
        for row in 0..listed.len() {
            let content = listed.content(row);
            let shape = shape(content) & comparable;
            let is_classed = takes_part(row) && (shape != 0 || matches!(content, Content::Link(_)));
            if is_classed && !classes.shapes.contains(&shape) {
                classes.shapes.push(shape);
            }
            let class = is_classed.then(|| classes.insert(&mut leaders, listed, row, true));
            classes.of_row.push(class);
        }
        Self { leaders, ..classes }
    }

    /// Rows have one key exactly if they are equal, so that no list makes long chains of them.
    fn insert(
        &self,
        table: &mut HashTable<ContentClass>,
        listed: &Inventory,
        row: usize,
        by_size: bool,
    ) -> ContentClass {
        let parts = |row: usize| {
            let content = listed.content(row);
            (content, shape(content) & self.comparable, content.size().filter(|_| by_size))
        };
        let key = |(content, shape, size)| hash(&self.hasher, content, shape, size);
        let (content, shape, size) = parts(row);
        let is_equal = |&leader: &ContentClass| {
            let (other, other_shape, other_size) = parts(leader as usize);
            (shape, size) == (other_shape, other_size)
                && fields(content, shape).eq(fields(other, shape))
        };
        let entry = table.entry(key(parts(row)), is_equal, |&leader| key(parts(leader as usize)));
        *entry.or_insert(row as ContentClass).get()
    }

    /// The class whose entries agree with `content`.
    pub fn find(&self, listed: &Inventory, content: Content) -> Option<ContentClass> {
        let agrees = |&leader: &ContentClass| {
            listed.content(leader as usize).agrees_with(content) == Some(true)
        };
        let table = match content {
            Content::File { size: None, .. } => self.of_any_size.get_or_init(|| {
                let mut table = HashTable::new();
                for &leader in self.of_row.iter().flatten() {
                    self.insert(&mut table, listed, leader as usize, false);
                }
                table
            }),
            _ => &self.leaders,
        };
        let keys = self.shapes.iter().flat_map(|&shape| [(shape, content.size()), (shape, None)]);
        let mut keys = keys.map(|(shape, size)| hash(&self.hasher, content, shape, size));
        keys.find_map(|key| table.find(key, agrees)).copied()
    }
}

/// The columns in which `content` has a digest.
fn shape(content: Content) -> ColumnSet {
    let Content::File { digests, .. } = content else { return 0 };
    unpack(digests).zip(0..).map(|(digest, column)| u64::from(digest.is_some()) << column).sum()
}

/// A link's target, or a file's digests in `columns`.
fn fields(content: Content<'_>, columns: ColumnSet) -> impl Iterator<Item = &[u8]> {
    let (target, digests) = match content {
        Content::Link(target) => (Some(target), &[][..]),
        Content::File { digests, .. } => (None, digests),
    };
    let chosen = unpack(digests).zip(0..).filter(move |(_, n)| columns >> n & 1 == 1);
    target.into_iter().chain(chosen.map(|(digest, _)| digest.unwrap_or_default()))
}

fn hash(hasher: &RandomState, content: Content, columns: ColumnSet, size: Option<u64>) -> u64 {
    let mut state = hasher.build_hasher();
    state.write_u64(size.unwrap_or(u64::MAX));
    fields(content, columns).for_each(|field| state.write(field));
    state.finish()
}

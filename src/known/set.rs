//! Any number of lists, searched as one.

use std::path::Path;
use std::sync::{Arc, OnceLock, RwLock};

use hashbrown::HashMap;

use super::hits::Hits;
use super::id::EntryId;
use super::list::KnownList;
use crate::core::error::Result;
use crate::core::record::{Algorithms, Digests, Record};
#[cfg(feature = "cli")]
use crate::{core::error::Error, known::entry::KnownEntry};

/// A lookup that reads more entries than this is cached. A list may hold the empty file a million
/// times, and so may the tree.
pub(super) const COSTLY_LOOKUP: usize = 256;

/// Results by the size and digests of a file.
type HitsByContent = HashMap<(u64, Digests), Arc<Hits>>;

/// Lists, numbered from 0 in the order given. Any number of threads may look files up at once.
pub struct KnownSet {
    pub lists: Vec<KnownList>,
    /// Most runs never create it, and so never take its lock.
    cache: OnceLock<RwLock<HitsByContent>>,
}

impl KnownSet {
    pub fn new(lists: Vec<KnownList>) -> Self {
        Self { lists, cache: OnceLock::new() }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.lists.iter().map(|list| &*list.path)
    }

    /// The exact digests that lookups need. It shrinks as matches settle the lists' algorithms.
    pub fn algorithms(&self) -> Algorithms {
        self.lists.iter().flat_map(|list| list.algorithms().to_vec()).collect()
    }

    /// Whether each column of each list needs just one digest to be computed.
    pub fn is_settled(&self) -> bool {
        self.lists.iter().flat_map(KnownList::columns).all(|(_, column)| column.is_settled())
    }

    /// A notice for each list whose algorithm was taken from its file name and matched nothing.
    pub fn doubts(&self) -> impl Iterator<Item = String> {
        self.lists.iter().flat_map(KnownList::doubts)
    }

    /// Whether [`prepare`](Self::prepare) must see every record before any lookup.
    pub fn needs_all_records(&self) -> bool {
        self.lists.iter().any(|list| list.store.needs_all_records())
    }

    /// Gets ready to look these records up. An index fetches their keys together, and a database
    /// that cannot be searched is read through for the rows that they need.
    pub fn prepare(&self, algorithms: &Algorithms, records: &[&Record]) -> Result<()> {
        self.lists.iter().try_for_each(|list| list.store.prepare(algorithms, records))
    }

    /// The entries that share a digest with a record, whose columns are `algorithms`.
    pub fn find(&self, algorithms: &Algorithms, record: &Record) -> Result<Arc<Hits>> {
        let key = || (record.size, record.digests.clone());
        if let Some(cache) = self.cache.get()
            && let Some(hits) = cache.read().unwrap().get(&key())
        {
            return Ok(hits.clone());
        }
        let (mut hits, mut entries_read) = (Hits::default(), 0);
        for (number, list) in self.lists.iter().enumerate() {
            entries_read += list.find(algorithms, record, |place, entry, agreement| {
                hits.add(EntryId { list: number, place }, entry, agreement);
            })?;
        }
        hits.sort();
        let hits = Arc::new(hits);
        if entries_read > COSTLY_LOOKUP {
            self.cache.get_or_init(RwLock::default).write().unwrap().insert(key(), hits.clone());
        }
        Ok(hits)
    }
}

/// What only hashdeep's modes ask.
#[cfg(feature = "cli")]
impl KnownSet {
    /// The number of entries. A database is read through to learn it.
    pub fn count(&self) -> Result<u64> {
        self.lists.iter().try_fold(0, |sum, list| Ok(list.count()?.saturating_add(sum)))
    }

    /// Visits every entry in list order.
    pub fn scan(&self, mut visit: impl FnMut(EntryId, KnownEntry<'_>) -> Result<()>) -> Result<()> {
        self.lists.iter().enumerate().try_for_each(|(number, list)| {
            list.scan(|place, entry| visit(EntryId { list: number, place }, entry))
        })
    }

    /// Whether some entry passes `test`. Reading stops at the first that does.
    pub fn any(&self, test: impl Fn(EntryId, KnownEntry<'_>) -> bool) -> Result<bool> {
        match self.scan(|id, entry| if test(id, entry) { Err(Error::Cancelled) } else { Ok(()) }) {
            Err(Error::Cancelled) => Ok(true),
            other => other.map(|()| false),
        }
    }
}

//! Runs searches in parallel and delivers them in order, holding a bounded number of results.

use std::cell::LazyCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::core::error::Result;
use crate::engine::Cancel;

/// A round ends once it holds this many results, however few searches gave them.
const RESULTS_IN_A_ROUND: usize = 1 << 18;

/// A search counts as this many results more, so that a round of empty searches ends too.
const SEARCH_WEIGHT: usize = 16;

type StartPool = Box<dyn FnOnce() -> Option<ThreadPool>>;

pub struct Workers {
    /// Started when first needed. Without it, the calling thread searches.
    pool: LazyCell<Option<ThreadPool>, StartPool>,
    cancel: Cancel,
}

impl Workers {
    pub fn new(threads: usize, cancel: Cancel) -> Self {
        let start = move || {
            (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).build().ok())?
        };
        Self { pool: LazyCell::new(Box::new(start)), cancel }
    }

    /// Gives `deliver` the results of each search in `0..count`, on the calling thread.
    pub fn run<T: Send>(
        &self,
        count: usize,
        search: impl Fn(usize) -> Vec<T> + Sync,
        mut deliver: impl FnMut(usize, Vec<T>) -> Result<()>,
    ) -> Result<()> {
        let mut deliver =
            |number, results| self.cancel.check().and_then(|()| deliver(number, results));
        let Some(pool) = (count > 1).then(|| self.pool.as_ref()).flatten() else {
            return (0..count).try_for_each(|number| deliver(number, search(number)));
        };
        let next = AtomicUsize::new(0);
        let mut ready = Vec::new();
        loop {
            let mut coming = Vec::new();
            pool.in_place_scope(|scope| {
                scope.spawn(|_| coming = round(pool, count, &next, &search));
                ready.into_iter().try_for_each(|(number, results)| deliver(number, results))
            })?;
            if coming.is_empty() {
                return Ok(());
            }
            ready = coming;
        }
    }
}

/// Every search that is begun is finished, so a round leaves no gaps.
fn round<T: Send>(
    pool: &ThreadPool,
    count: usize,
    next: &AtomicUsize,
    search: &(impl Fn(usize) -> Vec<T> + Sync),
) -> Vec<(usize, Vec<T>)> {
    let held = AtomicUsize::new(0);
    let search_next = || {
        let number =
            (held.load(Relaxed) < RESULTS_IN_A_ROUND).then(|| next.fetch_add(1, Relaxed))?;
        let results = (number < count).then(|| search(number))?;
        held.fetch_add(SEARCH_WEIGHT + results.len(), Relaxed);
        Some((number, results))
    };
    let shares = pool.broadcast(|_| std::iter::from_fn(search_next).collect::<Vec<_>>());
    let mut searches: Vec<_> = shares.into_iter().flatten().collect();
    searches.sort_by_key(|&(number, _)| number);
    searches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_and_never_pile_up() {
        const EACH: usize = 10_000;
        for threads in [1, 3] {
            let (searched, mut delivered) = (AtomicUsize::new(0), 0);
            let search = |number| {
                searched.fetch_add(1, Relaxed);
                vec![number; EACH]
            };
            let deliver = |number, results: Vec<usize>| {
                assert_eq!((number, results[0]), (delivered, delivered));
                let waiting = searched.load(Relaxed) - delivered;
                assert!(waiting <= 2 * (RESULTS_IN_A_ROUND / EACH + 1 + threads), "{waiting}");
                delivered += 1;
                Ok(())
            };
            Workers::new(threads, Cancel::new()).run(300, search, deliver).unwrap();
            assert_eq!(delivered, 300);
        }
    }
}

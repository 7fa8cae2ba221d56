//! Entries in memory: rows end to end, and a chained hash table over their digests.

use std::sync::OnceLock;

use super::entry::{KnownEntry, Shapes, SourceList};
use super::store::{Store, Visitor};
use super::wire::{self, Reader};
use crate::core::error::{Error, Result};
use crate::core::record::Algorithm;

/// Ends a chain.
const NONE: u32 = u32::MAX;

#[derive(Default)]
pub struct Table {
    pub source: SourceList,
    shapes: Shapes,
    /// For each entry, the number of its shape and then its fields.
    rows: Vec<u8>,
    starts: Vec<usize>,
    digests: usize,
    /// Built by the first lookup, when its size is known.
    chains: OnceLock<Chains>,
}

struct Chains {
    /// The first link of each bucket.
    heads: Vec<u32>,
    links: Vec<Link>,
}

struct Link {
    entry: u32,
    next: u32,
}

impl Table {
    pub fn push(&mut self, entry: KnownEntry<'_>) -> Result<()> {
        self.digests += entry.shape.columns.len();
        if self.digests >= NONE as usize {
            let advice = "too many digests to hold in memory: compile them with `deepsum index`";
            return Err(Error::Refused(advice.into()));
        }
        self.chains.take();
        self.starts.push(self.rows.len());
        wire::put_number(&mut self.rows, self.shapes.number(entry.shape) as u64);
        entry.encode(&mut self.rows);
        Ok(())
    }

    fn get(&self, number: usize) -> KnownEntry<'_> {
        let mut row = Reader(&self.rows[self.starts[number]..]);
        let entry =
            row.count().and_then(|shape| KnownEntry::decode(&self.shapes.all[shape], &mut row));
        entry.expect("a table reads its own rows")
    }

    fn chain(&self) -> Chains {
        let mut heads = vec![NONE; self.digests.max(1)];
        let buckets = heads.len() as u64;
        // Backwards, so that each chain comes out in list order. Linking in a second pass lets
        // its cache misses overlap.
        let mut links = Vec::with_capacity(self.digests);
        for entry in (0..self.starts.len()).rev() {
            links.extend(self.get(entry).exact_digests().map(|digest| Link {
                entry: entry as u32,
                next: wire::bucket(wire::key(digest), buckets) as u32,
            }));
        }
        for (link, number) in links.iter_mut().zip(0..) {
            link.next = std::mem::replace(&mut heads[link.next as usize], number);
        }
        Chains { heads, links }
    }
}

impl Store for Table {
    fn sources(&self) -> &[SourceList] {
        std::slice::from_ref(&self.source)
    }

    fn search(&self, _: Algorithm, digest: &[u8], visit: Visitor<'_>) -> Result<()> {
        let Chains { heads, links } = self.chains.get_or_init(|| self.chain());
        let mut at = heads[wire::bucket(wire::key(digest), heads.len() as u64) as usize];
        let mut previous = NONE;
        while let Some(&Link { entry, next }) = links.get(at as usize) {
            // Two digests of one entry can share a bucket.
            if entry != previous {
                visit(entry.into(), self.get(entry as usize))?;
            }
            (previous, at) = (entry, next);
        }
        Ok(())
    }

    fn scan(&self, _: usize, visit: Visitor<'_>) -> Result<()> {
        (0..self.starts.len()).try_for_each(|number| visit(number as u64, self.get(number)))
    }
}

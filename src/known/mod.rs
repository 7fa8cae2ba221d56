//! Known digests, ready to be looked up: text lists in memory, indexes and NSRL databases on disk.

mod entry;
mod found;
pub mod index;
mod marks;
mod member;
#[cfg(feature = "nsrl")]
mod nsrl;
mod open;
mod part;
mod similar;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod wire;

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::path::Path;
use std::rc::Rc;

use hashbrown::HashMap;

pub use entry::{Entry, Source};
pub use found::{Agreement, Found, Hit};
pub use marks::Marks;
pub use open::no_entries;
pub use similar::SimilarityIndex;

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms, Digests, Record, Similarity};
use entry::Shape;
use member::Member;
use table::Table;

/// A lookup that met more entries than this is remembered, so that equal files do not repeat it.
const CROWD: usize = 256;

/// Tells one entry of a set from the rest. Ordered as the lists are, except within a database.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    /// The number of its list.
    pub list: usize,
    place: u64,
}

/// Any number of lists, numbered from 0 as they are added.
#[derive(Default)]
pub struct Set {
    members: Vec<Member>,
    crowds: RefCell<HashMap<(u64, Digests), Rc<Found>>>,
}

impl Set {
    /// Adds a list of any sort. `hint` is what the user said its digests are, if anything.
    /// `on_damage` hears of each line that cannot be used, and may stop the reading.
    pub fn load(
        &mut self,
        path: &Path,
        hint: &Algorithms,
        on_damage: &mut dyn FnMut(Error) -> Result<()>,
    ) -> Result<usize> {
        let part = open::open(path, hint)?.into_part(hint, None, on_damage)?;
        Ok(self.add(Member::new(path, part, hint)))
    }

    /// As [`load`](Self::load), for a caller that computes one digest only. A line without that
    /// digest cannot be used, and a list without it is refused.
    pub fn load_only(
        &mut self,
        path: &Path,
        algorithm: Algorithm,
        on_damage: &mut dyn FnMut(Error) -> Result<()>,
    ) -> Result<usize> {
        let hint = Algorithms::from_iter([algorithm]);
        let part = open::open(path, &hint)?.into_part(&hint, Some(algorithm), on_damage)?;
        let mut columns = part.sources().iter().flat_map(|source| &source.columns);
        if !columns.any(|column| column.contains(&algorithm)) {
            return Err(Error::damaged(path, None, format!("holds no {algorithm} digests")));
        }
        Ok(self.add(Member::new(path, part, &hint)))
    }

    /// Adds a list of one digest.
    pub fn add_digest(
        &mut self,
        algorithm: Algorithm,
        digest: &[u8],
        name: &[u8],
    ) -> Result<usize> {
        let columns = vec![Algorithms::from_iter([algorithm])];
        let shape = Shape { columns: columns.clone(), named: true, ..Shape::default() };
        let (mut table, mut digests) = (Table::default(), Vec::new());
        entry::put_digest(&mut digests, algorithm, digest);
        let (path, name) = (names::to_path(name), Some(name));
        table.push(Entry { shape: &shape, digests: &digests, size: None, name, package: None })?;
        let (name, format) = (path.clone(), "digest".into());
        table.source = Source { name, format, columns, entries: Some(1), ..Source::default() };
        Ok(self.add(Member::new(&path, Box::new(table), &Algorithms::default())))
    }

    fn add(&mut self, member: Member) -> usize {
        self.crowds.get_mut().clear();
        self.members.push(member);
        self.members.len() - 1
    }

    /// A list's path, as it was given.
    pub fn path(&self, list: usize) -> &Path {
        &self.members[list].path
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.members.iter().map(|member| member.path.as_path())
    }

    /// The list itself or, for an index, the lists that went into it.
    pub fn sources(&self, list: usize) -> &[Source] {
        self.members[list].part.sources()
    }

    /// The exact digests that lookups need. It shrinks as matches settle ambiguous digests.
    pub fn algorithms(&self) -> Algorithms {
        (0..self.members.len()).flat_map(|list| self.algorithms_of(list).to_vec()).collect()
    }

    pub fn algorithms_of(&self, list: usize) -> Algorithms {
        self.members[list].undecided().flat_map(|column| column.to_vec()).collect()
    }

    /// The candidates for each of a list's digests whose algorithm is still unknown.
    pub fn ambiguities(&self, list: usize) -> impl Iterator<Item = Algorithms> {
        self.members[list].undecided().filter(|column| column.len() > 1)
    }

    pub fn is_settled(&self) -> bool {
        (0..self.members.len()).all(|list| self.ambiguities(list).next().is_none())
    }

    /// As [`ambiguities`](Self::ambiguities), for one of a list's sources.
    pub fn ambiguities_of(&self, list: usize, source: usize) -> Vec<Algorithms> {
        self.members[list].undecided_in(source).filter(|column| column.len() > 1).collect()
    }

    /// Takes the ambiguous digests of a source that could be `algorithm` to be so.
    pub fn assume(&self, list: usize, source: usize, algorithm: Algorithm) {
        self.members[list].assume(source, algorithm);
    }

    /// The digests that a list's entries have, but that it is too large to be searched by.
    pub fn unsearched(&self, list: usize) -> Algorithms {
        self.members[list].part.unsearched()
    }

    /// The number of entries. A database is read through to learn it.
    pub fn count(&self) -> Result<u64> {
        let mut count = 0_u64;
        for Member { part, .. } in &self.members {
            for (number, source) in part.sources().iter().enumerate() {
                match source.entries {
                    Some(entries) => count = count.saturating_add(entries),
                    None => part.scan(number, &mut |_, _| {
                        count += 1;
                        Ok(ControlFlow::Continue(()))
                    })?,
                }
            }
        }
        Ok(count)
    }

    pub fn is_empty(&self) -> Result<bool> {
        (0..self.members.len()).try_fold(true, |empty, list| Ok(empty && !self.has_entries(list)?))
    }

    pub fn has_entries(&self, list: usize) -> Result<bool> {
        let (part, mut has_one) = (&self.members[list].part, false);
        for source in 0..part.sources().len() {
            part.scan(source, &mut |_, _| {
                has_one = true;
                Ok(ControlFlow::Break(()))
            })?;
        }
        Ok(has_one)
    }

    /// Whether [`prepare`](Self::prepare) must see every record before any lookup.
    pub fn needs_all_records(&self) -> bool {
        self.members.iter().any(|member| member.part.needs_all_records())
    }

    /// Gets ready to look these records up. An index fetches their keys together, and a database
    /// that cannot be searched is read through for the rows that they need.
    pub fn prepare(&self, algorithms: &Algorithms, records: &[&Record]) -> Result<()> {
        self.members.iter().try_for_each(|member| member.part.prepare(algorithms, records))
    }

    /// The entries that share a digest with a record, whose columns are `algorithms`.
    pub fn find(&self, algorithms: &Algorithms, record: &Record) -> Result<Rc<Found>> {
        let key = || (record.size, record.digests.clone());
        let mut crowds = self.crowds.borrow_mut();
        if !crowds.is_empty()
            && let Some(found) = crowds.get(&key())
        {
            return Ok(found.clone());
        }
        let (mut found, mut met) = (Found::default(), 0);
        for (list, member) in self.members.iter().enumerate() {
            met += member.find(algorithms, record, |place, entry, agreement| {
                found.add(Id { list, place }, entry, agreement);
            })?;
        }
        found.sort();
        let found = Rc::new(found);
        if met > CROWD {
            crowds.insert(key(), found.clone());
        }
        Ok(found)
    }

    /// Visits the entries that have each of these exact digests. It needs
    /// no [`prepare`](Self::prepare).
    pub fn look_up(
        &self,
        algorithm: Algorithm,
        digests: &[&[u8]],
        mut visit: impl FnMut(Id, &[u8], Entry<'_>),
    ) -> Result<()> {
        if self.needs_all_records() {
            let record = |digest| Record {
                digests: [Some(digest)].into_iter().collect(),
                ..Record::default()
            };
            let records: Vec<_> = digests.iter().map(record).collect();
            self.prepare(&Algorithms::from_iter([algorithm]), &Vec::from_iter(&records))?;
        }
        for (list, member) in self.members.iter().enumerate() {
            for &digest in digests {
                member.part.near(algorithm, digest, &mut |place, entry| {
                    if entry.digest(algorithm) == Some(digest) {
                        visit(Id { list, place }, digest, entry);
                    }
                    Ok(ControlFlow::Continue(()))
                })?;
            }
        }
        Ok(())
    }

    /// Visits every entry in list order, until told to stop.
    pub fn scan(
        &self,
        mut visit: impl FnMut(Id, Entry<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut flow = ControlFlow::Continue(());
        for (list, member) in self.members.iter().enumerate() {
            for source in 0..member.part.sources().len() {
                member.part.scan(source, &mut |place, entry| {
                    flow = visit(Id { list, place }, entry)?;
                    Ok(flow)
                })?;
                if flow.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Visits a list's similarity digests, each with the number of its source and its entry.
    pub fn scan_similar(
        &self,
        list: usize,
        mut visit: impl FnMut(Id, usize, Similarity, &[u8], Entry<'_>) -> Result<()>,
    ) -> Result<()> {
        for (source, Source { columns, .. }) in self.sources(list).iter().enumerate() {
            if columns.iter().all(|column| column[0].is_exact()) {
                continue;
            }
            self.members[list].part.scan(source, &mut |place, entry| {
                for (column, digest) in entry.digests() {
                    if let Algorithm::Similarity(similarity) = column[0] {
                        visit(Id { list, place }, source, similarity, digest, entry)?;
                    }
                }
                Ok(ControlFlow::Continue(()))
            })?;
        }
        Ok(())
    }
}

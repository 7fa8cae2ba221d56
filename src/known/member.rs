//! One list of a set, and what matches have shown about its ambiguous digests.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::entry::{Entry, possible};
use super::found::Agreement;
use super::part::Part;
use crate::core::error::Result;
use crate::core::record::{Algorithm, Algorithms, Record};

pub struct Member {
    pub path: PathBuf,
    pub part: Box<dyn Part>,
    /// Every algorithm that may have made one of its exact digests.
    candidates: Algorithms,
    /// For each source, the algorithms known to have made its ambiguous digests.
    settled: RefCell<Vec<Algorithms>>,
}

impl Member {
    pub fn new(path: &Path, part: Box<dyn Part>, hint: &Algorithms) -> Self {
        let columns = part.sources().iter().flat_map(|source| &source.columns);
        let candidates = columns.flat_map(|column| column.iter().copied());
        let candidates = candidates.filter(|algorithm| algorithm.is_exact()).collect();
        let settled = RefCell::new(vec![hint.clone(); part.sources().len()]);
        Self { path: path.into(), part, candidates, settled }
    }

    /// For each exact column of each source, the algorithms that it may still be.
    pub fn undecided(&self) -> impl Iterator<Item = Algorithms> {
        (0..self.part.sources().len()).flat_map(|source| self.undecided_in(source))
    }

    pub fn undecided_in(&self, source: usize) -> impl Iterator<Item = Algorithms> {
        let exact = self.part.sources()[source].columns.iter().filter(|it| it[0].is_exact());
        exact.map(move |column| possible(column, &self.settled.borrow()[source]).collect())
    }

    pub fn assume(&self, source: usize, algorithm: Algorithm) {
        self.settled.borrow_mut()[source].insert(algorithm);
    }

    /// Passes on each entry that shares a digest with the record. Returns how many it looked at.
    pub fn find(
        &self,
        algorithms: &Algorithms,
        record: &Record,
        mut each: impl FnMut(u64, Entry<'_>, &Agreement),
    ) -> Result<usize> {
        let mut met = 0;
        for (&algorithm, digest) in algorithms.iter().zip(record.digests.iter()) {
            let Some(digest) = digest.filter(|_| self.candidates.contains(&algorithm)) else {
                continue;
            };
            self.part.near(algorithm, digest, &mut |place, entry| {
                met += 1;
                if entry.exact_digests().any(|known| known == digest) {
                    let agreement = self.compare(entry, algorithms, record);
                    // An entry that agrees twice is met twice.
                    let first = agreement.agrees.iter().find(|it| self.candidates.contains(it));
                    if first == Some(&algorithm) {
                        each(place, entry, &agreement);
                    }
                }
                Ok(ControlFlow::Continue(()))
            })?;
        }
        Ok(met)
    }

    /// Compares an entry with a record, and settles the ambiguous digests that agree.
    fn compare(&self, entry: Entry<'_>, algorithms: &Algorithms, record: &Record) -> Agreement {
        let computed = |algorithm| record.digests.get(algorithms.column(algorithm)?);
        let settled = &mut self.settled.borrow_mut()[entry.shape.source];
        let size_differs = entry.size.is_some_and(|size| size != record.size);
        let mut agreement = Agreement { size_differs, ..Agreement::default() };
        for (column, digest) in entry.digests().filter(|(column, _)| column[0].is_exact()) {
            if let Some(&equal) = column.iter().find(|&&it| computed(it) == Some(digest)) {
                agreement.agrees.insert(equal);
                if column.len() > 1 {
                    settled.insert(equal);
                }
            } else if possible(column, settled).all(|it| computed(it).is_some()) {
                agreement.differs.extend(possible(column, settled).take(1));
            }
        }
        agreement
    }
}

//! One LIST of any sort, ready for lookups.

use std::path::{Path, PathBuf};
use std::sync::RwLock;

use super::entry::{KnownEntry, SourceList};
use super::hits::Agreement;
use super::index::Index;
use super::store::Store;
use super::table::Table;
use super::text;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms, Record};
use crate::list::{self, Basis, DigestColumn, ListFile};

/// Hears of each line that cannot be used, and may stop the reading.
pub type OnDamage<'a> = &'a mut dyn FnMut(Error) -> Result<()>;

pub struct KnownList {
    /// As it was given.
    pub path: PathBuf,
    pub(super) store: Box<dyn Store>,
    /// Every algorithm that may have made one of its exact digests.
    candidates: Algorithms,
    /// What is known so far of each column of each source. Matches settle them.
    columns: Vec<Vec<RwLock<DigestColumn>>>,
    /// A match rules no likely algorithm out, since other digests of that length may be of another.
    pub may_mix_algorithms: bool,
}

impl KnownList {
    /// `hint` is what the user said the digests are, if anything.
    pub fn load(path: &Path, hint: &Algorithms, on_damage: OnDamage<'_>) -> Result<Self> {
        Self::read(open(path, hint)?, path, hint, None, on_damage)
    }

    /// As [`load`](Self::load), for a caller that computes one digest only. A line without that
    /// digest cannot be used, and a list without it is refused.
    #[cfg(feature = "cli")]
    pub fn load_only(path: &Path, algorithm: Algorithm, on_damage: OnDamage<'_>) -> Result<Self> {
        let hint = Algorithms::from_iter([algorithm]);
        let list = Self::read(open(path, &hint)?, path, &hint, Some(algorithm), on_damage)?;
        if !list.candidates.contains(&algorithm) {
            return Err(Error::damaged(path, None, format!("holds no {algorithm} digests")));
        }
        Ok(list)
    }

    /// A list of one digest, with `name` for both the list and its entry.
    #[cfg(feature = "cli")]
    pub fn of_digest(algorithm: Algorithm, digest: &[u8], name: &str) -> Result<Self> {
        let line = std::io::Cursor::new(format!("{}  {name}\n", const_hex::encode(digest)));
        let (path, hint) = (Path::new(name), Algorithms::from_iter([algorithm]));
        let file = ListFile::Text(crate::list::List::read(line, path, &hint)?.into());
        Self::read(file, path, &hint, None, &mut Err)
    }

    /// Reads a text list into memory, or opens an index or database where it lies.
    pub fn read(
        file: ListFile,
        path: &Path,
        hint: &Algorithms,
        required: Option<Algorithm>,
        on_damage: OnDamage<'_>,
    ) -> Result<Self> {
        let store: Box<dyn Store> = match file {
            ListFile::Text(mut list) => {
                let mut table = Table::default();
                let push = |entry: KnownEntry<'_>| table.push(entry);
                table.source = text::read(&mut list, hint, required, on_damage, push)?;
                Box::new(table)
            }
            ListFile::Index => Box::new(Index::open(path)?),
            #[cfg(feature = "nsrl")]
            ListFile::Database => match super::sleuthkit::read(path)? {
                Some(table) => Box::new(table),
                None => Box::new(super::nsrl::Database::open(path, hint)?),
            },
            #[cfg(not(feature = "nsrl"))]
            ListFile::Database => {
                return Err(Error::Refused(format!(
                    "{}: this deepsum was built without the `nsrl` feature, so it reads no SQLite \
                     databases; use a default build, or an index that one made from the database",
                    names::shown(path)
                )));
            }
        };
        let ranked = |source: &SourceList| {
            let rank = |column: &Algorithms| DigestColumn::new(column, hint, &source.suggested);
            source.columns.iter().map(rank).map(RwLock::new).collect()
        };
        let columns = store.sources().iter().map(ranked).collect();
        let all = store.sources().iter().flat_map(|source| &source.columns);
        let candidates = all.flat_map(|it| it.to_vec()).filter(|it| it.is_exact()).collect();
        Ok(Self { path: path.into(), store, candidates, columns, may_mix_algorithms: false })
    }

    /// The list itself or, for an index, the lists that went into it.
    pub fn sources(&self) -> &[SourceList] {
        self.store.sources()
    }

    /// Each column as it now stands, after the number of its source.
    pub fn columns(&self) -> impl Iterator<Item = (usize, DigestColumn)> {
        self.columns.iter().enumerate().flat_map(|(source, columns)| {
            columns.iter().map(move |column| (source, column.read().unwrap().clone()))
        })
    }

    /// The exact digests that lookups in it need.
    pub fn algorithms(&self) -> Algorithms {
        let likely = self.columns().flat_map(|(_, column)| column.likely().to_vec());
        likely.filter(|algorithm| algorithm.is_exact()).collect()
    }

    /// Takes the digests of a source that could be `algorithm` to be so.
    pub fn assume(&self, source: usize, algorithm: Algorithm) {
        for column in &self.columns[source] {
            let mut column = column.write().unwrap();
            if column.likely().contains(&algorithm) {
                column.settle(algorithm);
            }
        }
    }

    pub(super) fn doubts(&self) -> impl Iterator<Item = String> {
        let named = self.columns().filter(|(_, column)| column.basis() == Basis::FileName);
        let doubts = named.filter_map(|(_, column)| column.doubt(column.likely().to_vec(), false));
        doubts.map(|doubt| format!("{}: {doubt}", names::shown(&self.path)))
    }

    /// What must be said of it, whatever it matches.
    pub fn caveats(&self) -> impl Iterator<Item = String> {
        self.sources().iter().filter_map(SourceList::notice)
    }

    /// The digests that its entries have, but that it is too large to be searched by.
    pub fn unsearched(&self) -> Algorithms {
        self.store.unsearched()
    }

    #[cfg(feature = "cli")]
    pub(super) fn count(&self) -> Result<u64> {
        let mut stated = self.sources().iter().map(|source| source.entries);
        if let Some(count) = stated.try_fold(0, |sum, entries| Some(entries?.saturating_add(sum))) {
            return Ok(count);
        }
        let mut count = 0;
        self.scan(|_, _| {
            count += 1;
            Ok(())
        })?;
        Ok(count)
    }

    /// Refuses an empty list, which would make every file look unknown.
    pub fn require_entries(self) -> Result<Self> {
        match self.scan(|_, _| Err(Error::Cancelled)) {
            Err(Error::Cancelled) => Ok(self),
            other => other.and(Err(no_entries(&self.path))),
        }
    }

    /// Visits every entry in list order, with its place.
    pub fn scan(&self, mut visit: impl FnMut(u64, KnownEntry<'_>) -> Result<()>) -> Result<()> {
        (0..self.sources().len()).try_for_each(|source| self.store.scan(source, &mut visit))
    }

    /// Visits the entries that have each of these exact digests, with their places.
    pub fn look_up(
        &self,
        algorithm: Algorithm,
        digests: &[&[u8]],
        mut visit: impl FnMut(u64, &[u8], KnownEntry<'_>),
    ) -> Result<()> {
        if self.store.needs_all_records() {
            let record =
                |it| Record { digests: [Some(it)].into_iter().collect(), ..<_>::default() };
            let records: Vec<_> = digests.iter().map(record).collect();
            self.store.prepare(&Algorithms::from_iter([algorithm]), &Vec::from_iter(&records))?;
        }
        digests.iter().try_for_each(|&digest| {
            self.store.search(algorithm, digest, &mut |place, entry| {
                if entry.digest(algorithm) == Some(digest) {
                    visit(place, digest, entry);
                }
                Ok(())
            })
        })
    }

    /// Passes on each entry that shares a digest with the record. Returns how many it read.
    pub(super) fn find(
        &self,
        algorithms: &Algorithms,
        record: &Record,
        mut each: impl FnMut(u64, KnownEntry<'_>, &Agreement),
    ) -> Result<usize> {
        let mut entries_read = 0;
        for (&algorithm, digest) in algorithms.iter().zip(record.digests.iter()) {
            let Some(digest) = digest.filter(|_| self.candidates.contains(&algorithm)) else {
                continue;
            };
            self.store.search(algorithm, digest, &mut |place, entry| {
                entries_read += 1;
                if entry.exact_digests().any(|known| known == digest) {
                    let agreement = self.compare(entry, algorithms, record);
                    // An entry that agrees in two digests is found twice, and counts once.
                    let first = agreement.agrees.iter().find(|it| self.candidates.contains(it));
                    if first == Some(&algorithm) {
                        each(place, entry, &agreement);
                    }
                }
                Ok(())
            })?;
        }
        Ok(entries_read)
    }

    /// Compares an entry with a record, and settles the columns that agree.
    fn compare(
        &self,
        entry: KnownEntry<'_>,
        algorithms: &Algorithms,
        record: &Record,
    ) -> Agreement {
        let computed = |algorithm| record.digest(algorithms, algorithm);
        let size_differs = entry.size.is_some_and(|size| size != record.size);
        let mut agreement = Agreement { size_differs, ..Agreement::default() };
        for (candidates, digest) in entry.digests().filter(|(it, _)| it[0].is_exact()) {
            let column = self.unlabelled_column(entry.source(), candidates);
            let ranked = column.map(|column| column.read().unwrap());
            let likely = ranked.as_ref().map_or(&candidates[..], |ranked| ranked.likely());
            if let Some(&equal) = candidates.iter().find(|&&it| computed(it) == Some(digest)) {
                agreement.agrees.insert(equal);
                let is_news = ranked.is_some_and(|ranked| !ranked.is_certain_of(equal));
                if let Some(column) = column.filter(|_| is_news) {
                    let mut column = column.write().unwrap();
                    let is_open = self.may_mix_algorithms && column.basis() == Basis::Length;
                    let kept = if is_open { column.likely().to_vec() } else { Vec::new() };
                    kept.into_iter().chain([equal]).for_each(|it| column.settle(it));
                }
            } else if likely.iter().all(|&it| computed(it).is_some()) {
                agreement.differs.extend(likely.iter().min().copied());
            }
        }
        agreement
    }

    /// `None` where the list states the algorithm, so that the usual lookup takes no lock.
    fn unlabelled_column(
        &self,
        source: usize,
        candidates: &Algorithms,
    ) -> Option<&RwLock<DigestColumn>> {
        let SourceList { columns, suggested, .. } = &self.sources()[source];
        if candidates.len() == 1 && !suggested.contains(&candidates[0]) {
            return None;
        }
        Some(&self.columns[source][columns.iter().position(|column| column == candidates)?])
    }
}

/// Opens a LIST for [`KnownList::read`].
pub(super) fn open(path: &Path, hint: &Algorithms) -> Result<ListFile> {
    // With a hint, the reader drops every other candidate. But `-c` may only be asking for a column
    // of the report, so the hint is applied later. Only a blkhash must be known while reading.
    let has_blkhash = hint.iter().any(|algorithm| matches!(algorithm, Algorithm::Blk(_)));
    if has_blkhash { list::open(path, hint) } else { list::open_unranked(path, hint) }
}

pub fn no_entries(path: &Path) -> Error {
    Error::damaged(path, None, "the list holds no digests; is it the right file, and complete?")
}

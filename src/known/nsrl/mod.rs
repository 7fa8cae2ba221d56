//! NSRL RDSv3 databases, minimal and full.
//!
//! A digest that the database has an index for is searched for. Otherwise the database is read
//! through once, when all the files are hashed, and only the rows that they need are kept.

pub(super) mod connection;
mod row;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, RwLock};

use hashbrown::{HashMap, HashSet};
use rusqlite::{Connection, Params};

use super::entry::{KnownEntry, SourceList};
use super::store::{Store, Visitor};
use super::table::Table;
use super::wire;
use crate::core::error::{Error, Result};
use crate::core::record::{Algorithm, Algorithms, Exact, Record};
use connection::DIGESTS;
use row::Decoder;

/// Up to this size, reading a database through takes a fraction of a second. A larger one that can
/// be searched by SHA-256 is read through for MD5 and SHA-1 only on request.
const QUICK_TO_READ: u64 = 256 << 20;

const SHA256: Algorithm = Algorithm::Exact(Exact::Sha256);

pub struct Database {
    path: PathBuf,
    /// A connection serves one query at a time, so each thread takes one from here or opens another.
    idle: Mutex<Vec<Connection>>,
    /// Its columns are the digests that lookups use.
    source: SourceList,
    /// The query for each digest that has an index.
    searches: HashMap<Algorithm, String>,
    /// The query for every row.
    scan: String,
    packages: OnceLock<HashMap<i64, Vec<u8>>>,
    kept: RwLock<Option<KeptRows>>,
}

/// The rows that a run needs, each once.
#[derive(Default)]
struct KeptRows {
    table: Table,
    places: Vec<u64>,
}

impl Database {
    pub fn open(path: &Path, hint: &Algorithms) -> Result<Self> {
        let connection = connection::open(path).map_err(failure(path))?;
        if let Err(error) = connection.prepare(&connection::all_files()) {
            let problem = format!(
                "not an NSRL RDSv3 database: it needs a FILE table or view with sha256, sha1, md5, \
                 file_name, file_size and package_id ({})",
                describe(&error)
            );
            return Err(Error::damaged(path, None, problem));
        }
        let search =
            |digest: Exact| Some((digest.into(), connection::search(&connection, digest)?));
        let searches: HashMap<Algorithm, _> = DIGESTS.into_iter().filter_map(search).collect();
        let mut format = String::from("NSRL RDSv3");
        format.extend(connection::release(&connection).map(|release| format!(" {release}")));
        let columns = choose_columns(path, &connection, &searches, hint)?;
        let source = SourceList { name: path.into(), format, columns, ..SourceList::default() };
        let scan = connection::grouped_files(&connection);
        let (idle, packages, kept) =
            (Mutex::new(vec![connection]), OnceLock::new(), <_>::default());
        Ok(Self { path: path.into(), idle, source, searches, scan, packages, kept })
    }

    /// Visits the rows of a query that have a digest which `is_wanted`. A row that differs from the
    /// one before only in its package is left out.
    fn query(
        &self,
        query: &str,
        parameters: impl Params,
        mut is_wanted: impl FnMut(&[u8]) -> bool,
        visit: Visitor<'_>,
    ) -> Result<()> {
        let failed = failure(&self.path);
        let idle = self.idle.lock().unwrap().pop();
        let connection = idle.map_or_else(|| connection::open(&self.path), Ok).map_err(&failed)?;
        let read = || {
            let mut statement = connection.prepare_cached(query).map_err(&failed)?;
            let mut rows = statement.query(parameters).map_err(&failed)?;
            let (mut decoder, mut last) = (Decoder::default(), None);
            while let Some(row) = rows.next().map_err(&failed)? {
                if decoder.digests(row).map_err(|why| self.damaged(why))?.any(&mut is_wanted) {
                    let (place, entry) = decoder.entry(row, self.packages(&connection)?);
                    if last.replace(place) != Some(place) {
                        visit(place, entry)?;
                    }
                }
            }
            Ok(())
        };
        let result = read();
        self.idle.lock().unwrap().push(connection);
        result
    }

    fn select(&self, search: &str, digest: &[u8], visit: Visitor<'_>) -> Result<()> {
        let cases = [const_hex::encode_upper(digest), const_hex::encode(digest)];
        self.query(search, cases, |_| true, visit)
    }

    fn packages(&self, connection: &Connection) -> Result<&HashMap<i64, Vec<u8>>> {
        if let Some(packages) = self.packages.get() {
            return Ok(packages);
        }
        let packages = connection::packages(connection).map_err(failure(&self.path))?;
        Ok(self.packages.get_or_init(|| packages))
    }

    fn damaged(&self, why: String) -> Error {
        Error::damaged(&self.path, None, format!("{why}; {ADVICE}"))
    }
}

impl Store for Database {
    fn sources(&self) -> &[SourceList] {
        std::slice::from_ref(&self.source)
    }

    fn search(&self, algorithm: Algorithm, digest: &[u8], visit: Visitor<'_>) -> Result<()> {
        match (&*self.kept.read().unwrap(), self.searches.get(&algorithm)) {
            (Some(KeptRows { table, places }), _) => {
                table.search(algorithm, digest, &mut |at, entry| visit(places[at as usize], entry))
            }
            (None, Some(search)) => self.select(search, digest, visit),
            (None, None) => Err(self.damaged(format!("it cannot be searched by {algorithm}"))),
        }
    }

    fn scan(&self, _: usize, visit: Visitor<'_>) -> Result<()> {
        self.query(&self.scan, [], |_| true, visit)
    }

    fn needs_all_records(&self) -> bool {
        self.source.columns.iter().any(|column| !self.searches.contains_key(&column[0]))
    }

    fn unsearched(&self) -> Algorithms {
        let is_used = |digest: &Algorithm| self.source.columns.iter().any(|it| it.contains(digest));
        DIGESTS.map(Algorithm::from).into_iter().filter(|digest| !is_used(digest)).collect()
    }

    fn prepare(&self, algorithms: &Algorithms, records: &[&Record]) -> Result<()> {
        if !self.needs_all_records() {
            return Ok(());
        }
        let (mut kept, mut seen) = (KeptRows::default(), HashSet::new());
        let mut keep = |place, entry: KnownEntry<'_>| {
            if seen.insert(place) {
                kept.table.push(entry)?;
                kept.places.push(place);
            }
            Ok(())
        };
        // A file that a search finds by SHA-256 needs no more; if all are found, nothing is read.
        let (mut searched, mut wanted) = (HashMap::new(), HashSet::new());
        for record in records {
            let digest = |algorithm| record.digest(algorithms, algorithm);
            if let Some((search, sha256)) = self.searches.get(&SHA256).zip(digest(SHA256)) {
                if !searched.contains_key(sha256) {
                    let mut is_found = false;
                    self.select(search, sha256, &mut |place, entry| {
                        is_found = true;
                        keep(place, entry)
                    })?;
                    searched.insert(sha256, is_found);
                }
                if searched[sha256] {
                    continue;
                }
            }
            wanted.extend(DIGESTS.into_iter().filter_map(|it| digest(it.into())).map(wire::key));
        }
        if !wanted.is_empty() {
            let is_wanted = |digest: &[u8]| wanted.contains(&wire::key(digest));
            self.query(&connection::all_files(), [], is_wanted, &mut keep)?;
        }
        *self.kept.write().unwrap() = Some(kept);
        Ok(())
    }
}

/// The digests that lookups will use: all three if the database is read through, and otherwise
/// those that it has an index for.
fn choose_columns(
    path: &Path,
    connection: &Connection,
    searches: &HashMap<Algorithm, String>,
    hint: &Algorithms,
) -> Result<Vec<Algorithms>> {
    let misses_rows_by_sha256 = || match searches.get(&SHA256) {
        Some(search) => connection.prepare(search)?.exists(["", ""]),
        None => Ok(true),
    };
    let is_read_through = path.metadata().map_err(Error::at(path))?.len() <= QUICK_TO_READ
        || [Exact::Md5, Exact::Sha1].iter().any(|&weak| hint.contains(&weak.into()))
        || misses_rows_by_sha256().map_err(failure(path))?;
    let is_used = |digest: &Algorithm| is_read_through || searches.contains_key(digest);
    let used = DIGESTS.map(Algorithm::from).into_iter().filter(is_used);
    Ok(used.map(|digest| [digest].into_iter().collect()).collect())
}

const ADVICE: &str = "check the database against the digest that NIST publishes for it";

fn failure(path: &Path) -> impl Fn(rusqlite::Error) -> Error {
    move |error| {
        let problem = format!("cannot read the database: {}; {ADVICE}", describe(&error));
        Error::damaged(path, None, problem)
    }
}

/// SQLite's words, without the query, and safe to show: they may quote the database.
pub(super) fn describe(error: &rusqlite::Error) -> String {
    let words = match error {
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        error => error.to_string(),
    };
    crate::core::names::shown(&words).into_owned()
}

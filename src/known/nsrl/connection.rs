//! The SQL side of an RDSv3 database: opening it untouched, and finding which searches are fast.

use std::fmt::Write;
use std::path::Path;

use hashbrown::HashMap;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use crate::core::names;
use crate::core::record::Exact;

/// Every query for files gives these columns.
const COLUMNS: &str = "md5, sha1, sha256, file_size, file_name, package_id";
pub const DIGESTS: [Exact; 3] = [Exact::Md5, Exact::Sha1, Exact::Sha256];
pub const SIZE: usize = 3;
pub const NAME: usize = 4;
pub const PACKAGE: usize = 5;

/// The full edition's `FILE` view without its `UPPER`, which keeps SQLite from using an index.
const FULL_FILES: &str = "(SELECT md5, sha1, sha256, bytes AS file_size, package_id, \
    file_name || coalesce('.' || nullif(extension, ''), '') AS file_name \
    FROM METADATA JOIN PACKAGE_OBJECT USING (object_id))";

/// Opens read-only. Unless changes wait in a journal, SQLite is told that the file cannot change,
/// so that it takes no locks and makes no files beside it, even on write-blocked media.
pub fn open(path: &Path) -> rusqlite::Result<Connection> {
    let has_journal = ["-wal", "-journal"].iter().any(|suffix| {
        let mut journal = path.canonicalize().unwrap_or_else(|_| path.into()).into_os_string();
        journal.push(suffix);
        std::fs::metadata(journal).is_ok_and(|journal| journal.len() > 0)
    });
    let mut uri = String::from("file:");
    // Absolute, so that no name is taken for `:memory:`.
    for byte in names::bytes(&std::path::absolute(path).unwrap_or_else(|_| path.into())) {
        _ = write!(uri, "%{byte:02x}");
    }
    uri.push_str(if has_journal { "" } else { "?immutable=1" });
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(uri, flags)?;
    connection.execute_batch("PRAGMA trusted_schema = OFF; SELECT count(*) FROM sqlite_schema")?;
    Ok(connection)
}

/// Every row, in whatever order is fastest.
pub fn all_files() -> String {
    format!("SELECT {COLUMNS} FROM FILE")
}

/// Every row; with the repeats of a file together, if that needs no sorting.
pub fn grouped_files(connection: &Connection) -> String {
    let grouped = format!("{} ORDER BY sha256", all_files());
    let needs_no_sort = |plan: Vec<String>| !plan.iter().any(|step| step.contains("TEMP B-TREE"));
    if plan(connection, &grouped).is_ok_and(needs_no_sort) { grouped } else { all_files() }
}

/// A query for the rows with a digest, given in upper and in lower case, if an index serves one.
pub fn search(connection: &Connection, digest: Exact) -> Option<String> {
    let is_slow = |step: &String| ["SCAN", "AUTOMATIC", "ANY("].iter().any(|s| step.contains(s));
    ["FILE", FULL_FILES]
        .map(|files| format!("SELECT {COLUMNS} FROM {files} WHERE {} IN (?1, ?2)", digest.name()))
        .into_iter()
        .find(|query| plan(connection, query).is_ok_and(|plan| !plan.iter().any(is_slow)))
}

fn plan(connection: &Connection, query: &str) -> rusqlite::Result<Vec<String>> {
    let mut explain = connection.prepare(&format!("EXPLAIN QUERY PLAN {query}"))?;
    explain.raw_query().mapped(|step| step.get("detail")).collect()
}

/// The release and its set, such as `2024.03.1 modern`.
pub fn release(connection: &Connection) -> Option<String> {
    let latest = "SELECT version || ' ' || build_set FROM VERSION ORDER BY version DESC LIMIT 1";
    connection.query_row(latest, [], |row| row.get(0)).ok()
}

/// Each package's name and version. A cut-down database may have none.
pub fn packages(connection: &Connection) -> rusqlite::Result<HashMap<i64, Vec<u8>>> {
    let mut packages = HashMap::new();
    let query = "SELECT package_id, trim(name || coalesce(' ' || version, '')) FROM PKG";
    let Ok(mut query) = connection.prepare(query) else { return Ok(packages) };
    let mut rows = query.raw_query();
    while let Some(row) = rows.next()? {
        if let (ValueRef::Integer(id), ValueRef::Text(name)) = (row.get_ref(0)?, row.get_ref(1)?) {
            packages.entry(id).or_insert_with(|| name.to_vec());
        }
    }
    Ok(packages)
}

//! The hash sets of Autopsy and The Sleuth Kit (`.kdb`). They are made by hand, and fit in memory.

use std::path::Path;

use super::entry::{KnownEntry, Shape, SourceList};
use super::nsrl::connection::{self, DIGESTS};
use super::nsrl::describe;
use super::table::Table;
use crate::core::error::{Error, Result};
use crate::core::record::Algorithms;

/// The digests in the order of [`DIGESTS`], then one of the file's names and one of its comments.
const ALL_HASHES: &str = "SELECT md5, sha1, sha2_256, name, comment FROM hashes \
    LEFT JOIN (SELECT hash_id AS id, min(name) AS name FROM file_names GROUP BY 1) USING (id) \
    LEFT JOIN (SELECT hash_id AS id, min(comment) AS comment FROM comments GROUP BY 1) USING (id) \
    ORDER BY id";

/// `None` for a database of another sort.
pub fn read(path: &Path) -> Result<Option<Table>> {
    let Ok(connection) = connection::open(path) else { return Ok(None) };
    let Ok(mut query) = connection.prepare(ALL_HASHES) else { return Ok(None) };
    let damaged = |problem: String| Error::damaged(path, None, problem);
    let failed = |error| damaged(format!("cannot read the hash set: {}", describe(&error)));
    let (mut table, mut rows) = (Table::default(), query.raw_query());
    let (mut columns, mut entries) = (Algorithms::default(), 0);
    while let Some(row) = rows.next().map_err(failed)? {
        entries += 1;
        let cell = |column| row.get_ref_unwrap(column).as_bytes().ok().filter(|it| !it.is_empty());
        let (name, package) = (cell(DIGESTS.len()), cell(DIGESTS.len() + 1));
        let (named, packaged) = (name.is_some(), package.is_some());
        let (mut shape, mut digests) = (Shape { named, packaged, ..<_>::default() }, vec![]);
        for (column, exact) in DIGESTS.into_iter().enumerate() {
            let Some(digest) = cell(column) else { continue };
            if digest.len() != exact.length() {
                return Err(damaged(format!("row {entries} has a malformed {}", exact.name())));
            }
            columns.insert(exact.into());
            shape.columns.push([exact].into_iter().collect());
            digests.extend_from_slice(digest);
        }
        if digests.is_empty() {
            return Err(damaged(format!("row {entries} has no digest")));
        }
        table.push(KnownEntry { shape: &shape, digests: &digests, size: None, name, package })?;
    }
    table.source = SourceList {
        name: path.into(),
        format: "Sleuth Kit hash set".into(),
        columns: columns.iter().map(|&it| [it].into_iter().collect()).collect(),
        entries: Some(entries),
        ..SourceList::default()
    };
    Ok(Some(table))
}

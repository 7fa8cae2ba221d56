//! Files with their digests in small lists beside them, such as `a.iso` and `a.iso.sha256`.

use std::io::Cursor;

use itertools::Itertools;

use super::claims::Claims;
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::{Algorithm, Exact};
use crate::list::List;

pub fn read(claims: &mut Claims) {
    let found = claims.found;
    for (path, _) in found.entries.iter().sorted_by_cached_key(|(_, entry)| entry.turn()) {
        if let Err(error) = add(claims, path) {
            claims.gaps.push(error.to_string());
        }
    }
    claims.require_listed(|path| subject_of(path).is_none());
}

/// If `path` is named as a sidecar: the path less its ending, and the algorithm that this names.
pub fn subject_of(path: &[u8]) -> Option<(&[u8], Algorithm)> {
    let (subject, ending) = path.split_at(memchr::memrchr(b'.', path)?);
    let ending = str::from_utf8(&ending[1..]).ok()?.to_ascii_lowercase();
    let exact = match ending.trim_end_matches("sum") {
        "b2" => Exact::Blake2b,
        "b3" => Exact::Blake3,
        "sfv" => Exact::Crc32,
        name => Exact::named(name)?,
    };
    Some((subject, exact.into()))
}

/// Adds the claims of the file at `path`, if it is a sidecar.
fn add(claims: &mut Claims, path: &[u8]) -> Result<()> {
    let Some((subject, algorithm)) = subject_of(path) else { return Ok(()) };
    let Some(bytes) = claims.read(path) else { return Ok(()) };
    let mut list = List::read(Cursor::new(bytes), &names::to_path(path), &[algorithm])?;
    if let Some(caveat) = list.about().caveat() {
        claims.remark(path, caveat);
    }
    let mut entries = Vec::new();
    while let Some(entry) = list.next_entry()? {
        let digests = entry.digests().map(|it| (it.column.likeliest(), it.bytes.to_vec()));
        entries.push((entry.name.map(Vec::from), entry.size, Vec::from_iter(digests)));
    }
    if entries.is_empty() {
        claims.gap(path, "it holds no digest");
    }
    // One record is of the file beside it, whatever that was called when the record was made.
    let is_alone = entries.len() == 1 && claims.found.entries.contains_key(subject);
    let folder = &path[..memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1)];
    for (name, size, digests) in entries {
        let named = name.filter(|name| !is_alone && name != b"-");
        let named = named.map(|name| [folder, name.strip_prefix(b"./").unwrap_or(&name)].concat());
        if let Some(claim) = claims.of(path, named.as_deref().unwrap_or(subject)) {
            claim.size = claim.size.or(size);
            digests.into_iter().filter(|it| it.0.is_exact()).for_each(|it| claim.add(it));
        }
    }
    Ok(())
}

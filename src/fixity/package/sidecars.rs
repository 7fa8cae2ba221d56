//! Files with their digests in small lists beside them, such as `a.iso` and `a.iso.sha256`.

use std::io::Cursor;

use super::claims::Claims;
use super::files::PackageFiles;
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::{Algorithm, Exact};
use crate::list::{List, ListEntry};

pub fn read(files: &PackageFiles) -> Claims {
    let mut claims = Claims::default();
    for path in files.paths() {
        let Some((subject, algorithm)) = subject_of(path) else { continue };
        let Some(bytes) = claims.read(files, path) else { continue };
        if let Err(error) = add(&mut claims, files, (path, bytes), subject, algorithm) {
            claims.gaps.push(error.to_string());
        }
    }
    claims.require_listed(files, |path| subject_of(path).is_none());
    claims
}

/// If `path` is named as a sidecar: the path less its ending, and the algorithm that this names.
fn subject_of(path: &[u8]) -> Option<(&[u8], Algorithm)> {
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

fn add(
    claims: &mut Claims,
    files: &PackageFiles,
    (path, bytes): (&[u8], Vec<u8>),
    subject: &[u8],
    algorithm: Algorithm,
) -> Result<()> {
    let mut list = List::read(Cursor::new(bytes), &names::to_path(path), &[algorithm])?;
    let mut entries = Vec::new();
    while let Some(entry) = list.next_entry()? {
        entries.push((entry.name.map(Vec::from), entry.size, exact_digests(&entry)));
    }
    if entries.is_empty() {
        claims.gap(path, "it holds no digest");
    }
    // One record is of the file beside it, whatever that was called when the record was made.
    let is_alone = entries.len() == 1 && files.entries.contains_key(subject);
    let folder = &path[..memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1)];
    for (name, size, digests) in entries {
        let named = name.filter(|name| !is_alone && name != b"-");
        let named = named.map(|name| [folder, name.strip_prefix(b"./").unwrap_or(&name)].concat());
        if let Some(claim) = claims.of(files, path, named.as_deref().unwrap_or(subject)) {
            claim.size = claim.size.or(size);
            digests.iter().for_each(|(algorithm, digest)| claim.add(*algorithm, digest));
        }
    }
    Ok(())
}

fn exact_digests(entry: &ListEntry) -> Vec<(Algorithm, Vec<u8>)> {
    let digests = entry.digests().map(|digest| (digest.column.likeliest(), digest.bytes.into()));
    digests.filter(|(algorithm, _): &(Algorithm, _)| algorithm.is_exact()).collect()
}

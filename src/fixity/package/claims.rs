//! What a package says of its files, and what is wrong with the package itself.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::ErrorKind;

use super::files::PackageFiles;
use crate::core::error::describe;
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms};

#[derive(Default)]
pub struct Claims {
    pub files: BTreeMap<Vec<u8>, FileClaim>,
    /// Files that are there, and that the package should list.
    pub unlisted: Vec<Vec<u8>>,
    /// Each makes the package invalid.
    pub problems: Vec<String>,
    /// Each leaves something unchecked.
    pub gaps: Vec<String>,
    pub remarks: Vec<String>,
}

/// A file must have the size and every one of the digests.
#[derive(Default)]
pub struct FileClaim {
    pub size: Option<u64>,
    pub digests: Vec<(Algorithm, Box<[u8]>)>,
}

impl FileClaim {
    pub fn add(&mut self, algorithm: Algorithm, digest: &[u8]) {
        if !self.digests.iter().any(|it| it.0 == algorithm && *it.1 == *digest) {
            self.digests.push((algorithm, digest.into()));
        }
    }
}

impl Claims {
    pub fn problem(&mut self, file: impl AsRef<[u8]>, problem: impl Display) {
        self.problems.push(about(file.as_ref(), problem));
    }

    pub fn gap(&mut self, file: impl AsRef<[u8]>, gap: impl Display) {
        self.gaps.push(about(file.as_ref(), gap));
    }

    pub fn remark(&mut self, file: impl AsRef<[u8]>, remark: impl Display) {
        self.remarks.push(about(file.as_ref(), remark));
    }

    /// One of the package's own files, which must be there.
    pub fn read(&mut self, files: &PackageFiles, path: impl AsRef<[u8]>) -> Option<Vec<u8>> {
        let read = files.read(path.as_ref()).map_err(|error| match error.kind() {
            ErrorKind::NotFound => self.problem(&path, "it is missing"),
            ErrorKind::InvalidData => self.problem(&path, describe(&error)),
            _ => self.gap(&path, describe(&error)),
        });
        read.ok()
    }

    /// The claim for a path that `list` names, unless the path is not one within the package.
    pub fn of(
        &mut self,
        files: &PackageFiles,
        list: impl AsRef<[u8]>,
        path: &[u8],
    ) -> Option<&mut FileClaim> {
        if !stays_within(path) {
            let path = String::from_utf8_lossy(path);
            self.problem(
                list,
                format_args!("the path {path} does not lie plainly within the package"),
            );
            return None;
        }
        Some(self.files.entry(files.spelling(path)).or_default())
    }

    /// Notes that `list` gives a path this digest, in hex.
    pub fn expect(
        &mut self,
        files: &PackageFiles,
        list: impl AsRef<[u8]>,
        path: &[u8],
        (algorithm, hex): (Algorithm, &str),
    ) {
        let digest = const_hex::decode(hex).ok().filter(|it| Some(it.len()) == algorithm.length());
        match (self.of(files, &list, path), digest) {
            (Some(claim), Some(digest)) => claim.add(algorithm, &digest),
            (Some(_), None) => self.problem(list, format_args!("{hex} is no {algorithm} digest")),
            (None, _) => {}
        }
    }

    /// Takes every file that `must_be_listed` and is not to be unlisted.
    pub fn require_listed(&mut self, files: &PackageFiles, must_be_listed: impl Fn(&[u8]) -> bool) {
        let unlisted =
            files.paths().filter(|path| !self.files.contains_key(*path) && must_be_listed(path));
        self.unlisted = unlisted.map(Vec::from).collect();
    }

    pub fn algorithms(&self) -> Algorithms {
        self.files.values().flat_map(|claim| claim.digests.iter().map(|it| it.0)).collect()
    }
}

/// Whether a path is relative, with no empty component, `.` or `..`.
pub fn stays_within(path: &[u8]) -> bool {
    path.split(|&byte| byte == b'/').all(|part| !matches!(part, b"" | b"." | b".."))
}

/// The text may quote the package, so all of it is made safe to print.
fn about(file: &[u8], text: impl Display) -> String {
    format!("{}: {}", names::printable(file), names::shown(&text.to_string()))
}

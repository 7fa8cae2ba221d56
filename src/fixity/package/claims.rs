//! What a package says of its files, and what is wrong with the package itself.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::ErrorKind;

use super::files::PackageFiles;
use crate::core::error::describe;
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms, Digests, Exact};
use crate::fixity::verdict::{Content, Inventory};

pub struct Claims<'a> {
    pub found: &'a PackageFiles,
    pub files: BTreeMap<Vec<u8>, FileClaim>,
    /// Files that are there, and that the package should list.
    pub unlisted: Vec<&'a [u8]>,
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
    pub digests: Vec<(Algorithm, Vec<u8>)>,
}

impl FileClaim {
    /// If two lists disagree, this is a digest of the wrong length, which no file can match.
    pub fn digest(&self, algorithm: Algorithm) -> Option<&[u8]> {
        let mut digests = self.digests.iter().filter(|it| it.0 == algorithm).map(|it| &it.1[..]);
        let first = digests.next()?;
        Some(if digests.all(|other| other == first) { first } else { &[0] })
    }

    /// Each generation or inventory repeats what the earlier ones said.
    pub fn add(&mut self, digest: (Algorithm, Vec<u8>)) {
        if !self.digests.contains(&digest) {
            self.digests.push(digest);
        }
    }
}

impl<'a> Claims<'a> {
    /// What `read` makes of the files that were found.
    pub fn by(read: impl FnOnce(&mut Self), found: &'a PackageFiles) -> Self {
        let (files, unlisted, problems, gaps, remarks) = Default::default();
        let mut claims = Self { found, files, unlisted, problems, gaps, remarks };
        read(&mut claims);
        claims
    }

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
    pub fn read(&mut self, path: impl AsRef<[u8]>) -> Option<Vec<u8>> {
        let read = self.found.read(path.as_ref()).map_err(|error| match error.kind() {
            ErrorKind::NotFound => self.problem(&path, "it is missing"),
            ErrorKind::InvalidData => self.problem(&path, describe(&error)),
            _ => self.gap(&path, describe(&error)),
        });
        read.ok()
    }

    /// The claim for a path that `list` names, unless the path is not one within the package.
    pub fn of(&mut self, list: impl AsRef<[u8]>, path: &[u8]) -> Option<&mut FileClaim> {
        if !stays_within(path) {
            let path = names::printable(path);
            self.problem(list, format!("the path {path} does not lie plainly within the package"));
            return None;
        }
        Some(self.files.entry(self.found.spelling(path)).or_default())
    }

    /// Notes that `list` gives a path this digest, which is `None` if it could not be decoded.
    pub fn expect(&mut self, list: &str, path: &str, exact: Exact, digest: Option<Vec<u8>>) {
        match (self.of(list, path.as_bytes()), digest.filter(|it| it.len() == exact.length())) {
            (Some(claim), Some(digest)) => claim.add((exact.into(), digest)),
            (Some(_), None) => self.problem(list, format!("the digest of {path} is malformed")),
            (None, _) => {}
        }
    }

    /// Takes every file that `must_be_listed` and is not to be unlisted.
    pub fn require_listed(&mut self, must_be_listed: impl Fn(&[u8]) -> bool) {
        let is_unlisted = |path: &&[u8]| !self.files.contains_key(*path) && must_be_listed(path);
        self.unlisted = self.found.paths().filter(is_unlisted).collect();
    }

    pub fn algorithms(&self) -> Algorithms {
        self.files.values().flat_map(|claim| claim.digests.iter().map(|it| it.0)).collect()
    }

    pub fn first_fault(&self) -> Option<String> {
        self.problems.first().or(self.gaps.first()).cloned()
    }

    /// The claims as the entries of a list that has these columns.
    pub fn inventory(&self, columns: &Algorithms) -> Inventory {
        let mut listed = Inventory::default();
        for (path, claim) in &self.files {
            let digests: Digests = columns.iter().map(|&it| claim.digest(it)).collect();
            listed.add(path, Content::File { size: claim.size, digests: digests.packed() }, 0);
        }
        listed.sort();
        listed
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

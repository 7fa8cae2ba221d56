//! The sizes and digests that results carry.

use std::io;
use std::path::Path;

use crate::core::record::{Algorithm, Algorithms, Record};
use crate::fixity::manifest::Fingerprint;
use crate::fixity::verdict::{Finding, Note, Recorded};
use crate::jobs::event::check::{CheckBasis, CheckedFile};
use crate::jobs::event::copy::CopyResult;
use crate::jobs::event::image::{DigestCheck, Examined};
use crate::jobs::event::triage::Classified;
use crate::list::{ClaimedDigest, ListedFile};

/// One file of a tree, or a folder that could not be listed.
#[derive(Debug)]
#[non_exhaustive]
pub struct HashedFile<'a> {
    /// The tree's root, followed by the names that lead to the file.
    pub path: &'a Path,
    /// What reading it gave, or why it has no digests.
    pub contents: io::Result<Contents<'a>>,
}

/// A file that was read to its end and did not change meanwhile.
#[derive(Debug)]
pub struct Contents<'a> {
    pub(super) algorithms: &'a Algorithms,
    pub(super) record: Record,
}

impl Contents<'_> {
    /// How many bytes were read.
    pub fn size(&self) -> u64 {
        self.record.size
    }

    /// The digest by the algorithm of this name: raw bytes, or the text of a similarity digest.
    /// `None` if it was not asked for, or the file is too small to have one.
    pub fn digest(&self, algorithm: &str) -> Option<&[u8]> {
        self.record.digest(self.algorithms, algorithm.parse().ok()?)
    }

    /// As [`digest`](Self::digest), in lower-case hexadecimal.
    pub fn hex(&self, algorithm: &str) -> Option<String> {
        self.digest(algorithm).map(const_hex::encode)
    }
}

/// What is known of a file's content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Digests {
    size: Option<u64>,
    digests: Vec<(Algorithm, Vec<u8>)>,
}

impl Digests {
    pub(super) fn new<'a>(
        size: Option<u64>,
        digests: impl Iterator<Item = (Algorithm, &'a [u8])>,
    ) -> Self {
        Self { size, digests: digests.map(|(algorithm, it)| (algorithm, it.into())).collect() }
    }

    fn of(recorded: Recorded) -> Self {
        Self::new(recorded.size, recorded.digests.exact())
    }

    /// In bytes. Some lists have no sizes.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// The digest by the algorithm of this name: raw bytes, or the text of a similarity digest.
    pub fn digest(&self, algorithm: &str) -> Option<&[u8]> {
        let algorithm = algorithm.parse().ok()?;
        self.digests.iter().find(|it| it.0 == algorithm).map(|it| &it.1[..])
    }

    /// As [`digest`](Self::digest), in lower-case hexadecimal.
    pub fn hex(&self, algorithm: &str) -> Option<String> {
        self.digest(algorithm).map(const_hex::encode)
    }

    /// Each digest, after the name of its algorithm.
    pub fn iter(&self) -> impl Iterator<Item = (String, &[u8])> {
        self.digests.iter().map(|(algorithm, digest)| (algorithm.to_string(), &digest[..]))
    }
}

impl Finding<'_> {
    /// The size and exact digests that the file has now. `None` if it was not read.
    pub fn digests(&self) -> Option<Digests> {
        self.found.or(self.record.filter(|_| self.status.is_match())).map(Digests::of)
    }

    /// Those of the record that it was compared with. `None` for a new file, and for a link.
    pub fn recorded(&self) -> Option<Digests> {
        self.record.map(Digests::of)
    }
}

impl Classified<'_> {
    /// The file's size, and the digests that it was looked up by. `None` if it was not read.
    pub fn digests(&self) -> Option<Digests> {
        let content = self.content?;
        let digest = |&one| Some((one, content.record.digest(content.columns, one)?));
        Some(Digests::new(Some(content.record.size), content.relevant.iter().filter_map(digest)))
    }
}

impl CopyResult<'_> {
    /// The file's size, and the digests that the copy records. `None` if it was not read.
    pub fn digests(&self) -> Option<Digests> {
        let (size, digests, recorded) = self.content?;
        let digest = |&one| Some((one, digests.get(one)?));
        Some(Digests::new(Some(size), recorded.iter().filter_map(digest)))
    }
}

/// Gives `each` a row of `check` as a finding.
pub fn as_finding(row: &CheckedFile, each: impl FnOnce(&Finding)) {
    let (record, found) = match row.basis {
        CheckBasis::Finding(finding) => return each(&Finding { path: row.name, ..*finding }),
        CheckBasis::None => (None, None),
        CheckBasis::Read(listed, read) => (
            listed.map(|listed| claimed(listed, read)),
            read.map(|(algorithms, record)| Fingerprint::of_record(algorithms, record)),
        ),
        CheckBasis::Image(image) => {
            (Some(of_image(image, |it| &it.stored)), Some(of_image(image, |it| &it.computed)))
        }
    };
    each(&Finding {
        note: row.note.map(Note::Error),
        record: record.as_ref().map(Fingerprint::recorded),
        found: found.as_ref().map(Fingerprint::recorded),
        ..Finding::new(row.verdict.status(), row.name)
    });
}

/// An unlabelled digest goes by the algorithm that matches it, or else by the likeliest one tried.
fn claimed(listed: &ListedFile, read: Option<(&Algorithms, &Record)>) -> Fingerprint {
    let computed = |algorithm| read.and_then(|(columns, record)| record.digest(columns, algorithm));
    let algorithm = |ClaimedDigest { column, bytes }: &ClaimedDigest| {
        let matching = column.possible().find(|&it| computed(it) == Some(bytes));
        let tried = column.possible().find(|&it| computed(it).is_some());
        matching.or(tried).unwrap_or(column.likeliest())
    };
    Fingerprint::new(listed.size, listed.digests.iter().map(|it| (algorithm(it), Some(&it.bytes))))
}

fn of_image(image: &Examined, side: fn(&DigestCheck) -> &Option<Box<[u8]>>) -> Fingerprint {
    let digests = image.digests.iter().map(|it| (it.algorithm, side(it).as_ref()));
    Fingerprint::new(Some(image.size), digests)
}

//! Finds duplicates and near matches among files, lists and digests.

mod files;
mod groups;
mod lists;
mod search;
mod stored;
mod workers;

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

pub use crate::report::compare::Label;

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::core::record::Algorithm;
use crate::digest::similarity;
use crate::digest::similarity::Collection;
use crate::engine::Engine;
use crate::tree;
use files::{Files, Sizes};
use lists::Listed;
use search::{Against, Members};
use workers::Workers;

/// What to compare. With no `digests` and nothing `against`, the paths meet each other.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// If absent: one that all the lists and digests hold, and exact if possible.
    pub algorithm: Option<Algorithm>,
    pub paths: Vec<PathBuf>,
    /// The paths are lists, so nothing is hashed.
    pub paths_are_lists: bool,
    pub digests: Vec<OsString>,
    pub against: Vec<PathBuf>,
    /// The least score to report, or for TLSH the greatest distance.
    pub threshold: Option<u32>,
    /// Report groups, and not the pairs that link them.
    pub groups: bool,
    pub walk: tree::Options,
}

/// What a comparison reports, in a fixed order.
#[derive(Debug)]
pub enum Event<'a> {
    /// Comes first, once the request is known to make sense.
    Started(Algorithm),
    /// `a` comes before `b` among the paths, or else `b` is what it was compared against.
    Pair { a: &'a Label, b: &'a Label, score: u32 },
    /// Everything that a chain of pairs links.
    Group(&'a [&'a Label]),
    /// The algorithm can say nothing about this file, for the reason given.
    Unsuitable(&'a Label, &'static str),
    /// This entry of a list has digests by other algorithms only.
    Undigested(&'a Label),
    /// A file or folder could not be read.
    Unreadable(&'a Path, &'a io::Error),
    /// Part of the selection matches nothing, as this message says.
    Unmatched(&'a str),
}

/// How a comparison went.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Links and special files that were passed over.
    pub skipped: u64,
    /// The algorithm, if a list did not say which it holds and this was only the likeliest.
    pub guess: Option<Algorithm>,
}

type Report<'a> = dyn FnMut(Event) -> Result<()> + 'a;

/// A file or entry with its digest, on its way to be compared.
struct Subject {
    label: Label,
    size: Option<u64>,
    digest: similarity::Digest,
}

/// Takes each subject in turn, and may report.
type Take<'a> = dyn FnMut(Subject, &mut Report) -> Result<()> + 'a;

pub fn run(
    engine: &Engine,
    request: &Request,
    report: &mut impl FnMut(Event) -> Result<()>,
) -> Result<Summary> {
    let hint = request.algorithm;
    let digests = request.digests.iter().map(|digest| Listed::digest(digest, hint));
    let lists = request.against.iter().map(|path| Listed::open(path, hint));
    let known: Vec<_> = digests.chain(lists).collect::<Result<_>>()?;
    let listed = request.paths.iter().filter(|_| request.paths_are_lists);
    let listed: Vec<_> = listed.map(|path| Listed::open(path, hint)).collect::<Result<_>>()?;
    let (algorithm, is_guess) = lists::agree(known.iter().chain(&listed), hint)?;
    let mut members = Members::new(collection(algorithm, request.threshold)?);
    report(Event::Started(algorithm))?;

    let mut options = request.walk.clone();
    options.skip.extend(request.against.iter().filter_map(|list| OwnFile::at(list)));
    let files = Files { engine, algorithm, roots: &request.paths, options };
    let read_paths = |sizes, report: &mut Report, take: &mut Take| {
        if request.paths_are_lists {
            lists::read(listed, algorithm, None, report, take).map(|()| 0)
        } else {
            files.read(sizes, report, take)
        }
    };

    let workers = Workers::new(engine.settings.threads());
    let skipped;
    if known.is_empty() {
        let sizes = if algorithm.is_exact() { Sizes::Repeated } else { Sizes::Any };
        skipped = read_paths(sizes, report, &mut |subject, _| {
            members.add(subject);
            Ok(())
        })?;
        if request.groups {
            members.report_groups(&workers, report)?;
        } else {
            members.report_pairs(&workers, report)?;
        }
    } else if algorithm.is_exact() && known.iter().any(|it| matches!(it, Listed::Stored(_))) {
        // Such a list may not fit in memory, so the subjects are held instead.
        let mut subjects = Vec::new();
        skipped = read_paths(Sizes::Any, report, &mut |subject, _| {
            subjects.push(subject);
            Ok(())
        })?;
        lists::read(
            known,
            algorithm,
            Some(&exact_digests(&subjects)),
            report,
            &mut |subject, _| {
                members.add(subject);
                Ok(())
            },
        )?;
        let mut against = Against::new(&members, &workers, request.groups);
        subjects.into_iter().try_for_each(|subject| against.add(subject, report))?;
        against.finish(report)?;
    } else {
        let mut sizes = algorithm.is_exact().then(HashSet::new);
        lists::read(known, algorithm, None, report, &mut |subject, _| {
            match (&mut sizes, subject.size) {
                (Some(sizes), Some(size)) => _ = sizes.insert(size),
                _ => sizes = None,
            }
            members.add(subject);
            Ok(())
        })?;
        let mut against = Against::new(&members, &workers, request.groups);
        let sizes = sizes.map_or(Sizes::Any, Sizes::Among);
        skipped = read_paths(sizes, report, &mut |subject, report| against.add(subject, report))?;
        against.finish(report)?;
    }
    // Between lists, equal digests are equal whatever made them.
    Ok(Summary { skipped, guess: (is_guess && !request.paths_are_lists).then_some(algorithm) })
}

/// Each once.
fn exact_digests(subjects: &[Subject]) -> Vec<&[u8]> {
    let digests = subjects.iter().filter_map(|subject| match &subject.digest {
        similarity::Digest::Exact(bytes) => Some(&bytes[..]),
        _ => None,
    });
    BTreeSet::from_iter(digests).into_iter().collect()
}

fn collection(algorithm: Algorithm, threshold: Option<u32>) -> Result<Collection> {
    match (algorithm, threshold) {
        (Algorithm::Similarity(kind), _) => {
            Collection::new(kind, threshold).map_err(Error::Refused)
        }
        (_, None) => Ok(Collection::exact()),
        (_, Some(_)) => Err(Error::Refused(format!(
            "--threshold needs a similarity digest, such as -c ssdeep; {algorithm} finds only \
             exact duplicates"
        ))),
    }
}

impl Subject {
    /// Parses a digest, and reports one that is absent or can match nothing.
    fn new(
        label: Label,
        size: Option<u64>,
        algorithm: Algorithm,
        digest: Option<&[u8]>,
        report: &mut Report,
    ) -> Result<Option<Self>> {
        let Algorithm::Similarity(kind) = algorithm else {
            let digest = digest.map(|bytes| similarity::Digest::Exact(bytes.into()));
            return Ok(digest.map(|digest| Self { label, size, digest }));
        };
        let digest = digest.map(|text| similarity::Digest::parse(kind, text)).transpose();
        let digest = digest.map_err(|problem| {
            Error::Refused(format!("{}: {problem}", names::printable(&label.name)))
        })?;
        if digest.as_ref().is_none_or(similarity::Digest::is_too_sparse) {
            report(Event::Unsuitable(&label, similarity::why_absent(kind)))?;
        }
        Ok(digest.map(|digest| Self { label, size, digest }))
    }
}

//! Finds duplicates and near matches among files, lists and digests.

mod files;
mod groups;
mod lists;
mod search;
mod subject;
mod workers;

use std::cell::Cell;
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;

use itertools::Itertools;

use crate::core::error::{Error, Result};
use crate::core::own_file::OwnFile;
use crate::core::record::{Algorithm, Algorithms};
use crate::digest::similarity;
use crate::engine::Engine;
use crate::jobs::event::compare::CompareMode;
use crate::jobs::event::{Event, Listener, Standing};
use crate::known::SimilarityIndex;
use crate::tree::Selection;
use files::Sizes;
use lists::ComparedList;
use search::Search;
use subject::{Handler, Sink, Subject};
use workers::Workers;

/// What to compare. With no `digests` and nothing `against`, the paths are compared with each other.
#[derive(Clone, Debug, Default)]
pub struct CompareRequest {
    /// At most one. With none: one that all the lists and digests hold, and exact if possible.
    pub algorithms: Algorithms,
    pub paths: Vec<PathBuf>,
    /// The paths are lists, so nothing is hashed.
    pub paths_are_lists: bool,
    pub digests: Vec<OsString>,
    pub against: Vec<PathBuf>,
    /// The least score to report, or for TLSH the greatest distance.
    pub threshold: Option<u32>,
    /// Report groups, and not the pairs that link them.
    pub groups: bool,
    pub selection: Selection,
}

/// Matches are no failure, so the run passes unless something could not be compared.
pub fn run(engine: &Engine, request: &CompareRequest, listener: &mut Listener) -> Result<()> {
    let has_matched = Cell::new(false);
    let listener: &mut Listener = &mut |event| {
        has_matched.update(|it| it || matches!(event, Event::Pair { .. } | Event::Group(_)));
        listener(event)
    };
    let hint = request.algorithms.iter().copied().at_most_one();
    let hint =
        hint.map_err(|_| Error::Refused("compare goes by one algorithm at a time".into()))?;
    let digests = request.digests.iter().map(|digest| ComparedList::digest(digest, hint));
    let lists = request.against.iter().map(|path| ComparedList::open(path, hint));
    let known: Vec<_> = digests.chain(lists).collect::<Result<_>>()?;
    let listed = request.paths.iter().filter(|_| request.paths_are_lists);
    let mut listed: Vec<_> =
        listed.map(|path| ComparedList::open(path, hint)).collect::<Result<_>>()?;
    let mut caveats = known.iter().chain(&listed).filter_map(ComparedList::caveat);
    caveats.try_for_each(|caveat| listener(Event::remark(&caveat)))?;
    let (algorithm, doubt) = lists::agree(known.iter().chain(&listed), hint)?;
    let mut members = SimilarityIndex::new(algorithm, request.threshold)?;
    listener(Event::CompareStarted(CompareMode {
        has_groups: request.groups,
        is_distance: matches!(algorithm, Algorithm::Similarity(it) if similarity::is_distance(it)),
        names_lists: request.against.len() > 1 || listed.len() > 1,
    }))?;

    let mut selection = request.selection.clone();
    selection.skip.extend(request.against.iter().filter_map(|list| OwnFile::at(list)));
    let is_mutual = known.is_empty();
    let mut read_paths = |sizes, listener: &mut Listener, take: &mut Handler| {
        let sink = &mut Sink { algorithm, listener, take };
        if request.paths_are_lists {
            lists::read(std::mem::take(&mut listed), None, sink)
        } else {
            files::read(engine, &request.paths, &selection, sizes, is_mutual, sink)
        }
    };

    let workers = Workers::new(engine.settings.threads(), engine.cancel().clone());
    if is_mutual {
        let sizes = if algorithm.is_exact() { Sizes::Repeated } else { Sizes::Any };
        read_paths(sizes, listener, &mut |subject, _| {
            members.push(subject.digest, subject.label);
            Ok(())
        })?;
        let mut search = Search::new(&members, &workers, request.groups);
        search.among_members(listener)?;
        search.finish(listener)?;
    } else {
        // An index or database may not fit in memory. The paths are then read first and held, and
        // only the entries with their digests are taken from it.
        let is_stored = known.iter().any(|it| matches!(it, ComparedList::Stored(_)));
        let (mut held, holds_paths) = (Vec::new(), algorithm.is_exact() && is_stored);
        if holds_paths {
            read_paths(Sizes::Any, listener, &mut |subject, _| {
                held.push(subject);
                Ok(())
            })?;
        }
        let wanted = holds_paths.then(|| exact_digests(&held));
        let mut sizes = algorithm.is_exact().then(HashSet::new);
        let take: &mut Handler = &mut |subject, _| {
            match (&mut sizes, subject.size) {
                (Some(sizes), Some(size)) => _ = sizes.insert(size),
                _ => sizes = None,
            }
            members.push(subject.digest, subject.label);
            Ok(())
        };
        lists::read(known, wanted.as_deref(), &mut Sink { algorithm, listener, take })?;
        let mut search = Search::new(&members, &workers, request.groups);
        held.into_iter().try_for_each(|subject| search.add(subject, listener))?;
        if !holds_paths {
            let sizes = sizes.map_or(Sizes::Any, Sizes::Among);
            read_paths(sizes, listener, &mut |subject, listener| search.add(subject, listener))?;
        }
        search.finish(listener)?;
    }
    // Between lists, equal digests are equal whatever made them.
    if let Some(doubt) = doubt.filter(|_| !request.paths_are_lists && !has_matched.get()) {
        listener(Event::remark(&doubt))?;
    }
    listener(Event::Conclusion(Standing::Read))
}

/// The distinct digests of the subjects, in order.
fn exact_digests(subjects: &[Subject]) -> Vec<&[u8]> {
    let digests = subjects.iter().filter_map(|subject| match &subject.digest {
        similarity::ParsedDigest::Exact(bytes) => Some(&bytes[..]),
        _ => None,
    });
    digests.sorted_unstable().dedup().collect()
}

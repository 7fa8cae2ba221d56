//! The good and bad lists of a run.

use std::path::{Path, PathBuf};

use super::lookalikes::Lookalikes;
use super::rules;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms, Exact, Record};
use crate::jobs::event::triage::{Match, Relation, Role};
use crate::known::{self as set, Found, Set, Source};

/// A good list with this many entries is a reference set, and those use the usual algorithms.
const REFERENCE_SET_ENTRIES: u64 = 100_000;

/// The lists to sort files by.
#[derive(Clone, Debug, Default)]
pub struct Lists {
    pub good: Vec<PathBuf>,
    pub bad: Vec<PathBuf>,
    /// Digests to compute besides those that the lists need. They also name unlabelled digests.
    pub algorithms: Algorithms,
    /// The weakest similarity to report.
    pub threshold: Option<u32>,
}

pub struct References {
    pub(super) set: Set,
    /// One for each list of the set.
    roles: Vec<Role>,
    lookalikes: Lookalikes,
    /// The digests to compute and report whatever becomes of the exact lookups.
    pub(super) requested: Algorithms,
    /// Those of them that the user named.
    hint: Algorithms,
}

impl References {
    /// Any damage is an error: a lost line could be the one that a bad file matches.
    pub fn load(lists: &Lists) -> Result<Self> {
        let (mut set, mut roles, mut lookalikes) = <(Set, Vec<_>, Lookalikes)>::default();
        for (role, paths) in [(Role::Bad, &lists.bad), (Role::Good, &lists.good)] {
            for path in paths {
                let list = set.load(path, &lists.algorithms, &mut Err)?;
                roles.push(role);
                match role {
                    _ if !set.has_entries(list)? => return Err(set::no_entries(path)),
                    Role::Bad => lookalikes.add(&set, list, lists.threshold)?,
                    Role::Good if set.algorithms_of(list).is_empty() => return Err(inexact(path)),
                    Role::Good => {}
                }
            }
        }
        if lists.threshold.is_some() && lookalikes.algorithms().next().is_none() {
            let reason = "--threshold needs a --bad list of similarity digests, such as ssdeep's";
            return Err(Error::Refused(reason.into()));
        }
        let (hint, mut requested) = (lists.algorithms.clone(), lists.algorithms.clone());
        for (list, &role) in roles.iter().enumerate() {
            requested.extend(set.sources(list).iter().flat_map(|it| likeliest(it, role, &hint)));
        }
        Ok(Self { set, roles, lookalikes, requested, hint })
    }

    /// What to tell the user if nothing matches a list whose algorithm is taken from its file name.
    pub(super) fn doubts(&self) -> impl Iterator<Item = (usize, String)> {
        (0..self.roles.len()).filter_map(|list| {
            let is_open = |it: &Algorithm| self.hint.iter().all(|own| own.length() != it.length());
            let suggested = self.set.sources(list).iter().flat_map(|it| it.suggested.iter());
            let suggested: Algorithms = suggested.copied().filter(is_open).collect();
            let doubt = format!(
                "{}: no file matched it as {suggested}, which only its name suggests \
                 (-c names the algorithm)",
                names::shown(self.set.path(list))
            );
            (!suggested.is_empty()).then_some((list, doubt))
        })
    }

    /// What every file is hashed with, until ambiguous lists are settled.
    pub(super) fn computed(&self) -> Algorithms {
        let mut computed = self.reported();
        computed.extend(self.lookalikes.algorithms());
        computed
    }

    /// The digests that a finding shows. Those as long as a small file are shown only on request.
    pub fn reported(&self) -> Algorithms {
        let mut reported = self.set.algorithms();
        reported.extend(self.requested.iter().copied());
        reported.extend(self.lookalikes.algorithms().filter(|algorithm| !algorithm.grows()));
        reported
    }

    /// What the user should know of the lists before relying on the results.
    pub fn caveats(&self) -> impl Iterator<Item = String> {
        (0..self.roles.len()).filter_map(|list| {
            let unsearched = Some(self.set.unsearched(list)).filter(|it| !it.is_empty())?;
            Some(format!(
                "{}: not searched by {unsearched}, which it has no index for, so a file that only \
                 collides with an entry counts as unknown; `-c {unsearched}` reads it through once \
                 to find those",
                names::shown(self.set.path(list))
            ))
        })
    }

    /// For when `tried` files have not settled some ambiguous digests. Says what happens to each.
    ///
    /// A wrong guess at a good list can only leave files unknown, while one at a bad list would
    /// hide them. So every candidate of a bad list is computed to the end.
    pub(super) fn stop_guessing(&self, tried: u64) -> Vec<String> {
        let mut notices = Vec::new();
        for (list, &role) in self.roles.iter().enumerate() {
            for (number, source) in self.set.sources(list).iter().enumerate() {
                for candidates in self.set.ambiguities_of(list, number) {
                    let mut course = "computing each until one matches".to_owned();
                    if role == Role::Good && source.entries >= Some(REFERENCE_SET_ENTRIES) {
                        self.set.assume(list, number, usual(&candidates));
                        course = format!("taking them to be {}", usual(&candidates));
                    }
                    notices.push(format!(
                        "{}: its digests could be any of {candidates}, and {tried} files have not \
                         shown which; {course} (-c names the algorithm)",
                        names::shown(&source.name)
                    ));
                }
            }
        }
        notices
    }

    /// The entries that bear on a file, one for each source and class, the decisive one first.
    pub(super) fn matches<'a>(
        &'a self,
        found: &'a Found,
        columns: &Algorithms,
        record: &Record,
    ) -> Vec<Match<'a>> {
        let good = found.distinct().filter(|hit| self.roles[hit.id.list] == Role::Good);
        let mut matches = Vec::new();
        for hit in found.distinct() {
            let good = good.clone().map(|hit| hit.agreement);
            if let Some(relation) = rules::relation(self.roles[hit.id.list], hit.agreement, good) {
                let bare = self.bare_match(hit.id.list, hit.source, relation);
                matches.push(Match { name: hit.name, package: hit.package, ..bare });
            }
        }
        for near in self.lookalikes.near(columns, record) {
            let relation = Relation::Similar { algorithm: near.algorithm, score: near.score };
            let bare = self.bare_match(near.list, near.source, relation);
            matches.push(Match { name: near.name, ..bare });
        }
        matches.sort_by_key(Match::class);
        matches.dedup_by_key(|it| (it.list, it.source, it.role, it.relation));
        matches
    }

    fn bare_match<'a>(&'a self, list: usize, source: usize, relation: Relation<'a>) -> Match<'a> {
        let (path, source) = (self.set.path(list), &self.set.sources(list)[source].name);
        let source = (source.as_os_str() != path.as_os_str()).then_some(source.as_path());
        Match { list: path, source, role: self.roles[list], relation, name: None, package: None }
    }
}

/// The readings of a list's unlabelled digests that `-c` does not rule out, since it may only be
/// asking for a column of the report: what the list's name suggests, and for a bad list the usual.
fn likeliest(source: &Source, role: Role, hint: &Algorithms) -> Vec<Algorithm> {
    let is_hinted = |column: &&Algorithms| column.iter().any(|it| hint.contains(it));
    let hinted = source.columns.iter().filter(is_hinted).filter(|_| role == Role::Bad);
    hinted.map(usual).chain(source.suggested.iter().copied()).collect()
}

/// Of the algorithms of one length, the one in the SHA-1 or SHA-2 family.
fn usual(candidates: &Algorithms) -> Algorithm {
    let sha512 = Exact::Sha512.into();
    if candidates.contains(&sha512) { sha512 } else { candidates[0] }
}

fn inexact(list: &Path) -> Error {
    Error::Refused(format!(
        "{}: similarity digests cannot prove a file good; give this list to --bad, or use exact ones",
        names::shown(list)
    ))
}

//! The good and bad lists of a run.

use std::path::PathBuf;
use std::sync::Arc;

use super::rules;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{ALGORITHM, BAD, THRESHOLD, either};
use crate::core::record::{Algorithm, Algorithms, Record};
use crate::jobs::event::triage::{Match, Relation, Role};
use crate::known::{Hits, KnownList, KnownSet, SimilarEntries, SourceList};
use crate::list::DigestColumn;

/// A good list with this many entries is a reference set, and those use the usual algorithms.
const REFERENCE_SET_ENTRIES: u64 = 100_000;

const NO_PROOF: &str = "checksums are easy to forge, so they cannot prove a file good";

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
    pub(super) set: Arc<KnownSet>,
    /// One for each list of the set.
    roles: Vec<Role>,
    pub(super) similar: SimilarEntries,
    /// The digests that stay in the report even when no list needs them any more.
    pub(super) requested: Algorithms,
}

impl References {
    /// Any damage is an error: a lost line could be the one that a bad file matches.
    pub fn load(lists: &Lists) -> Result<Self> {
        if lists.good.is_empty() && lists.bad.is_empty() {
            return Err(Error::Refused("a triage needs a good or a bad list".into()));
        }
        let hint = &lists.algorithms;
        let (mut loaded, mut roles, mut similar) = <(Vec<_>, Vec<_>, SimilarEntries)>::default();
        let mut requested = hint.clone();
        for (role, paths) in [(Role::Bad, &lists.bad), (Role::Good, &lists.good)] {
            for path in paths {
                let mut list = KnownList::load(path, hint, &mut Err)?.require_entries()?;
                // Feeds of indicators are put together from many sources.
                list.may_mix_algorithms = role == Role::Bad;
                match role {
                    Role::Bad => similar.add((loaded.len(), &list), &[], lists.threshold)?,
                    Role::Good => require_proof(&list)?,
                }
                requested.extend(list.sources().iter().flat_map(|it| despite_hint(it, role, hint)));
                roles.push(role);
                loaded.push(list);
            }
        }
        if lists.threshold.is_some() && similar.algorithms().next().is_none() {
            let reason =
                format!("{THRESHOLD} needs a {BAD} list of similarity digests, such as ssdeep's");
            return Err(Error::Refused(reason));
        }
        Ok(Self { set: KnownSet::new(loaded).into(), roles, similar, requested })
    }

    /// The digests that a finding shows. One that grows with the file is shown only on request.
    pub fn reported(&self) -> Algorithms {
        let mut reported = self.set.algorithms();
        reported.extend(self.requested.iter().copied());
        reported.extend(self.similar.algorithms().filter(|algorithm| !algorithm.grows()));
        reported
    }

    /// Each list's role, and its name with what it holds.
    #[cfg(feature = "cli")]
    pub fn descriptions(&self) -> impl Iterator<Item = (&'static str, String)> {
        self.roles.iter().zip(&self.set.lists).map(|(role, list)| {
            let entries = list.sources().iter().map(|source| source.entries).sum::<Option<u64>>();
            let entries = entries.map(|count| format!("entries: {count}; ")).unwrap_or_default();
            let mut digests = list.algorithms();
            digests.extend(
                list.sources()
                    .iter()
                    .flat_map(|it| &it.columns)
                    .map(|it| it[0])
                    .filter(|it| !it.is_exact()),
            );
            let label = if *role == Role::Good { "Good list" } else { "Bad list" };
            (label, format!("{} ({entries}digests: {digests})", names::shown(&list.path)))
        })
    }

    /// What the user should know of the lists before relying on the results.
    pub fn caveats(&self) -> impl Iterator<Item = String> {
        let lists = || self.set.lists.iter();
        let good = lists().zip(&self.roles).filter(|(_, role)| **role == Role::Good);
        let unproven = good.flat_map(|(list, _)| list.sources()).filter_map(|source| {
            let all: Algorithms = source.columns.iter().flat_map(|it| it.to_vec()).collect();
            let is_checksum = |it: &Algorithm| it.is_exact() && !it.is_cryptographic();
            let name = names::shown(&source.name);
            all.iter().all(is_checksum).then(|| format!("{name}: not used: {all} {NO_PROOF}"))
        });
        let unsearched = lists().filter_map(|list| {
            let unsearched = Some(list.unsearched()).filter(|it| !it.is_empty())?;
            Some(format!(
                "{}: not searched by {unsearched}, which it has no index for, so a file that only \
                 collides with an entry counts as unknown; {} reads it through once to find those",
                names::shown(&list.path),
                either(format!("`-c {unsearched}`"), format!("{ALGORITHM} with {unsearched}")),
            ))
        });
        lists().flat_map(KnownList::caveats).chain(unproven).chain(unsearched)
    }

    /// Decides what to do about each column that `tried` files have not settled, and says so.
    ///
    /// A wrong guess at a good list can only leave files unknown, while one at a bad list would
    /// hide them. So every candidate of a bad list is computed to the end.
    pub(super) fn stop_guessing(&self, tried: u64) -> Vec<String> {
        let mut notices = Vec::new();
        for (list, &role) in self.set.lists.iter().zip(&self.roles) {
            for (number, column) in list.columns().filter(|(_, column)| !column.is_settled()) {
                let source = &list.sources()[number];
                let mut course = "computing each until one matches".to_owned();
                if role == Role::Good && source.entries >= Some(REFERENCE_SET_ENTRIES) {
                    list.assume(number, column.likeliest());
                    course = format!("taking them to be {}", column.likeliest());
                }
                notices.push(format!(
                    "{}: its digests could be any of {}, and {tried} files have not shown which; \
                     {course} ({ALGORITHM} names the algorithm)",
                    names::shown(&source.name),
                    Algorithms::from_iter(column.possible())
                ));
            }
        }
        notices
    }

    /// The entries that bear on a file, one for each source and class, the decisive one first.
    pub(super) fn matches<'a>(
        &'a self,
        found: &'a Hits,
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
        for near in self.similar.nearest(columns, record, None) {
            let relation = Relation::Similar { algorithm: near.algorithm, score: near.score };
            let bare = self.bare_match(near.id.list, near.source, relation);
            matches.push(Match { name: near.name, ..bare });
        }
        matches.sort_by_key(Match::class);
        matches.dedup_by_key(|it| (it.list, it.source, it.role, it.relation));
        matches
    }

    fn bare_match<'a>(&'a self, list: usize, source: usize, relation: Relation<'a>) -> Match<'a> {
        let known = &self.set.lists[list];
        let (path, source) = (&*known.path, &known.sources()[source].name);
        let source = (source.as_os_str() != path.as_os_str()).then_some(source.as_path());
        Match { list: path, source, role: self.roles[list], relation, name: None, package: None }
    }
}

/// What to compute even though `-c` names another algorithm of the same length, since it may only
/// be asking for a column of the report: what the list's name suggests, and for a bad list also the
/// commonest algorithm. So `--bad evil.sha256 -c blake3` still finds files by SHA-256.
fn despite_hint(source: &SourceList, role: Role, hint: &Algorithms) -> Vec<Algorithm> {
    let is_hinted = |column: &&Algorithms| column.iter().any(|it| hint.contains(it));
    let hinted = source.columns.iter().filter(is_hinted).filter(|_| role == Role::Bad);
    let commonest = hinted.map(|column| DigestColumn::new(column, &[], &[]).likeliest());
    commonest.chain(source.suggested.iter().copied()).collect()
}

/// Refuses a good list that could clear no file.
fn require_proof(list: &KnownList) -> Result<()> {
    let (algorithms, name) = (list.algorithms(), names::shown(&list.path));
    let problem = if algorithms.is_empty() {
        format!(
            "similarity digests cannot prove a file good; give this list to {BAD}, or use exact ones"
        )
    } else if !algorithms.iter().any(|it| it.is_cryptographic()) {
        format!("{algorithms} {NO_PROOF}; make the list again with sha256")
    } else {
        return Ok(());
    };
    Err(Error::Refused(format!("{name}: {problem}")))
}

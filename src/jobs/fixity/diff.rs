//! Compares two lists.

use std::path::PathBuf;

use foldhash::HashSet;

use super::listing::{Listing, Loader};
use super::mapping::{self, Mapping};
use super::roots::{self, Candidates};
use super::scope::{self, Scope, Selection};
use super::{Observer, Status, Summary, report};
use crate::core::error::{Error, Result};
use crate::core::record::Algorithms;
use crate::fixity::verdict::{Comparison, Content, Inventory, Rules, Sight, Verdicts, rearrange};
use crate::list::Kind;

/// With this many files changed and none alike, two algorithms are likelier than one.
const SUSPICIOUS_CHANGES: usize = 3;

/// A comparison of two lists, as if `new` were a tree audited against `old`. It reads no files.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// The earlier list.
    pub old: PathBuf,
    /// The later list.
    pub new: PathBuf,
    /// The part to compare. The exclusions of a manifest given as `old` apply as well.
    pub selection: Selection,
    /// What the lists' digests are, if they do not say.
    pub algorithms: Algorithms,
    /// Each list loses the first of these that any of its paths begins with.
    pub strip_prefixes: Vec<PathBuf>,
}

impl Diff {
    /// A comparison of the whole of both lists.
    pub fn new(old: impl Into<PathBuf>, new: impl Into<PathBuf>) -> Self {
        Self { old: old.into(), new: new.into(), ..Self::default() }
    }

    /// Gives `observer` one finding for each file of either list, and counts them. A file is
    /// [unchecked](Status::Unchecked) if its two entries have no digest in common.
    pub fn run(&self, observer: &mut dyn Observer) -> Result<Summary> {
        let load = |path| Loader::open(path, &self.algorithms)?.load();
        let (mut old, mut new) = both(|| load(&self.old), || load(&self.new))?;
        let pairs = pair_columns(&old, &new)?;
        self.map(&mut old, &mut new, observer)?;
        let exclude = [&self.selection.exclude[..], &old.exclude].concat();
        let scope = Scope::new(&exclude, &self.selection.only)?;
        scope.require_matches(|path| {
            [&old, &new].iter().any(|one| scope::lists(&one.entries, path))
        })?;
        if old.is_manifest && new.is_manifest && old.exclude != new.exclude {
            observer.notice("the manifests have different exclusions; the old one's were applied");
        }

        let aliases = (!old.is_manifest || !new.is_manifest).then(|| old.aliases());
        let rules = Rules {
            comparable: pairs.iter().zip(0..).map(|(pair, n)| u64::from(pair.is_some()) << n).sum(),
            listed_only: false,
            lists_links: old.is_manifest,
            aliases: aliases.as_ref(),
        };
        let is_selected = |row| {
            (new.is_manifest || matches!(old.entries.content(row), Content::File { .. }))
                && scope.selects(old.entries.path(row))
        };
        let comparison = Comparison::new(&old.entries, rules, is_selected);
        let verdicts = compare(comparison, &new.entries, &pairs, &scope);
        require_one_algorithm(&old, &new, &pairs, &verdicts)?;
        let summary = report(&verdicts, observer, |_| {})?;
        if summary.total() == 0 && !(old.entries.is_empty() && new.entries.is_empty()) {
            return Err(Error::Refused("nothing was compared: no file is selected".into()));
        }
        observer.summary(&summary)?;
        Ok(summary)
    }

    /// Takes off each list the prefix that leaves them most paths in common.
    fn map(&self, old: &mut Listing, new: &mut Listing, observer: &mut dyn Observer) -> Result<()> {
        let (old_names, new_names) = (names_with_backslashes(old), names_with_backslashes(new));
        let (mut old_mapping, mut new_mapping) =
            both(|| tidy(old, &new_names), || tidy(new, &old_names))?;
        let old_prefixes = self.prefixes(old, &old_mapping);
        let new_prefixes = self.prefixes(new, &new_mapping);
        for typed in &self.strip_prefixes {
            let sides = [(&*old, &old_mapping), (&*new, &new_mapping)];
            let users = sides.iter().filter(|(one, mapping)| mapping.typed(one, typed).is_some());
            match users.min_by_key(|(one, _)| one.is_manifest) {
                None => return Err(mapping::matches_nothing(typed)),
                Some((one, _)) if one.is_manifest => return Err(mapping::never_remapped(one)),
                Some(_) => {}
            }
        }
        let roots::Choice { prefixes: [old_prefix, new_prefix], declined } =
            roots::choose(old_prefixes, new_prefixes);
        if let Some([old_root, new_root]) = declined {
            let mut roots = [old_mapping.as_listed(&old_root), new_mapping.as_listed(&new_root)];
            // A list loses the first that fits, and one may lie within the other.
            roots.sort_by_key(|root| std::cmp::Reverse(root.len()));
            let [first, second] = roots.map(|root| mapping::quoted(&root));
            observer.notice(&format!(
                "the lists' folders differ as they would after a move; if they are copies of one \
                 tree, add --strip-prefix {first} --strip-prefix {second}"
            ));
        }
        old_mapping.strip(old, old_prefix)?;
        new_mapping.strip(new, new_prefix)?;
        for (one, mapping, other) in [(&*old, old_mapping, &*new), (new, new_mapping, old)] {
            if !one.is_manifest {
                mapping.tell(one, &|path| other.entries.find(path).is_some(), observer);
            }
        }
        Ok(())
    }

    /// What may be taken off a list's paths.
    fn prefixes<'a>(&self, listing: &'a Listing, mapping: &Mapping) -> Candidates<'a> {
        if listing.is_manifest {
            return Candidates::given(listing, Vec::new());
        }
        match self.strip_prefixes.iter().find_map(|typed| mapping.typed(listing, typed)) {
            Some(prefix) => Candidates::given(listing, prefix),
            None => Candidates::inferred(listing),
        }
    }
}

/// Runs two jobs side by side.
fn both<T: Send>(
    first: impl FnOnce() -> Result<T>,
    second: impl FnOnce() -> Result<T> + Send,
) -> Result<(T, T)> {
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        Ok((first()?, second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
    })
}

/// The paths in which a backslash is certainly an ordinary character.
fn names_with_backslashes(listing: &Listing) -> HashSet<Vec<u8>> {
    if !listing.is_manifest && mapping::looks_like_windows(&listing.entries) {
        return HashSet::default();
    }
    let paths = listing.entries.paths().filter(|path| memchr::memchr(b'\\', path).is_some());
    paths.map(|path| path.strip_prefix(b"./").unwrap_or(path).into()).collect()
}

fn tidy(listing: &mut Listing, other_names: &HashSet<Vec<u8>>) -> Result<Mapping> {
    let mapping = match listing.is_manifest {
        true => Mapping::default(),
        false => Mapping::tidy(listing, &|path| other_names.contains(path)),
    };
    listing.entries.sort();
    listing.entries.compact();
    listing.consolidate().map(|()| mapping)
}

/// For each of the old list's columns, the new list's column of the same exact algorithm.
fn pair_columns(old: &Listing, new: &Listing) -> Result<Vec<Option<usize>>> {
    let pair = |kind: &Kind| {
        let mut exact = kind.candidates.iter().filter(|one| one.is_exact());
        exact.find_map(|one| new.kinds.iter().position(|other| other.candidates.contains(one)))
    };
    let pairs: Vec<_> = old.kinds.iter().map(pair).collect();
    if pairs.iter().all(Option::is_none) && !old.entries.is_empty() && !new.entries.is_empty() {
        let [old, new] = [old, new].map(|one| format!("{} has {}", one.name(), one.digest_names()));
        let advice = "audit the files against each list instead";
        return Err(Error::Refused(format!("no algorithm in common: {old} and {new}; {advice}")));
    }
    Ok(pairs)
}

fn compare<'a>(
    mut comparison: Comparison<'a>,
    new: &Inventory,
    pairs: &[Option<usize>],
    scope: &Scope,
) -> Verdicts<'a> {
    let mut packed = Vec::new();
    for (row, path) in new.paths().enumerate().filter(|(_, path)| scope.selects(path)) {
        let mut content = new.content(row);
        if let Content::File { size, digests } = content {
            content = Content::File { size, digests: rearrange(digests, pairs, &mut packed) };
        }
        if let Some(place) = comparison.locate(path) {
            comparison.see(path, place, Sight::Present(content));
        }
    }
    comparison.finish()
}

/// Digests of one length can be of two algorithms, and then every file would seem changed.
fn require_one_algorithm(
    old: &Listing,
    new: &Listing,
    pairs: &[Option<usize>],
    verdicts: &Verdicts,
) -> Result<()> {
    let is_guess = |(kind, pair): (&Kind, &Option<usize>)| {
        pair.is_none_or(|column| kind.algorithm().and(new.kinds[column].algorithm()).is_none())
    };
    let findings = || verdicts.iter().map(|verdict| verdict.finding);
    if old.kinds.iter().zip(pairs).all(is_guess)
        && !findings().any(|one| one.status == Status::Ok || one.from.or(one.survives_at).is_some())
        && findings().filter(|one| one.status == Status::Changed).count() >= SUSPICIOUS_CHANGES
    {
        return Err(Error::Refused(format!(
            "{} and {} share no digest, and may have no algorithm in common; \
             if they were made with the same one, name it with -c",
            old.name(),
            new.name(),
        )));
    }
    Ok(())
}

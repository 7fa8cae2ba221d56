//! Finds damage that a comparison with the manifest alone would take for a new or edited file.

use foldhash::HashSet;

use super::context::UpdateContext;
use crate::fixity::manifest::Observation;
use crate::fixity::verdict::{Baseline, PackedDigests, Stamp, Status, Trust, Verdict, Verdicts};

/// What a file keeps when it is moved and damaged: its size, and its name or modification time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MoveKey<'a> {
    name: Option<&'a [u8]>,
    size: u64,
    modified: Option<u64>,
}

impl<'a> MoveKey<'a> {
    fn of(path: &'a [u8], size: u64, modified: Option<u64>) -> Self {
        Self { name: path.rsplit(|&byte| byte == b'/').next(), size, modified }
    }

    /// The keys under which a found file is looked up.
    fn of_found(path: &'a [u8], now: Stamp) -> [Self; 2] {
        let whole = Self::of(path, now.size, Some(now.modified));
        [Self { modified: None, ..whole }, Self { name: None, ..whole }]
    }

    /// The keys of a missing file. Its name is one only where its time may have been lost, as in a copy.
    fn of_missing(
        path: &'a [u8],
        size: u64,
        baseline: Option<Baseline>,
        was_copied: impl Fn() -> bool,
    ) -> [Option<Self>; 2] {
        let whole = Self::of(path, size, baseline.map(|then| then.stamp.modified));
        let would_keep_time =
            |then: Baseline| matches!(then.trust, Trust::Sound | Trust::Racy) && !was_copied();
        [
            baseline.map(|_| Self { name: None, ..whole }),
            (!baseline.is_some_and(would_keep_time)).then_some(Self { modified: None, ..whole }),
        ]
    }
}

/// Finds the files that may have been moved and damaged, and gives the old and new path of each.
/// If `a.tif` is missing and `b.tif` has its size and time but unknown content, then recording `b.tif`
/// and pruning `a.tif` would lose the only good digest.
pub fn damaged_moves(
    UpdateContext { list, baselines, fresh, accepted, .. }: &UpdateContext,
    verdicts: &Verdicts,
    was_copied: impl Fn(&[u8]) -> bool,
) -> HashSet<Vec<u8>> {
    let unknown = || {
        let verdicts = verdicts.deviations().filter(|verdict| verdict.is_unknown_content);
        verdicts.map(|verdict| verdict.finding.path).filter(|&path| !accepted.contains(path))
    };
    let mut paths = HashSet::default();
    if unknown().next().is_none() {
        return paths;
    }
    let missing: Vec<_> = (verdicts.iter())
        .filter(|verdict| verdict.finding.status == Status::Missing)
        .filter(|verdict| !accepted.contains(verdict.finding.path))
        .filter_map(|Verdict { finding, row, .. }| {
            let (path, size) = (finding.path, list.entries.content(row?).size()?);
            Some((path, MoveKey::of_missing(path, size, baselines.get(row?), || was_copied(path))))
        })
        .collect();
    let sought: HashSet<_> = missing.iter().flat_map(|(_, keys)| keys).flatten().collect();
    let mut met = HashSet::default();
    for path in unknown().take_while(|_| !sought.is_empty()) {
        let Some(now) = fresh.find(path).and_then(|index| *fresh.detail(index)) else { continue };
        for key in MoveKey::of_found(path, now.stamp).into_iter().filter(|key| sought.contains(key))
        {
            met.insert(key);
            paths.insert(path.to_vec());
        }
    }
    let is_met = |keys: &[Option<MoveKey>]| keys.iter().flatten().any(|key| met.contains(key));
    paths.extend(missing.iter().filter(|(_, keys)| is_met(keys)).map(|(path, _)| path.to_vec()));
    paths
}

/// The observation that shows a file which was just read to be corrupt: it has the size and
/// modification time of the file, or is already marked rotten, and has other digests.
pub fn contradiction<'a>(
    UpdateContext { unrecorded, fresh, algorithms, accepted, .. }: &'a UpdateContext,
    path: &[u8],
) -> Option<Observation<'a>> {
    let mut history = unrecorded.history(path).peekable();
    history.peek().filter(|_| !accepted.contains(path))?;
    let index = fresh.find(path)?;
    let now = fresh.detail(index).as_ref()?.stamp;
    // The oldest counts, since a later one may be of the damage itself.
    let then = history.find(|Observation { baseline: Baseline { stamp, trust }, .. }| {
        *trust == Trust::Rotten || (stamp.looks_like(now) && *trust != Trust::Racy)
    })?;
    let digests = PackedDigests { algorithms, packed: fresh.body(index) };
    let differs = |&one| then.digests.get(one).zip(digests.get(one)).is_some_and(|(a, b)| a != b);
    let baseline = Baseline { trust: Trust::Rotten, ..then.baseline };
    algorithms.iter().any(differs).then_some(Observation { baseline, ..then })
}

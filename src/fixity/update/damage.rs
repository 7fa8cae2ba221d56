//! Finds damage that a comparison with the manifest alone would take for a new or edited file.

use foldhash::HashSet;

use super::context::UpdateContext;
use crate::fixity::manifest::Observation;
use crate::fixity::verdict::{Baseline, PackedDigests, Stamp, Status, Trust, Verdicts};

/// What a file keeps when it is moved and damaged: its size, and its name or modification time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum MoveKey<'a> {
    Name(u64, Option<&'a [u8]>),
    Modified(u64, u64),
}

impl<'a> MoveKey<'a> {
    fn by_name(size: u64, path: &'a [u8]) -> Self {
        Self::Name(size, path.rsplit(|&byte| byte == b'/').next())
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
    let keys_of_missing = |path, row| {
        let (size, then) = (list.entries.content(row).size()?, baselines.get(row));
        // Its name is a key only where its time may have been lost, as in a copy.
        let keeps_time = then.is_some_and(|it| matches!(it.trust, Trust::Sound | Trust::Racy));
        let by_name = (!keeps_time || was_copied(path)).then(|| MoveKey::by_name(size, path));
        Some((path, [then.map(|then| MoveKey::Modified(size, then.stamp.modified)), by_name]))
    };
    let missing: Vec<_> = (verdicts.iter())
        .filter(|verdict| verdict.finding.status == Status::Missing)
        .filter(|verdict| !accepted.contains(verdict.finding.path))
        .filter_map(|verdict| keys_of_missing(verdict.finding.path, verdict.row?))
        .collect();
    let sought: HashSet<_> = missing.iter().flat_map(|(_, keys)| keys).flatten().collect();
    let mut met = HashSet::default();
    for path in unknown().take_while(|_| !sought.is_empty()) {
        let Some(now) = fresh.find(path).and_then(|index| *fresh.detail(index)) else { continue };
        let Stamp { size, modified, .. } = now.stamp;
        let keys = [MoveKey::by_name(size, path), MoveKey::Modified(size, modified)];
        for key in keys.into_iter().filter(|key| sought.contains(key)) {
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

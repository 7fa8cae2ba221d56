//! Finds damage that a comparison with the manifest alone would take for a new or edited file.

use foldhash::HashSet;

use crate::core::record::Algorithms;
use crate::fixity::manifest::{Observation, Recollection};
use crate::fixity::verdict::{
    Baseline, Digested, Inventory, PathTable, Stamp, Status, Trust, Verdict, Verdicts,
};
use crate::jobs::fixity::baselines::Baselines;

/// What a file keeps when it is moved and damaged. `None` is what cannot be relied on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Likeness<'a> {
    name: Option<&'a [u8]>,
    size: u64,
    modified: Option<u64>,
}

impl<'a> Likeness<'a> {
    fn of(path: &'a [u8], size: u64, modified: Option<u64>) -> Self {
        Self { name: path.rsplit(|&byte| byte == b'/').next(), size, modified }
    }

    /// Every way in which a file that was found may resemble a missing one.
    fn of_found(path: &'a [u8], now: Stamp) -> [Self; 2] {
        let whole = Self::of(path, now.size, Some(now.modified));
        [Self { modified: None, ..whole }, Self { name: None, ..whole }]
    }

    /// The ways in which a missing file would be known again.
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

/// Both paths of each file of unknown content that resembles a missing one, and so may be that file,
/// corrupt. Recording the one and pruning the other would bless the damage.
pub fn damaged_moves(
    verdicts: &Verdicts,
    entries: &Inventory,
    baselines: &Baselines,
    fresh: &PathTable<Option<Baseline>>,
    accepted: &HashSet<Vec<u8>>,
    was_copied: impl Fn(&[u8]) -> bool,
) -> HashSet<Vec<u8>> {
    let unknown = || {
        let verdicts = verdicts.irregular().filter(|verdict| verdict.is_unknown_content);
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
            let (path, size) = (finding.path, entries.content(row?).size()?);
            Some((path, Likeness::of_missing(path, size, baselines.get(row?), || was_copied(path))))
        })
        .collect();
    let sought: HashSet<_> = missing.iter().flat_map(|(_, ways)| ways).flatten().collect();
    let mut met = HashSet::default();
    for path in unknown().take_while(|_| !sought.is_empty()) {
        let Some(now) = fresh.find(path).and_then(|index| *fresh.detail(index)) else { continue };
        for way in
            Likeness::of_found(path, now.stamp).into_iter().filter(|way| sought.contains(way))
        {
            met.insert(way);
            paths.insert(path.to_vec());
        }
    }
    let is_met = |ways: &[Option<Likeness>]| ways.iter().flatten().any(|way| met.contains(way));
    paths.extend(missing.iter().filter(|(_, ways)| is_met(ways)).map(|(path, _)| path.to_vec()));
    paths
}

/// What the state says of content that the manifest lacks, as after a checkout of an older one.
#[derive(Clone, Copy)]
pub struct Unrecorded<'a> {
    pub observations: &'a Recollection,
    /// Those of the files that this run read.
    pub algorithms: &'a Algorithms,
}

impl<'a> Unrecorded<'a> {
    /// The observation by which a file that was just read is corrupt, if there is one.
    pub fn contradiction(
        self,
        path: &[u8],
        fresh: &PathTable<Option<Baseline>>,
    ) -> Option<Observation<'a>> {
        let mut history = self.observations.history(path).peekable();
        history.peek()?;
        let index = fresh.find(path)?;
        let now = fresh.detail(index).as_ref()?.stamp;
        // The first stands: a later one may be of the damage itself.
        let then =
            history.find(|Observation { baseline: Baseline { stamp, trust }, .. }| {
                *trust == Trust::Rotten || (stamp.looks_like(now) && *trust != Trust::Racy)
            })?;
        let digests = Digested { algorithms: self.algorithms, packed: fresh.body(index) };
        let differs =
            |&one| then.digests.get(one).zip(digests.get(one)).is_some_and(|(a, b)| a != b);
        let baseline = Baseline { trust: Trust::Rotten, ..then.baseline };
        self.algorithms.iter().any(differs).then_some(Observation { baseline, ..then })
    }
}

//! The known entries that can be matched only by a similarity digest.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry::{Occupied, Vacant};

use crate::core::error::{Error, Result};
use crate::core::record::{Algorithms, Record, Similarity};
use crate::digest::similarity::{Collection, Digest, Kin, is_distance};
use crate::known::{Id, Marks, Set};
use crate::list::write::Matched;

#[derive(Default)]
pub struct Near(BTreeMap<Similarity, Group>);

/// The entries of one algorithm.
struct Group {
    digests: Collection,
    /// Each member's entry and name.
    entries: Vec<(Id, Box<[u8]>)>,
}

impl Near {
    /// Takes the entries of these lists that have none of the `exact` digests, which would decide.
    pub fn gather(
        set: &Set,
        lists: &[usize],
        exact: &Algorithms,
        threshold: Option<u32>,
    ) -> Result<Self> {
        let mut groups = BTreeMap::new();
        for &list in lists {
            set.scan_similar(list, |id, _, algorithm, digest, entry| {
                if entry.digests().any(|(column, _)| column.iter().any(|it| exact.contains(it))) {
                    return Ok(());
                }
                let group = match groups.entry(algorithm) {
                    Occupied(group) => group.into_mut(),
                    Vacant(place) => place.insert(Group {
                        digests: Collection::new(algorithm, threshold).map_err(Error::Refused)?,
                        entries: Vec::new(),
                    }),
                };
                group.entries.push((id, entry.name.unwrap_or_default().into()));
                let added = group.digests.add(digest);
                added.map_err(|problem| Error::damaged(set.path(list), None, problem.to_string()))
            })?;
        }
        Ok(Self(groups))
    }

    pub fn algorithms(&self) -> impl Iterator<Item = Similarity> {
        self.0.keys().copied()
    }

    /// The nearest entry, by the first algorithm that finds any. Marks every entry that is near.
    pub fn find(
        &self,
        columns: &Algorithms,
        record: &Record,
        used: &mut Marks,
    ) -> Option<Matched<'_>> {
        let found = self.0.iter().filter_map(|(&algorithm, group)| {
            let text = record.digests.get(columns.column(algorithm.into())?)?;
            group.find(algorithm, &Digest::parse(algorithm, text).ok()?, used)
        });
        found.reduce(|first, _| first)
    }
}

impl Group {
    fn find(
        &self,
        algorithm: Similarity,
        digest: &Digest,
        used: &mut Marks,
    ) -> Option<Matched<'_>> {
        let kin = self.digests.kin(digest, 0);
        for Kin { class, .. } in &kin {
            // Equal digests are marked together, so one that is marked speaks for the rest.
            let mut members = self.digests.members(*class).iter();
            _ = members.all(|&member| used.insert(self.entries[member as usize].0));
        }
        let first = |kin: &Kin| self.digests.members(kin.class)[0] as usize;
        let distance = |kin: &Kin| if is_distance(algorithm) { kin.score } else { !kin.score };
        let best = kin.iter().min_by_key(|kin| (distance(kin), first(kin)))?;
        Some(Matched { name: &self.entries[first(best)].1, score: Some(best.score) })
    }
}

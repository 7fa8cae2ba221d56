//! What the new manifest holds: its algorithms, exclusions and records.

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms};
use crate::fixity::loaded::LoadedList;
use crate::fixity::verdict::{Baseline, Content, leaves_root, rearrange, unpack};
use crate::list::DigestColumn;

/// Refuses a `-c` that a manifest cannot have.
pub fn check_algorithms(algorithms: &Algorithms) -> Result<()> {
    let grows = |one: &&Algorithm| matches!(one, Algorithm::Similarity(kind) if kind.grows());
    if let Some(long) = algorithms.iter().find(grows) {
        return Err(Error::Refused(format!("{long} digests are too long for a manifest")));
    }
    if !algorithms.is_empty() && !algorithms.iter().any(|one| one.is_exact()) {
        return Err(Error::Refused("a manifest needs an exact digest; add sha256 to -c".into()));
    }
    Ok(())
}

/// The recorded globs and those to add, less those to remove, sorted.
pub fn exclusions(recorded: &[String], add: &[String], remove: &[String]) -> Result<Vec<String>> {
    if let Some(unknown) = remove.iter().find(|glob| !recorded.contains(glob)) {
        let glob = names::shown(unknown);
        return Err(Error::Refused(format!("--unexclude {glob}: the manifest has no such line")));
    }
    let mut exclude = [recorded, add].concat();
    exclude.retain(|glob| !remove.contains(glob));
    exclude.sort_unstable();
    exclude.dedup();
    Ok(exclude)
}

/// Where a path's record comes from.
#[derive(Clone, Copy)]
pub enum NewRecord<'a> {
    Kept { row: usize, baseline: Option<Baseline> },
    File { packed: &'a [u8], baseline: Baseline },
    Link(&'a [u8]),
}

impl NewRecord<'_> {
    pub fn baseline(self) -> Option<Baseline> {
        match self {
            Self::Kept { baseline, .. } => baseline,
            Self::File { baseline, .. } => Some(baseline),
            Self::Link(_) => None,
        }
    }
}

/// Gives old records the columns of the new manifest.
pub struct NewLayout<'a> {
    list: &'a LoadedList,
    algorithms: Algorithms,
    /// The list's column for each of the algorithms.
    columns: Vec<Option<usize>>,
}

impl<'a> NewLayout<'a> {
    pub fn new(list: &'a LoadedList, listed: &[DigestColumn], algorithms: &Algorithms) -> Self {
        let column = |&algorithm| {
            let column = listed.iter().position(|column| column.possible().eq([algorithm]));
            column.filter(|_| list.is_manifest || algorithm.is_exact())
        };
        let columns = algorithms.iter().map(column).collect();
        Self { list, algorithms: algorithms.clone(), columns }
    }

    /// Whether an old record has all that the new manifest needs.
    pub fn can_write(&self, row: usize) -> bool {
        let entries = &self.list.entries;
        let Content::File { size, digests } = entries.content(row) else { return true };
        let has = |(algorithm, column): (&Algorithm, &Option<usize>)| {
            column.is_some_and(|at| {
                !algorithm.is_exact() || unpack(digests).nth(at).flatten().is_some()
            })
        };
        size.is_some()
            && self.algorithms.iter().zip(&self.columns).all(has)
            && (self.list.is_manifest || !leaves_root(entries.path(row)))
    }

    pub fn content<'b>(&'b self, record: NewRecord<'b>, buffer: &'b mut Vec<u8>) -> Content<'b> {
        match record {
            NewRecord::Link(target) => Content::Link(target),
            NewRecord::File { packed, baseline } => {
                Content::File { size: Some(baseline.stamp.size), digests: packed }
            }
            NewRecord::Kept { row, .. } => match self.list.entries.content(row) {
                Content::File { size, digests } => {
                    Content::File { size, digests: rearrange(digests, &self.columns, buffer) }
                }
                link => link,
            },
        }
    }
}

//! Walks the tree, and reads the files that the state does not vouch for.

use std::cell::RefCell;
use std::path::Path;

use foldhash::HashSet;

use crate::core::error::Result;
use crate::fixity::verdict::{Baseline, Inventory, PathTable, Place, Sight, Stamp, Status};
use crate::jobs::fixity::baselines::Baselines;
use crate::jobs::fixity::reader::{Job, Reader};
use crate::jobs::fixity::survey::Survey;
use crate::tree::{self, Entry, Failure, Walk};

pub type Walked = std::result::Result<Entry, Failure>;

/// The walk may be this many batches of this many entries ahead: about 128 MiB.
const BATCHES: usize = 1024;
const BATCH: usize = 512;

/// Runs `job` on a walk that has a thread of its own, and so goes on while the manifest loads.
pub fn walk_ahead<R>(
    root: &Path,
    options: &tree::Options,
    job: impl FnOnce(&mut dyn Iterator<Item = Walked>) -> R,
) -> R {
    let (sender, batches) = crossbeam_channel::bounded(BATCHES);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut walk = Walk::new(root, options).peekable();
            while walk.peek().is_some() {
                let mut batch = Vec::with_capacity(BATCH);
                batch.extend(walk.by_ref().take(BATCH));
                if sender.send(batch).is_err() {
                    break;
                }
            }
        });
        job(&mut batches.into_iter().flatten())
    })
}

/// What a scan learnt besides its findings.
pub struct Found {
    /// The files that were read, with the manifest's digests as their bodies; and the links that
    /// differ from it, with their targets and no baseline.
    pub fresh: PathTable<Option<Baseline>>,
    /// For each row that has a baseline and its recorded content: whether its stamp is new.
    pub is_restamped: Vec<Option<bool>>,
}

pub struct Scan<'a> {
    pub entries: &'a Inventory,
    pub baselines: &'a Baselines<'a>,
    /// Paths to read whatever is remembered of them.
    pub accepted: &'a HashSet<Vec<u8>>,
    /// The manifest is to have digests that its records lack, so every file is read.
    pub is_converting: bool,
}

impl Scan<'_> {
    pub fn run(
        &self,
        walked: impl Iterator<Item = Walked>,
        survey: &Survey,
        reader: Reader,
    ) -> Result<Found> {
        let is_restamped = vec![None; self.entries.len()];
        let found = RefCell::new(Found { fresh: PathTable::default(), is_restamped });
        let jobs = walked.filter_map(|walked| {
            let found = &mut *found.borrow_mut();
            let (entry, place) =
                survey.admit(walked, |path, to| found.fresh.push(path, to, None))?;
            let path = entry.name.relative();
            let may_recall = !self.accepted.contains(&*path);
            match place {
                Place::Listed(row) if may_recall && self.is_vouched_for(row, &entry) => {
                    survey.see(&path, place, Sight::Recalled(self.entries.content(row)));
                    found.is_restamped[row] = Some(false);
                    None
                }
                _ => Some(Job { entry, place, may_recall }),
            }
        });
        let (algorithms, mut packed) = (reader.also, Vec::new());
        reader.read(jobs, |path, place, reading| {
            let reading = match reading {
                Ok(reading) => reading,
                Err(error) => return survey.fail(path, &error),
            };
            let found = &mut *found.borrow_mut();
            let status = survey.see(path, place, reading.sight);
            if let (Status::Ok | Status::Unchecked, Place::Listed(row)) = (status, place) {
                let is_new = |then: Baseline| then.stamp != reading.baseline.stamp;
                found.is_restamped[row] = self.baselines.get(row).map(is_new);
            }
            let digests = reading.digests.arrange(algorithms.iter().copied(), &mut packed);
            found.fresh.push(path, digests, Some(reading.baseline));
        })?;
        let mut found = found.into_inner();
        found.fresh.sort();
        Ok(found)
    }

    fn is_vouched_for(&self, row: usize, entry: &Entry) -> bool {
        let both = self.baselines.get(row).zip(entry.stat.as_ref());
        !self.is_converting && both.is_some_and(|(then, now)| then.vouches_for(Stamp::from(now)))
    }
}

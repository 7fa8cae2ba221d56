//! Puts the files of an image or archive in their order on its medium, which is the order to read
//! them in. The window restores the order of their names.

use std::collections::HashMap;
use std::io;

use super::input::{Hashed, Outcome};
use super::task::{InputIndex, InputTask, PendingResult, TaskResult};
use crate::source::{Origin, StoredFile, StoredPlace, ended_early};

/// Files are sorted in groups whose names and records take this much: about 75,000 of them.
const GROUP_COST: u64 = 48 << 20;

/// Files of one container that have a place in the window, and are not yet handed out.
#[derive(Default)]
pub struct StoredGroup {
    tasks: Vec<(StoredPlace, InputTask)>,
    cost: u64,
    container: usize,
    /// For a file of a stream, its other names. They take its result, as it is read only once.
    other_names: HashMap<InputIndex, Vec<PendingResult>>,
}

impl StoredGroup {
    /// Whether an input with this origin belongs to the group that has been begun.
    pub fn takes(&self, origin: &Origin) -> bool {
        self.tasks.first().is_some_and(|(first, _)| {
            self.cost < GROUP_COST
                && match origin {
                    Origin::Stored(file) => file.place().container == first.container,
                    other => matches!(other, Origin::Nothing),
                }
        })
    }

    /// Notes the container of the latest file, and says whether it is another than before.
    pub fn enter(&mut self, place: StoredPlace) -> bool {
        std::mem::replace(&mut self.container, place.container) != place.container
    }

    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    pub fn add_cost(&mut self, cost: u64) {
        self.cost += cost;
    }

    pub fn add(&mut self, place: StoredPlace, task: InputTask) {
        self.tasks.push((place, task));
    }

    /// Has `pending` take the result of the input at `index`, which has none yet.
    pub fn share_result(&mut self, index: InputIndex, pending: PendingResult) {
        self.other_names.entry(index).or_default().push(pending);
    }

    /// Empties the group, and gives its tasks in order. Results can be shared only if they have
    /// no pieces.
    pub fn take_sorted(&mut self, may_share: bool) -> Vec<(StoredPlace, InputTask)> {
        self.cost = 0;
        let mut tasks = std::mem::take(&mut self.tasks);
        tasks.sort_unstable_by_key(|(place, task)| (*place, task.pending.index));
        let mut first: Option<(StoredPlace, InputIndex)> = None;
        let kept = tasks.into_iter().filter_map(|(place, task)| {
            let is_shared = may_share
                && place.is_in_turn
                && place.offset.is_some()
                && !task.pending.sink.is_some();
            if let Some((_, index)) = first.filter(|first| is_shared && first.0 == place) {
                self.share_result(index, task.pending);
                return None;
            }
            first = Some((place, task.pending.index));
            Some((place, task))
        });
        kept.collect()
    }

    /// The results of the other names of the file that `result` is of.
    pub fn copies_of(&mut self, result: &TaskResult) -> Vec<TaskResult> {
        if self.other_names.is_empty() {
            return Vec::new();
        }
        let others = self.other_names.remove(&result.pending.index).unwrap_or_default();
        let copy = |pending: PendingResult| match &result.outcome {
            Outcome::Hashed(Hashed { record, .. }) => {
                pending.hashed(record.size, record.digests.clone(), None)
            }
            Outcome::Failed(error) => {
                pending.failed(io::Error::new(error.kind(), error.to_string()))
            }
            Outcome::NotRead => pending.failed(io::Error::other("it was not read")),
        };
        others.into_iter().map(copy).collect()
    }
}

/// Reads a file whole into `buffer`, which is longer than it.
pub fn read_whole(file: &dyn StoredFile, buffer: &mut [u8]) -> io::Result<usize> {
    let (source, size) = (file.open()?, file.size() as usize);
    let length = source.read_at(0, &mut buffer[..=size])?;
    source.finish()?;
    if length < size { Err(ended_early()) } else { Ok(length) }
}

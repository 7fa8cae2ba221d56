//! Reads a file once if the shadow copies of its volume have it unchanged.

use foldhash::HashMap;

use super::input::Outcome;
use super::task::{InputIndex, TaskResult};
use crate::core::record::Digests;
use crate::source::ContentKey;

/// An earlier input with the same bytes.
pub enum Twin {
    Waiting(InputIndex),
    Hashed(Digests),
}

/// The files of one volume at a time, as each volume's come together.
#[derive(Default)]
pub struct Twins {
    volume: u64,
    by_places: HashMap<[u8; 32], Twin>,
    waiting: HashMap<InputIndex, [u8; 32]>,
}

impl Twins {
    /// `None` if the input at `index` is the first of its kind, which it then stands for.
    pub fn of(&mut self, key: ContentKey, index: InputIndex) -> Option<&Twin> {
        if key.volume != self.volume {
            *self = Self { volume: key.volume, ..Self::default() };
        }
        match self.by_places.entry(key.places).or_insert(Twin::Waiting(index)) {
            Twin::Waiting(first) if *first == index => {
                self.waiting.insert(index, key.places);
                None
            }
            twin => Some(twin),
        }
    }

    /// A failure is forgotten, so that the next twin is read for itself.
    pub fn note(&mut self, result: &TaskResult) {
        if !self.waiting.is_empty()
            && let Some(places) = self.waiting.remove(&result.pending.index)
        {
            match &result.outcome {
                Outcome::Hashed(it) => {
                    self.by_places.insert(places, Twin::Hashed(it.record.digests.clone()))
                }
                _ => self.by_places.remove(&places),
            };
        }
    }
}

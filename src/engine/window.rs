//! Holds each input from its admission until the consumer has its result, and so restores the order.

use std::collections::VecDeque;

use super::input::{Consumer, Inspection, Outcome, Plan};
use super::settings::Engine;
use super::task::{InputIndex, InputTask, TaskResult};
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::{Algorithm, Record};
use crate::source::Origin;
use crate::sys;

/// The cap on pending names and records, or this much for each worker if that is more.
const LEAST_CAPACITY: u64 = 12 << 20;
const CAPACITY_PER_WORKER: u64 = 1 << 20;
/// An image or archive stays open while its files wait, so few may wait at once.
pub const COST_OF_A_CONTAINER: u64 = LEAST_CAPACITY / 8;
/// The tag may hold a second copy.
const COPIES_OF_A_NAME: u64 = 2;
/// What the allocator adds to each input.
const OVERHEAD: u64 = 64;
/// sdhash and mrsh-v2 digests are a few hundredths of their input.
const INPUT_PER_GROWING_BYTE: u64 = 25;

pub struct ReorderWindow<'a, T, C> {
    pub consumer: &'a mut C,
    engine: &'a Engine,
    slots: VecDeque<WindowSlot<T>>,
    /// The index of the first slot.
    oldest: InputIndex,
    used: u64,
    /// The memory that one record takes.
    record_cost: u64,
    piece_size: Option<u64>,
    digests_grow: bool,
}

struct WindowSlot<T> {
    tag: T,
    cost: u64,
    pieces: Vec<Record>,
    inspection: Option<Inspection>,
    outcome: Option<Outcome>,
}

impl<'a, T, C: Consumer<T>> ReorderWindow<'a, T, C> {
    pub fn new(plan: &Plan, consumer: &'a mut C, engine: &'a Engine) -> Self {
        const LONGEST_TEXT_DIGEST: usize = 160;
        let length = |algorithm: &Algorithm| algorithm.length().unwrap_or(LONGEST_TEXT_DIGEST);
        let lengths = plan.algorithms.iter().map(length);
        let grows = |algorithm: &Algorithm| matches!(algorithm, Algorithm::Similarity(kind) if kind.grows());
        Self {
            consumer,
            engine,
            // Growing by copies would touch twice the pages, which a tiny job notices.
            slots: VecDeque::with_capacity(256),
            oldest: 0,
            used: 0,
            record_cost: (size_of::<Record>() + lengths.sum::<usize>()) as u64,
            piece_size: plan.piece_size,
            digests_grow: plan.algorithms.iter().any(grows),
        }
    }

    /// The memory that an input's name and records will take.
    pub fn cost(&self, origin: &Origin) -> u64 {
        let name = match origin {
            Origin::Path { path, .. } => names::bytes(&**path).len() as u64,
            _ => OVERHEAD,
        };
        let fixed = (size_of::<WindowSlot<T>>() + size_of::<InputTask>()) as u64
            + COPIES_OF_A_NAME * name
            + OVERHEAD;
        if self.piece_size.is_none() && !self.digests_grow {
            return fixed;
        }
        let size = expected_size(origin).unwrap_or(u64::MAX);
        let pieces = self.piece_size.map_or(0, |piece_size| size / piece_size);
        let growth = if self.digests_grow { size / INPUT_PER_GROWING_BYTE } else { 0 };
        // Growth counts for a sixteenth of the window at most, so other cores get inputs too.
        let records = pieces.saturating_add(1).saturating_mul(self.record_cost);
        records.saturating_add(fixed + growth.min(LEAST_CAPACITY / 16)).min(self.capacity())
    }

    fn capacity(&self) -> u64 {
        LEAST_CAPACITY.max(CAPACITY_PER_WORKER * self.engine.settings.threads() as u64)
    }

    pub fn has_room(&self, cost: u64) -> bool {
        // The first test spares a small job from counting the cores.
        let needed = self.used + cost;
        needed <= LEAST_CAPACITY || needed <= self.capacity() || self.is_empty()
    }

    /// A full window waits until a quarter is free. The walk then runs in bursts, and seldom
    /// competes with a reader for a disk that seeks.
    pub fn is_worth_refilling(&self) -> bool {
        self.used <= self.capacity() * 3 / 4
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn admit(&mut self, tag: T, cost: u64, outcome: Option<Outcome>) -> InputIndex {
        let (pieces, inspection) = (Vec::new(), None);
        self.slots.push_back(WindowSlot { tag, cost, pieces, inspection, outcome });
        self.used += cost;
        self.oldest + self.slots.len() as u64 - 1
    }

    /// Holds pieces until their input's outcome is known, unless there are more than the window
    /// holds. An input with that many was admitted alone, so the consumer can have them at once.
    pub fn add_pieces(&mut self, index: InputIndex, pieces: Vec<Record>) -> Result<()> {
        let most = self.capacity() / self.record_cost;
        let slot = &mut self.slots[(index - self.oldest) as usize];
        slot.pieces.extend(pieces);
        if index == self.oldest && slot.pieces.len() as u64 > most {
            slot.pieces.drain(..).try_for_each(|piece| self.consumer.piece(&slot.tag, piece))?;
        }
        Ok(())
    }

    pub fn add_result(&mut self, result: TaskResult) -> Result<()> {
        let slot = &mut self.slots[(result.pending.arrived() - self.oldest) as usize];
        if let Outcome::Hashed(hashed) = &result.outcome {
            self.consumer.hashed(&slot.tag, hashed)?;
            if slot.pieces.is_empty() {
                slot.pieces = result.pieces;
            } else {
                slot.pieces.extend(result.pieces);
            }
        } else {
            slot.pieces = Vec::new();
        }
        (slot.outcome, slot.inspection) = (Some(result.outcome), result.inspection);
        Ok(())
    }

    /// Gives the consumer every result whose turn has come.
    pub fn deliver(&mut self) -> Result<()> {
        while let Some(WindowSlot { tag, cost, pieces, inspection, outcome: Some(outcome) }) =
            self.slots.pop_front_if(|slot| slot.outcome.is_some())
        {
            self.engine.cancel().check()?;
            self.oldest += 1;
            self.used -= cost;
            pieces.into_iter().try_for_each(|piece| self.consumer.piece(&tag, piece))?;
            inspection.into_iter().for_each(|inspection| self.consumer.inspected(inspection));
            self.consumer.outcome(tag, outcome)?;
        }
        Ok(())
    }
}

fn expected_size(origin: &Origin) -> Option<u64> {
    match origin {
        // A file that cannot be examined will fail, and have no records.
        Origin::Path { path, kind: sys::Kind::File, .. } => {
            Some(sys::stat(path, true).map_or(0, |stat| stat.size))
        }
        Origin::Custom { size, .. } => *size,
        Origin::Stored(file) => Some(file.size()),
        Origin::Nothing => Some(0),
        Origin::Path { .. } | Origin::Stdin => None,
    }
}

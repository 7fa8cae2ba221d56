//! The inputs between admission and the consumer. Work is reordered only within it.

use std::collections::VecDeque;

use super::task::{Finished, Task, Ticket};
use super::{Consumer, Origin, Outcome, Plan};
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::{Algorithm, Record};
use crate::sys;

/// The cap on pending names and records.
const CAPACITY: u64 = 12 << 20;
/// Allocator overhead, and a copy of the name that the tag may hold.
const COPIES_OF_A_NAME: u64 = 2;
const OVERHEAD: u64 = 64;
/// sdhash and mrsh-v2 digests are a few hundredths of their input.
const INPUT_PER_GROWING_BYTE: u64 = 25;

pub struct Window<T> {
    slots: VecDeque<Slot<T>>,
    /// The ticket of the first slot.
    oldest: Ticket,
    used: u64,
    /// The memory that one record takes.
    record_cost: u64,
    piece_size: Option<u64>,
    digests_grow: bool,
}

struct Slot<T> {
    tag: T,
    cost: u64,
    pieces: Vec<Record>,
    outcome: Option<Outcome>,
}

impl<T> Window<T> {
    pub fn new(plan: &Plan) -> Self {
        const LONGEST_TEXT_DIGEST: usize = 160;
        let lengths = plan
            .algorithms
            .iter()
            .map(|algorithm| algorithm.length().unwrap_or(LONGEST_TEXT_DIGEST));
        let grows = |algorithm: &Algorithm| matches!(algorithm, Algorithm::Similarity(kind) if kind.grows());
        Self {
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
        let fixed =
            (size_of::<Slot<T>>() + size_of::<Task>()) as u64 + COPIES_OF_A_NAME * name + OVERHEAD;
        if self.piece_size.is_none() && !self.digests_grow {
            return fixed;
        }
        let size = expected_size(origin).unwrap_or(u64::MAX);
        let pieces = self.piece_size.map_or(0, |piece_size| size / piece_size);
        let growth = if self.digests_grow { size / INPUT_PER_GROWING_BYTE } else { 0 };
        // However large, a growing digest leaves room for other cores to have inputs too.
        let records = pieces.saturating_add(1).saturating_mul(self.record_cost);
        records.saturating_add(fixed + growth.min(CAPACITY / 16)).min(CAPACITY)
    }

    pub fn has_room(&self, cost: u64) -> bool {
        self.used + cost <= CAPACITY
    }

    /// Admission resumes in bursts, so that the walker seldom competes with a seeking reader.
    pub fn is_worth_refilling(&self) -> bool {
        self.used <= CAPACITY * 3 / 4
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn admit(&mut self, tag: T, cost: u64, outcome: Option<Outcome>) -> Ticket {
        self.slots.push_back(Slot { tag, cost, pieces: Vec::new(), outcome });
        self.used += cost;
        self.oldest + self.slots.len() as u64 - 1
    }

    fn slot(&mut self, ticket: Ticket) -> &mut Slot<T> {
        &mut self.slots[(ticket - self.oldest) as usize]
    }

    /// Holds pieces until their input's outcome, unless they overflow the window. An input that
    /// can do that was admitted alone, so they are in order.
    pub fn add_pieces(
        &mut self,
        ticket: Ticket,
        pieces: Vec<Record>,
        consumer: &mut impl Consumer<T>,
    ) -> Result<()> {
        let (is_oldest, most) = (ticket == self.oldest, (CAPACITY / self.record_cost) as usize);
        let slot = self.slot(ticket);
        slot.pieces.extend(pieces);
        if is_oldest && slot.pieces.len() > most {
            slot.pieces.drain(..).try_for_each(|piece| consumer.piece(&slot.tag, piece))?;
        }
        Ok(())
    }

    pub fn settle(&mut self, finished: Finished, consumer: &mut impl Consumer<T>) -> Result<()> {
        let slot = self.slot(finished.ticket);
        if let Outcome::Hashed(hashed) = &finished.outcome {
            consumer.hashed(&slot.tag, hashed)?;
            if slot.pieces.is_empty() {
                slot.pieces = finished.pieces;
            } else {
                slot.pieces.extend(finished.pieces);
            }
        } else {
            slot.pieces = Vec::new();
        }
        slot.outcome = Some(finished.outcome);
        Ok(())
    }

    /// Gives the consumer every result whose turn has come.
    pub fn release(&mut self, consumer: &mut impl Consumer<T>) -> Result<()> {
        while let Some(Slot { tag, cost, pieces, outcome: Some(outcome) }) =
            self.slots.pop_front_if(|slot| slot.outcome.is_some())
        {
            self.oldest += 1;
            self.used -= cost;
            pieces.into_iter().try_for_each(|piece| consumer.piece(&tag, piece))?;
            consumer.outcome(tag, outcome)?;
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
        Origin::Nothing => Some(0),
        Origin::Path { .. } | Origin::Stdin => None,
    }
}

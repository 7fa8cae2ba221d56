//! Runs the engine for a consumer that looks its records up in a known set.

use crate::core::error::Result;
use crate::core::record::{Algorithms, Record};
use crate::engine::{Consumer, Engine, Hashed, Input, Outcome, Plan};
use crate::known::Set;

/// While a list is ambiguous, the plan is reviewed after this many inputs, then each time their
/// number doubles, and at least every [`LONGEST_BATCH`].
const FIRST_BATCH: usize = 16;
const LONGEST_BATCH: usize = 8192;

/// The set is told of this many records at a time, before the consumer looks them up.
const LOOKAHEAD: usize = 64;

/// As [`Engine::run`], for a plan that includes [`Set::algorithms`].
///
/// Digests that lookups cease to need are no longer computed, unless they are among `keep`: their
/// columns are then absent. If the set must see every record first, the consumer hears of none until
/// all are hashed.
pub fn hash_for_lookups<T>(
    engine: &Engine,
    set: &Set,
    plan: &Plan,
    keep: &Algorithms,
    inputs: impl IntoIterator<Item = Input<T>>,
    consumer: &mut impl Consumer<T>,
) -> Result<()> {
    if set.needs_all_records() || set.is_settled() {
        return run_prepared(engine, set, plan, inputs, consumer);
    }
    let candidates = set.algorithms();
    let (mut inputs, mut done) = (inputs.into_iter().peekable(), 0_usize);
    while inputs.peek().is_some() {
        let needed = set.algorithms();
        let is_wanted =
            |it: &_| keep.contains(it) || needed.contains(it) || !candidates.contains(it);
        let algorithms = plan.algorithms.iter().copied().filter(is_wanted).collect();
        let narrow = Plan { algorithms, ..plan.clone() };
        let batch =
            if set.is_settled() { usize::MAX } else { done.clamp(FIRST_BATCH, LONGEST_BATCH) };
        let mut widened = Widened { consumer, from: &narrow.algorithms, to: &plan.algorithms };
        run_prepared(engine, set, &narrow, inputs.by_ref().take(batch), &mut widened)?;
        done = done.saturating_add(batch);
    }
    Ok(())
}

fn run_prepared<T>(
    engine: &Engine,
    set: &Set,
    plan: &Plan,
    inputs: impl IntoIterator<Item = Input<T>>,
    consumer: &mut impl Consumer<T>,
) -> Result<()> {
    let (algorithms, holds_all) = (&plan.algorithms, set.needs_all_records());
    let (pieces, results) = Default::default();
    let mut held = Held { consumer, set, algorithms, holds_all, pieces, results };
    engine.run(plan, inputs, &mut held)?;
    held.release()
}

/// Gives a consumer the columns that it expects, when fewer are computed.
struct Widened<'a, J> {
    consumer: &'a mut J,
    from: &'a Algorithms,
    to: &'a Algorithms,
}

impl<J> Widened<'_, J> {
    fn widen(&self, record: &Record) -> Record {
        let digest = |&algorithm| record.digests.get(self.from.column(algorithm)?);
        Record { digests: self.to.iter().map(digest).collect(), ..*record }
    }
}

impl<T, J: Consumer<T>> Consumer<T> for Widened<'_, J> {
    fn outcome(&mut self, tag: T, mut outcome: Outcome) -> Result<()> {
        if let Outcome::Hashed(hashed) = &mut outcome {
            hashed.record = self.widen(&hashed.record);
        }
        self.consumer.outcome(tag, outcome)
    }

    fn piece(&mut self, tag: &T, piece: Record) -> Result<()> {
        self.consumer.piece(tag, self.widen(&piece))
    }

    fn hashed(&mut self, tag: &T, hashed: &Hashed) -> Result<()> {
        self.consumer.hashed(tag, &Hashed { record: self.widen(&hashed.record), stat: hashed.stat })
    }

    fn idle(&mut self) -> Result<()> {
        self.consumer.idle()
    }
}

/// Keeps results from a consumer until the set has been prepared for them.
struct Held<'a, T, J> {
    consumer: &'a mut J,
    set: &'a Set,
    algorithms: &'a Algorithms,
    /// Nothing is released until the run ends.
    holds_all: bool,
    /// Those of the input whose outcome comes next.
    pieces: Vec<Record>,
    results: Vec<(T, Vec<Record>, Outcome)>,
}

impl<T, J: Consumer<T>> Held<'_, T, J> {
    fn release(&mut self) -> Result<()> {
        let mut records = Vec::with_capacity(self.results.len());
        for (_, pieces, outcome) in &self.results {
            records.extend(pieces);
            if let Outcome::Hashed(hashed) = outcome {
                records.push(&hashed.record);
            }
        }
        if !records.is_empty() {
            self.set.prepare(self.algorithms, &records)?;
        }
        for (tag, pieces, outcome) in self.results.drain(..) {
            pieces.into_iter().try_for_each(|piece| self.consumer.piece(&tag, piece))?;
            self.consumer.outcome(tag, outcome)?;
        }
        Ok(())
    }
}

impl<T, J: Consumer<T>> Consumer<T> for Held<'_, T, J> {
    fn outcome(&mut self, tag: T, outcome: Outcome) -> Result<()> {
        self.results.push((tag, std::mem::take(&mut self.pieces), outcome));
        if self.holds_all || self.results.len() < LOOKAHEAD { Ok(()) } else { self.release() }
    }

    fn piece(&mut self, tag: &T, piece: Record) -> Result<()> {
        if self.holds_all {
            self.pieces.push(piece);
            return Ok(());
        }
        // One input may have more pieces than fit in memory.
        self.release()?;
        self.consumer.piece(tag, piece)
    }

    fn hashed(&mut self, tag: &T, hashed: &Hashed) -> Result<()> {
        self.consumer.hashed(tag, hashed)
    }

    fn idle(&mut self) -> Result<()> {
        if !self.holds_all {
            self.release()?;
        }
        self.consumer.idle()
    }
}

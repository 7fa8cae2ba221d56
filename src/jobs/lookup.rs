//! Hashes files for a consumer that looks each one up in a known set.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::core::error::Result;
use crate::core::record::{Algorithms, Record};
use crate::engine::{Consumer, Engine, Hashed, Input, Inspection, Inspector, Outcome, Plan};
use crate::known::{Hits, KnownSet};

/// While a list's algorithm is unsettled, the plan is reviewed after this many inputs, then each
/// time their number doubles, and at least every [`LONGEST_BATCH`].
const FIRST_BATCH: usize = 16;
const LONGEST_BATCH: usize = 8192;

/// The set is told of this many records at a time, before the consumer looks them up.
const LOOKAHEAD: usize = 64;

/// As [`Engine::run`], for a plan that includes [`KnownSet::algorithms`].
///
/// Once a match rules an algorithm out, it is no longer computed unless it is among `keep`, and its
/// column is absent. If the set must see every record first, the consumer hears of none until all
/// are hashed.
pub fn hash_for_lookups<T>(
    engine: &Engine,
    set: &KnownSet,
    plan: &Plan,
    keep: &Algorithms,
    inputs: impl IntoIterator<Item = Input<T>>,
    consumer: &mut impl Consumer<T>,
) -> Result<()> {
    let (candidates, holds_all) = (set.algorithms(), set.needs_all_records());
    let (mut inputs, mut done) = (inputs.into_iter().peekable(), 0);
    loop {
        let needed = set.algorithms();
        let is_wanted =
            |it: &_| keep.contains(it) || needed.contains(it) || !candidates.contains(it);
        let algorithms = plan.algorithms.iter().copied().filter(is_wanted).collect();
        let narrow = Plan { algorithms, ..plan.clone() };
        let is_last = holds_all || set.is_settled();
        let batch = if is_last { usize::MAX } else { done.clamp(FIRST_BATCH, LONGEST_BATCH) };
        let mut buffer = LookupBuffer {
            consumer,
            set,
            computed: &narrow.algorithms,
            expected: &plan.algorithms,
            holds_all,
            is_settled: is_last && !holds_all,
            inspection: None,
            pieces: Vec::new(),
            results: Vec::new(),
        };
        engine.meter.has_more_runs.store(!is_last, Relaxed);
        let ran = engine.run(&narrow, inputs.by_ref().take(batch), &mut buffer);
        engine.meter.has_more_runs.store(false, Relaxed);
        ran?;
        buffer.flush()?;
        if is_last || inputs.peek().is_none() {
            return Ok(());
        }
        done += batch;
    }
}

/// Looks records up on the workers, for a consumer of [`hash_for_lookups`]. An inspection is the
/// record's [`Hits`]. A look-up that fails gives none, so the consumer repeats
/// it and meets the error in its turn.
pub fn inspector_of(set: &Arc<KnownSet>) -> Inspector {
    let set = set.clone();
    Arc::new(move |columns, records| {
        // Most files have no hits. They share one inspection, since another thread must free it.
        let (mut inspections, nothing) =
            (Vec::with_capacity(records.len()), Arc::<Hits>::default());
        let inspection = |hits: Arc<Hits>| -> Inspection {
            if hits.distinct().next().is_some() { hits } else { nothing.clone() }
        };
        for group in records.chunks(LOOKAHEAD) {
            let is_prepared = set.prepare(columns, group).is_ok();
            let find = |record: &&Record| set.find(columns, record).ok().filter(|_| is_prepared);
            inspections.extend(group.iter().map(|record| find(record).map(inspection)));
        }
        inspections
    })
}

/// Keeps results from a consumer until the set has been prepared for them.
struct LookupBuffer<'a, T, C> {
    consumer: &'a mut C,
    set: &'a KnownSet,
    /// The columns of the engine's records, and the columns that the consumer expects.
    computed: &'a Algorithms,
    expected: &'a Algorithms,
    /// Nothing is passed on until the run ends.
    holds_all: bool,
    /// No look-up can change how a later one turns out, so they may be made in any order.
    is_settled: bool,
    /// What a worker found of the input whose outcome comes next.
    inspection: Option<Inspection>,
    /// The pieces of the input whose outcome comes next.
    pieces: Vec<Record>,
    results: Vec<(T, Vec<Record>, Outcome)>,
}

impl<T, C: Consumer<T>> LookupBuffer<'_, T, C> {
    /// Adds an absent digest for each algorithm that is no longer computed.
    fn pad(&self, record: &mut Record) {
        if self.computed.len() < self.expected.len() {
            let digest = |&algorithm| record.digest(self.computed, algorithm);
            record.digests = self.expected.iter().map(digest).collect();
        }
    }

    fn flush(&mut self) -> Result<()> {
        let mut records = Vec::with_capacity(self.results.len());
        for (_, pieces, outcome) in &self.results {
            records.extend(pieces);
            if let Outcome::Hashed(hashed) = outcome {
                records.push(&hashed.record);
            }
        }
        if !records.is_empty() {
            self.set.prepare(self.expected, &records)?;
        }
        for (tag, pieces, outcome) in self.results.drain(..) {
            pieces.into_iter().try_for_each(|piece| self.consumer.piece(&tag, piece))?;
            self.consumer.outcome(tag, outcome)?;
        }
        Ok(())
    }
}

impl<T, C: Consumer<T>> Consumer<T> for LookupBuffer<'_, T, C> {
    fn outcome(&mut self, tag: T, mut outcome: Outcome) -> Result<()> {
        if let Outcome::Hashed(hashed) = &mut outcome {
            self.pad(&mut hashed.record);
        }
        if let Some(inspection) = self.inspection.take() {
            self.flush()?;
            self.consumer.inspected(inspection);
            return self.consumer.outcome(tag, outcome);
        }
        self.results.push((tag, std::mem::take(&mut self.pieces), outcome));
        if self.holds_all || self.results.len() < LOOKAHEAD { Ok(()) } else { self.flush() }
    }

    fn piece(&mut self, tag: &T, mut piece: Record) -> Result<()> {
        self.pad(&mut piece);
        if self.holds_all {
            self.pieces.push(piece);
            return Ok(());
        }
        // One input may have more pieces than fit in memory.
        self.flush()?;
        self.consumer.piece(tag, piece)
    }

    fn hashed(&mut self, tag: &T, hashed: &Hashed) -> Result<()> {
        if self.computed.len() == self.expected.len() {
            return self.consumer.hashed(tag, hashed);
        }
        let mut record = hashed.record.clone();
        self.pad(&mut record);
        self.consumer.hashed(tag, &Hashed { record, stat: hashed.stat })
    }

    fn inspector(&self) -> Option<Inspector> {
        self.consumer.inspector().filter(|_| self.is_settled)
    }

    fn inspected(&mut self, inspection: Inspection) {
        self.inspection = Some(inspection);
    }

    fn idle(&mut self) -> Result<()> {
        if !self.holds_all {
            self.flush()?;
        }
        self.consumer.idle()
    }
}

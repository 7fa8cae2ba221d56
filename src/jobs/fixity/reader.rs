//! Hashes the files of an audit or update, with a journal if there is one.

use std::io;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::columns::Columns;
use crate::core::error::Result;
use crate::core::record::Algorithms;
use crate::engine::{Consumer, Engine, Hashed, Input, Origin, Outcome, Plan};
use crate::fixity::manifest::{Journal, Observation, Recollection};
use crate::fixity::verdict::{Baseline, Digested, Place, Sight, Stamp, Trust, pack};
use crate::sys::Stat;
use crate::tree::{Entry, Name};

/// How many files are tried with the likeliest algorithm alone, where a list does not name it.
const TRIAL: usize = 4;
/// The most files that are hashed with every candidate before looking whether one has won.
const LARGEST_BATCH: usize = 1024;

/// File times come from a clock that ticks every 16 ms at worst; FAT rounds them to 2 s.
const TICK: Duration = Duration::from_millis(30);
const COARSE_TICK: Duration = Duration::from_millis(2030);

#[derive(Clone)]
pub struct Job {
    pub entry: Entry,
    pub place: Place,
    /// Whether an interrupted run's reading will do.
    pub may_recall: bool,
}

/// A file's content.
pub struct Reading<'a> {
    pub baseline: Baseline,
    pub digests: Digested<'a>,
    /// In the list's terms.
    pub sight: Sight<'a>,
}

pub struct Reader<'a> {
    pub engine: &'a Engine,
    pub columns: &'a mut Columns,
    /// To compute besides what the list has.
    pub also: &'a Algorithms,
    pub journal: Option<&'a mut Journal>,
    pub earlier: &'a Recollection,
}

struct Tag {
    name: Name,
    place: Place,
    /// The file's stamp, if any write from now on is sure to change it.
    steady: Option<Stamp>,
    recalled: Option<usize>,
}

impl Reader<'_> {
    /// Gives `each` every job's path, place and result, in order.
    pub fn read(
        mut self,
        mut jobs: impl Iterator<Item = Job>,
        mut each: impl FnMut(&[u8], Place, io::Result<Reading>),
    ) -> Result<()> {
        let began = SystemTime::now();
        let mut delivery = Delivery { earlier: self.earlier, buffers: Default::default() };
        let mut again = Vec::new();
        if !self.columns.is_settled() {
            // The likeliest algorithm is nearly always right, and the others may be far slower.
            again.extend(jobs.by_ref().take(TRIAL));
            let likeliest = self.columns.likeliest().filter(|one| one.is_exact()).collect();
            let (plan, mut results) = (self.plan(likeliest), Vec::new());
            self.run(&plan, began, again.iter().cloned(), |columns, tag, outcome| {
                if let Ok(digestion) = &outcome {
                    delivery.reading(columns, &plan, &tag, digestion);
                }
                results.push((tag, outcome));
            })?;
            if self.columns.is_settled() {
                again.clear();
                for (tag, outcome) in results {
                    delivery.deliver(self.columns, &plan, &tag, outcome, &mut each);
                }
            }
        }
        let (mut jobs, mut batch) = (again.into_iter().chain(jobs).peekable(), TRIAL);
        while jobs.peek().is_some() {
            let plan = self.plan(self.columns.possible());
            let limit = if self.columns.is_settled() { usize::MAX } else { batch };
            self.run(&plan, began, jobs.by_ref().take(limit), |columns, tag, outcome| {
                delivery.deliver(columns, &plan, &tag, outcome, &mut each);
            })?;
            batch = LARGEST_BATCH.min(batch * 2);
        }
        self.journal.map_or(Ok(()), Journal::flush)
    }

    fn plan(&self, mut algorithms: Algorithms) -> Plan {
        algorithms.extend(self.also.iter().copied());
        Plan::whole(algorithms)
    }

    fn run(
        &mut self,
        plan: &Plan,
        began: SystemTime,
        jobs: impl Iterator<Item = Job>,
        mut each: impl FnMut(&mut Columns, Tag, io::Result<Digestion>),
    ) -> Result<()> {
        let (earlier, is_journaled) = (self.earlier, self.journal.is_some());
        let inputs = jobs.map(|Job { entry, place, may_recall }| {
            let stat = entry.stat.as_ref().filter(|_| is_journaled);
            let recall =
                |stat| earlier.find(&entry.name.relative(), Stamp::from(stat), &plan.algorithms);
            let recalled = stat.filter(|_| may_recall).and_then(recall);
            let steady = stat.filter(|stat| recalled.is_none() && wait_until_steady(stat, began));
            let origin = if recalled.is_some() { Origin::Nothing } else { Origin::from(&entry) };
            let steady = steady.map(Stamp::from);
            Input { origin, tag: Tag { name: entry.name, place, steady, recalled } }
        });
        let mut consumer = Journaling {
            journal: self.journal.as_deref_mut(),
            algorithms: &plan.algorithms,
            packed: Vec::new(),
            each: |tag, digestion| each(self.columns, tag, digestion),
        };
        self.engine.run(plan, inputs, &mut consumer)
    }
}

/// Whether a write from now on would change this stamp. For a file that was written just before the
/// run began, waits until that is so; all such waits together last one tick at most.
fn wait_until_steady(stat: &Stat, began: SystemTime) -> bool {
    let tick = if stat.changed.nanoseconds == 0 { COARSE_TICK } else { TICK };
    let Ok(seconds) = u64::try_from(stat.changed.seconds) else { return true };
    let since_1970 = Duration::new(seconds, stat.changed.nanoseconds).saturating_add(tick);
    let Some(steady) = UNIX_EPOCH.checked_add(since_1970) else { return false };
    match steady.duration_since(SystemTime::now()) {
        Err(_) => true,
        Ok(wait) if steady <= began + tick && wait <= tick => {
            std::thread::sleep(wait);
            true
        }
        Ok(_) => false,
    }
}

/// Where a file's digests are.
enum Digestion {
    Read(Box<Hashed>),
    Recalled(usize),
}

impl Tag {
    fn baseline(&self, hashed: &Hashed) -> Baseline {
        // A file that is not as long as it says, as in /proc, changes without telling.
        let stamp = hashed.stat.as_ref().map(Stamp::from).unwrap_or_default();
        let stamp = Stamp { size: hashed.record.size, ..stamp };
        Baseline {
            stamp,
            trust: if self.steady == Some(stamp) { Trust::Sound } else { Trust::Racy },
        }
    }
}

struct Journaling<'a, F> {
    journal: Option<&'a mut Journal>,
    algorithms: &'a Algorithms,
    packed: Vec<u8>,
    each: F,
}

impl<F: FnMut(Tag, io::Result<Digestion>)> Consumer<Tag> for Journaling<'_, F> {
    fn outcome(&mut self, tag: Tag, outcome: Outcome) -> Result<()> {
        let digestion = match (outcome, tag.recalled) {
            (Outcome::Hashed(hashed), _) => Ok(Digestion::Read(hashed.into())),
            (Outcome::Failed(error), _) => Err(error),
            (Outcome::NotRead, Some(index)) => Ok(Digestion::Recalled(index)),
            (Outcome::NotRead, None) => Err(io::Error::other("it was not read")),
        };
        (self.each)(tag, digestion);
        Ok(())
    }

    fn hashed(&mut self, tag: &Tag, hashed: &Hashed) -> Result<()> {
        let Some(journal) = &mut self.journal else { return Ok(()) };
        pack(&mut self.packed, hashed.record.digests.iter());
        let digests = Digested { algorithms: self.algorithms, packed: &self.packed };
        let (path, baseline) = (&tag.name.relative(), tag.baseline(hashed));
        journal.record(&Observation { path, baseline, digests })
    }

    fn idle(&mut self) -> Result<()> {
        self.journal.as_deref_mut().map_or(Ok(()), Journal::flush)
    }
}

/// Turns what the engine or the journal gave into a [`Reading`].
struct Delivery<'a> {
    earlier: &'a Recollection,
    buffers: [Vec<u8>; 2],
}

impl Delivery<'_> {
    fn deliver(
        &mut self,
        columns: &mut Columns,
        plan: &Plan,
        tag: &Tag,
        digestion: io::Result<Digestion>,
        each: &mut impl FnMut(&[u8], Place, io::Result<Reading>),
    ) {
        let path = tag.name.relative();
        match digestion {
            Ok(digestion) => {
                each(&path, tag.place, Ok(self.reading(columns, plan, tag, &digestion)))
            }
            Err(error) => each(&path, tag.place, Err(error)),
        }
    }

    /// Also lets `columns` learn from the digests.
    fn reading<'a>(
        &'a mut self,
        columns: &mut Columns,
        plan: &'a Plan,
        tag: &Tag,
        digestion: &Digestion,
    ) -> Reading<'a> {
        let [packed, translated] = &mut self.buffers;
        let (baseline, digests, sight): (_, _, fn(_) -> _) = match digestion {
            Digestion::Read(hashed) => {
                pack(packed, hashed.record.digests.iter());
                let digests = Digested { algorithms: &plan.algorithms, packed };
                (tag.baseline(hashed), digests, Sight::Present)
            }
            Digestion::Recalled(index) => {
                let observation = self.earlier.get(*index);
                (observation.baseline, observation.digests, Sight::Recalled)
            }
        };
        let sight = sight(columns.translate(baseline.stamp.size, digests, translated));
        Reading { baseline, digests, sight }
    }
}

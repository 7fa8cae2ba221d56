//! Runs the engine for a scan, and keeps the journal that lets an interrupted one go on.

use std::io;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::manifest::{Journal, Observation, StoredState};
use super::verdict::{Baseline, PackedDigests, RowMatch, Stamp, Trust, pack};
use crate::core::error::Result;
use crate::core::record::Algorithms;
use crate::engine::{Consumer, Engine, Hashed, Input, Outcome, Plan};
use crate::source::Origin;
use crate::sys::Stat;
use crate::tree::{Entry, Name};

/// File times come from a clock that ticks every 16 ms at worst; FAT rounds them to 2 s.
const TICK: Duration = Duration::from_millis(30);
const COARSE_TICK: Duration = Duration::from_millis(2030);

/// A journal to append to, and the files that interrupted runs had finished.
pub struct Resume {
    pub journal: Journal,
    pub finished: StoredState,
}

#[derive(Clone)]
pub struct FileToRead {
    pub entry: Entry,
    pub place: RowMatch,
    /// Whether an interrupted run's reading will do.
    pub may_resume: bool,
}

/// What reading a file gave.
pub struct FileResult<'a> {
    pub path: &'a [u8],
    pub place: RowMatch,
    pub observation: io::Result<Observation<'a>>,
    /// An interrupted run read it, and this one did not.
    pub is_resumed: bool,
}

/// Receives what [`hash_files`] reads.
pub trait FileConsumer {
    /// A file as soon as it is hashed, before it is put in order.
    fn hashed(&mut self, now: Observation, place: RowMatch) -> Result<()>;
    fn result(&mut self, result: FileResult) -> Result<()>;
    /// No result has been ready for a while.
    fn idle(&mut self) -> Result<()>;
}

/// Hashes `files`, and gives `each` their results in order. `began` is when the job began.
pub fn hash_files(
    engine: &Engine,
    algorithms: Algorithms,
    (resume, began): (Option<&mut Resume>, SystemTime),
    files: impl Iterator<Item = FileToRead>,
    each: &mut dyn FileConsumer,
) -> Result<()> {
    let plan = Plan::whole(algorithms);
    let algorithms = &plan.algorithms;
    let (journal, finished) = resume.map(|one| (&mut one.journal, &one.finished)).unzip();
    let inputs = files.map(|FileToRead { entry, place, may_resume }| {
        let stat = entry.stat.as_deref().filter(|_| finished.is_some());
        let find = |stat| finished?.find(&entry.name.relative(), Stamp::from(stat), algorithms);
        let resumed = stat.filter(|_| may_resume).and_then(find);
        let steady = stat.filter(|stat| resumed.is_none() && wait_until_steady(stat, began));
        let steady = steady.map(Stamp::from);
        let origin = if resumed.is_some() { Origin::Nothing } else { entry.origin() };
        let listed_time = entry.stat.as_deref().map_or(0, |stat| Stamp::from(stat).modified);
        Input { origin, tag: FileTag { name: entry.name, place, steady, resumed, listed_time } }
    });
    let mut consumer = JournalWriter { journal, finished, algorithms, packed: Vec::new(), each };
    engine.run(&plan, inputs, &mut consumer)?;
    consumer.journal.map_or(Ok(()), Journal::flush)
}

/// Whether a write from now on would change this stamp. For a file that was written just before the
/// run began, waits until that is so; all such waits together last one tick at most.
pub fn wait_until_steady(stat: &Stat, began: SystemTime) -> bool {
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

struct FileTag {
    name: Name,
    place: RowMatch,
    /// The file's stamp, if any write from now on is sure to change it.
    steady: Option<Stamp>,
    /// Its index among the files that an interrupted run finished.
    resumed: Option<usize>,
    /// The modification time that the walk gave, or 0.
    listed_time: u64,
}

impl FileTag {
    fn baseline(&self, hashed: &Hashed) -> Baseline {
        // The size is what was read. A file that misstates it, as in /proc, is then never trusted.
        let member = Stamp { modified: self.listed_time, ..Stamp::default() };
        let stamp = hashed.stat.as_ref().map_or(member, Stamp::from);
        let stamp = Stamp { size: hashed.record.size, ..stamp };
        // An image or archive can change without changing the times of its files.
        let trust = if hashed.stat.is_some() && self.steady == Some(stamp) {
            Trust::Sound
        } else {
            Trust::Racy
        };
        Baseline { stamp, trust }
    }
}

struct JournalWriter<'a, 'b> {
    journal: Option<&'a mut Journal>,
    finished: Option<&'a StoredState>,
    algorithms: &'a Algorithms,
    packed: Vec<u8>,
    each: &'b mut dyn FileConsumer,
}

impl Consumer<FileTag> for JournalWriter<'_, '_> {
    fn outcome(&mut self, tag: FileTag, outcome: Outcome) -> Result<()> {
        let path = &tag.name.relative();
        let observation = match (outcome, self.finished.zip(tag.resumed)) {
            (Outcome::Hashed(hashed), _) => {
                pack(&mut self.packed, hashed.record.digests.iter());
                let digests = PackedDigests { algorithms: self.algorithms, packed: &self.packed };
                Ok(Observation { path, baseline: tag.baseline(&hashed), digests })
            }
            (Outcome::Failed(error), _) => Err(error),
            (Outcome::NotRead, Some((finished, index))) => Ok(finished.get(index)),
            (Outcome::NotRead, None) => Err(io::Error::other("it was not read")),
        };
        let is_resumed = tag.resumed.is_some();
        self.each.result(FileResult { path, place: tag.place, observation, is_resumed })
    }

    fn hashed(&mut self, tag: &FileTag, hashed: &Hashed) -> Result<()> {
        pack(&mut self.packed, hashed.record.digests.iter());
        let digests = PackedDigests { algorithms: self.algorithms, packed: &self.packed };
        let (path, baseline) = (&tag.name.relative(), tag.baseline(hashed));
        let now = Observation { path, baseline, digests };
        // First, so that whatever a journal holds has been reported.
        self.each.hashed(now, tag.place)?;
        self.journal.as_deref_mut().map_or(Ok(()), |journal| journal.record(&now))
    }

    fn idle(&mut self) -> Result<()> {
        self.each.idle()?;
        self.journal.as_deref_mut().map_or(Ok(()), Journal::flush)
    }
}

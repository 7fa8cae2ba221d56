//! A scan's file on its way through the engine, and how far its stamp can be trusted afterwards.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::manifest::StoredState;
use super::verdict::{Baseline, RowMatch, Stamp, Trust};
use crate::core::record::Algorithms;
use crate::engine::{Hashed, Input};
use crate::source::Origin;
use crate::sys::Stat;
use crate::tree::{Entry, Name};

/// File times come from a clock that ticks every 16 ms at worst; FAT rounds them to 2 s.
const TICK: Duration = Duration::from_millis(30);
const COARSE_TICK: Duration = Duration::from_millis(2030);

#[derive(Clone)]
pub struct FileToRead {
    pub entry: Entry,
    pub place: RowMatch,
    /// Whether an interrupted run's reading will do.
    pub may_resume: bool,
}

impl FileToRead {
    /// `finished` is what interrupted runs read, if the job keeps a journal. `began` is when it began.
    pub fn input(
        self,
        finished: Option<&StoredState>,
        algorithms: &Algorithms,
        began: SystemTime,
    ) -> Input<FileTag> {
        let Self { entry, place, may_resume } = self;
        let stat = entry.stat.as_deref().filter(|_| finished.is_some());
        let find = |stat| finished?.find(&entry.name.relative(), Stamp::from(stat), algorithms);
        let resumed = stat.filter(|_| may_resume).and_then(find);
        let steady = stat.filter(|stat| resumed.is_none() && wait_until_steady(stat, began));
        let steady = steady.map(Stamp::from);
        let origin = if resumed.is_some() { Origin::Nothing } else { entry.origin() };
        let listed_time = entry.stat.as_deref().map_or(0, |stat| Stamp::from(stat).modified);
        Input { origin, tag: FileTag { name: entry.name, place, steady, resumed, listed_time } }
    }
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

pub struct FileTag {
    pub name: Name,
    pub place: RowMatch,
    /// The file's stamp, if any write from now on is sure to change it.
    steady: Option<Stamp>,
    /// Its index among the files that an interrupted run finished.
    pub resumed: Option<usize>,
    /// The modification time that the walk gave, or 0.
    listed_time: u64,
}

impl FileTag {
    pub fn baseline(&self, hashed: &Hashed) -> Baseline {
        // The size is what was read. A file that misstates it, as in /proc, is then never trusted.
        let member = Stamp { modified: self.listed_time, ..Stamp::default() };
        let stamp = hashed.stat.as_ref().map_or(member, Stamp::from);
        let stamp = Stamp { size: hashed.record.size, ..stamp };
        // An image or archive can change without changing the times of its files.
        let is_sound = hashed.stat.is_some() && self.steady == Some(stamp);
        Baseline { stamp, trust: if is_sound { Trust::Sound } else { Trust::Racy } }
    }
}

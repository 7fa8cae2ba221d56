//! `--shard`: which share of a run a file falls to.

use std::fmt;
use std::str::FromStr;

use super::entry::Name;
use super::log::WalkLog;
use crate::core::names;

/// One of several disjoint parts of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// Counted from 1.
    pub number: u32,
    pub count: u32,
}

impl Shard {
    /// Whether a file falls to this shard. Either way it counts among the names that `log` has met.
    /// A root goes by its path as given, and anything else by its path below the root.
    pub(super) fn takes(self, name: &Name, log: &WalkLog) -> bool {
        let key = match name.is_root() {
            true => key_of(&names::with_slashes(names::bytes(&*name.path))),
            false => key_of(&name.relative()),
        };
        log.add_name(key);
        key % u64::from(self.count) == u64::from(self.number - 1)
    }
}

/// `path` has `/` between its components. Shares are stored and mixed between machines, so this must
/// never change.
fn key_of(path: &[u8]) -> u64 {
    let digest = blake3::hash(path);
    u64::from_le_bytes(*digest.as_bytes().first_chunk().expect("a digest has 32 bytes"))
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (number, count) = text.split_once('/')?;
            Some(Self { number: number.parse().ok()?, count: count.parse().ok()? })
        };
        (parse().filter(|shard| (1..=shard.count).contains(&shard.number)))
            .ok_or("give I/N with I from 1 to N, such as 2/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

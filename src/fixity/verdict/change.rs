//! What the file system said of a file when its recorded content was read.

use std::time::SystemTime;

use super::inventory::Inventory;
use crate::core::names;
use crate::sys::{self, Stat, Timestamp};

pub const NANOSECONDS: i64 = 1_000_000_000;

/// What changes whenever a file is written or replaced. Device numbers do not survive a reboot.
///
/// It is packed, so that a [`Baseline`] takes 33 bytes and not 40.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, packed)]
pub struct Stamp {
    pub size: u64,
    /// Nanoseconds since 1970. Earlier times wrap, so they are ordered as signed numbers.
    pub modified: u64,
    pub changed: u64,
    pub inode: u64,
}

impl Stamp {
    /// Stands for a time that was lost.
    pub const UNKNOWN_TIME: u64 = u64::MAX;

    /// The modification time, unless it is lost, or of a member of an archive that has none.
    pub fn time(self) -> Option<u64> {
        ((self.modified, self.inode) != (0, 0) && self.modified != Self::UNKNOWN_TIME)
            .then_some(self.modified)
    }

    /// The moment that one of a stamp's times stands for.
    pub fn moment(time: u64) -> SystemTime {
        let time = time.cast_signed();
        let (seconds, rest) = (time.div_euclid(NANOSECONDS), time.rem_euclid(NANOSECONDS));
        sys::system_time(Timestamp { seconds, nanoseconds: rest as u32 })
    }
}

impl From<&Stat> for Stamp {
    fn from(stat: &Stat) -> Self {
        let nanoseconds = |time: Timestamp| {
            time.seconds
                .wrapping_mul(NANOSECONDS)
                .wrapping_add(time.nanoseconds.into())
                .cast_unsigned()
        };
        Self {
            size: stat.size,
            modified: nanoseconds(stat.modified),
            changed: nanoseconds(stat.changed),
            inode: stat.id.inode,
        }
    }
}

/// How far a stamp can be relied on. State files store the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Trust {
    Sound = 0,
    /// The file was read so soon after a write that another write could have kept the stamp.
    Racy = 1,
    /// The file has since been missing or copied, so a later time is no sign of an edit.
    Doubted = 2,
    /// The file has since been found corrupt. Only the first release wrote this.
    Rotten = 3,
    /// What was known of the file since was lost with a damaged sidecar.
    Lost = 4,
}

/// A file's stamp when it last had its recorded content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Baseline {
    pub stamp: Stamp,
    pub trust: Trust,
}

impl Baseline {
    /// Whether a file that has this stamp now need not be read.
    pub fn spares_reading(self, now: Stamp) -> bool {
        self.stamp == now && matches!(self.trust, Trust::Sound | Trust::Doubted)
    }

    /// Whether its file was in its place and sound when it was last looked for.
    pub fn is_trusted(self) -> bool {
        matches!(self.trust, Trust::Sound | Trust::Racy)
    }

    /// What remains of a baseline once its file may have been swapped unseen.
    pub fn doubted(self) -> Self {
        match self.trust {
            // Without its change time it spares no reading, as before.
            Trust::Racy => Self {
                stamp: Stamp { changed: Stamp::UNKNOWN_TIME, ..self.stamp },
                trust: Trust::Doubted,
            },
            Trust::Sound => Self { trust: Trust::Doubted, ..self },
            Trust::Doubted | Trust::Rotten | Trust::Lost => self,
        }
    }
}

/// Tells whether a folder was copied or restored: if so, even its unchanged files have new stamps.
pub struct CopyDetector {
    /// How many of the rows before each one are unchanged, and how many of those have new stamps.
    before: Vec<(u32, u32)>,
}

impl CopyDetector {
    /// For each row: whether its stamp is new, if it has a baseline and its recorded content.
    pub fn new(is_restamped: impl Iterator<Item = Option<bool>>) -> Self {
        let running = is_restamped.scan((0, 0), |(all, restamped), is_new| {
            *all += u32::from(is_new.is_some());
            *restamped += u32::from(is_new == Some(true));
            Some((*all, *restamped))
        });
        Self { before: std::iter::once((0, 0)).chain(running).collect() }
    }

    /// Whether most unchanged files near `path` have new stamps. It looks in the nearest folder that
    /// has two of them, since one alone may merely have been touched, and otherwise in the root.
    pub fn was_copied(&self, listed: &Inventory, path: &[u8]) -> bool {
        let count = |folder: &[u8]| {
            let rows = listed.beneath(folder);
            let (first, last) = (self.before[rows.start], self.before[rows.end]);
            (last.0 - first.0, last.1 - first.1)
        };
        let mut folders = names::folders_above(path).map(count);
        let (all, restamped) = folders.find(|&(all, _)| all >= 2).unwrap_or_else(|| count(b""));
        restamped > all / 2
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixity::verdict::Content;

    #[test]
    fn the_nearest_unchanged_files_decide() {
        let files = [
            ("a/1", Some(true)),
            ("a/2", Some(true)),
            ("b/1", Some(true)),
            ("c/1", Some(false)),
            ("c/2", Some(false)),
            ("c/3", Some(false)),
            ("d/1", None),
        ];
        let mut listed = Inventory::default();
        files.iter().for_each(|file| listed.add(file.0.as_bytes(), Content::Link(b""), 0));
        let observed = CopyDetector::new(files.iter().map(|file| file.1));
        let copied = |path: &str| observed.was_copied(&listed, path.as_bytes());
        assert_eq!(["a/x/y", "b/x", "c/x", "d/1"].map(copied), [true, false, false, false]);
    }
}

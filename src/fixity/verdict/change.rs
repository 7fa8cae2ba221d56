//! Tells an edit from damage, by what the file system said when the recorded content was read.

use std::time::SystemTime;

use super::inventory::Inventory;
use crate::core::names;
use crate::sys::{self, Stat, Timestamp};

const NANOSECONDS: i64 = 1_000_000_000;

/// What changes whenever a file is written or replaced. Device numbers do not survive a reboot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    /// Nanoseconds since 1970. They wrap, which is harmless: they are only tested for equality.
    pub modified: u64,
    pub changed: u64,
    pub inode: u64,
}

impl Stamp {
    /// Stands for a time that was lost.
    pub const UNKNOWN_TIME: u64 = u64::MAX;

    /// The modification time, unless it is of a member of an archive that has none.
    pub fn time(self) -> Option<u64> {
        ((self.modified, self.inode) != (0, 0)).then_some(self.modified)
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    Sound = 0,
    /// The file was read so soon after a write that another write could have kept the stamp.
    Racy = 1,
    /// The file has since been missing or copied, so a later time is no sign of an edit.
    Doubted = 2,
    /// The file has since been found corrupt.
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
    pub fn vouches_for(self, now: Stamp) -> bool {
        self.stamp == now && matches!(self.trust, Trust::Sound | Trust::Doubted)
    }

    /// Whether its file was in its place and sound when it was last looked for.
    pub fn is_trusted(self) -> bool {
        matches!(self.trust, Trust::Sound | Trust::Racy)
    }

    /// What remains of a baseline once its file may have been swapped unseen.
    pub fn doubted(self) -> Self {
        match self.trust {
            // Without its change time it vouches for nothing, as before.
            Trust::Racy => Self {
                stamp: Stamp { changed: Stamp::UNKNOWN_TIME, ..self.stamp },
                trust: Trust::Doubted,
            },
            Trust::Sound => Self { trust: Trust::Doubted, ..self },
            Trust::Doubted | Trust::Rotten | Trust::Lost => self,
        }
    }
}

/// Why a file no longer has its recorded content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// It has another size, or was written where it stands.
    Edit,
    /// Nothing shows that anyone meant it.
    Suspect,
    /// It has the modification time that it had.
    Corrupt,
}

impl Change {
    /// `was_copied` says whether the file's times may come from copying it rather than editing it.
    pub fn judge(
        recorded_size: Option<u64>,
        baseline: Option<Baseline>,
        now: Stamp,
        was_copied: impl FnOnce() -> bool,
    ) -> Self {
        let is_resized = recorded_size.is_some_and(|size| size != now.size);
        let Some(Baseline { stamp, trust }) = baseline else {
            return if is_resized { Self::Edit } else { Self::Suspect };
        };
        let looks_untouched = stamp.time() == Some(now.modified);
        match trust {
            Trust::Racy if looks_untouched => Self::Suspect,
            _ if looks_untouched => Self::Corrupt,
            Trust::Rotten | Trust::Lost => Self::Suspect,
            _ if is_resized => Self::Edit,
            Trust::Doubted => Self::Suspect,
            _ if was_copied() => Self::Suspect,
            _ => Self::Edit,
        }
    }
}

/// Tells whether a folder was copied or restored: if so, even its unchanged files have new stamps.
pub struct CopyEvidence {
    /// How many of the rows before each one are unchanged, and how many of those have new stamps.
    before: Vec<(u32, u32)>,
}

impl CopyEvidence {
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
    use super::Change::{Corrupt, Edit, Suspect};
    use super::*;
    use crate::fixity::verdict::Content;

    #[test]
    fn only_evidence_makes_a_change_an_edit() {
        let then = Stamp { size: 5, modified: 1, changed: 1, inode: 1 };
        let untouched = Stamp { changed: 2, inode: 2, ..then };
        let rewritten = Stamp { modified: 2, ..untouched };
        let resized = Stamp { size: 6, ..rewritten };
        for (trust, was_copied, expected) in [
            (Some(Trust::Sound), false, [Corrupt, Edit, Edit]),
            (Some(Trust::Sound), true, [Corrupt, Suspect, Edit]),
            (Some(Trust::Racy), false, [Suspect, Edit, Edit]),
            (Some(Trust::Doubted), false, [Corrupt, Suspect, Edit]),
            (Some(Trust::Rotten), false, [Corrupt, Suspect, Suspect]),
            (Some(Trust::Lost), false, [Corrupt, Suspect, Suspect]),
            (None, false, [Suspect, Suspect, Edit]),
        ] {
            let baseline = trust.map(|trust| Baseline { stamp: then, trust });
            let judge = |now| Change::judge(Some(5), baseline, now, || was_copied);
            assert_eq!([untouched, rewritten, resized].map(judge), expected, "{trust:?}");
        }
        let sound = Some(Baseline { stamp: then, trust: Trust::Sound });
        assert_eq!(Change::judge(Some(5), sound, Stamp { size: 0, ..then }, || false), Corrupt);
        assert_eq!(Change::judge(None, None, resized, || false), Suspect);
    }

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
        let evidence = CopyEvidence::new(files.iter().map(|file| file.1));
        let copied = |path: &str| evidence.was_copied(&listed, path.as_bytes());
        assert_eq!(["a/x/y", "b/x", "c/x", "d/1"].map(copied), [true, false, false, false]);
    }
}

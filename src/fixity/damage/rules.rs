//! The table of "Edit or damage" in `docs/audit.md`, as pure functions.

use crate::fixity::verdict::{Baseline, NANOSECONDS, Stamp, Trust};

/// The units to which file systems and archives round a time, in nanoseconds.
const UNITS: [i64; 7] = [1, 100, 1_000, 1_000_000, 10_000_000, NANOSECONDS, 2 * NANOSECONDS];
/// Time zones differ by quarters of an hour, and from UTC by 14 hours at most.
const ZONE_STEP: i64 = 15 * 60 * NANOSECONDS;
const WIDEST_ZONE: i64 = 56 * ZONE_STEP;

/// Why a path holds other content than its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Nothing speaks against it.
    Edit,
    /// It may be damage, so only `--accept-file` records it.
    Suspect,
    /// It is damage of this path's own record.
    Corrupt,
}

/// What is known of a file whose content is not its path's record.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// It has the recorded mtime.
    pub keeps_mtime: bool,
    /// The record was made so soon after a write that another write could have kept the mtime.
    pub is_racy: bool,
    /// These bytes were found corrupt here, and the file has not been sound since.
    pub was_found_corrupt: bool,
    /// These bytes were found damaged, under any name.
    pub has_suspect_bytes: bool,
    /// This path was found damaged, and has not been sound since.
    pub is_unsettled: bool,
    /// Nothing shows that somebody edited it. See [`shows_edit`].
    pub lacks_proof: bool,
    /// It may be another recorded file, moved and damaged.
    pub may_be_another: bool,
}

/// The first row that applies decides.
pub fn judge(facts: Facts) -> Change {
    match facts {
        Facts { keeps_mtime: true, is_racy: false, .. } => Change::Corrupt,
        Facts { was_found_corrupt: true, .. } => Change::Corrupt,
        Facts { keeps_mtime: true, .. } => Change::Suspect,
        Facts { has_suspect_bytes: true, .. } => Change::Suspect,
        Facts { is_unsettled: true, .. } => Change::Suspect,
        Facts { lacks_proof: true, .. } => Change::Suspect,
        Facts { may_be_another: true, .. } => Change::Suspect,
        Facts { .. } => Change::Edit,
    }
}

impl Facts {
    /// What a file's own times show, which is known as soon as it is read.
    pub fn of_times(then: Option<Baseline>, now: Stamp) -> Self {
        Self {
            keeps_mtime: then.is_some_and(|then| then.stamp.time() == Some(now.modified)),
            is_racy: then.is_some_and(|then| then.trust == Trust::Racy),
            ..Self::default()
        }
    }
}

/// Whether a file with a new mtime was edited. `verified` is when an audit last saw its old content,
/// and `was_copied` whether its times may come from a copy.
pub fn shows_edit(
    then: Baseline,
    verified: Option<i64>,
    now: Stamp,
    was_copied: impl Fn() -> bool,
) -> bool {
    let is_resized = now.size != then.stamp.size;
    match then.trust {
        Trust::Lost => false,
        _ if is_resized && now.size == 0 => false,
        _ if !is_later(then.stamp, verified, now) || is_restated(then.stamp, now) => false,
        _ if is_resized => true,
        // A copy has a new time and the old size, and so has a file that was swapped unseen.
        _ => then.is_trusted() && !was_copied(),
    }
}

/// Whether a file's mtime is later than any time at which its old content was seen.
fn is_later(then: Stamp, verified: Option<i64>, now: Stamp) -> bool {
    // A member of an archive has no ctime.
    let is_known = !matches!(then.changed, 0 | Stamp::UNKNOWN_TIME);
    let recorded = if is_known { then.changed } else { then.modified }.cast_signed();
    // An audit has the time from a finer clock than files have.
    let modified = now.modified.cast_signed();
    let tick = if modified % NANOSECONDS == 0 { 2 * NANOSECONDS } else { NANOSECONDS / 30 };
    modified > recorded && verified.is_none_or(|time| modified > time - tick)
}

/// Whether a new mtime is the old one rounded, or with the old size and in another time zone.
fn is_restated(then: Stamp, now: Stamp) -> bool {
    let Some(old) = then.time().map(u64::cast_signed) else { return false };
    let widest = if then.size == now.size { WIDEST_ZONE } else { 0 };
    let both_ways =
        |unit| [0, unit - 1].map(|up| old.wrapping_add(up).div_euclid(unit).wrapping_mul(unit));
    UNITS.into_iter().flat_map(both_ways).any(|rounded| {
        let shift = now.modified.cast_signed().wrapping_sub(rounded);
        (-widest..=widest).contains(&shift) && shift % ZONE_STEP == 0
    })
}

/// Whether a file can be replaced without undoing any program's work. `is_unreadable`: its medium
/// fails to give it.
pub fn is_unwritten(then: Option<Baseline>, now: Stamp, is_unreadable: bool) -> bool {
    let Some(Baseline { stamp: then, trust }) = then else { return is_unreadable };
    // FAT has no ctime, and gives its coarse mtime for one.
    let has_ctime = then.changed != then.modified || !then.changed.is_multiple_of(10_000_000);
    match is_unreadable {
        true => then.size == now.size && (then.modified == now.modified || is_restated(then, now)),
        false => then == now && has_ctime && trust != Trust::Racy,
    }
}

#[cfg(test)]
mod tests {
    use super::Change::{Corrupt, Edit, Suspect};
    use super::*;

    const SECOND: u64 = 1_000_000_000;
    const THEN: Stamp =
        Stamp { size: 5, modified: 100 * SECOND + 7, changed: 200 * SECOND + 7, inode: 1 };

    fn at(modified: u64, size: u64) -> Stamp {
        Stamp { size, modified, changed: 9999 * SECOND, inode: 1 }
    }

    #[test]
    fn only_proof_makes_a_change_an_edit() {
        let later = 300 * SECOND + 1;
        let files =
            [at(THEN.modified, 6), at(later, 5), at(later, 6), at(later, 0), at(150 * SECOND, 6)];
        for (trust, was_copied, expected) in [
            (Trust::Sound, false, [Corrupt, Edit, Edit, Suspect, Suspect]),
            (Trust::Sound, true, [Corrupt, Suspect, Edit, Suspect, Suspect]),
            (Trust::Racy, false, [Suspect, Edit, Edit, Suspect, Suspect]),
            (Trust::Doubted, false, [Corrupt, Suspect, Edit, Suspect, Suspect]),
            (Trust::Lost, false, [Corrupt, Suspect, Suspect, Suspect, Suspect]),
        ] {
            let then = Baseline { stamp: THEN, trust };
            let change = |now: Stamp| {
                let lacks_proof = !shows_edit(then, None, now, || was_copied);
                judge(Facts { lacks_proof, ..Facts::of_times(Some(then), now) })
            };
            assert_eq!(files.map(change), expected, "{trust:?}");
        }
    }

    #[test]
    fn a_fresh_time_that_is_rounded_up_or_shifted_is_no_proof() {
        let then =
            Baseline { stamp: Stamp { changed: THEN.modified, ..THEN }, trust: Trust::Sound };
        let proves = |time| shows_edit(then, None, at(time, 5), || false);
        let hour = 3600 * SECOND;
        for time in [101 * SECOND, 102 * SECOND, THEN.modified + hour, 100 * SECOND + hour] {
            assert!(!proves(time) && proves(time + 12_345), "{time}");
        }
        assert!(!shows_edit(then, Some(500 * NANOSECONDS), at(400 * SECOND, 6), || false));
    }

    #[test]
    fn only_a_file_that_no_program_wrote_may_be_replaced() {
        let sound = |stamp| Some(Baseline { stamp, trust: Trust::Sound });
        let moved_in = Stamp { inode: 2, ..THEN };
        let on_fat = Stamp { modified: 4 * SECOND, changed: 4 * SECOND, ..THEN };
        assert!(
            is_unwritten(sound(THEN), THEN, false) && is_unwritten(sound(THEN), moved_in, true)
        );
        for now in [moved_in, at(THEN.modified, 5)] {
            assert!(!is_unwritten(sound(THEN), now, false));
        }
        assert!(!is_unwritten(sound(on_fat), on_fat, false));
        assert!(!is_unwritten(sound(THEN), at(300 * SECOND, 5), true));
    }
}

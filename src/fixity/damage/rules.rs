//! The table of "Edit or damage" in `docs/audit.md`, as pure functions.

use crate::fixity::verdict::{Baseline, Stamp, Trust};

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

/// Whether a file with a new mtime was edited. `was_copied`: its times may come from a copy.
pub fn shows_edit(is_resized: bool, trust: Option<Trust>, was_copied: impl Fn() -> bool) -> bool {
    match trust {
        Some(Trust::Lost) => false,
        _ if is_resized => true,
        Some(Trust::Sound | Trust::Racy) => !was_copied(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::Change::{Corrupt, Edit, Suspect};
    use super::*;

    #[test]
    fn only_proof_makes_a_change_an_edit() {
        let then = Stamp { size: 5, modified: 1, changed: 1, inode: 1 };
        let untouched = Stamp { changed: 2, inode: 2, ..then };
        let rewritten = Stamp { modified: 2, ..untouched };
        let (resized, cut) = (Stamp { size: 6, ..rewritten }, Stamp { size: 0, ..then });
        for (trust, was_copied, expected) in [
            (Some(Trust::Sound), false, [Corrupt, Edit, Edit, Corrupt]),
            (Some(Trust::Sound), true, [Corrupt, Suspect, Edit, Corrupt]),
            (Some(Trust::Racy), false, [Suspect, Edit, Edit, Suspect]),
            (Some(Trust::Doubted), false, [Corrupt, Suspect, Edit, Corrupt]),
            (Some(Trust::Lost), false, [Corrupt, Suspect, Suspect, Corrupt]),
            (None, false, [Suspect, Suspect, Edit, Edit]),
        ] {
            let baseline = trust.map(|trust| Baseline { stamp: then, trust });
            let change = |now: Stamp| {
                let lacks_proof = !shows_edit(now.size != then.size, trust, || was_copied);
                judge(Facts { lacks_proof, ..Facts::of_times(baseline, now) })
            };
            assert_eq!([untouched, rewritten, resized, cut].map(change), expected, "{trust:?}");
        }
    }
}

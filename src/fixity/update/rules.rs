//! What an update does with a path, as a pure function of what is known about it.

use crate::fixity::damage::Change;
use crate::fixity::verdict::Action;

/// What the user asked for.
pub struct UpdatePolicy {
    pub accepts_edits: bool,
    pub prunes_missing: bool,
    pub drops_excluded: bool,
}

/// How a path compares with the manifest. A record `is_in_doubt` if it may be all that is left of a
/// damaged file.
#[derive(Clone, Copy)]
pub enum PathState {
    /// Its content is as recorded, or is not known to differ.
    Same,
    Moved,
    /// It has no record.
    Unlisted(Change),
    Changed {
        change: Change,
        is_in_doubt: bool,
    },
    Missing {
        is_in_doubt: bool,
    },
    Excluded {
        is_in_doubt: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    /// It keeps its record, if it has one.
    Keep,
    Add,
    /// It takes over the record of a path that is gone.
    Move,
    /// Its change is recorded. A device, pipe or socket gets no record.
    Accept,
    Prune,
    KeepExcluded,
    DropExcluded,
    /// It differs, and the manifest stays as it was until the user gives the option named.
    Hold(Action),
}

/// The first row that applies decides. `is_named` says that `--accept-file` names the path.
pub fn decide(state: PathState, is_named: bool, policy: &UpdatePolicy) -> Decision {
    use {Change::Edit, Decision::*, PathState::*};
    match state {
        Same => Keep,
        Moved => Move,
        Unlisted(Edit) => Add,
        Unlisted(_) if is_named => Add,
        Changed { .. } if is_named => Accept,
        Changed { change: Edit, is_in_doubt: false } if policy.accepts_edits => Accept,
        Changed { change: Edit, is_in_doubt: false } => Hold(Action::NeedsAccept),
        Missing { is_in_doubt: false } if policy.prunes_missing => Prune,
        Missing { is_in_doubt: false } => Hold(Action::NeedsPrune),
        Unlisted(_) | Changed { .. } | Missing { .. } => Hold(Action::NeedsAcceptFile),
        Excluded { is_in_doubt: false } if policy.drops_excluded => DropExcluded,
        Excluded { .. } => KeepExcluded,
    }
}

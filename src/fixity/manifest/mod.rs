//! What `update` stores: the manifest and its sidecars; and an audit's checkpoint.
//!
//! `docs/manifest-format.md` specifies the formats.

mod checks;
mod entry;
mod frames;
mod journal;
mod lock;
mod log;
mod sidecars;
mod stored;
mod suspects;
mod text;

pub use checks::{CheckLog, HistoryLine};
pub use entry::{Fingerprint, LogEntry, LogEvent};
pub use frames::{
    FrameEncoder, FrameKind, Observation, PriorState, STATE_MAGIC, StateOpened, read_state,
};
pub use journal::{Journal, Resume};
pub use lock::UpdateLock;
pub use log::{LogFile, LogLines, now};
pub use sidecars::{
    DAMAGED, HISTORY, PENDING, PREVIOUS, STATE, SUSPECTS, VERIFIED, WITH_SIDECARS, in_the_way,
    keep_as_private, open_or_create, sidecar, signature_of, signatures,
};
pub use stored::StoredState;
pub use suspects::Suspects;
pub use text::{Directive, ManifestSettings, ManifestWriter, Remark, WalkOption};

/// Reads `bytes` as a state file and as a manifest's comment, and checks what each must keep to.
/// Returns whether they are a whole state file.
#[cfg(fuzzing)]
pub fn exercise(bytes: &[u8]) -> bool {
    text::exercise(bytes);
    entry::exercise(bytes);
    frames::exercise(bytes)
}

//! What `update` stores: the manifest, its state file and its lock; and an audit's checkpoint.
//!
//! `docs/manifest-format.md` specifies the formats.

mod frames;
mod journal;
mod lock;
mod sidecars;
mod stored;
mod text;

pub use frames::{FrameEncoder, FrameKind, Observation, PriorState, STATE_MAGIC, read_state};
pub use journal::Journal;
pub use lock::UpdateLock;
pub use sidecars::{
    PREVIOUS, STATE, WITH_SIDECARS, in_the_way, keep_as_private, sidecar, signature_of, signatures,
};
pub use stored::StoredState;
pub use text::{Directive, ManifestWriter};

/// Reads `bytes` as a state file and as a manifest's comment, and checks what each must keep to.
/// Returns whether they are a whole state file.
#[cfg(fuzzing)]
pub fn exercise(bytes: &[u8]) -> bool {
    text::exercise(bytes);
    frames::exercise(bytes)
}

//! What the kernels for one stream share.

use crate::digest::stream::StreamHasher;

/// Makes a new hasher.
pub(in crate::digest) type NewHasher = fn() -> Box<dyn StreamHasher>;

#[cfg(target_arch = "x86_64")]
pub(in crate::digest) fn has_bmi() -> bool {
    is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2")
}

//! Kernels for one stream, where the scalar crates leave speed unused.

pub(super) mod md5;
#[cfg(target_arch = "x86_64")]
mod sha3;
#[cfg(target_arch = "x86_64")]
mod sha512;
#[cfg(target_arch = "x86_64")]
mod tiger;
#[cfg(target_arch = "x86_64")]
mod whirlpool;

use super::Digest;
use crate::core::record::Exact;

/// A digest that has no lanes, computed by our own code.
pub(super) trait Single: Send {
    fn update(&mut self, bytes: &[u8]);
    fn finish(self: Box<Self>) -> Digest;
}

pub(super) type Start = fn() -> Box<dyn Single>;

/// The code for `exact` and the name of the instructions that it gains by, if this CPU can run it.
#[cfg(target_arch = "x86_64")]
pub(super) fn find(exact: Exact) -> Option<(Start, &'static str)> {
    let (start, name) = match exact {
        Exact::Sha384 => (sha512::start::<48>(), "avx2"),
        Exact::Sha512 => (sha512::start::<64>(), "avx2"),
        Exact::Whirlpool => (whirlpool::start(), "avx2"),
        Exact::Tiger => (tiger::start(), "bmi"),
        Exact::Sha3_224 => (sha3::start::<144>(), "bmi"),
        Exact::Sha3_256 => (sha3::start::<136>(), "bmi"),
        Exact::Sha3_384 => (sha3::start::<104>(), "bmi"),
        Exact::Sha3_512 => (sha3::start::<72>(), "bmi"),
        _ => return None,
    };
    Some((start?, name))
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn find(_: Exact) -> Option<(Start, &'static str)> {
    None
}

#[cfg(target_arch = "x86_64")]
fn has_bmi() -> bool {
    is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2")
}

//! Kernels for one stream, where the scalar crates leave speed unused.

pub(super) mod md5;
#[cfg(target_arch = "x86_64")]
pub(super) mod sha3;
#[cfg(target_arch = "x86_64")]
pub(super) mod sha512;
#[cfg(target_arch = "x86_64")]
pub(super) mod tiger;
#[cfg(target_arch = "x86_64")]
mod whirlpool;
#[cfg(target_arch = "x86_64")]
mod xxh3;

use super::stream::NewHasher;
use crate::core::record::Exact;

/// The code for `exact` and the name of the instructions that it gains by, if this CPU can run it.
#[cfg(target_arch = "x86_64")]
pub(super) fn find(exact: Exact) -> Option<(NewHasher, &'static str)> {
    let (start, name) = match exact {
        Exact::Whirlpool => (whirlpool::start(), "avx2"),
        Exact::Tiger => (tiger::start(), "bmi"),
        Exact::Xxh3 => (xxh3::start::<8>(), "avx2"),
        Exact::Xxh128 => (xxh3::start::<16>(), "avx2"),
        _ => return None,
    };
    Some((start?, name))
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn find(_: Exact) -> Option<(NewHasher, &'static str)> {
    None
}

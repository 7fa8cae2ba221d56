//! Kernels for one stream, where the scalar crates leave speed unused.

pub(super) mod md5;
#[cfg(target_arch = "x86_64")]
mod sha3;
#[cfg(target_arch = "x86_64")]
mod sha512;
mod start;
#[cfg(target_arch = "x86_64")]
mod tiger;
#[cfg(target_arch = "x86_64")]
mod whirlpool;

pub(super) use start::NewHasher;

use crate::core::record::Exact;

/// The code for `exact` and the name of the instructions that it gains by, if this CPU can run it.
#[cfg(target_arch = "x86_64")]
pub(super) fn find(exact: Exact) -> Option<(NewHasher, &'static str)> {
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
pub(super) fn find(_: Exact) -> Option<(NewHasher, &'static str)> {
    None
}

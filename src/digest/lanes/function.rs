//! The compression functions, and which digests are built on each.

use crate::core::record::Exact;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum Function {
    Md5,
    Sha1,
    Sha256,
    Sha512,
    /// The sponge of SHA-3, at any rate.
    Keccak,
    Ripemd160,
    Blake2b,
}

impl Function {
    /// The function of `exact`, and its block size in bytes.
    pub fn of(exact: Exact) -> Option<(Self, usize)> {
        use Exact::*;
        Some(match exact {
            Md5 => (Self::Md5, 64),
            Sha1 => (Self::Sha1, 64),
            Sha224 | Sha256 => (Self::Sha256, 64),
            Sha384 | Sha512 | Sha512_256 => (Self::Sha512, 128),
            Sha3_224 | Sha3_256 | Sha3_384 | Sha3_512 => (Self::Keccak, 200 - 2 * exact.length()),
            Ripemd160 => (Self::Ripemd160, 64),
            Blake2b => (Self::Blake2b, 128),
            _ => return None,
        })
    }
}

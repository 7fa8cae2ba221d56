//! The table of exact digests.

/// Gives the macro `$then` one row for each digest: its variant, name, length in bytes and hasher.
/// The hasher is an expression for `digest/exact.rs`. Rows stand in the order of a manifest's
/// columns, so a new one goes last.
macro_rules! exact_digests {
    ($then:ident) => {
        $then! {
            Md5, "md5", 16, of_crate::<md5::Md5>();
            Sha1, "sha1", 20, of_crate::<sha1::Sha1>();
            Sha256, "sha256", 32, of_crate::<sha2::Sha256>();
            Tiger, "tiger", 24, of_crate::<tiger::Tiger>();
            Whirlpool, "whirlpool", 64, of_crate::<whirlpool::Whirlpool>();
            Sha224, "sha224", 28, of_crate::<sha2::Sha224>();
            Sha384, "sha384", 48, of_crate::<sha2::Sha384>();
            Sha512, "sha512", 64, of_crate::<sha2::Sha512>();
            Sha3_224, "sha3-224", 28, of_crate::<sha3::Sha3_224>();
            Sha3_256, "sha3-256", 32, of_crate::<sha3::Sha3_256>();
            Sha3_384, "sha3-384", 48, of_crate::<sha3::Sha3_384>();
            Sha3_512, "sha3-512", 64, of_crate::<sha3::Sha3_512>();
            Ripemd160, "ripemd160", 20, of_crate::<ripemd::Ripemd160>();
            Blake3, "blake3", 32, ExactHasher::Blake3(Box::default());
            Sha512_256, "sha512-256", 32, of_crate::<sha2::Sha512_256>();
            Blake2b, "blake2b", 64, boxed(crates::Blake2b::default());
            Xxh32, "xxh32", 4, boxed(crates::Xxh32::default());
            Xxh64, "xxh64", 8, boxed(crates::Xxh64::default());
            Xxh3, "xxh3", 8, boxed(crates::Xxh3::default());
            Xxh128, "xxh128", 16, boxed(crates::Xxh128::default());
            Crc32, "crc32", 4, boxed(crates::Crc::ieee());
            Crc32c, "crc32c", 4, boxed(crates::Crc::castagnoli());
        }
    };
}
pub(crate) use exact_digests;

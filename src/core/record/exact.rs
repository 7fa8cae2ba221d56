//! The table of exact digests.

/// Gives the macro `$then` one row for each digest: its variant, name, length in bytes and hasher.
/// The hasher is a function of the digest and the kernels, for `digest/exact.rs`. Rows stand in the
/// order of a manifest's columns, so a new one goes last.
macro_rules! exact_digests {
    ($then:ident) => {
        $then! {
            Md5, "md5", 16, in_lanes;
            Sha1, "sha1", 20, in_lanes;
            Sha256, "sha256", 32, in_lanes;
            Tiger, "tiger", 24, one_stream::<tiger::Tiger>;
            Whirlpool, "whirlpool", 64, one_stream::<whirlpool::Whirlpool>;
            Sha224, "sha224", 28, in_lanes;
            Sha384, "sha384", 48, in_lanes;
            Sha512, "sha512", 64, in_lanes;
            Sha3_224, "sha3-224", 28, in_lanes;
            Sha3_256, "sha3-256", 32, in_lanes;
            Sha3_384, "sha3-384", 48, in_lanes;
            Sha3_512, "sha3-512", 64, in_lanes;
            Ripemd160, "ripemd160", 20, in_lanes;
            Blake3, "blake3", 32, |_, _| ExactHasher::Blake3(Box::default());
            Sha512_256, "sha512-256", 32, in_lanes;
            Blake2b, "blake2b", 64, in_lanes;
            Xxh32, "xxh32", 4, one_stream::<checksums::Xxh32>;
            Xxh64, "xxh64", 8, one_stream::<checksums::Xxh64>;
            Xxh3, "xxh3", 8, one_stream::<checksums::Xxh3>;
            Xxh128, "xxh128", 16, one_stream::<checksums::Xxh128>;
            Crc32, "crc32", 4, |_, _| boxed(checksums::Crc32::default());
            Crc32c, "crc32c", 4, |_, _| boxed(checksums::Crc32c::default());
        }
    };
}
pub(crate) use exact_digests;

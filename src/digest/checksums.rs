//! xxHash and CRC-32 from their crates, which choose their own instructions.
//!
//! A checksum is a number, which xxhsum and rhash print with its highest byte first.

use std::hash::Hasher as _;

use crc_fast::CrcAlgorithm;

use super::DigestBytes;
use super::stream::StreamHasher;

macro_rules! stream_hashers {
    ($($(#[$attribute:meta])* $name:ident($state:ty), $update:ident, $finish:expr;)*) => {$(
        $(#[$attribute])*
        pub struct $name($state);

        impl StreamHasher for $name {
            fn update(&mut self, bytes: &[u8]) {
                self.0.$update(bytes);
            }

            fn finish(self: Box<Self>) -> DigestBytes {
                let finish: fn(&$state) -> _ = $finish;
                DigestBytes::from_slice(&finish(&self.0))
            }
        }
    )*};
}

stream_hashers! {
    #[derive(Default)]
    Xxh32(twox_hash::XxHash32), write, |state| state.finish_32().to_be_bytes();
    #[derive(Default)]
    Xxh64(twox_hash::XxHash64), write, |state| state.finish().to_be_bytes();
    #[derive(Default)]
    Xxh3(twox_hash::XxHash3_64), write, |state| state.finish().to_be_bytes();
    #[derive(Default)]
    Xxh128(twox_hash::XxHash3_128), write, |state| state.finish_128().to_be_bytes();
    /// Of zip, gzip and SFV files. This crate also multiplies in vectors of 256 bits.
    #[derive(Default)]
    Crc32(crc32fast::Hasher), update, |state| state.clone().finalize().to_be_bytes();
    /// Of iSCSI and ext4.
    Crc32c(crc_fast::Digest), update, |state| (state.finalize() as u32).to_be_bytes();
}

impl Default for Crc32c {
    fn default() -> Self {
        Self(crc_fast::Digest::new(CrcAlgorithm::Crc32Iscsi))
    }
}

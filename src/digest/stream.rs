//! The interface of an exact digest that hashes one stream at a time.

use super::DigestBytes;

pub trait StreamHasher: Send {
    fn update(&mut self, bytes: &[u8]);
    fn finish(self: Box<Self>) -> DigestBytes;
}

pub type NewHasher = fn() -> Box<dyn StreamHasher>;

/// Any hasher from the RustCrypto crates.
impl<D: sha2::Digest + Send> StreamHasher for D {
    fn update(&mut self, bytes: &[u8]) {
        sha2::Digest::update(self, bytes);
    }

    fn finish(self: Box<Self>) -> DigestBytes {
        DigestBytes::from_slice(&self.finalize())
    }
}

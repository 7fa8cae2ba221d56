//! The interface of an exact digest that hashes one stream at a time.

use super::DigestBytes;

pub(super) trait StreamHasher: Send {
    fn update(&mut self, bytes: &[u8]);
    fn finish(self: Box<Self>) -> DigestBytes;
}

/// A hasher from one of the RustCrypto crates.
pub(super) fn from_crate<D: sha2::Digest + Send + 'static>() -> Box<dyn StreamHasher> {
    Box::new(CrateHasher(D::new()))
}

struct CrateHasher<D>(D);

impl<D: sha2::Digest + Send> StreamHasher for CrateHasher<D> {
    fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(self: Box<Self>) -> DigestBytes {
        DigestBytes::from_slice(&self.0.finalize())
    }
}

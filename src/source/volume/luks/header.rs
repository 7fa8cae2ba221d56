//! What both versions of the header say.

use std::io;

use super::derive::{Derivation, Hash};
use crate::source::kit::until_nul;

pub const MAGIC: &[u8] = b"LUKS\xba\xbe";
pub const SECTOR: u64 = 512;
pub const LONGEST_KEY: usize = 128;

pub struct Header {
    /// A slot that cannot be used is an error, which matters only if no other opens.
    pub slots: Vec<io::Result<Slot>>,
    /// This turns the right key into `digest`.
    pub check: Derivation,
    pub digest: Vec<u8>,
    pub cipher: String,
    pub offset: u64,
    /// `None` if the data fill the medium.
    pub size: Option<u64>,
    pub sector_size: usize,
    pub first_sector: u64,
}

pub struct Slot {
    pub derivation: Derivation,
    pub offset: u64,
    pub cipher: String,
    /// The lengths of the derived key and of the volume's.
    pub own_key_size: usize,
    pub key_size: usize,
    pub stripes: usize,
    pub stripe_hash: Hash,
}

/// A field of text that is padded with NULs.
pub fn text(field: &[u8]) -> String {
    String::from_utf8_lossy(until_nul(field)).into()
}

//! Keeps what was decrypted from lying in the clear in a temporary file, or in the blocks that it frees.

use std::io::{self, Read};
use std::sync::Arc;

use aes::Aes128;
use ctr::Ctr128BE;
use ctr::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use zeroize::Zeroizing;

use crate::source::{Medium, Source};

/// For one copy. It exists only in memory.
pub struct TemporaryKey(Zeroizing<[u8; 16]>);

impl TemporaryKey {
    pub fn random() -> io::Result<Self> {
        let mut key = Zeroizing::new([0; 16]);
        getrandom::fill(&mut *key).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self(key))
    }

    /// Encrypts or decrypts the bytes at `offset`.
    fn apply(&self, offset: u64, bytes: &mut [u8]) {
        let mut stream = Ctr128BE::<Aes128>::new((&*self.0).into(), &[0; 16].into());
        stream.seek(offset);
        stream.apply_keystream(bytes);
    }

    pub fn encrypting(&self, plain: impl Read) -> impl Read {
        Encrypting { key: self, plain, offset: 0 }
    }

    pub fn decrypting(self, stored: Medium) -> Medium {
        let size = stored.len();
        Medium::new(Arc::new(Decrypting { key: self, stored }), size)
    }
}

struct Encrypting<'a, R> {
    key: &'a TemporaryKey,
    plain: R,
    offset: u64,
}

impl<R: Read> Read for Encrypting<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.plain.read(buffer)?;
        self.key.apply(self.offset, &mut buffer[..length]);
        self.offset += length as u64;
        Ok(length)
    }
}

struct Decrypting {
    key: TemporaryKey,
    stored: Medium,
}

impl Source for Decrypting {
    fn size(&self) -> Option<u64> {
        self.stored.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.stored
            .read_at(offset, buffer)
            .inspect(|&length| self.key.apply(offset, &mut buffer[..length]))
    }
}

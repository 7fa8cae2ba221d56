//! The hashes and key derivations that a LUKS header may name.

use std::io;

use argon2::{Algorithm, Argon2, Params, Version};
use sha2::Digest;

use crate::core::names;
use crate::source::kit::{damaged, refused};
use crate::source::volume::keys::Secret;
use crate::sys;

/// In KiB. cryptsetup allows no more, and takes a quarter of it by default.
const MOST_MEMORY: u32 = 4 << 20;

#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Hash {
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
    Ripemd160,
    Whirlpool,
}

/// Evaluates `$body` with `$type` as the type that computes `$hash`.
macro_rules! with_type {
    ($hash:expr, $type:ident => $body:expr) => {
        with_type!($hash, $type, $body, Sha1 sha1, Sha224 sha2, Sha256 sha2, Sha384 sha2, Sha512 sha2,
            Ripemd160 ripemd, Whirlpool whirlpool)
    };
    ($hash:expr, $type:ident, $body:expr, $($name:ident $module:ident),*) => {
        match $hash {
            $(Hash::$name => {
                type $type = $module::$name;
                $body
            })*
        }
    };
}

impl Hash {
    pub fn named(name: &str) -> io::Result<Self> {
        name.parse().map_err(|_| unsupported("hash", name))
    }

    fn length(self) -> usize {
        with_type!(self, H => H::output_size())
    }

    pub fn of(self, parts: &[&[u8]]) -> Secret {
        with_type!(self, H => parts.iter().fold(H::new(), H::chain_update).finalize().to_vec().into())
    }

    /// Replaces each digest's length of `bytes` with the digest of its number and itself.
    pub fn diffuse(self, bytes: &mut [u8]) {
        for (part, number) in bytes.chunks_mut(self.length()).zip(0_u32..) {
            let digest = self.of(&[&number.to_be_bytes(), part]);
            part.copy_from_slice(&digest[..part.len()]);
        }
    }
}

pub enum Derivation {
    Pbkdf2 {
        hash: Hash,
        rounds: u32,
        salt: Vec<u8>,
    },
    Argon2 {
        algorithm: Algorithm,
        passes: u32,
        /// In KiB.
        memory: u32,
        lanes: u32,
        salt: Vec<u8>,
    },
}

impl Derivation {
    /// What deriving `length` bytes costs, in the units of `Keys::most_work`. Fails if that takes
    /// too much memory.
    pub fn work(&self, length: usize) -> io::Result<u64> {
        match *self {
            Self::Pbkdf2 { hash, rounds, .. } => {
                Ok(u64::from(rounds) * length.div_ceil(hash.length()) as u64)
            }
            Self::Argon2 { memory, .. }
                if memory > MOST_MEMORY
                    || sys::memory_size().is_some_and(|all| all >> 10 < memory.into()) =>
            {
                let asked = memory >> 10;
                Err(refused(format!(
                    "its header asks for too much memory to try a key: {asked} MiB"
                )))
            }
            Self::Argon2 { passes, memory, .. } => Ok(u64::from(passes) * u64::from(memory)),
        }
    }

    pub fn derive(&self, password: &[u8], length: usize) -> io::Result<Secret> {
        let mut key = Secret::new(vec![0; length]);
        match *self {
            Self::Pbkdf2 { hash, rounds, ref salt } => {
                with_type!(hash, H => pbkdf2::pbkdf2_hmac::<H>(password, salt, rounds, &mut key));
            }
            Self::Argon2 { algorithm, passes, memory, lanes, ref salt } => {
                (Params::new(memory, passes, lanes.min(Params::MAX_P_COST), Some(length)))
                    .map(|params| Argon2::new(algorithm, Version::V0x13, params))
                    .and_then(|argon| argon.hash_password_into(password, salt, &mut key))
                    .map_err(|error| damaged(format!("a key cannot be derived: {error}")))?;
            }
        }
        Ok(key)
    }
}

pub fn unsupported(what: &str, name: &str) -> io::Error {
    let name = names::printable(name.as_bytes());
    refused(format!(
        "it is encrypted with the {what} {name}, which deepsum does not have; unlock it with cryptsetup"
    ))
}

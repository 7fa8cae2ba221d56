//! Finds a volume's key. It is encrypted with a master key, and each protector holds a copy of that
//! under a password, a recovery key, a startup key or a key that is stored in the clear.

use std::io;

use aes::Aes256;
use ccm::aead::{AeadInOut, KeyInit};
use ccm::consts::{U12, U16};
use itertools::Itertools;
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use super::metadata::{ENTRIES_HEADER, Entry, Metadata, entries};
use crate::source::kit::{Le, damaged, refused};
use crate::source::volume::keys::{Keys, Secret};

// An entry's role.
const PROTECTOR: u16 = 2;
const VOLUME_KEY: u16 = 3;

// An entry's form.
const KEY: u16 = 1;
const SALT: u16 = 3;
const SEALED: u16 = 5;
const EXTERNAL_KEY: u16 = 9;

// A protector's kind.
const CLEAR: u16 = 0;
const STARTUP_KEY: u16 = 0x200;
const RECOVERY_KEY: u16 = 0x800;
const PASSWORD: u16 = 0x2000;

const ROUNDS: u64 = 1 << 20;
const RECOVERY_GROUPS: usize = 8;

pub fn volume_key(metadata: &Metadata, keys: &Keys, name: &str) -> io::Result<Secret> {
    let protectors = |kind: u16| {
        let all = metadata.entries().filter(|entry| entry.role == PROTECTOR);
        all.filter(move |entry| Le(entry.value).u16(26) == kind)
            .map(|entry| entries(entry.value, 28))
    };
    let open = |key: &[u8]| {
        let stretched = |kind, hashed: &[u8]| {
            let mut tried = protectors(kind).take((keys.most_work / ROUNDS / 4) as usize);
            tried.find_map(|parts| {
                unseal(parts.clone(), &stretch(hashed, value(parts, SALT, 4)?.get(..16)?))
            })
        };
        Ok(match (startup_key(key), recovery_key(key)) {
            (Some(key), _) => protectors(STARTUP_KEY).find_map(|parts| unseal(parts, key)),
            (_, Some(key)) => stretched(RECOVERY_KEY, &Sha256::digest(key)),
            _ => str::from_utf8(key).ok().and_then(|password| {
                let units =
                    Secret::new(password.encode_utf16().flat_map(u16::to_le_bytes).collect());
                stretched(PASSWORD, &Sha256::digest(Sha256::digest(units)))
            }),
        })
    };
    let master = match protectors(CLEAR)
        .find_map(|parts| unseal(parts.clone(), value(parts, KEY, 4)?))
    {
        Some(master) => master,
        None if [STARTUP_KEY, RECOVERY_KEY, PASSWORD].into_iter().flat_map(protectors).count()
            == 0 =>
        {
            return Err(refused(
                "it is encrypted, and only a TPM, a smart card or a domain has its key",
            ));
        }
        None => keys.find(name, |key| recovery_key(key).is_some(), open)?,
    };
    let key = unseal(metadata.entries().filter(|entry| entry.role == VOLUME_KEY), &master);
    key.ok_or_else(|| damaged("the key is right, but the volume's own key is damaged"))
}

/// The first value of a form, from its byte `at` on.
fn value<'a>(
    mut entries: impl Iterator<Item = Entry<'a>>,
    form: u16,
    at: usize,
) -> Option<&'a [u8]> {
    entries.find(|entry| entry.form == form)?.value.get(at..)
}

/// The key that is sealed among `entries`, if `key` is the one that opens it.
fn unseal<'a>(sealed: impl Iterator<Item = Entry<'a>>, key: &[u8]) -> Option<Secret> {
    let cipher = ccm::Ccm::<Aes256, U16, U12>::new_from_slice(key).ok()?;
    sealed.filter(|entry| entry.form == SEALED).find_map(|entry| {
        let (nonce, rest) = entry.value.split_first_chunk::<12>()?;
        let (tag, content) = rest.split_first_chunk::<16>()?;
        let mut content = Secret::new(content.into());
        cipher
            .decrypt_inout_detached(nonce.into(), b"", (&mut content[..]).into(), tag.into())
            .ok()?;
        Some(value(entries(&content, 0), KEY, 4)?.to_vec().into())
    })
}

/// Hashes the last digest, the hashed password, the salt and a count, a million times over.
fn stretch(hashed: &[u8], salt: &[u8]) -> Secret {
    let mut state = Secret::new([&[0; 32], hashed, salt, &[0; 8]].concat());
    for round in 0..ROUNDS {
        state[80..].copy_from_slice(&round.to_le_bytes());
        let digest = Sha256::digest(&state);
        state[..32].copy_from_slice(&digest);
    }
    state[..32].to_vec().into()
}

/// The key in the content of a `.BEK` file.
fn startup_key(file: &[u8]) -> Option<&[u8]> {
    (Le(file).u32(8) as usize == ENTRIES_HEADER).then_some(())?;
    value(entries(value(entries(file, ENTRIES_HEADER), EXTERNAL_KEY, 24)?, 0), KEY, 4)
}

/// Reads 48 digits, with any dashes and spaces. Each six are eleven times two bytes of the key.
fn recovery_key(text: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
    let digits = Secret::new(text.iter().copied().filter(|it| !b"- \t".contains(it)).collect());
    (digits.len() == 6 * RECOVERY_GROUPS && digits.iter().all(u8::is_ascii_digit)).then_some(())?;
    let bytes = |group: &[u8]| {
        let number = group.iter().fold(0, |sum, digit| 10 * sum + u32::from(digit - b'0'));
        u16::try_from(number / 11).ok().filter(|_| number % 11 == 0).map(u16::to_le_bytes).ok_or(())
    };
    digits.chunks(6).map(bytes).flatten_ok().try_collect().ok().map(Secret::new)
}

//! LUKS 1 and 2: the volume's key lies in slots, each encrypted with a key derived from a password.

mod derive;
mod header;
mod version1;
mod version2;

use std::io;

use self::derive::{Hash, unsupported};
use self::header::{Header, LONGEST_KEY, MAGIC, SECTOR, Slot};
pub use self::version2::has_second_header;
use super::cipher::{Aes, Mode, SectorCipher, Unlocked};
use super::keys::{Keys, Secret};
use crate::source::Medium;
use crate::source::kit::{Be, damaged, has, refused, require};

/// The number that the specification asks for.
const MOST_STRIPES: usize = 4000;

pub fn is_in(head: &[u8]) -> bool {
    has(head, 0, MAGIC)
}

pub fn unlock(medium: &Medium, keys: &Keys, name: &str) -> io::Result<Unlocked> {
    let start = medium.bytes(0, 8)?;
    let header = match Be(&start).u16(6) {
        _ if !is_in(&start) => version2::read(medium)?,
        1 => version1::read(medium)?,
        2 => version2::read(medium)?,
        other => {
            return Err(refused(format!("it is encrypted by version {other}, which is unknown")));
        }
    };
    if header.offset == 0 {
        return Err(refused("this is only the header of a volume that lies elsewhere"));
    }
    require(header.digest.len() >= 16, "its header has no digest of its key")?;
    // Nobody is asked for a key that would be of no use.
    sector_cipher(&header.cipher, &[0; 32])?;

    let (mut slots, mut unusable, mut work) = (Vec::new(), None, 0_u64);
    for slot in header.slots {
        let checked = slot.and_then(|slot| {
            let own = slot.check()?.saturating_add(header.check.work(header.digest.len())?);
            work =
                work.checked_add(own).filter(|&sum| sum <= keys.most_work).ok_or_else(too_slow)?;
            Ok(slot)
        });
        checked.map_or_else(|error| unusable = Some(error), |slot| slots.push(slot));
    }
    if slots.is_empty() {
        return Err(
            unusable.unwrap_or_else(|| damaged("it is encrypted, and all its keys were erased"))
        );
    }
    let open = |password: &[u8]| {
        for slot in &slots {
            let key = slot.open(medium, password)?;
            if *header.check.derive(&key, header.digest.len())? == header.digest {
                return Ok(Some(key));
            }
        }
        Ok(None)
    };
    let key = keys.find(name, |_| false, open).map_err(|error| match unusable {
        Some(unusable) => refused(format!("{error}; a key slot was not tried: {unusable}")),
        None => error,
    })?;
    let Header { sector_size, first_sector, .. } = header;
    let step = sector_size as u64 / SECTOR;
    let cipher = SectorCipher {
        sector_size,
        first: first_sector,
        step,
        ..sector_cipher(&header.cipher, &key)?
    };
    let data = medium.part(header.offset, header.size.unwrap_or(u64::MAX));
    let is_whole = data.len() > 0 && header.size.is_none_or(|size| size == data.len());
    let is_whole = is_whole && data.len().is_multiple_of(sector_size as u64);
    Ok(Unlocked { plain: cipher.over(&data), soundness: require(is_whole, "it is cut short") })
}

fn too_slow() -> io::Error {
    refused("its header asks for an absurd time to try a key")
}

impl Slot {
    /// Fails unless it can be tried, and gives the work that this takes.
    fn check(&self) -> io::Result<u64> {
        let is_sound = (1..=MOST_STRIPES).contains(&self.stripes)
            && [self.key_size, self.own_key_size]
                .iter()
                .all(|size| (1..=LONGEST_KEY).contains(size));
        require(is_sound, "a key slot has an absurd size")?;
        sector_cipher(&self.cipher, &vec![0; self.own_key_size])?;
        self.derivation.work(self.own_key_size)
    }

    /// The volume's key if `password` is this slot's, and otherwise noise.
    fn open(&self, medium: &Medium, password: &[u8]) -> io::Result<Secret> {
        let length = self.key_size * self.stripes;
        let mut stripes =
            Secret::new(medium.bytes(self.offset, (length as u64).next_multiple_of(SECTOR))?);
        let own_key = self.derivation.derive(password, self.own_key_size)?;
        sector_cipher(&self.cipher, &own_key)?.decrypt(0, &mut stripes);
        // The key is spread over the stripes, so that erasing any of them destroys it.
        let mut key = Secret::new(vec![0; self.key_size]);
        for (number, stripe) in stripes[..length].chunks(self.key_size).enumerate() {
            if number > 0 {
                self.stripe_hash.diffuse(&mut key);
            }
            key.iter_mut().zip(stripe).for_each(|(byte, other)| *byte ^= other);
        }
        Ok(key)
    }
}

/// Reads dm-crypt's name for a cipher, such as `aes-xts-plain64`.
fn sector_cipher(name: &str, key: &[u8]) -> io::Result<SectorCipher> {
    let cbc = |numbers| Ok(SectorCipher::new(Mode::Cbc, Aes::new(key)?, numbers));
    let short = |cipher| SectorCipher { number_mask: u32::MAX.into(), ..cipher };
    match name {
        "aes-xts-plain64" => SectorCipher::xts(key),
        "aes-xts-plain" => SectorCipher::xts(key).map(short),
        "aes-cbc-plain64" => cbc(None),
        "aes-cbc-plain" | "aes-plain" => cbc(None).map(short),
        "aes-cbc-essiv:sha256" => cbc(Some(Aes::new(&Hash::Sha256.of(&[key]))?)),
        _ => Err(unsupported("cipher", name)),
    }
}

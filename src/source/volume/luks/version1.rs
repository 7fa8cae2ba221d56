//! The header of LUKS 1: fixed fields, and eight key slots.

use std::io;

use super::derive::{Derivation, Hash};
use super::header::{Header, SECTOR, Slot, text};
use crate::source::Medium;
use crate::source::kit::Be;

const LENGTH: u64 = 592;
const IN_USE: u32 = 0x00ac_71f3;

pub(super) fn read(medium: &Medium) -> io::Result<Header> {
    let raw = medium.bytes(0, LENGTH)?;
    let cipher = format!("{}-{}", text(&raw[8..40]), text(&raw[40..72]));
    let (hash, key_size) = (Hash::named(&text(&raw[72..104]))?, Be(&raw).u32(108) as usize);
    let slot = |slot: Be| Slot {
        derivation: Derivation::Pbkdf2 { hash, rounds: slot.u32(4), salt: slot.0[8..40].into() },
        offset: slot.wide32(40) * SECTOR,
        cipher: cipher.clone(),
        own_key_size: key_size,
        key_size,
        stripes: slot.u32(44) as usize,
        stripe_hash: hash,
    };
    Ok(Header {
        slots: raw[208..]
            .chunks(48)
            .map(Be)
            .filter(|it| it.u32(0) == IN_USE)
            .map(slot)
            .map(Ok)
            .collect(),
        check: Derivation::Pbkdf2 { hash, rounds: Be(&raw).u32(164), salt: raw[132..164].into() },
        digest: raw[112..132].into(),
        cipher,
        offset: Be(&raw).wide32(104) * SECTOR,
        size: None,
        sector_size: SECTOR as usize,
        first_sector: 0,
    })
}

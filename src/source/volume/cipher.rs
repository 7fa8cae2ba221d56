//! Decrypts a medium sector by sector, in the modes of AES that disks use.

use std::io;
use std::sync::Arc;

use aes::cipher::{Array, BlockCipherEncrypt, BlockModeDecrypt, InnerIvInit, KeyInit};
use aes::{Aes128, Aes192, Aes256};

use super::xts::{BATCH, Block, Sectors, xor};
use crate::source::kit::{refused, within};
use crate::source::{Medium, Source, fill};

pub const LARGEST_SECTOR: usize = 4096;
const SMALLEST_SECTOR: usize = 512;

pub struct Unlocked {
    pub plain: Medium,
    /// An error if some of the volume is missing or may be wrong. The rest can still be read.
    pub soundness: io::Result<()>,
}

#[allow(clippy::large_enum_variant, reason = "a volume has two or three")]
pub enum Aes {
    Short(Aes128),
    Middle(Aes192),
    Long(Aes256),
}

impl Aes {
    pub fn new(key: &[u8]) -> io::Result<Self> {
        (Aes128::new_from_slice(key).map(Self::Short))
            .or_else(|_| Aes192::new_from_slice(key).map(Self::Middle))
            .or_else(|_| Aes256::new_from_slice(key).map(Self::Long))
            .map_err(|_| refused(format!("AES has no key of {} bytes", key.len())))
    }

    fn encrypt(&self, blocks: &mut [Block]) {
        let blocks = Array::cast_slice_from_core_mut(blocks);
        match self {
            Self::Short(aes) => aes.encrypt_blocks(blocks),
            Self::Middle(aes) => aes.encrypt_blocks(blocks),
            Self::Long(aes) => aes.encrypt_blocks(blocks),
        }
    }

    fn decrypt_xts(&self, sectors: Sectors) {
        match self {
            Self::Short(aes) => sectors.decrypt(aes),
            Self::Middle(aes) => sectors.decrypt(aes),
            Self::Long(aes) => sectors.decrypt(aes),
        }
    }

    fn decrypt_cbc(&self, blocks: &mut [Block], iv: Block) {
        let (blocks, iv) = (Array::cast_slice_from_core_mut(blocks), &Array(iv));
        match self {
            Self::Short(aes) => cbc::Decryptor::inner_iv_init(aes, iv).decrypt_blocks(blocks),
            Self::Middle(aes) => cbc::Decryptor::inner_iv_init(aes, iv).decrypt_blocks(blocks),
            Self::Long(aes) => cbc::Decryptor::inner_iv_init(aes, iv).decrypt_blocks(blocks),
        }
    }
}

#[allow(clippy::large_enum_variant, reason = "a volume has one")]
pub enum Mode {
    Xts,
    Cbc,
    /// CBC and then the diffuser of Windows 7, with the key that makes its mask for each sector.
    Elephant(Aes),
}

pub struct SectorCipher {
    pub mode: Mode,
    pub data: Aes,
    /// What encrypts a sector's number, to make its tweak or its IV.
    pub numbers: Option<Aes>,
    /// A power of two, from 512 to [`LARGEST_SECTOR`].
    pub sector_size: usize,
    /// The first sector's number, and what each sector adds to it.
    pub first: u64,
    pub step: u64,
    /// The bits of a number that count.
    pub number_mask: u64,
}

impl SectorCipher {
    /// For sectors of 512 bytes that are numbered from 0.
    pub fn new(mode: Mode, data: Aes, numbers: Option<Aes>) -> Self {
        let sector_size = SMALLEST_SECTOR;
        Self { mode, data, numbers, sector_size, first: 0, step: 1, number_mask: u64::MAX }
    }

    /// The key's first half is for the data, and its second for the tweaks.
    pub fn xts(key: &[u8]) -> io::Result<Self> {
        let (data, tweak) = key.split_at(key.len() / 2);
        Ok(Self::new(Mode::Xts, Aes::new(data)?, Some(Aes::new(tweak)?)))
    }

    /// The plain bytes of a medium's whole sectors.
    pub fn over(self, medium: &Medium) -> Medium {
        let size = medium.len() - medium.len() % self.sector_size as u64;
        Medium::new(Arc::new(Decrypted { medium: medium.part(0, size), cipher: self }), size)
    }

    /// Decrypts whole sectors, the first of which lies at `offset`.
    pub fn decrypt(&self, offset: u64, sectors: &mut [u8]) {
        let size = self.sector_size;
        let mut indices = offset / size as u64..;
        for batch in sectors.chunks_mut(BATCH) {
            let mut numbers = [[0; 16]; BATCH / SMALLEST_SECTOR];
            for (block, index) in numbers[..batch.len() / size].iter_mut().zip(&mut indices) {
                let number = self.first.wrapping_add(index.wrapping_mul(self.step));
                *block = u128::from(number & self.number_mask).to_le_bytes();
            }
            let mut ivs = numbers;
            self.numbers.iter().for_each(|aes| aes.encrypt(&mut ivs));
            let blocks = batch.as_chunks_mut().0;
            if let Mode::Xts = self.mode {
                self.data.decrypt_xts(Sectors { blocks, blocks_in_each: size / 16, tweaks: &ivs });
            } else {
                let with_ivs = blocks.chunks_mut(size / 16).zip(ivs);
                with_ivs.for_each(|(sector, iv)| self.data.decrypt_cbc(sector, iv));
            }
            if let Mode::Elephant(key) = &self.mode {
                batch
                    .chunks_mut(size)
                    .zip(numbers)
                    .for_each(|(sector, it)| undiffuse(sector, key, it));
            }
        }
    }
}

/// Ferguson, "AES-CBC + Elephant diffuser": undoes diffusers B and A, and then the sector's key.
fn undiffuse(sector: &mut [u8], key: &Aes, number: Block) {
    let words = sector.as_chunks_mut::<4>().0;
    let count = words.len();
    let diffusers = [(3, [2, 5], [0, 10, 0, 25]), (5, [count - 2, count - 5], [9, 0, 13, 0])];
    for (rounds, [near, far], rotations) in diffusers {
        for at in 0..rounds * count {
            let word = |ahead: usize| u32::from_le_bytes(words[(at + ahead) & (count - 1)]);
            let sum = word(0).wrapping_add(word(near) ^ word(far).rotate_left(rotations[at % 4]));
            words[at & (count - 1)] = sum.to_le_bytes();
        }
    }
    let mut masks = [number; 2];
    masks[1][15] = 0x80;
    key.encrypt(&mut masks);
    sector
        .as_chunks_mut()
        .0
        .iter_mut()
        .zip(masks.iter().cycle())
        .for_each(|(it, mask)| xor(it, *mask));
}

struct Decrypted {
    medium: Medium,
    cipher: SectorCipher,
}

impl Source for Decrypted {
    fn size(&self) -> Option<u64> {
        Some(self.medium.len())
    }

    fn is_seekable(&self) -> bool {
        self.medium.is_seekable()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        /// Copying this much costs less than a second read for the part of a last sector.
        const LONGEST_COPY: usize = 32 << 10;
        let size = self.cipher.sector_size;
        let read = |offset, sectors: &mut [u8]| {
            self.medium.fill_at(offset, sectors).map(|()| self.cipher.decrypt(offset, sectors))
        };
        fill(within(buffer, offset, self.medium.len()), |done, rest| {
            let (offset, whole) = (offset + done, rest.len() - rest.len() % size);
            let skip = (offset % size as u64) as usize;
            if skip == 0 && (whole == rest.len() || whole >= LONGEST_COPY) {
                return read(offset, &mut rest[..whole]).map(|()| whole);
            }
            let mut sectors = vec![0; (skip + rest.len()).min(LONGEST_COPY).next_multiple_of(size)];
            read(offset - skip as u64, &mut sectors)?;
            io::Read::read(&mut &sectors[skip..], rest)
        })
    }

    fn finish(&self) -> io::Result<()> {
        self.medium.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One block at a time, as the standards put it.
    fn slowly(cipher: &SectorCipher, stored: &[u8]) -> Vec<u8> {
        let mut plain = Vec::new();
        for (sector, index) in stored.chunks_exact(cipher.sector_size).zip(0..) {
            let mut mask = [u128::from(cipher.first + index * cipher.step).to_le_bytes()];
            cipher.numbers.iter().for_each(|aes| aes.encrypt(&mut mask));
            let mut mask = u128::from_le_bytes(mask[0]);
            for block in sector.as_chunks().0.iter().copied().map(u128::from_le_bytes) {
                let is_xts = matches!(cipher.mode, Mode::Xts);
                let mut inner = [if is_xts { block ^ mask } else { block }.to_le_bytes()];
                cipher.data.decrypt_cbc(&mut inner, [0; 16]);
                plain.extend((u128::from_le_bytes(inner[0]) ^ mask).to_le_bytes());
                mask = if is_xts { (mask << 1) ^ ((mask >> 127) * 0x87) } else { block };
            }
        }
        plain
    }

    #[test]
    fn any_range_is_decrypted_as_it_would_be_a_block_at_a_time() {
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..12 {
            let (mut stored, mut key) =
                (vec![0; rng.usize(70_000..90_000)], vec![0; 32 + round % 3 * 16]);
            rng.fill(&mut stored);
            rng.fill(&mut key);
            let cipher = SectorCipher {
                mode: if round % 2 == 0 { Mode::Xts } else { Mode::Cbc },
                sector_size: 512 << (round / 3),
                first: rng.u64(..1 << 40),
                step: rng.u64(1..9),
                ..SectorCipher::xts(&key).unwrap()
            };
            let expected = slowly(&cipher, &stored);
            let plain = cipher.over(&Medium::of_bytes(stored));
            for unit in [1, 512, 4096].repeat(3) {
                let [offset, length] = [(); 2].map(|()| rng.usize(..expected.len()) / unit * unit);
                let wanted = &expected[offset..expected.len().min(offset + length)];
                assert!(plain.up_to(offset as u64, length).unwrap() == wanted);
            }
        }
    }
}

//! XTS (IEEE 1619) over RustCrypto's AES.
//!
//! The crate xts-mode 0.6 gives AES one block at a time: on one Zen 3 core, it decrypts 512-byte
//! sectors under AES-256 at 0.55 GB/s, and whole batches take 2.2 GB/s.

use aes::cipher::consts::U16;
use aes::cipher::typenum::Unsigned;
use aes::cipher::{
    Array, BlockCipherDecBackend, BlockCipherDecClosure, BlockCipherDecrypt, BlockSizeUser,
    ParBlocks,
};

use crate::sys::Tweak;

pub type Block = [u8; 16];
/// So many bytes are decrypted at a time, which stay in the first cache with their masks.
pub const BATCH: usize = 8192;

/// Whole sectors of at most a [`BATCH`], and the first tweak of each.
pub struct Sectors<'a> {
    pub blocks: &'a mut [Block],
    pub blocks_in_each: usize,
    pub tweaks: &'a [Block],
}

impl Sectors<'_> {
    pub fn decrypt(mut self, aes: &impl BlockCipherDecrypt<BlockSize = U16>) {
        let mut is_done = false;
        aes.decrypt_with_backend(InRegisters(&mut self, &mut is_done));
        if !is_done {
            self.decrypt_in_passes(aes);
        }
    }

    /// For VAES, which takes 30 or 64 blocks at once.
    fn decrypt_in_passes(self, aes: &impl BlockCipherDecrypt<BlockSize = U16>) {
        let mut masks = [[0; 16]; BATCH / 16];
        let sectors = self.blocks.chunks_mut(self.blocks_in_each);
        for ((sector, masks), first) in
            sectors.zip(masks.chunks_mut(self.blocks_in_each)).zip(self.tweaks)
        {
            let mut tweak = u128::from_le_bytes(*first);
            for (block, mask) in sector.iter_mut().zip(masks) {
                *mask = tweak.to_le_bytes();
                xor(block, *mask);
                tweak = (tweak << 1) ^ ((tweak as i128 >> 127) as u128 & 0x87);
            }
        }
        aes.decrypt_blocks(Array::cast_slice_from_core_mut(self.blocks));
        self.blocks.iter_mut().zip(&masks).for_each(|(block, mask)| xor(block, *mask));
    }
}

/// Makes the masks while the CPU waits for AES, and says whether it could. That is 40% faster on
/// Zen 1. It takes a backend whose groups of blocks fit every sector.
struct InRegisters<'a, 's>(&'a mut Sectors<'s>, &'a mut bool);

impl BlockSizeUser for InRegisters<'_, '_> {
    type BlockSize = U16;
}

impl BlockCipherDecClosure for InRegisters<'_, '_> {
    #[inline(always)]
    fn call<B: BlockCipherDecBackend<BlockSize = U16>>(self, backend: &B) {
        const WIDEST: usize = 8;
        let Self(Sectors { blocks, blocks_in_each, tweaks }, is_done) = self;
        *is_done = WIDEST.is_multiple_of(B::ParBlocksSize::USIZE);
        if !*is_done {
            return;
        }
        for (sector, first) in blocks.chunks_mut(*blocks_in_each).zip(*tweaks) {
            let mut tweak = Tweak::new(*first);
            let sector = Array::cast_slice_from_core_mut(sector);
            for stored in ParBlocks::<B>::slice_as_chunks_mut(sector).0 {
                let (mut group, mut masks) = (stored.clone(), [tweak; WIDEST]);
                for (block, mask) in group.iter_mut().zip(&mut masks) {
                    (*mask, tweak) = (tweak, tweak.doubled());
                    mask.mask(&mut block.0);
                }
                backend.decrypt_par_blocks_inplace(&mut group);
                group.iter_mut().zip(masks).for_each(|(block, mask)| mask.mask(&mut block.0));
                *stored = group;
            }
        }
    }
}

#[inline(always)]
pub fn xor(block: &mut Block, mask: Block) {
    *block = (u128::from_ne_bytes(*block) ^ u128::from_ne_bytes(mask)).to_ne_bytes();
}

#[cfg(test)]
mod tests {
    use aes::cipher::KeyInit;

    use super::*;

    /// The cipher's own test holds whichever this CPU uses to the standard.
    #[test]
    fn both_ways_agree() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random = |count| Vec::from_iter((0..count).map(|_| rng.u128(..).to_le_bytes()));
        let aes = aes::Aes128::new(&Array(random(1)[0]));
        for blocks_in_each in [32, 64, 256] {
            let (mut one, tweaks) = (random(BATCH / 16), &random(16));
            let mut other = one.clone();
            Sectors { blocks: &mut one, blocks_in_each, tweaks }.decrypt(&aes);
            Sectors { blocks: &mut other, blocks_in_each, tweaks }.decrypt_in_passes(&aes);
            assert!(one == other);
        }
    }
}

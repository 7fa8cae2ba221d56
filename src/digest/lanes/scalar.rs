//! The kernels of one lane that run on any CPU.

use ripemd::block_api::Ripemd160Core;
use ripemd::digest::array::Array;
use ripemd::digest::block_api::UpdateCore;
use ripemd::digest::common::hazmat::{SerializableState, SerializedState};

use super::vector::{Blake2b, Ripemd160};
use super::{Blocks, Function, Kernel, KernelLane, StateWord};
use crate::digest::single;

pub static CRATES: &[Kernel] = &[
    one_lane!(Md5, 550, md5::block_api::compress),
    one_lane!(Sha1, 600, sha1::block_api::compress),
    one_lane!(Sha256, 300, sha2::block_api::compress256),
    one_lane!(Sha512, 850, sha2::block_api::compress512),
    Kernel { function: Function::Keccak, width: 1, speed: 500, code: keccak },
    Kernel { function: Function::Ripemd160, width: 1, speed: 320, code: ripemd160 },
    // No crate exposes this compression function.
    vector_kernel!(; u64, Blake2b, 1, 1300),
];

pub static SINGLE: &[Kernel] =
    &[one_lane!(Md5, 700, single::md5::compress), vector_kernel!(; u32, Ripemd160, 1, 550)];

fn keccak(lanes: &mut [KernelLane], blocks: Blocks) {
    let lane = &mut lanes[0];
    let mut words: [u64; 25] = lane.state.words();
    keccak::Keccak::new().with_f1600(|permute| {
        for block in lane.blocks[..blocks.bytes()].chunks_exact(blocks.size) {
            (0..blocks.size / 8).for_each(|index| words[index] ^= u64::read(block, index));
            permute(&mut words);
        }
    });
    lane.state.set(words);
}

/// The crate takes a state only in its stored form, which begins as ours does.
fn ripemd160(lanes: &mut [KernelLane], blocks: Blocks) {
    let lane = &mut lanes[0];
    let mut stored = SerializedState::<Ripemd160Core>::default();
    stored[..20].copy_from_slice(&lane.state.0[..20]);
    let mut core = Ripemd160Core::deserialize(&stored).expect("any words are a state");
    core.update_blocks(Array::slice_as_chunks(&lane.blocks[..blocks.bytes()]).0);
    lane.state.0[..20].copy_from_slice(&core.serialize()[..20]);
}

//! The kernels of one lane that run on any CPU.

use super::{Block, Function, Kernel, KernelLane};
use crate::digest::single;

pub static CRATES: [Kernel; 3] = [
    one_lane(Function::Md5, 550, |lanes, count| run(md5::block_api::compress, lanes, count)),
    one_lane(Function::Sha1, 600, |lanes, count| run(sha1::block_api::compress, lanes, count)),
    one_lane(Function::Sha256, 300, |lanes, count| run(sha2::block_api::compress256, lanes, count)),
];

pub static SINGLE: [Kernel; 1] =
    [one_lane(Function::Md5, 700, |lanes, count| run(single::md5::compress, lanes, count))];

const fn one_lane(function: Function, speed: usize, code: fn(&mut [KernelLane], usize)) -> Kernel {
    Kernel { function, width: 1, speed, code }
}

fn run<const N: usize>(
    compress: fn(&mut [u32; N], &[Block]),
    lanes: &mut [KernelLane],
    count: usize,
) {
    for lane in lanes {
        let words = lane.state.first_chunk_mut().expect("no function has more than eight words");
        compress(words, &lane.blocks[..count]);
    }
}

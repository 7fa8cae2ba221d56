//! Every backend that this CPU has, against the scalar crates.

use std::iter::zip;

use itertools::Itertools;

use super::*;
use crate::digest::lanes::{Backend, Blocks, Function, KernelLane, LaneState};

fn with_lanes() -> impl Iterator<Item = Exact> {
    Exact::ALL.iter().copied().filter(|&exact| Function::of(exact).is_some())
}

#[test]
fn every_kernel_compresses_as_the_scalar_one_does() {
    let mut rng = Rng::with_seed(4);
    for (function, size) in with_lanes().filter_map(Function::of).dedup() {
        let reference = Backend::Scalar.kernels(function).next().unwrap();
        for backend in Backend::available() {
            for kernel in backend.kernels(function) {
                println!("{function:?}/{size}: {} x{}", backend.name(), kernel.width);
                for streams in 1..=kernel.width {
                    let blocks = Blocks { size, count: rng.usize(1..6) };
                    let bytes = random_bytes(&mut rng, 800 + blocks.bytes());
                    let starts: Vec<_> =
                        (0..streams).map(|_| &bytes[rng.usize(..=800)..]).collect();
                    let random_state = |_| LaneState(std::array::from_fn(|_| rng.u8(..)));
                    let mut got: Vec<_> = (0..streams).map(random_state).collect();
                    let mut expected = got.clone();
                    kernel.compress(&mut lanes_of(&mut got, &starts), blocks);
                    for lane in lanes_of(&mut expected, &starts) {
                        reference.compress(&mut [lane], blocks);
                    }
                    assert_eq!(got, expected, "{streams} streams");
                }
            }
        }
    }
}

fn lanes_of<'a>(states: &'a mut [LaneState], starts: &[&'a [u8]]) -> Vec<KernelLane<'a, 'a>> {
    zip(states, starts).map(|(state, blocks)| KernelLane { state, blocks, then: &[] }).collect()
}

#[test]
fn every_backend_gives_the_crates_digests() {
    let mut rng = Rng::with_seed(5);
    for exact in with_lanes() {
        let (_, block) = Function::of(exact).unwrap();
        for name in Kernels::choices(exact) {
            let kernels = Kernels::detect().with(exact, name).unwrap();
            let lanes = kernels.lanes(exact.into());
            let mut check = |lengths: &[usize], longest_cut| {
                let messages: Vec<_> = lengths.iter().map(|&n| random_bytes(&mut rng, n)).collect();
                check_whole(exact.into(), kernels, &messages);
                check_in_rounds(&mut rng, exact.into(), kernels, &messages, longest_cut);
            };
            // Either side of every block and padding boundary.
            check(&Vec::from_iter(0..=2 * block + 8), 2 * block + 2);
            // Every count of streams, ending at different times.
            for streams in 0..=2 * lanes + 1 {
                check(&Vec::from_iter((0..streams).map(|n| (n + streams) * 131 % 500)), 400);
            }
            // Long enough to take turns in the lanes.
            check(&vec![70 * block; lanes + 1], 20_000);
            // One stream outlives the others, and passes through each narrower kernel.
            check(&Vec::from_iter((1..=lanes).map(|n| n * 70).chain([20_000])), 8000);
        }
    }
}

#[test]
fn a_lone_stream_gets_a_kernel_of_one_lane() {
    for exact in with_lanes() {
        assert_eq!(Kernels::detect().scheduler(exact).unwrap().kernel_for(1).width, 1);
    }
}

#[test]
fn a_name_is_a_ceiling_that_this_cpu_must_reach() {
    let scalar = Kernels::named("scalar").unwrap();
    for exact in with_lanes().map(Algorithm::from) {
        assert_eq!((scalar.lanes(exact), scalar.describe(exact).as_str()), (1, "scalar"));
    }
    let foreign = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
    for name in [foreign, "mmx", ""] {
        assert!(Kernels::named(name).unwrap_err().contains("choose from scalar"));
    }
}

#[test]
fn short_blake2b_equals_the_crate() {
    let mut rng = Rng::with_seed(7);
    let messages = [0, 1, 127, 128, 129, 256, 700].map(|length| random_bytes(&mut rng, length));
    for algorithm in (1..64).map(Algorithm::ShortBlake2b) {
        check_whole(algorithm, Kernels::detect(), &messages);
        check_in_rounds(&mut rng, algorithm, Kernels::detect(), &messages, 300);
    }
}

#[test]
fn digests_without_lanes_equal_the_crates() {
    let mut rng = Rng::with_seed(6);
    let lengths = (0..=260)
        .chain([511, 512, 513, 1023, 1024, 1025, 1087, 1088, 1089, 1536, 2047, 2048, 2049, 5000]);
    let messages: Vec<_> = lengths.map(|length| random_bytes(&mut rng, length)).collect();
    for exact in Exact::ALL.iter().copied().filter(|&exact| Function::of(exact).is_none()) {
        for kernels in [Kernels::detect(), Kernels::named("scalar").unwrap()] {
            check_whole(exact.into(), kernels, &messages);
            check_in_rounds(&mut rng, exact.into(), kernels, &messages[250..], 1500);
            check_in_rounds(&mut rng, exact.into(), kernels, &messages[260..], 3);
        }
    }
}

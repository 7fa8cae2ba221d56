//! blkhash and BLAKE3, however their input arrives.

use super::*;

const BLKHASHES: [&str; 5] =
    ["blk-sha256@512", "blk-md5+sha1@1000", "blk-sha1+blake3@1k", "blk-blake3@2k", "blk-tiger@513"];

/// Runs of data and of zeros, many of them ending on or beside a multiple of `unit`.
fn layout(rng: &mut Rng, unit: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    for _ in 0..rng.usize(..6) {
        let boundary = (bytes.len() / unit + rng.usize(1..4)) * unit;
        let anywhere = rng.usize(bytes.len()..boundary);
        let end = rng.choice([boundary - 1, boundary, boundary, boundary + 1, anywhere]).unwrap();
        let start = bytes.len();
        bytes.resize(end, 0);
        match rng.u8(..4) {
            0 => rng.fill(&mut bytes[start..]),
            1 if start < end => bytes[rng.usize(start..end)] = 1,
            _ => {}
        }
    }
    bytes
}

/// Feeds `bytes` as a random mix of data, holes and leaves.
fn hash_mixed(rng: &mut Rng, algorithm: Algorithm, segment_size: usize, bytes: &[u8]) -> Vec<u8> {
    let kernels = Kernels::detect();
    let splitter = Splitter::new(algorithm, kernels, segment_size);
    let mut hasher = Hasher::new(algorithm, kernels);
    let mut offset = 0;
    while offset < bytes.len() {
        let rest = &bytes[offset..];
        let to_boundary = segment_size - offset % segment_size;
        let any = rng.usize(..3 * segment_size);
        let step = rng.choice([to_boundary, to_boundary, any]).unwrap().min(rest.len());
        let part = &rest[..step];
        match &splitter {
            Some(splitter) if step == segment_size && step == to_boundary && rng.u8(..4) > 0 => {
                hasher.absorb(&splitter.leaves(offset as u64, part));
            }
            _ if rng.bool() && part == vec![0; step] => hasher.update_zeros(step as u64),
            _ => hasher.update(part),
        }
        offset += step;
    }
    finish(hasher)
}

#[test]
fn blkhash_follows_its_definition_over_data_zeros_and_holes() {
    let mut rng = Rng::with_seed(1);
    for algorithm in BLKHASHES.map(|name| name.parse().unwrap()) {
        for case in 0..60 {
            let bytes = layout(&mut rng, [512, 1000, 4096][case % 3]);
            let got = hash_mixed(&mut rng, algorithm, 4096, &bytes);
            assert_eq!(got, expected(algorithm, &bytes), "{algorithm}, case {case}");
        }
    }
}

#[test]
fn blkhash_streams_share_the_lanes() {
    let mut rng = Rng::with_seed(2);
    for algorithm in BLKHASHES.map(|name| name.parse().unwrap()) {
        let messages: Vec<_> = (0..30).map(|_| layout(&mut rng, 1024)).collect();
        check_in_rounds(&mut rng, algorithm, Kernels::detect(), &messages, 2500);
        check_whole(algorithm, Kernels::detect(), &messages);
    }
}

#[test]
fn a_hole_of_many_blocks_equals_written_zeros() {
    let algorithm = "blk-md5@512".parse().unwrap();
    let length = 1100 * 512 + 7;
    let mut hasher = Hasher::new(algorithm, Kernels::detect());
    hasher.update_zeros(length as u64);
    assert_eq!(finish(hasher), expected(algorithm, &vec![0; length]));
}

#[test]
fn blake3_segments_join_into_the_crates_tree() {
    let mut rng = Rng::with_seed(3);
    let algorithm = Exact::Blake3.into();
    let bytes = random_bytes(&mut rng, (9 << 19) + 1025);
    for segment_size in [256 << 10, 512 << 10] {
        for segments in 0..=9 {
            for extra in [0, 0, 0, 1, 1025] {
                let bytes = &bytes[..segments * segment_size + extra];
                let got = hash_mixed(&mut rng, algorithm, segment_size, bytes);
                assert_eq!(got, expected(algorithm, bytes), "{segments} segments and {extra}");
            }
        }
    }
}

#[test]
fn only_trees_split_and_only_at_their_seams() {
    let splits = |name: &str, size| Splitter::new(name.parse().unwrap(), Kernels::detect(), size);
    assert!(splits("blake3", 1 << 20).is_some() && splits("blk-sha256", 64 << 10).is_some());
    for name in ["md5", "ssdeep", "blk-md5@2m", "blk-md5@1000"] {
        assert!(splits(name, 1 << 20).is_none(), "{name}");
    }
}

//! Every fast path against a slow, obvious one.

mod lanes;
mod trees;

use fastrand::Rng;
use twox_hash::{XxHash3_64, XxHash3_128, XxHash32, XxHash64};

use super::*;
use crate::core::record::{Algorithm, Digests, Exact};

/// The answer, from the scalar crates and blkhash's definition.
fn expected(algorithm: Algorithm, bytes: &[u8]) -> Vec<u8> {
    fn by<D: sha2::Digest>(bytes: &[u8]) -> Vec<u8> {
        D::digest(bytes).to_vec()
    }
    match algorithm {
        Algorithm::Exact(Exact::Md5) => by::<md5::Md5>(bytes),
        Algorithm::Exact(Exact::Sha1) => by::<sha1::Sha1>(bytes),
        Algorithm::Exact(Exact::Sha224) => by::<sha2::Sha224>(bytes),
        Algorithm::Exact(Exact::Sha256) => by::<sha2::Sha256>(bytes),
        Algorithm::Exact(Exact::Sha384) => by::<sha2::Sha384>(bytes),
        Algorithm::Exact(Exact::Sha512) => by::<sha2::Sha512>(bytes),
        Algorithm::Exact(Exact::Sha3_224) => by::<sha3::Sha3_224>(bytes),
        Algorithm::Exact(Exact::Sha3_256) => by::<sha3::Sha3_256>(bytes),
        Algorithm::Exact(Exact::Sha3_384) => by::<sha3::Sha3_384>(bytes),
        Algorithm::Exact(Exact::Sha3_512) => by::<sha3::Sha3_512>(bytes),
        Algorithm::Exact(Exact::Tiger) => by::<tiger::Tiger>(bytes),
        Algorithm::Exact(Exact::Whirlpool) => by::<whirlpool::Whirlpool>(bytes),
        Algorithm::Exact(Exact::Ripemd160) => by::<ripemd::Ripemd160>(bytes),
        Algorithm::Exact(Exact::Blake3) => blake3::hash(bytes).as_bytes().to_vec(),
        Algorithm::Exact(Exact::Sha512_256) => by::<sha2::Sha512_256>(bytes),
        Algorithm::Exact(Exact::Blake2b) => blake2b_simd::blake2b(bytes).as_bytes().to_vec(),
        Algorithm::Exact(Exact::Xxh32) => XxHash32::oneshot(0, bytes).to_be_bytes().to_vec(),
        Algorithm::Exact(Exact::Xxh64) => XxHash64::oneshot(0, bytes).to_be_bytes().to_vec(),
        Algorithm::Exact(Exact::Xxh3) => XxHash3_64::oneshot(bytes).to_be_bytes().to_vec(),
        Algorithm::Exact(Exact::Xxh128) => XxHash3_128::oneshot(bytes).to_be_bytes().to_vec(),
        Algorithm::Exact(Exact::Crc32) => crc_by_bits(0xedb8_8320, bytes),
        Algorithm::Exact(Exact::Crc32c) => crc_by_bits(0x82f6_3b78, bytes),
        Algorithm::ShortBlake2b(length) => {
            blake2b_simd::Params::new().hash_length(length.into()).hash(bytes).as_bytes().to_vec()
        }
        Algorithm::Blk(blk) => {
            let blocks = bytes.chunks(blk.block_size as usize);
            let digests = blocks.flat_map(|block| expected(blk.inner.into(), block));
            let outer: Vec<_> = digests.chain((bytes.len() as u64).to_le_bytes()).collect();
            expected(blk.outer.into(), &outer)
        }
        Algorithm::Similarity(_) => unreachable!("these have their own tests"),
    }
}

fn crc_by_bits(reversed_polynomial: u32, bytes: &[u8]) -> Vec<u8> {
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * reversed_polynomial);
    let crc = bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift));
    (!crc).to_be_bytes().to_vec()
}

fn finish(hasher: Hasher) -> Vec<u8> {
    let mut row = Digests::default();
    hasher.finish_into(&mut row);
    row.get(0).unwrap().to_vec()
}

fn random_bytes(rng: &mut Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    rng.fill(&mut bytes);
    bytes
}

/// Hashes `messages` side by side, in rounds that cut each at a random place up to `longest_cut`.
fn check_in_rounds(
    rng: &mut Rng,
    algorithm: Algorithm,
    kernels: Kernels,
    messages: &[Vec<u8>],
    longest_cut: usize,
) {
    let mut hashers: Vec<_> = messages.iter().map(|_| Hasher::new(algorithm, kernels)).collect();
    let mut unread: Vec<_> = messages.iter().map(Vec::as_slice).collect();
    while unread.iter().any(|rest| !rest.is_empty()) {
        let cuts = unread
            .iter_mut()
            .map(|rest| rest.split_off(..rng.usize(..=longest_cut).min(rest.len())).unwrap());
        let mut round: Vec<_> = hashers.iter_mut().zip(cuts).collect();
        match rng.u8(..4) {
            0 => round.into_iter().for_each(|(hasher, bytes)| hasher.update(bytes)),
            _ => update_many(&mut round),
        }
    }
    for (hasher, message) in hashers.into_iter().zip(messages) {
        let case = format!("{algorithm} {kernels:?} {}", message.len());
        assert_eq!(finish(hasher), expected(algorithm, message), "{case}");
    }
}

fn check_whole(algorithm: Algorithm, kernels: Kernels, messages: &[Vec<u8>]) {
    let mut rows = vec![Digests::default(); messages.len()];
    let slices: Vec<_> = messages.iter().map(Vec::as_slice).collect();
    digest_many(algorithm, kernels, &slices, &mut rows);
    for (row, message) in rows.iter().zip(messages) {
        let expected = Digests::from_iter([Some(expected(algorithm, message))]);
        assert_eq!(*row, expected, "{algorithm} {kernels:?} {}", message.len());
    }
}

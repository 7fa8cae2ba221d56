//! What the reference programs gave: ssdeep 2.14.1, py-tlsh 5.0.0, sdhash 4.0 and mrshw 1.0.0.

use std::collections::HashMap;

use itertools::Itertools;
use md5::{Digest as _, Md5};

use super::*;

/// `sdhash -b 16 original`
pub const BLOCK_DIGEST: &str = include_str!("../../../../tests/similar/fixtures/blocks.sdbf");

/// Each line is an [`input`] and its digest. An input that has none is left out.
const SSDEEP: &str = "\
empty     3::
tiny      3:uG:uG
zeros     3::
periodic  48:eyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyw:X
step      3:iEleLeC/q1KNAQPgvFeHYHDyxb77vC+B3znF+jEATOsqAH9f+YxA+J+J4D6bsLca:iEEh/VNs4HYHud77v9B3zLpi9f+j+JEA
past-step 6:iEEh/VNs4HYHud77v9B3zLpi9f+j+JEHbBqFNwn:nes0YHQ3zG6+St+in
zero-tail 48:GgkeRWlywehYrITrnUHzpKfWuCHtRHgGFN9mSI6oTVQ4YP82o:GgB0wfh8ITjR+fgGYLJRH2o
words     768:Ff0EDoqywZelP0DIdsNjL9Z1X2KMJWPR1K6JJD5BgIcY:FVDoqnZSPpQ9ZR2KM+i6TD5Bgi
original  1536:oJbNikMktatawOEzt2fJGlBLd0P2PYibUAHEt7BTX+GAK:o1YknPgt2glBd0P2jJEPOGB
edited    1536:oJbNikMktatayvKfzt2fJGlBLd0P2PYibUAHEt7BTX+GAK:o1YknyvKbt2glBd0P2jJEPOGB
fragment  384:c5CbXxsayGcFM5tcvKwaIBNbuLOXdKiRR4q0te1arRSwfoDHr8gjGlKQkSl8pDS:c5Qxhx5ytFBNb2OMiozte1ar6HJGlKFS
long      12288:n3oTq5m5KZxALOy9TGGGIrkSF8+UK4ofKJ9Cl/CFS/HQOa7S2wAmgw:YEDaLOy9Tzlrz0Kg9ChCcElMF";

const TLSH: &str = "\
periodic  T18D9212F2C0120743BE91D2BE14308A3CB68707955A582AD2312F6433F541AC4014F8E1
step      T16EC022F00846C3E11AC913488129A27220F809684E7841BA97AAC5503A2061A7C280F2
past-step T15AC022F00846C3E11AC923488129A27220F809684E7841BA97AAC5503A2061A7C280F2
zero-tail T1F4517D9C189D8AD0007190A90146B196F8E23A4D3EAF1477730CE55E8F3ACD310E9278
words     T1DBD26D7EA3923A39BD8B41EDC4249C7EAF69CD5CE105D9B1E9CF61CA2B417AC0474132
original  T1CB430168CD63304D62A9238C0E909A7F13E19E8CC1CBFE5516479FBCE9339991698743
edited    T155430268CCA33048A1D9374C1F21AA3B03C5DF89815FBE59654B5BBCE937C9A2798743
fragment  T11FB2E15AAE93758B93B64ADD19A411BF53A059AFC01F6E002603DF7EE837AD051C0BC6
long      T1B9D423B4EFC2BFC76F2E1494F3C8964A97E35531A944C64DADAB54448C8A33A03FD261";

/// Long digests, less their names, are given by their MD5.
const SDHASH: &str = "\
zeros     9f8bc6912ce8e654659bbdfaf69e8320
periodic  09356393c452e5ec6fb0a3966b3bfeaa
zero-tail 91ab84f00f2948b326da1539cc9bb734
words     91c716626cb48ab10d0d683f727ef3ee
original  cc5999441e1b2efe8eaf3ea06e9c125a
edited    a98246953fd94a512a40401eb37b073b
fragment  11aefa4b4d6b99fd5fef5f828c1ff265
long      fbdd464a3f94b88a326f62b96765787d";

const MRSH: &str = "\
empty     d5bb626bec09cace9ca9f46da3847e2e
tiny      e26938f3e6c71fc4516997296bb35bd2
zeros     1887e5d6ed887ab02d20bdefe6841c8f
periodic  0e3950ea5a514c78fde75e3728d04b3a
step      28ac3e9ad881560e45149407779ed7bf
past-step 9e92442a3c9b543572785a0d4f253871
zero-tail d437726bbaeffaa6b7291b19cf893f4f
words     5aaaf00a0fb130bf6f19b0ab947f580f
original  e35851c7d21587880a74f58115164252
edited    f582c8fab9c0310c115aa6d96147451c
fragment  6db6fc66afe9a640e78724b6b786c629
long      092a7296908dc72dd31b0db563d670da";

/// In the order of [`Similarity::ALL`].
const SCORES: [(&str, &str, [u32; 4]); 5] = [
    ("edited", "fragment", [0, 239, 76, 64]),
    ("edited", "original", [94, 49, 86, 90]),
    ("edited", "words", [0, 391, 0, 0]),
    ("fragment", "original", [0, 219, 97, 79]),
    ("original", "words", [0, 362, 0, 0]),
];

/// The top bytes of Knuth's MMIX generator, which no update of a crate can change.
pub fn noise(mut state: u64, length: usize) -> Vec<u8> {
    let next = || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 56) as u8
    };
    std::iter::repeat_with(next).take(length).collect()
}

pub fn input(name: &str) -> Vec<u8> {
    let original = noise(1, 60_000);
    match name {
        "empty" => Vec::new(),
        "tiny" => b"abc".into(),
        "zeros" => vec![0; 5_000],
        "periodic" => noise(2, 100).repeat(200),
        "step" => noise(3, 192),
        "past-step" => noise(3, 193),
        "zero-tail" => [noise(4, 3_000), vec![0; 7]].concat(),
        "words" => {
            noise(5, 30_000).iter().map(|&n| b"etaoin shrdlu.\n "[n as usize % 16]).collect()
        }
        "original" => original,
        "edited" => [&original[..20_000], &noise(6, 3_000), &original[24_000..]].concat(),
        "fragment" => original[10_000..35_000].into(),
        "long" => noise(7, 600_000),
        _ => panic!("no input is called {name}"),
    }
}

pub fn parsed(algorithm: Similarity, name: &str) -> ParsedDigest {
    ParsedDigest::parse(algorithm, digest(algorithm, &input(name)).unwrap().as_bytes()).unwrap()
}

#[test]
fn digests_equal_the_references() {
    let rows = |table: &'static str| table.split_whitespace().tuples::<(_, _)>();
    for (algorithm, table) in Similarity::ALL.into_iter().zip([SSDEEP, TLSH, SDHASH, MRSH]) {
        let expected: HashMap<_, _> = rows(table).collect();
        let shorten = |text: String| {
            if algorithm.grows() { const_hex::encode(Md5::digest(text)) } else { text }
        };
        // Every input has an ssdeep digest.
        for (name, _) in rows(SSDEEP) {
            let ours = digest(algorithm, &input(name)).map(shorten);
            assert_eq!(ours.as_deref(), expected.get(name).copied(), "{algorithm:?} of {name}");
        }
    }
}

#[test]
fn scores_equal_the_references() {
    for (a, b, scores) in SCORES {
        let ours = Similarity::ALL.map(|kind| parsed(kind, a).score(&parsed(kind, b)).unwrap());
        assert_eq!(ours, scores, "{a} and {b}");
    }
}

#[test]
fn block_digests_score_as_in_sdhash() {
    let blocks =
        ParsedDigest::parse(Similarity::Sdhash, BLOCK_DIGEST.trim_end().as_bytes()).unwrap();
    for (name, score) in [("original", 73), ("edited", 68), ("fragment", 45), ("words", 0)] {
        assert_eq!(parsed(Similarity::Sdhash, name).score(&blocks), Some(score), "{name}");
    }
}

//! The published vectors of every exact digest, through the binary.

#[path = "../support/mod.rs"]
mod support;

use deepsum::internals::{Exact, Kernels};
use support::{Ran, Scratch};

/// Each algorithm's name, a message's name, and the digest.
fn vectors() -> impl Iterator<Item = [&'static str; 3]> {
    let files = [include_str!("fixtures/vectors.txt"), include_str!("fixtures/vectors-more.txt")];
    let lines = files.into_iter().flat_map(str::lines).filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split(' ').collect::<Vec<_>>().try_into().unwrap())
}

fn message(name: &str) -> Vec<u8> {
    match (name, name.strip_prefix("count-")) {
        ("empty", _) => Vec::new(),
        ("million-a", _) => vec![b'a'; 1_000_000],
        (_, Some(length)) => (0..251).cycle().take(length.parse().unwrap()).collect(),
        (text, None) => text.into(),
    }
}

/// Checks the vectors whose message is `wanted`, with the kernels that `simd` names.
fn check(simd: &str, wanted: impl Fn(&str) -> bool) {
    let scratch = Scratch::new();
    for exact in Exact::ALL {
        let own = || vectors().filter(|[of, name, _]| *of == exact.name() && wanted(name));
        own().for_each(|[_, name, _]| scratch.write(name, message(name)));
        let mut command = scratch.command("deepsum");
        command.env("DEEPSUM_SIMD", simd).args(["-l", "--format", "csv", "-c", exact.name()]);
        let lines = Ran::of(command.args(own().map(|[_, name, _]| name))).exits(0).lines();
        let expected: Vec<_> = own().map(|[_, _, digest]| digest).collect();
        let found: Vec<_> = lines[1..].iter().filter_map(|row| row.split(',').nth(1)).collect();
        assert!(expected.len() >= 2, "{exact:?} needs vectors");
        assert_eq!(found, expected, "{exact:?} with DEEPSUM_SIMD={simd}");
    }
}

#[test]
fn the_default_kernels_give_every_vector() {
    check("", |_| true);
}

#[test]
fn every_named_backend_gives_the_short_vectors() {
    for name in Kernels::names() {
        check(name, |message| message != "million-a");
    }
}

//! `--image` and `--verify-image`, end to end.

#[path = "../support/mod.rs"]
mod support;

mod backing;
mod containers;
mod damage;
mod logical;
#[allow(dead_code, reason = "only its tar is needed here")]
#[path = "../inside/packing.rs"]
mod packing;
mod qemu;
mod segments;
mod spellings;
mod verify;

use std::path::Path;

use md5::{Digest, Md5};
use serde_json::Value;
use support::{Ran, Scratch};

/// Text, noise, zeros and steps, 8 KiB of each in turn. The fixtures were made from this.
fn sample(length: usize, mut state: u32) -> Vec<u8> {
    let byte = |at: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        [b"evidence "[at % 9], (state >> 24) as u8, 0, (at / 512) as u8][at / 8192 % 4]
    };
    (0..length).map(byte).collect()
}

fn disk() -> Vec<u8> {
    sample(37_376, 1)
}

fn md5(bytes: impl AsRef<[u8]>) -> String {
    const_hex::encode(Md5::digest(bytes))
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/images/fixtures").join(name))
        .unwrap()
}

fn with_fixtures(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    names.iter().for_each(|name| scratch.write(name, fixture(name)));
    scratch
}

fn edit(scratch: &Scratch, name: &str, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = scratch.read(name);
    change(&mut bytes);
    scratch.write(name, bytes);
}

fn find(bytes: &[u8], wanted: &[u8]) -> usize {
    memchr::memmem::find(bytes, wanted).unwrap()
}

/// Where the descriptor of a version 1 section begins.
fn section(bytes: &[u8], name: &str) -> usize {
    find(bytes, format!("{name:\0<16}").as_bytes())
}

/// Writes the Adler-32 of `length` bytes at `start` after them.
fn seal(bytes: &mut [u8], start: usize, length: usize) {
    let sum = zlib_rs::adler32::adler32(1, &bytes[start..start + length]);
    put(bytes, start + length, &sum.to_le_bytes());
}

fn put(bytes: &mut [u8], at: usize, new: &[u8]) {
    bytes[at..at + new.len()].copy_from_slice(new);
}

/// The line that `--image -l -c md5` gives for `content` under `name`.
fn row(content: &[u8], name: &str) -> String {
    format!("{},{},{name}", content.len(), md5(content))
}

fn hash(scratch: &Scratch, arguments: &str) -> Ran {
    scratch.run(&format!("deepsum --image -l -c md5 {arguments}"))
}

#[track_caller]
fn rows(ran: Ran) -> Vec<String> {
    ran.exits(0).lines().iter().map(|line| line.replace('\\', "/")).collect()
}

/// `--image` must fail, say `words`, and give no digest.
#[track_caller]
fn refuses(scratch: &Scratch, arguments: &str, words: &str) {
    let ran = hash(scratch, arguments).mentions(words);
    assert_ne!(ran.status, Some(0));
    assert_eq!(ran.lines(), [""; 0]);
}

#[track_caller]
fn report(scratch: &Scratch, arguments: &str, status: i32) -> Value {
    let ran = scratch.run(&format!("deepsum --verify-image --format json {arguments}"));
    serde_json::from_slice(&ran.exits(status).stdout).unwrap()
}

/// Both modes must fail and say `words`.
#[track_caller]
fn both_refuse(scratch: &Scratch, image: &str, status: i32, words: &str) {
    scratch.run(&format!("deepsum --verify-image {image}")).exits(status).mentions(words);
    refuses(scratch, image, words);
}

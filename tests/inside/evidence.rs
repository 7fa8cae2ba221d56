//! Logical evidence as a tree.

use super::packing::{gzip, tar};
use super::{digests, find, inside};
use crate::support::Scratch;

const L01: &[u8] = include_bytes!("../images/fixtures/files.L01");

#[test]
fn logical_evidence_holds_what_image_says_it_does() {
    let scratch = Scratch::new();
    scratch.write("x", L01);
    let expected = digests(&scratch.run("deepsum --image -l -c sha256 --format json x").exits(0));
    assert!(expected.len() > 2);
    assert_eq!(digests(&inside(L01, "").exits(0)), expected);
}

/// Files at one place of a stream are read once, and each piece of evidence counts its places from 0.
#[test]
fn evidence_in_a_compressed_archive_takes_no_digest_from_other_evidence() {
    let mut damaged = L01.to_vec();
    damaged[find(L01, b"sectors\0") + 84] ^= 1;
    let holder = gzip(&tar([("a", L01), ("b", &damaged[..])]));
    let found = digests(&inside(&holder, "--nested").exits(2));
    assert!(found.contains_key("a/docs.bin") && !found.contains_key("b/docs.bin"));
}

#[test]
fn sectors_that_were_not_acquired_are_a_gap() {
    let image = include_bytes!("../images/fixtures/zlib.Ex01");
    inside(image, "").exits(2).mentions("16 sectors, the first being 32, could not be read");
}

//! Logical evidence as a tree.

use super::{digests, inside};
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

//! A list whose file name suggests the wrong algorithm, or none.

use sha2::{Digest, Sha512};

use crate::support::Scratch;

const DOUBT: &str = "SHA256SUMS: no file matched it as sha256, which only its name suggests";
const LOOKUPS: [&str; 5] =
    ["-rl -m -k", "-rl -x -k", "-rb -a -k", "triage --bad", "compare --against"];

fn scratch() -> Scratch {
    let list = format!("{}  a\n", blake3::hash(b"one"));
    Scratch::with_files(&[("tree/a", "one"), ("SHA256SUMS", &list), ("B3SUMS", &list)])
}

#[test]
fn every_command_finds_the_file_or_says_that_the_name_decided() {
    let scratch = scratch();
    scratch.run("deepsum audit SHA256SUMS tree").exits(0);
    for command in LOOKUPS {
        scratch.run(&format!("deepsum {command} SHA256SUMS tree")).mentions(DOUBT);
    }
}

#[test]
fn a_match_or_an_option_leaves_no_doubt() {
    let scratch = scratch();
    for command in LOOKUPS {
        let hinted = match command.split_once(' ') {
            Some((word @ ("triage" | "compare"), rest)) => format!("{word} -c blake3 {rest}"),
            _ => format!("-c blake3 {command}"),
        };
        let named = scratch.run(&format!("deepsum {command} B3SUMS tree"));
        let hinted = scratch.run(&format!("deepsum {hinted} SHA256SUMS tree"));
        assert_eq!((named.stderr.as_str(), hinted.stderr.as_str()), ("", ""), "{command}");
        assert_eq!(named.text().replace("B3SUMS", "SHA256SUMS"), hinted.text(), "{command}");
    }
}

#[test]
fn an_index_ranks_unlabelled_digests_as_its_list_does() {
    let scratch = scratch();
    scratch.write("list", const_hex::encode(Sha512::digest("one")));
    scratch.run("deepsum index -o index list").exits(0);
    for list in ["list", "index"] {
        let ran = scratch.run(&format!("deepsum compare --against {list} tree")).exits(0);
        assert_eq!(ran.lines().len(), 1, "{list}");
    }
}

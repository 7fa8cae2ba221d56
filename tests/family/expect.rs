//! `--expect`.

use crate::support::Scratch;

const MD5: &str = "md5:900150983cd24fb0d6963f7d28e17f72";
const SHA1: &str = "sha1:A9993E364706816ABA3E25717850C26C9CD0D89D";

#[test]
fn only_the_expected_digests_pass() {
    let scratch = Scratch::with_files(&[("right", "abc"), ("wrong", "abd")]);
    let line = format!("deepsum --expect {MD5} --expect {SHA1}");
    scratch.run(&format!("{line} right")).exits(0);
    scratch.run(&format!("{line} --image right")).exits(0);
    scratch.pipe("abc", &line).exits(0);
    scratch.run(&format!("{line} wrong")).exits(1).mentions("not the expected 900150983c");
    scratch.run(&format!("{} right", line.replace("D89D", "D89E"))).exits(1).mentions("its sha1");
}

#[test]
fn anything_but_one_whole_input_is_no_answer() {
    let scratch = Scratch::with_files(&[("a", "abc"), ("b", "abc")]);
    std::fs::create_dir(scratch.path("empty")).unwrap();
    for rest in ["a b", "-r .", "-r empty", "absent", "-p 1 a", "-i 1 a", "-I 1 a"] {
        scratch.run(&format!("deepsum --expect {MD5} {rest}")).exits(2);
    }
    scratch.run("deepsum --expect md5:9001 a").exits(2).mentions("has 32 hex digits");
}

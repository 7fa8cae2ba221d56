//! Comparing by an exact digest.

use crate::support::Scratch;
use crate::{lines, pairs, save};

const SHA256_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn copies() -> Scratch {
    Scratch::with_files(&[
        ("t/a.b", "abc"),
        ("t/a/b", "abc"),
        ("t/b", "twin"),
        ("t/c", "abd"),
        ("t/d", "abc"),
        ("t/e", "twin"),
        ("t/f", "the only one this long"),
    ])
}

#[test]
fn each_pair_comes_once_in_walk_order() {
    let scratch = copies();
    assert_eq!(pairs(&scratch, "t"), ["t/a/b t/a.b", "t/a/b t/d", "t/a.b t/d", "t/b t/e"]);
    assert_eq!(pairs(&scratch, "-c md5 t/e t/b"), ["t/e t/b"]);
    assert_eq!(pairs(&scratch, "t/c t/d"), [""; 0]);
}

#[test]
fn pairs_and_groups_have_three_formats() {
    let scratch = copies();
    let printed = |options| lines(&scratch.run(&format!("deepsum compare {options}")).exits(0));
    assert_eq!(printed("t/b t/e"), ["t/b matches t/e (100)"]);
    assert_eq!(printed("--format json t/b t/e"), [r#"{"a":"t/b","b":"t/e","score":100}"#]);
    assert_eq!(printed("--format csv t/b t/e"), ["a,b,score", "t/b,t/e,100"]);
    assert_eq!(printed("--groups t"), ["t/a/b", "t/a.b", "t/d", "", "t/b", "t/e"]);
    assert_eq!(printed("--groups --format json t")[1], r#"{"group":2,"paths":["t/b","t/e"]}"#);
    assert_eq!(printed("--groups --format csv t/b t/e"), ["group,path", "1,t/b", "1,t/e"]);
}

#[test]
fn a_file_is_never_its_own_duplicate() {
    let scratch = copies();
    assert_eq!(pairs(&scratch, "t ./t t/b t/a/../e"), pairs(&scratch, "t"));
}

/// Reading this file fails, whoever tries.
#[cfg(target_os = "linux")]
#[test]
fn only_files_whose_sizes_agree_are_read() {
    let scratch = copies();
    assert_eq!(pairs(&scratch, "t/b t/e /proc/self/mem"), ["t/b t/e"]);
    save(&scratch, "sized", "deepsum -l t/b");
    assert_eq!(pairs(&scratch, "--against sized t/e /proc/self/mem"), ["t/e t/b"]);
    scratch.write("empty", "");
    scratch.run("deepsum compare empty /proc/self/mem").exits(2).mentions("/proc/self/mem");
}

#[test]
fn an_unreadable_path_is_reported_and_the_rest_compared() {
    let ran = copies().run("deepsum compare t/b absent t/e").exits(2).mentions("absent");
    assert_eq!(lines(&ran), ["t/b matches t/e (100)"]);
}

#[test]
fn filters_prune_the_walk() {
    let scratch = copies();
    assert_eq!(pairs(&scratch, "--exclude a* t"), ["t/b t/e"]);
    assert_eq!(pairs(&scratch, "--only ./a/ --only d t"), ["t/a/b t/d"]);
    scratch.run("deepsum compare --only absent t").exits(2).mentions("no file");
}

#[test]
fn a_digest_or_list_finds_its_files() {
    let scratch = copies();
    let found = pairs(&scratch, &format!("--digest {SHA256_OF_ABC} t/c t/d"));
    assert_eq!(found, [format!("t/d {SHA256_OF_ABC}")]);
    scratch.write("bare", format!("{}\n{SHA256_OF_ABC}\n", "0".repeat(64)));
    assert_eq!(pairs(&scratch, "--against bare t/c t/d"), ["t/d bare:2"]);
    scratch.run("deepsum compare --against bare t/c").exits(0).mentions("with -c");
    save(&scratch, "md5s", "deepsum -l -c md5 t/b");
    let grouped = scratch.run("deepsum compare --groups --against md5s t/c t/e").exits(0);
    assert_eq!(lines(&grouped), ["t/e", "t/b"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_only_when_asked() {
    let scratch = Scratch::with_files(&[("t/file", "abc"), ("outside", "abc")]);
    std::os::unix::fs::symlink("../outside", scratch.path("t/link")).unwrap();
    assert_eq!(scratch.run("deepsum compare t").exits(0).mentions("skipped: 1").text(), "");
    assert_eq!(pairs(&scratch, "--follow t"), ["t/file t/link"]);
}

#[cfg(unix)]
#[test]
fn a_pipe_may_equal_a_file_of_any_size() {
    let ran = copies().pipe("abd", "deepsum compare t/c /dev/stdin").exits(0);
    assert_eq!(ran.text(), "t/c matches /dev/stdin (100)\n");
}

#[cfg(unix)]
#[test]
fn no_name_forges_a_line() {
    let scratch = Scratch::with_files(&[("t/a\nb", "abc"), ("t/c", "abc")]);
    assert_eq!(scratch.run("deepsum compare t").text(), "\\t/a\\nb matches t/c (100)\n");
}

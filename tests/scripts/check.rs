//! `deepsum --check`.

use crate::support::Scratch;
use crate::{MD5_OF_ABC, SHA256_OF_ABC};

fn files() -> Scratch {
    Scratch::with_files(&[("a", "abc"), ("d/b", "other")])
}

#[test]
fn every_format_that_we_write_is_checked() {
    let unlabelled = ["sha256", "blake3", "sha3-512", "blake2b", "xxh64"];
    let formats = ["", "--format bsd -c md5,blake2b-160", "--format json", "--format csv", "-d"];
    let unlabelled = unlabelled.map(|name| format!("--format sum -c {name}"));
    for flags in formats.iter().copied().chain(unlabelled.iter().map(String::as_str)) {
        let scratch = files();
        scratch.write("list", scratch.run(&format!("deepsum -l {flags} a d/b")).exits(0).stdout);
        let mut lines = scratch.run("deepsum --check list").exits(0).lines();
        lines.dedup();
        assert_eq!(lines, ["a: OK", "d/b: OK"], "{flags}");

        scratch.write("a", "abd");
        let ran = scratch.pipe(scratch.read("list"), "deepsum --quiet --check").exits(1);
        let mut lines = ran.mentions("did NOT match").lines();
        lines.dedup();
        assert_eq!(lines, ["a: FAILED"], "{flags}");
    }
}

#[test]
fn a_size_must_match_too() {
    let scratch = files();
    let list = format!("%%%% HASHDEEP-1.0\n%%%% size,md5,filename\n4,{MD5_OF_ABC},a\n");
    assert_eq!(scratch.pipe(list, "deepsum --check").exits(1).lines(), ["a: FAILED"]);
}

#[test]
fn names_are_taken_as_they_are_written() {
    let scratch = files();
    let list = format!("{MD5_OF_ABC}  old/place/a\n");
    let ran = scratch.pipe(&list, "deepsum --check -").exits(1);
    assert_eq!(ran.lines(), ["old/place/a: FAILED open or read"]);
    scratch
        .pipe(&list, "deepsum --check --ignore-missing")
        .exits(1)
        .mentions("no file was verified");
}

#[test]
fn standard_input_can_be_the_file() {
    let scratch = files();
    scratch.write("list", format!("{SHA256_OF_ABC}  -\n"));
    assert_eq!(scratch.pipe("abc", "deepsum --check list").exits(0).lines(), ["-: OK"]);
    scratch.pipe("abd", "deepsum --check list").exits(1);
}

#[test]
fn a_malformed_line_fails_except_under_the_names_of_coreutils() {
    let scratch = files();
    scratch.write("list", format!("{SHA256_OF_ABC}  a\r\n{}  d/b\r\n", &SHA256_OF_ABC[1..]));
    scratch.run("sha256sum -c list").exits(0).mentions("1 line is improperly formatted");
    for flags in ["", "--strict -w"] {
        scratch.run(&format!("deepsum --check list {flags}")).exits(1).mentions("line 2");
    }
    let ran = scratch.run("deepsum --check --status list").exits(1);
    assert_eq!((ran.text(), ran.stderr), Default::default());
}

#[test]
fn a_list_that_cannot_be_used_fails_and_the_others_are_checked() {
    let scratch = files();
    scratch.write("list", format!("{SHA256_OF_ABC}  a\n"));
    scratch.write("empty", "");
    for bad in ["absent", "empty", "d", "d/b"] {
        let ran = scratch.run(&format!("deepsum --check {bad} list")).exits(1).mentions(bad);
        assert_eq!(ran.lines(), ["a: OK"]);
    }
    scratch.run("deepsum --check --no-such-flag list").exits(1);
}

#[test]
fn a_file_or_a_value_called_check_is_no_flag() {
    let scratch = Scratch::with_files(&[("--check", "abc")]);
    assert!(scratch.run("deepsum -- --check").exits(0).text().contains(MD5_OF_ABC));
    scratch.run("deepsum -r --exclude --check .").exits(0);
}

#[test]
fn the_coreutils_links_are_made_only_on_request() {
    let scratch = files();
    let link = scratch.path(format!("bin/sha256sum{}", std::env::consts::EXE_SUFFIX));
    scratch.run("deepsum generate links bin").exits(0);
    assert!(!link.exists());
    // Windows makes copies where it cannot link.
    let copy = scratch.path(format!("bin/md5sum{}", std::env::consts::EXE_SUFFIX));
    std::fs::copy(crate::support::BINARY, copy).unwrap();
    scratch.run("deepsum generate links bin --coreutils").exits(0);
    assert!(link.exists());
    assert_eq!(scratch.run("sha256sum -b a").exits(0).text(), format!("{SHA256_OF_ABC} *a\n"));
}

#[test]
fn a_short_blake2b_is_a_digest_of_its_own() {
    let scratch = files();
    for bytes in [1, 20, 32, 63] {
        let expected = blake2b_simd::Params::new().hash_length(bytes).hash(b"abc").to_hex();
        let ran = scratch.run(&format!("b2sum -l {} a", 8 * bytes)).exits(0);
        assert_eq!(ran.text(), format!("{expected}  a\n"));
    }
}

#[test]
fn damage_to_a_list_of_another_format_always_fails() {
    let scratch = files();
    let whole = scratch.run("deepsum -l a d/b").exits(0).stdout;
    scratch.pipe(&whole[..whole.len() - 30], "deepsum --check").exits(1).mentions("line 7");
    let unread = scratch.run("deepsum -l -I 4 a d/b").exits(0).stdout;
    scratch.pipe(unread, "deepsum --check").exits(1);
}

#[cfg(unix)]
#[test]
fn a_manifest_s_links_and_attributes_are_checked() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let scratch = files();
    symlink("a", scratch.path("link")).unwrap();
    scratch.run("deepsum update m --track exec").exits(0);
    scratch.write("unlisted", "");
    let lines = scratch.run("deepsum --check m").exits(0).lines();
    assert_eq!(lines, ["./a: OK", "./d/b: OK", "./link: OK"]);
    scratch.pipe(scratch.read("m"), "deepsum --check").exits(1).mentions("are not checked");

    std::fs::remove_file(scratch.path("link")).unwrap();
    symlink("d/b", scratch.path("link")).unwrap();
    std::fs::set_permissions(scratch.path("a"), PermissionsExt::from_mode(0o755)).unwrap();
    let lines = scratch.run("deepsum --check m --quiet").exits(1).lines();
    let failed = Vec::from_iter(lines.iter().map(|it| it.split(" (").next().unwrap()));
    assert_eq!(failed, ["./a: FAILED", "./link: FAILED"]);
}

#[test]
fn where_nothing_matches_the_algorithm_is_doubted() {
    let scratch = files();
    scratch.write("list", scratch.run("b2sum -l 256 a").exits(0).stdout);
    scratch.run("deepsum --check list").exits(1).mentions("name that with -c");
    scratch.run("deepsum --check list -c blake2b").exits(0);
}

#[test]
fn the_verb_ends_its_json_with_a_summary_of_the_rows() {
    let scratch = files();
    scratch.write("list", format!("{MD5_OF_ABC}  a\n{MD5_OF_ABC}  d/b\n{MD5_OF_ABC}  gone\n"));
    let lines = scratch.run("deepsum check list --format json").exits(1).lines();
    let last: serde_json::Value = serde_json::from_str(&lines[3]).unwrap();
    let counts = ["ok", "changed", "missing", "new"].map(|it| last["summary"][it].as_u64());
    assert_eq!(counts, [1, 1, 1, 0].map(Some));
    assert_eq!(scratch.run("deepsum --check list --format json").exits(1).lines().len(), 3);
    assert_eq!(scratch.run("deepsum check list").exits(1).lines().len(), 3);
}

//! `--shard` and `merge`.

use crate::*;

fn tree() -> Scratch {
    let scratch = Scratch::new();
    for number in 0..40 {
        let name = format!(
            "{}{}{}",
            ["t/a/", "t/a.", "t/é", "u/"][number % 4],
            99 - number,
            ["", " x"][number % 2]
        );
        scratch.write(name, "x".repeat(number % 7));
    }
    if cfg!(unix) {
        scratch.write("t/a\nb", "1");
    }
    scratch
}

/// What follows the header, whose lines always end in LF.
fn body(mut manifest: &[u8]) -> &[u8] {
    while matches!(manifest, [b'%' | b'#', ..]) {
        manifest = &manifest[manifest.iter().position(|&byte| byte == b'\n').unwrap() + 1..];
    }
    manifest
}

#[test]
fn shares_merge_into_what_one_run_writes() {
    let scratch = tree();
    for flags in ["-r t", "-rl u t u", "-rb t u", "-rlu -p3 t", "-rl0 t", "-r -op t"] {
        for number in 1..=3 {
            save(&scratch, &number.to_string(), &format!("deepsum --shard {number}/3 {flags}"));
        }
        let whole = scratch.run(&format!("deepsum {flags}")).exits(0).stdout;
        let merged = scratch.run("deepsum merge 3 1 2").exits(0).stdout;
        assert_eq!(body(&merged), body(&whole), "{flags}");
        assert_eq!(merged.get(..48), whole.get(..48), "{flags}");
    }
}

#[test]
fn merge_refuses_what_is_not_one_complete_set() {
    let scratch = tree();
    for (name, flags) in [
        ("1", "1/2 -rl t"),
        ("2", "2/2 -rl t"),
        ("of-three", "2/3 -rl t"),
        ("md5", "2/2 -rl -c md5 t"),
        ("filtered", "2/2 -rl --exclude x t"),
        ("elsewhere", "2/2 -rl u"),
    ] {
        save(&scratch, name, &format!("deepsum --shard {flags}"));
    }
    save(&scratch, "plain", "deepsum -rl t");
    let share = text_of(&scratch, "2");
    scratch.write("cut", &share[..share.rfind("## end").unwrap()]);
    let record = share.lines().find(|line| line.starts_with(char::is_numeric)).unwrap();
    scratch.write("short", share.replace(&format!("{record}\n"), ""));
    scratch.write("later", share.replace("version 2", "version 3"));
    for (shares, problem) in [
        ("1", "missing share 2/2"),
        ("1 2 1", "both share 1/2"),
        ("1 of-three", "number of shares"),
        ("1 md5", "digests"),
        ("1 filtered", "settings"),
        ("1 elsewhere", "paths"),
        ("1 plain", "not a share"),
        ("1 cut", "unfinished"),
        ("1 short", "added or lost"),
        ("1 later", "later deepsum"),
    ] {
        assert_eq!(
            scratch.run(&format!("deepsum merge {shares}")).exits(2).mentions(problem).text(),
            ""
        );
    }
}

#[test]
fn a_file_that_comes_or_goes_between_shares_is_noticed() {
    let scratch = tree();
    let make =
        |number| save(&scratch, &format!("{number}"), &format!("deepsum --shard {number}/2 -rl t"));
    let is_refused =
        || scratch.run("deepsum merge 1 2").exits(2).mentions("the same files").text().is_empty();
    for name in ["t/w", "t/x", "t/y", "t/a/z"] {
        make(1);
        scratch.write(name, "new");
        make(2);
        assert!(is_refused());
        make(1);
        scratch.run("deepsum merge 1 2").exits(0);
        std::fs::remove_file(scratch.path(name)).unwrap();
        make(2);
        assert!(is_refused());
    }
}

#[test]
fn an_unread_input_reaches_the_status_of_the_merge() {
    let scratch = sample();
    scratch.write("share", scratch.run("deepsum --shard 1/1 -l a missing").exits(1).stdout);
    assert_eq!(
        scratch.run("deepsum merge share").exits(2).mentions("could not read").lines().len(),
        1
    );
}

#[test]
fn stored_shares_mix_with_new_ones() {
    let scratch = Scratch::new();
    let names = ["a/b", "a/c", "a.b", "d", "e", "f"];
    names.iter().for_each(|name| scratch.write(format!("tree/{name}"), name));
    scratch.write("old1", include_bytes!("fixtures/share-v1-1-of-2"));
    scratch.write("old2", include_bytes!("fixtures/share-v1-2-of-2"));
    scratch.write("later1", include_bytes!("fixtures/share-v2-1-of-2"));
    save(&scratch, "new2", "deepsum --shard 2/2 -c md5 -rl tree");
    let whole = slashed(&scratch.run("deepsum -c md5 -rl tree"));
    assert_eq!(whole.len(), names.len());
    for shares in ["old1 old2", "old1 new2", "later1 new2"] {
        assert_eq!(slashed(&scratch.run(&format!("deepsum merge {shares}")).exits(0)), whole);
    }
}

#[test]
fn the_files_of_one_image_stay_together_and_in_order() {
    let scratch = Scratch::new();
    scratch.write("t/files.L01", include_bytes!("../images/fixtures/files.L01"));
    scratch.write("t/disk.qcow2", include_bytes!("../images/fixtures/plain.qcow2"));
    save(&scratch, "1", "deepsum --shard 1/2 --image -rl t");
    save(&scratch, "2", "deepsum --shard 2/2 --image -rl t");
    let whole = scratch.run("deepsum --image -rl t").exits(0).lines();
    assert!(whole.len() > 2);
    assert_eq!(scratch.run("deepsum merge 1 2").exits(0).lines(), whole);
}

#[test]
fn a_shard_must_be_one_of_its_number() {
    for shard in ["0/2", "3/2", "1", "1/0", "a/b"] {
        sample().run(&format!("deepsum --shard {shard} a")).exits(1).mentions("I/N");
    }
}

#[test]
fn empty_shares_do_not_empty_a_manifest() {
    let scratch = tree();
    std::fs::create_dir(scratch.path("unmounted")).unwrap();
    save(&scratch, "known", "deepsum -r t");
    save(&scratch, "share", "deepsum --shard 1/1 -r unmounted");
    let before = scratch.read("known");
    scratch.run("deepsum merge -W known share").exits(2).mentions("mounted");
    assert_eq!(scratch.read("known"), before);
}

#[test]
fn a_share_made_where_the_store_was_not_mounted_is_refused() {
    for flags in ["-rl", "-rl0"] {
        let scratch = tree();
        std::fs::create_dir(scratch.path("void")).unwrap();
        let make = |number| {
            let line = format!("deepsum --shard {number}/2 {flags} void t u void");
            save(&scratch, &format!("{number}"), &line);
        };
        make(1);
        make(2);
        let whole = scratch.run(&format!("deepsum {flags} t u")).exits(0).stdout;
        assert_eq!(body(&scratch.run("deepsum merge 1 2").exits(0).stdout), body(&whole));
        std::fs::remove_dir_all(scratch.path("u")).unwrap();
        std::fs::create_dir(scratch.path("u")).unwrap();
        make(2);
        let ran = scratch.run("deepsum merge 1 2").exits(2).mentions("2 found a folder empty");
        assert_eq!(ran.text(), "");
        scratch.run("deepsum -rl -k 2 t").exits(0);
    }
}

#[test]
fn a_share_is_a_manifest_or_is_refused() {
    let scratch = sample();
    for flags in ["--format sum", "--format json", "-d", "-c sdhash"] {
        scratch.run(&format!("deepsum --shard 1/1 {flags} a")).exits(64).mentions("format");
    }
    for flags in ["-a", "-m", "-X"] {
        scratch.run(&format!("deepsum --shard 1/1 {flags} -k k a")).exits(64).mentions("merge");
    }
    scratch.run("md5deep --shard 1/1 a").exits(64).mentions("--format hashdeep");
    save(&scratch, "share", "md5deep --shard 1/1 --format hashdeep -l a");
    assert_eq!(scratch.run("deepsum merge share").exits(0).lines(), [format!("6,{A_MD5},a")]);
}

//! `deepsum index`, and its files as lists.

use crate::*;

const VERSION_1: &[u8] = include_bytes!("fixtures/version-1.idx");

#[test]
fn the_first_format_stays_readable() {
    let scratch = tree(&["a", "b", "c", "d", "e", "f"]);
    scratch.write("old", VERSION_1);
    let long_name = "long/".repeat(300);
    let expected = [
        "good [old (manifest.txt): known-a] tree/a",
        &format!("good [old (manifest.txt): {long_name}b] tree/b"),
        "good [old (bare.txt)] tree/c",
        "good [old (rds.db): d.dll, Example Suite 1.0] tree/d",
        "unknown tree/e",
        // Its key overflows its bucket.
        "good [old (crowded.sha256)] tree/f",
        "6 files: 5 good, 1 unknown",
    ];
    assert_eq!(lines(&scratch.run("deepsum triage --good old tree").exits(0)), expected);
    let sources = [
        "  manifest.txt: 2 entries (hashdeep; md5, sha256)",
        "  bare.txt: 100 entries (checksum; sha256 or sha3-256 or blake3)",
        "  rds.db: 1 entry (NSRL RDSv3 2000.01.1 example; md5, sha1, sha256)",
        "  fuzzy.txt: 1 entry (similarity; ssdeep)",
        "  crowded.sha256: 171 entries (checksum; sha256)",
    ];
    assert_eq!(scratch.run("deepsum index --check old").exits(0).lines()[1..], sources);
    scratch.run("deepsum index -o new old").exits(0);
    assert_eq!(scratch.read("new"), VERSION_1);
}

#[test]
fn an_index_of_an_index_is_the_same_index() {
    let scratch = Scratch::with_files(&[("one", &manifest(&["a", "b"])), ("two", &md5("c"))]);
    scratch.run("deepsum index -o direct one two").exits(0);
    scratch.run("deepsum index -o stepwise one").exits(0);
    scratch.run("deepsum index -o stepwise stepwise two").exits(0);
    assert_eq!(scratch.read("direct"), scratch.read("stepwise"));
}

#[test]
fn an_index_matches_and_audits_as_its_list_does() {
    let scratch = tree(&["a", "b", "c"]);
    scratch.write("list", scratch.run("deepsum -rl tree").exits(0).stdout);
    scratch.run("deepsum index -o index list").exits(0);
    scratch.run("hashdeep -rl -a -k index tree").exits(0);
    scratch.write("tree/b", "edited");
    scratch.write("tree/d", "a");
    for line in
        ["hashdeep -rl -avv -k", "hashdeep -rl -mw -k", "deepsum -rl -x -k", "md5deep -rl -n -m"]
    {
        let [by_list, by_index] =
            ["list", "index"].map(|it| scratch.run(&format!("{line} {it} tree")));
        assert!(!by_list.stdout.is_empty());
        assert_eq!((by_index.status, by_index.text()), (by_list.status, by_list.text()), "{line}");
    }
}

#[test]
fn a_damaged_or_later_index_is_refused() {
    let scratch = tree(&["a"]);
    let altered = |at: usize, byte| [&VERSION_1[..at], &[byte], &VERSION_1[at + 1..]].concat();
    for (bytes, words) in [
        (VERSION_1[..VERSION_1.len() - 1].into(), "truncated"),
        (VERSION_1[..10].into(), "truncated"),
        (altered(1030, !VERSION_1[1030]), "fails its checksum"),
        (altered(8, 2), "format version 2"),
        (altered(1, b'd'), "index"),
    ] {
        scratch.write("index", bytes);
        for line in ["triage --good index tree", "index --check index", "index -o new index"] {
            assert_eq!(scratch.run(&format!("deepsum {line}")).exits(2).mentions(words).text(), "");
        }
        let ran = scratch.run("deepsum -r -x -k index tree").mentions(words);
        assert!(ran.status != Some(0) && ran.stdout.is_empty());
    }
}

#[test]
fn a_failed_build_leaves_the_old_index_and_no_litter() {
    let cut = manifest(&["a"]) + "1,0cc175b9\n";
    let scratch =
        Scratch::with_files(&[("ok", &md5("a")), ("cut", &cut), ("none", &manifest(&[]))]);
    scratch.write("index", VERSION_1);
    for (list, words) in [("cut", "line 4"), ("none", "no digests"), ("absent", "absent")] {
        scratch.run(&format!("deepsum index -o index ok {list}")).exits(2).mentions(words);
    }
    scratch.run("deepsum index -o ok ok").exits(2).mentions("would destroy");
    assert_eq!((scratch.read("index"), scratch.read("ok")), (VERSION_1.into(), md5("a").into()));
    assert_eq!(scratch.root().read_dir().unwrap().count(), 4);
}

#[test]
fn only_an_index_or_an_empty_file_is_replaced() {
    let scratch = Scratch::with_files(&[("list", &md5("a"))]);
    for content in [&b"evidence\n"[..], b"\n", b"PK\x03\x04", b"SQLite format 3\0"] {
        scratch.write("target", content);
        scratch.run("deepsum index -o target list").exits(2).mentions("would destroy");
        assert_eq!(scratch.read("target"), content);
    }
    for content in [&[], VERSION_1, &VERSION_1[..10]] {
        scratch.write("target", content);
        scratch.run("deepsum index -o target list").exits(0);
        scratch.run("deepsum index --check target").exits(0);
    }
}

#[test]
fn progress_can_be_asked_for() {
    let scratch = Scratch::with_files(&[("list", &md5("a"))]);
    assert_eq!(scratch.run("deepsum index -o index list").exits(0).stderr, "");
    // The first line is drawn at once, at whichever step the build has reached.
    let shown = scratch.run("deepsum index --progress -o index list").exits(0).stderr;
    let steps = ["starting", "reading list 1 of 1", "sorting"];
    assert!(steps.iter().any(|step| shown.starts_with(step)), "{shown}");
}

#[cfg(unix)]
#[test]
fn a_list_may_be_a_pipe_but_an_index_may_not() {
    let scratch = tree(&["a"]);
    scratch.pipe(md5("a"), "deepsum index -o index /dev/stdin").exits(0);
    assert_eq!(classes(&scratch.run("deepsum triage --good index tree")), ["good"]);
    let ran = scratch.pipe(scratch.read("index"), "deepsum triage --good /dev/stdin tree");
    ran.exits(2).mentions("cannot be read from a pipe");
}
